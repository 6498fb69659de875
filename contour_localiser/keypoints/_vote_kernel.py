"""Nearest descriptors, the modes of a cloud of pose votes, and the overlap of two poses."""

import cython as cy


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _scan(
    query: cy.p_uchar,
    rows: cy.p_uchar,
    first: cy.int,
    last: cy.int,
    count: cy.int,
    best: cy.p_int,
    gaps: cy.p_int,
    sources: cy.p_int,
    skip: cy.int,
) -> cy.void:
    """Merge rows into a sorted list of the `count` nearest, by the sum of absolute differences."""
    i: cy.int
    k: cy.int
    for i in range(first, last):
        row: cy.p_uchar = rows + 128 * cy.cast(cy.Py_ssize_t, i)
        gap: cy.int = 0
        for k in range(128):
            gap += absi(cy.cast(cy.int, query[k]) - cy.cast(cy.int, row[k]))
        if gap < gaps[count - 1] and (skip < 0 or sources[i] != skip):
            k = count - 1
            while k > 0 and gaps[k - 1] > gap:
                best[k], gaps[k] = best[k - 1], gaps[k - 1]
                k -= 1
            best[k], gaps[k] = i, gap


def nearest(
    queries: cy.uchar[:, ::1],
    words: cy.uchar[:, ::1],
    visits: cy.int[:, ::1],
    sources: cy.int[::1],
    skip: cy.int,
    best: cy.int[:, ::1],
    gaps: cy.int[:, ::1],
) -> None:
    """Each visit is a query and the range of words to search. Words from `skip` are passed over."""
    k: cy.Py_ssize_t
    with cy.nogil:
        for k in range(visits.shape[0]):
            n: cy.int = visits[k, 0]
            _scan(
                cy.address(queries[n, 0]),
                cy.address(words[0, 0]),
                visits[k, 1],
                visits[k, 2],
                best.shape[1],
                cy.address(best[n, 0]),
                cy.address(gaps[n, 0]),
                cy.address(sources[0]),
                skip,
            )


@cy.cfunc
@cy.inline
@cy.nogil
@cy.exceptval(check=False)
def _closeness(votes: cy.p_float, total: cy.int, j: cy.int, at: cy.p_float) -> cy.float:
    """1 - (distance / bandwidth)^2 from a query to vote j, or 0."""
    dx: cy.float = votes[j] - at[0]
    dy: cy.float = votes[total + j] - at[1]
    da: cy.float = votes[2 * total + j] - at[2]
    db: cy.float = votes[3 * total + j] - at[3]
    value: cy.float = 1 - at[4] * (dx * dx + dy * dy) - at[5] * (da * da + db * db)
    return 0.5 * (value + fabsf(value))


def densities(
    table: cy.float[:, ::1],
    queries: cy.float[:, ::1],
    spans: cy.int[:, ::1],
    density: cy.float[::1],
) -> None:
    """Write the weight of the votes near each query.

    table: rows x, y, a, b and weight, where a + ib is the pose. queries: (N, 6) x, y, a, b, and
    1 / bandwidth^2 for place and for pose. spans: (N, 2) the range of votes that can be near.
    """
    total: cy.int = table.shape[1]
    votes: cy.p_float = cy.address(table[0, 0])
    i: cy.int
    j: cy.int
    with cy.nogil:
        for i in range(queries.shape[0]):
            at: cy.p_float = cy.address(queries[i, 0])
            mass: cy.float = 0
            for j in range(spans[i, 0], spans[i, 1]):
                mass += votes[4 * total + j] * _closeness(votes, total, j, at)
            density[i] = mass


def modes(
    table: cy.float[:, ::1],
    queries: cy.float[:, ::1],
    spans: cy.int[:, ::1],
    seeds: cy.int[::1],
    order: cy.int[::1],
    found: cy.float[:, ::1],
) -> cy.int:
    """Take the `seeds` among the votes in `order`; each that is free gathers the votes near it.

    queries and spans are those of the seeds. Writes each cluster's weighted sums of
    x, y, a and b, and its weight, and returns the number of clusters.
    """
    total: cy.int = table.shape[1]
    votes: cy.p_float = cy.address(table[0, 0])
    taken: cy.uchar[::1] = bytearray(total)
    count: cy.int = 0
    rank: cy.int
    j: cy.int
    k: cy.int
    with cy.nogil:
        for rank in range(order.shape[0]):
            i: cy.int = order[rank]
            if taken[seeds[i]] or count == found.shape[0]:
                continue
            for j in range(spans[i, 0], spans[i, 1]):
                if _closeness(votes, total, j, cy.address(queries[i, 0])) > 0:
                    taken[j] = 1
                    found[count, 4] += table[4, j]
                    for k in range(4):
                        found[count, k] += table[4, j] * table[k, j]
            count += found[count, 4] > 0
    return count


def shared_areas(
    first: cy.float[:, ::1],
    second: cy.float[:, ::1],
    raster: cy.uchar[:, ::1],
    probes: cy.float[:, ::1],
    shared: cy.double[:, ::1],
) -> None:
    """The area that each pose of `first` shares with each of `second`, in areas of the outline.

    A pose is x, y, a and b, in the cells of the outline's square `raster`, whose rim is 0.
    probes: (2, 64) points inside the outline, from the raster's middle.
    """
    side: cy.int = raster.shape[0]
    cells: cy.int[64]
    i: cy.Py_ssize_t
    j: cy.Py_ssize_t
    k: cy.Py_ssize_t
    with cy.nogil:
        for i in range(first.shape[0]):
            area: cy.float = first[i, 2] * first[i, 2] + first[i, 3] * first[i, 3]
            for j in range(second.shape[0]):
                other: cy.float = second[j, 2] * second[j, 2] + second[j, 3] * second[j, 3] + 1e-12
                dx: cy.float = first[i, 0] - second[j, 0]
                dy: cy.float = first[i, 1] - second[j, 1]
                if dx * dx + dy * dy > 0.5 * side * side * (area + other):
                    continue
                # The first pose in the frame of the second: complex division.
                x: cy.float = (dx * second[j, 2] + dy * second[j, 3]) / other + 0.5 * side
                y: cy.float = (dy * second[j, 2] - dx * second[j, 3]) / other + 0.5 * side
                a: cy.float = (first[i, 2] * second[j, 2] + first[i, 3] * second[j, 3]) / other
                b: cy.float = (first[i, 3] * second[j, 2] - first[i, 2] * second[j, 3]) / other
                zero: cy.int = 0
                for k in range(64):
                    column: cy.int = cy.cast(cy.int, x + a * probes[0, k] - b * probes[1, k])
                    row: cy.int = cy.cast(cy.int, y + b * probes[0, k] + a * probes[1, k])
                    cells[k] = min(max(row, zero), side - 1) * side + min(
                        max(column, zero), side - 1
                    )
                inside: cy.int = 0
                for k in range(64):
                    inside += cy.address(raster[0, 0])[cells[k]]
                shared[i, j] = inside * area / 64
