"""Scan shapes over response maps: coarse shapes everywhere, fine ones where those do well.

A shape is a row of offsets into the flat maps, one for each of its points. Its score is the sum
of the responses there, less its handicap, and at least 0.
"""

import cython as cy


def scan_everywhere(
    maps: cy.uchar[::1],
    shapes: cy.int[:, ::1],
    handicaps: cy.uchar[::1],
    scores: cy.uchar[:, ::1],
    winners: cy.uchar[:, ::1],
) -> None:
    """Shape s belongs to group s % G. Keep each group's best score at each cell, and s // G.

    shapes: (S, a multiple of 8). scores, winners: (G, a multiple of 32).
    """
    groups: cy.Py_ssize_t = scores.shape[0]
    total: cy.uchar[512]
    block: cy.Py_ssize_t
    j: cy.Py_ssize_t
    k: cy.Py_ssize_t
    s: cy.Py_ssize_t
    with cy.nogil:
        memset(cy.address(scores[0, 0]), 0, groups * scores.shape[1])
        memset(cy.address(winners[0, 0]), 0, groups * scores.shape[1])
        for block in range((scores.shape[1] + 511) // 512):
            run: cy.Py_ssize_t = min(512, scores.shape[1] - 512 * block) & ~31
            place: cy.p_uchar = cy.address(maps[512 * block])
            for s in range(shapes.shape[0]):
                for k in range(shapes.shape[1] // 8):
                    at: cy.p_int = cy.address(shapes[s, 8 * k])
                    a: cy.p_uchar = place + at[0]
                    b: cy.p_uchar = place + at[1]
                    c: cy.p_uchar = place + at[2]
                    d: cy.p_uchar = place + at[3]
                    e: cy.p_uchar = place + at[4]
                    f: cy.p_uchar = place + at[5]
                    g: cy.p_uchar = place + at[6]
                    h: cy.p_uchar = place + at[7]
                    keep: cy.uchar = 255 if k else 0
                    for j in range(run):
                        total[j] = (
                            (total[j] & keep)
                            + a[j]
                            + b[j]
                            + c[j]
                            + d[j]
                            + e[j]
                            + f[j]
                            + g[j]
                            + h[j]
                        )
                best: cy.p_uchar = cy.address(scores[s % groups, 512 * block])
                winner: cy.p_uchar = cy.address(winners[s % groups, 512 * block])
                rank: cy.uchar = s // groups
                handicap: cy.uchar = handicaps[s]
                for j in range(run):
                    score: cy.uchar = max(total[j], handicap) - handicap
                    keep = -(score <= best[j])
                    winner[j] = (winner[j] & keep) | (rank & ~keep)
                    best[j] = max(best[j], score)


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _count_from(values: cy.p_uchar, count: cy.Py_ssize_t, least: cy.uchar) -> cy.Py_ssize_t:
    """How many of a multiple of 128 bytes reach a value."""
    total: cy.Py_ssize_t = 0
    i: cy.Py_ssize_t
    j: cy.Py_ssize_t
    for i in range(count // 128):
        part: cy.uchar = 0
        for j in range(128):
            part += values[128 * i + j] >= least
        total += part
    return total


def pick_leads(
    scores: cy.uchar[:, ::1],
    winners: cy.uchar[:, ::1],
    stride: cy.Py_ssize_t,
    width: cy.Py_ssize_t,
    height: cy.Py_ssize_t,
    least: cy.uchar,
    leads: cy.int[:, ::1],
) -> int:
    """Write the best cells, as many as `leads` holds, as (x, y, coarse shape); return how many.

    None scores under `least`, which is positive. `scores` has rows of a multiple of 128, and is
    used up.
    """
    groups: cy.Py_ssize_t = scores.shape[0]
    length: cy.Py_ssize_t = scores.shape[1]
    used: cy.Py_ssize_t = (height - 1) * stride + width
    flat: cy.p_uchar = cy.address(scores[0, 0])
    found: cy.Py_ssize_t = 0
    cell: cy.int
    group: cy.Py_ssize_t
    j: cy.Py_ssize_t
    k: cy.Py_ssize_t
    with cy.nogil:
        for group in range(groups):
            row: cy.p_uchar = flat + group * length
            memset(row + used, 0, length - used)
            for k in range(height - 1):
                memset(row + k * stride + width, 0, stride - width)
        # Bisect for the threshold: `above` cells beat it, and with its ties they fill `leads`.
        threshold: cy.int = least
        high: cy.int = 255
        above: cy.Py_ssize_t = 0
        while threshold < high:
            middle: cy.int = (threshold + high + 1) // 2
            count: cy.Py_ssize_t = _count_from(flat, groups * length, middle)
            if count > leads.shape[0]:
                threshold = middle
            else:
                high, above = middle - 1, count
        ties: cy.Py_ssize_t = _count_from(flat, groups * length, threshold) - above
        room: cy.Py_ssize_t = min(leads.shape[0] - above, ties)
        credit: cy.Py_ssize_t = 0
        least = threshold
        for j in range(groups * length):
            flat[j] = flat[j] if flat[j] >= least else 0
        for k in range(groups * length // 8):
            if not cy.cast(cy.p_ulonglong, flat)[k]:
                continue
            for j in range(8 * k, 8 * k + 8):
                if not flat[j]:
                    continue
                # Ties share the room that is left, evenly over the frame.
                if flat[j] == least:
                    credit += room
                    if credit < ties:
                        continue
                    credit -= ties
                group, cell = j // length, cy.cast(cy.int, j % length)
                leads[found, 0] = cell % cy.cast(cy.int, stride)
                leads[found, 1] = cell // cy.cast(cy.int, stride)
                leads[found, 2] = winners[group, cell] * groups + group
                found += 1
    return found


def follow_leads(
    maps: cy.ushort[::1],
    stride: cy.Py_ssize_t,
    shapes: cy.int[:, ::1],
    handicaps: cy.uchar[::1],
    children: cy.int[:, ::1],
    leads: cy.int[:, ::1],
) -> None:
    """Try each lead's children on the 4x4 fine cells around it.

    shapes: (S, a multiple of 4 and an end mark). With a count instead of the mark, GCC gathers
    the points into vectors, which is three times slower.
    children: for each coarse shape a count, up to 64, and then that many fine shapes.
    Each lead becomes (x, y, fine shape, score) of its best try.
    """
    end: cy.int = shapes[0, shapes.shape[1] - 1]
    sums: cy.ulonglong[128]
    costs: cy.ulonglong[128]
    cost: cy.p_uchar = cy.cast(cy.p_uchar, costs)
    place: cy.ushort
    window: cy.p_uchar = cy.cast(cy.p_uchar, sums)
    c: cy.Py_ssize_t
    j: cy.Py_ssize_t
    n: cy.Py_ssize_t
    with cy.nogil:
        for n in range(leads.shape[0]):
            upper: cy.p_ushort = (
                cy.address(maps[0]) + (2 * leads[n, 1] - 1) * stride + 2 * leads[n, 0] - 1
            )
            lower: cy.p_ushort = upper + 2 * stride
            family: cy.p_int = cy.address(children[leads[n, 2], 0])
            for c in range(family[0]):
                at: cy.p_int = cy.address(shapes[family[c + 1], 0])
                # Eight cells a word: no byte's sum reaches 256, so none carries.
                above: cy.ulonglong = 0
                below: cy.ulonglong = 0
                while at[0] != end:
                    for j in range(4):
                        above += cy.cast(cy.p_ulonglong, upper + at[j])[0]
                        below += cy.cast(cy.p_ulonglong, lower + at[j])[0]
                    at += 4
                sums[2 * c] = above
                sums[2 * c + 1] = below
                above = handicaps[family[c + 1]] * cy.cast(cy.ulonglong, 0x0101010101010101)
                costs[2 * c] = costs[2 * c + 1] = above
            best: cy.ushort = 0
            record: cy.uchar = 0
            for j in range(16 * family[0]):
                window[j] = max(window[j], cost[j]) - cost[j]
                record = max(record, window[j])
            for place in range(16 * family[0]):
                best = max(best, cy.cast(cy.ushort, place * (window[place] == record)))
            leads[n, 0] = 2 * leads[n, 0] - 1 + (best >> 1 & 3)
            leads[n, 1] = 2 * leads[n, 1] - 1 + (best >> 2 & 2) + (best & 1)
            leads[n, 2] = family[1 + (best >> 4)]
            leads[n, 3] = record


def choose(
    leads: cy.int[:, ::1],
    order: cy.int[::1],
    crowd: cy.uchar[:, ::1],
    cap: cy.int,
    shapes: cy.float[:, ::1],
    cell: cy.float,
    chosen: cy.float[:, ::1],
) -> int:
    """Write the best leads to `chosen`, at most `cap` near one place; return how many.

    order: scratch of the leads' length. crowd: scratch with three cells around every lead.
    shapes: (S, 9) each fine shape at cell (0, 0), and its merit at a score of 0.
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
                    other: cy.p_int = cy.address(leads[order[i], 0])
                    repeated |= (
                        (other[2] == lead[2])
                        & (-2 < other[0] - lead[0] < 2)
                        & (-2 < other[1] - lead[1] < 2)
                    )
            if not repeated:
                order[found] = order[n]
                memcpy(cy.address(chosen[found, 0]), cy.address(shapes[lead[2], 0]), 36)
                chosen[found, 0] += lead[0] * cell
                chosen[found, 1] += lead[1] * cell
                chosen[found, 8] += lead[3]
                found += 1
                for j in range(5):
                    for i in range(5):
                        crowd[lead[1] + 1 + j, lead[0] + 1 + i] += 1
    return found
