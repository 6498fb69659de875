"""Regression trees on byte descriptors. A tree is complete: node i has children 2i+1 and 2i+2."""

import cython


def add_scores(
    descriptors: cython.uchar[:, ::1],
    features: cython.uchar[:, ::1],
    thresholds: cython.uchar[:, ::1],
    leaves: cython.float[:, ::1],
    scores: cython.float[::1],
) -> None:
    """Add every tree's leaf to each descriptor's score."""
    node = cython.declare(cython.int[64])
    inner: cython.int = features.shape[1]
    length: cython.Py_ssize_t = descriptors.shape[1]
    block: cython.int
    tree: cython.int
    i: cython.int
    with cython.nogil:
        # A block goes down a tree level by level, so that no step waits for the one before.
        for block in range((descriptors.shape[0] + 63) // 64):
            count: cython.int = min(64, descriptors.shape[0] - 64 * block)
            rows: cython.p_uchar = cython.address(descriptors[64 * block, 0])
            score: cython.p_float = cython.address(scores[64 * block])
            for tree in range(features.shape[0]):
                feature: cython.p_uchar = cython.address(features[tree, 0])
                threshold: cython.p_uchar = cython.address(thresholds[tree, 0])
                leaf: cython.p_float = cython.address(leaves[tree, 0])
                for i in range(count):
                    node[i] = 1 + (rows[i * length + feature[0]] > threshold[0])
                while node[0] < inner:
                    for i in range(count):
                        at: cython.int = node[i]
                        node[i] = 2 * at + 1 + (rows[i * length + feature[at]] > threshold[at])
                for i in range(count):
                    score[i] += leaf[node[i] - inner]


def tally(
    descriptors: cython.uchar[:, ::1],
    rows: cython.int[::1],
    columns: cython.int[::1],
    slots: cython.int[::1],
    weights: cython.float[::1],
    sums: cython.float[:, :, ::1],
) -> None:
    """Add each row's weight to sums[its slot, column, value // 4]."""
    i: cython.int
    k: cython.int
    count: cython.int = columns.shape[0]
    with cython.nogil:
        for i in range(rows.shape[0]):
            row: cython.p_uchar = cython.address(descriptors[rows[i], 0])
            table: cython.p_float = cython.address(sums[slots[i], 0, 0])
            weight: cython.float = weights[i]
            for k in range(count):
                table[64 * k + (row[columns[k]] >> 2)] += weight
