"""Scan shapes over response maps: coarse shapes everywhere, fine ones where those do well.

A shape is a row of offsets into the flat maps, one for each of its points.
"""

import cython as cy


def scan_everywhere(
    maps: cy.uchar[::1],
    stride: cy.Py_ssize_t,
    shapes: cy.int[:, ::1],
    scores: cy.uchar[:, :, ::1],
    winners: cy.uchar[:, :, ::1],
) -> None:
    """Shape s belongs to group s % G. Keep each group's best score at each cell, and s // G.

    scores, winners: (G, H, W), with W a multiple of 32.
    """
    groups: cy.Py_ssize_t = scores.shape[0]
    points: cy.Py_ssize_t = shapes.shape[1]
    total: cy.uchar[32]
    best: cy.uchar[32]
    winner: cy.uchar[32]
    place: cy.p_uchar
    source: cy.p_uchar
    offsets: cy.p_int
    rank: cy.uchar
    block: cy.Py_ssize_t
    group: cy.Py_ssize_t
    j: cy.Py_ssize_t
    k: cy.Py_ssize_t
    s: cy.Py_ssize_t
    y: cy.Py_ssize_t
    with cy.nogil:
        for y in range(scores.shape[1]):
            for block in range(scores.shape[2] // 32):
                place = cy.address(maps[y * stride + 32 * block])
                for group in range(groups):
                    memset(best, 0, 32)
                    memset(winner, 0, 32)
                    s = group
                    rank = 0
                    while s < shapes.shape[0]:
                        offsets = cy.address(shapes[s, 0])
                        memset(total, 0, 32)
                        for k in range(points // 4):
                            for j in range(32):
                                total[j] += (
                                    place[offsets[4 * k] + j]
                                    + place[offsets[4 * k + 1] + j]
                                    + place[offsets[4 * k + 2] + j]
                                    + place[offsets[4 * k + 3] + j]
                                )
                        for j in range(32):
                            winner[j] = rank if total[j] > best[j] else winner[j]
                            best[j] = max(best[j], total[j])
                        s += groups
                        rank += 1
                    source = cy.address(scores[group, y, 32 * block])
                    memcpy(source, best, 32)
                    memcpy(cy.address(winners[group, y, 32 * block]), winner, 32)


def pick_leads(
    scores: cy.uchar[:, :, ::1],
    winners: cy.uchar[:, :, ::1],
    width: cy.Py_ssize_t,
    least: cy.int,
    leads: cy.int[:, ::1],
) -> int:
    """Write about the best half of `leads`' length as (x, y, coarse shape); return how many."""
    groups: cy.Py_ssize_t = scores.shape[0]
    height: cy.Py_ssize_t = scores.shape[1]
    counts: cy.int[256]
    found: cy.Py_ssize_t = 0
    above: cy.Py_ssize_t = 0
    threshold: cy.int = 255
    row: cy.p_uchar
    who: cy.p_uchar
    group: cy.Py_ssize_t
    x: cy.Py_ssize_t
    y: cy.Py_ssize_t
    memset(counts, 0, cy.sizeof(counts))
    with cy.nogil:
        for y in range(height):
            for group in range(groups):
                row = cy.address(scores[group, y, 0])
                for x in range(width):
                    counts[row[x]] += 1
        while threshold >= least and 2 * above < leads.shape[0]:
            if above + counts[threshold] > leads.shape[0] and above:
                break
            above += counts[threshold]
            threshold -= 1
        for y in range(height):
            for group in range(groups):
                row = cy.address(scores[group, y, 0])
                who = cy.address(winners[group, y, 0])
                for x in range(width):
                    if row[x] > threshold and found < leads.shape[0]:
                        leads[found, 0] = x
                        leads[found, 1] = y
                        leads[found, 2] = who[x] * groups + group
                        found += 1
    return found


def follow_leads(
    maps: cy.uchar[::1],
    stride: cy.Py_ssize_t,
    shapes: cy.int[:, ::1],
    children: cy.int[:, ::1],
    leads: cy.int[:, ::1],
) -> None:
    """Try each lead's children on the 4x4 fine cells around it.

    children: for each coarse shape, a count and then that many fine shapes.
    Each lead becomes (x, y, fine shape, score) of its best try.
    """
    points: cy.Py_ssize_t = shapes.shape[1]
    rows: cy.uint[4]
    window: cy.uchar[16]
    best: cy.uchar[16]
    place: cy.p_uchar
    source: cy.p_uchar
    offsets: cy.p_int
    family: cy.p_int
    top: cy.uchar
    record: cy.uchar
    chosen: cy.int
    c: cy.Py_ssize_t
    j: cy.Py_ssize_t
    k: cy.Py_ssize_t
    n: cy.Py_ssize_t
    with cy.nogil:
        for n in range(leads.shape[0]):
            place = cy.address(maps[0]) + (2 * leads[n, 1] - 1) * stride + 2 * leads[n, 0] - 1
            family = cy.address(children[leads[n, 2], 0])
            record = 0
            chosen = 0
            memset(best, 0, 16)
            for c in range(1, family[0] + 1):
                offsets = cy.address(shapes[family[c], 0])
                # Four cells a word: no byte's sum reaches 256, so none carries.
                a: cy.uint = 0
                b: cy.uint = 0
                d: cy.uint = 0
                e: cy.uint = 0
                for k in range(points):
                    source = place + offsets[k]
                    a += cy.cast(cy.p_uint, source)[0]
                    b += cy.cast(cy.p_uint, source + stride)[0]
                    d += cy.cast(cy.p_uint, source + 2 * stride)[0]
                    e += cy.cast(cy.p_uint, source + 3 * stride)[0]
                rows[0], rows[1], rows[2], rows[3] = a, b, d, e
                memcpy(window, rows, 16)
                top = 0
                for j in range(16):
                    top = max(top, window[j])
                if top > record:
                    record = top
                    chosen = family[c]
                    memcpy(best, window, 16)
            j = 0
            while best[j] != record:
                j += 1
            leads[n, 0] = 2 * leads[n, 0] - 1 + j % 4
            leads[n, 1] = 2 * leads[n, 1] - 1 + j // 4
            leads[n, 2] = chosen
            leads[n, 3] = record


def choose(
    leads: cy.int[:, ::1],
    order: cy.int[::1],
    crowd: cy.uchar[:, ::1],
    cap: cy.int,
    chosen: cy.int[:, ::1],
) -> int:
    """Copy the best leads to `chosen`, at most `cap` near one place; return how many.

    order: scratch of the leads' length. crowd: scratch with three cells around every lead.
    """
    starts: cy.int[257]
    found: cy.Py_ssize_t = 0
    lead: cy.p_int
    repeated: cy.bint
    i: cy.Py_ssize_t
    j: cy.Py_ssize_t
    n: cy.Py_ssize_t
    memset(starts, 0, cy.sizeof(starts))
    with cy.nogil:
        memset(cy.address(crowd[0, 0]), 0, crowd.shape[0] * crowd.shape[1])
        for n in range(leads.shape[0]):
            starts[256 - leads[n, 3]] += 1
        for i in range(256):
            starts[i + 1] += starts[i]
        for n in range(leads.shape[0]):
            order[starts[255 - leads[n, 3]]] = n
            starts[255 - leads[n, 3]] += 1
        for n in range(leads.shape[0]):
            lead = cy.address(leads[order[n], 0])
            if found == chosen.shape[0] or lead[3] == 0:
                break
            if crowd[lead[1] + 3, lead[0] + 3] >= cap:
                continue
            repeated = False
            if crowd[lead[1] + 3, lead[0] + 3]:
                for i in range(found):
                    repeated |= (
                        (chosen[i, 2] == lead[2])
                        & (-2 < chosen[i, 0] - lead[0] < 2)
                        & (-2 < chosen[i, 1] - lead[1] < 2)
                    )
            if not repeated:
                memcpy(cy.address(chosen[found, 0]), lead, 16)
                found += 1
                for j in range(5):
                    for i in range(5):
                        crowd[lead[1] + 1 + j, lead[0] + 1 + i] += 1
    return found
