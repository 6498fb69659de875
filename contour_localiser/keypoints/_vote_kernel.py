"""Nearest descriptors, and the modes of a cloud of pose votes."""

import cython
from cython import float as real
from cython import int as whole


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _scan(
    query: cython.p_uchar,
    rows: cython.p_uchar,
    first: whole,
    last: whole,
    count: whole,
    best: cython.p_int,
    gaps: cython.p_int,
    sources: cython.p_int,
    skip: whole,
) -> cython.void:
    """Merge rows into a sorted list of the `count` nearest, by the sum of absolute differences."""
    i: whole
    k: whole
    for i in range(first, last):
        row: cython.p_uchar = rows + 128 * cython.cast(cython.Py_ssize_t, i)
        gap: whole = 0
        for k in range(128):
            difference: whole = cython.cast(whole, query[k]) - cython.cast(whole, row[k])
            gap += difference if difference >= 0 else -difference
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
    skip: whole,
    best: cython.int[:, ::1],
    gaps: cython.int[:, ::1],
):
    """Search each query's `cells` of words, passing over words whose source is `skip`."""
    n: whole
    probe: whole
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
    votes: cython.p_float, total: whole, i: whole, j: whole, near: real, alike: real
) -> real:
    """1 - (distance / bandwidth)^2 from vote i to vote j, or 0."""
    dx: real = votes[j] - votes[i]
    dy: real = votes[total + j] - votes[total + i]
    da: real = votes[2 * total + j] - votes[2 * total + i]
    db: real = votes[3 * total + j] - votes[3 * total + i]
    value: real = 1 - near * (dx * dx + dy * dy) - alike * (da * da + db * db)
    return value if value > 0 else 0


def modes(
    table: cython.float[:, ::1],
    spans: cython.int[:, ::1],
    reach: real,
    tolerance: real,
    density: cython.float[::1],
    found: cython.float[:, ::1],
):
    """Write the densest modes as (x, y, a, b, density), and return their number.

    table: rows x, y, a, b and weight, where a + ib is the pose. spans: for each vote, the range
    of votes that can be near it. The bandwidths are `reach` and `tolerance` times |a + ib|.
    """
    sums = cython.declare(cython.float[5])
    total: whole = table.shape[1]
    votes: cython.p_float = cython.address(table[0, 0])
    count: whole = 0
    i: whole
    j: whole
    k: whole
    with cython.nogil:
        for i in range(total):
            size: real = table[2, i] * table[2, i] + table[3, i] * table[3, i]
            near: real = 1 / (size * reach * reach)
            alike: real = 1 / (size * tolerance * tolerance)
            mass: real = 0
            for j in range(spans[i, 0], spans[i, 1]):
                mass += votes[4 * total + j] * _closeness(votes, total, i, j, near, alike)
            density[i] = mass
        while count < found.shape[0]:
            mass = 0
            for j in range(total):
                mass = max(mass, density[j])
            if mass <= 0:
                break
            i = 0
            while density[i] < mass:
                i += 1
            size = table[2, i] * table[2, i] + table[3, i] * table[3, i]
            near, alike = 1 / (size * reach * reach), 1 / (size * tolerance * tolerance)
            for k in range(5):
                sums[k] = 0
            for j in range(spans[i, 0], spans[i, 1]):
                if _closeness(votes, total, i, j, near, alike) > 0:
                    density[j] = 0
                    sums[4] += table[4, j]
                    for k in range(4):
                        sums[k] += table[4, j] * table[k, j]
            density[i] = 0
            for k in range(4):
                found[count, k] = sums[k] / sums[4]
            found[count, 4] = mass
            count += 1
    return count
