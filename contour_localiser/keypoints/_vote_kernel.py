"""Nearest descriptors, and the modes of a cloud of pose votes."""

import cython


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _scan(
    query: cython.p_uchar,
    rows: cython.p_uchar,
    first: cython.int,
    last: cython.int,
    count: cython.int,
    best: cython.p_int,
    gaps: cython.p_int,
    sources: cython.p_int,
    skip: cython.int,
) -> cython.void:
    """Merge rows into a sorted list of the `count` nearest, by the sum of absolute differences."""
    i: cython.int
    k: cython.int
    for i in range(first, last):
        row: cython.p_uchar = rows + 128 * cython.cast(cython.Py_ssize_t, i)
        gap: cython.int = 0
        for k in range(128):
            gap += absi(cython.cast(cython.int, query[k]) - cython.cast(cython.int, row[k]))
        if gap < gaps[count - 1] and (skip < 0 or sources[i] != skip):
            k = count - 1
            while k > 0 and gaps[k - 1] > gap:
                best[k], gaps[k] = best[k - 1], gaps[k - 1]
                k -= 1
            best[k], gaps[k] = i, gap


def nearest(
    queries: cython.uchar[:, ::1],
    words: cython.uchar[:, ::1],
    starts: cython.int[::1],
    cells: cython.int[:, ::1],
    sources: cython.int[::1],
    skip: cython.int,
    best: cython.int[:, ::1],
    gaps: cython.int[:, ::1],
) -> None:
    """Search each query's `cells` of words, passing over words whose source is `skip`."""
    n: cython.int
    probe: cython.int
    with cython.nogil:
        for n in range(queries.shape[0]):
            for probe in range(cells.shape[1]):
                _scan(
                    cython.address(queries[n, 0]),
                    cython.address(words[0, 0]),
                    starts[cells[n, probe]],
                    starts[cells[n, probe] + 1],
                    best.shape[1],
                    cython.address(best[n, 0]),
                    cython.address(gaps[n, 0]),
                    cython.address(sources[0]),
                    skip,
                )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _closeness(
    votes: cython.p_float, total: cython.int, j: cython.int, at: cython.p_float
) -> cython.float:
    """1 - (distance / bandwidth)^2 from a query to vote j, or 0."""
    dx: cython.float = votes[j] - at[0]
    dy: cython.float = votes[total + j] - at[1]
    da: cython.float = votes[2 * total + j] - at[2]
    db: cython.float = votes[3 * total + j] - at[3]
    value: cython.float = 1 - at[4] * (dx * dx + dy * dy) - at[5] * (da * da + db * db)
    return 0.5 * (value + fabsf(value))


def densities(
    table: cython.float[:, ::1],
    queries: cython.float[:, ::1],
    spans: cython.int[:, ::1],
    density: cython.float[::1],
) -> None:
    """Write the weight of the votes near each query.

    table: rows x, y, a, b and weight, where a + ib is the pose. queries: (N, 6) x, y, a, b, and
    1 / bandwidth^2 for place and for pose. spans: (N, 2) the range of votes that can be near.
    """
    total: cython.int = table.shape[1]
    votes: cython.p_float = cython.address(table[0, 0])
    i: cython.int
    j: cython.int
    with cython.nogil:
        for i in range(queries.shape[0]):
            at: cython.p_float = cython.address(queries[i, 0])
            mass: cython.float = 0
            for j in range(spans[i, 0], spans[i, 1]):
                mass += votes[4 * total + j] * _closeness(votes, total, j, at)
            density[i] = mass


def modes(
    table: cython.float[:, ::1],
    queries: cython.float[:, ::1],
    spans: cython.int[:, ::1],
    order: cython.int[::1],
    found: cython.float[:, ::1],
) -> cython.int:
    """Take the votes in `order`; each that is still free gathers the votes near it.

    queries and spans are those of the votes themselves. Writes each cluster's weighted sums of
    x, y, a and b, and its weight, and returns the number of clusters.
    """
    total: cython.int = table.shape[1]
    votes: cython.p_float = cython.address(table[0, 0])
    taken: cython.uchar[::1] = bytearray(total)
    count: cython.int = 0
    rank: cython.int
    j: cython.int
    k: cython.int
    with cython.nogil:
        for rank in range(total):
            i: cython.int = order[rank]
            if taken[i] or count == found.shape[0]:
                continue
            for j in range(spans[i, 0], spans[i, 1]):
                if _closeness(votes, total, j, cython.address(queries[i, 0])) > 0:
                    taken[j] = 1
                    found[count, 4] += table[4, j]
                    for k in range(4):
                        found[count, k] += table[4, j] * table[k, j]
            count += found[count, 4] > 0
    return count
