"""Regression trees on byte descriptors. A tree is complete: node i has children 2i+1 and 2i+2."""

import cython as cy


def add_scores(
    columns: cy.uchar[:, ::1],
    features: cy.uchar[:, ::1],
    thresholds: cy.uchar[:, ::1],
    leaves: cy.float[:, ::1],
    scores: cy.float[::1],
) -> None:
    """Add every tree's leaf to the score of each of (128, N) descriptors."""
    places: cy.uchar[512]  # Each descriptor's node, counted along its level.
    turns: cy.uchar[512]
    block: cy.Py_ssize_t
    tree: cy.Py_ssize_t
    i: cy.Py_ssize_t
    k: cy.int
    with cy.nogil:
        for block in range((columns.shape[1] + 511) // 512):
            count: cy.Py_ssize_t = min(512, columns.shape[1] - 512 * block)
            score: cy.p_float = cy.address(scores[512 * block])
            for tree in range(features.shape[0]):
                memset(places, 0, 512)
                nodes: cy.int = 1
                while nodes < leaves.shape[1]:
                    # Asking every descriptor every node's question is quicker than a look-up each.
                    memset(turns, 0, 512)
                    for k in range(nodes):
                        node: cy.uchar = k
                        feature: cy.int = features[tree, nodes - 1 + k]
                        threshold: cy.uchar = thresholds[tree, nodes - 1 + k]
                        values: cy.p_uchar = cy.address(columns[feature, 512 * block])
                        for i in range(count):
                            turns[i] |= (places[i] == node) & (values[i] > threshold)
                    for i in range(512):
                        places[i] += places[i] + turns[i]
                    nodes *= 2
                leaf: cy.p_float = cy.address(leaves[tree, 0])
                for i in range(count):
                    score[i] += leaf[places[i]]


def tally(
    descriptors: cy.uchar[:, ::1],
    rows: cy.int[::1],
    columns: cy.int[::1],
    slots: cy.int[::1],
    weights: cy.float[::1],
    sums: cy.float[:, :, ::1],
) -> None:
    """Add each row's weight to sums[its slot, column, value // 4]."""
    i: cy.int
    k: cy.int
    count: cy.int = columns.shape[0]
    with cy.nogil:
        for i in range(rows.shape[0]):
            row: cy.p_uchar = cy.address(descriptors[rows[i], 0])
            table: cy.p_float = cy.address(sums[slots[i], 0, 0])
            weight: cy.float = weights[i]
            for k in range(count):
                table[64 * k + (row[columns[k]] >> 2)] += weight
