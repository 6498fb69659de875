"""Neighbourhoods on a graph, and inference over them. Lists are in compressed-row form."""

import cython


def rings(
    starts: cython.int[::1],
    adjacent: cython.int[::1],
    degrees: cython.int[::1],
    seen: cython.int[::1],
    ends: cython.int[::1],
    members: cython.int[::1],
    steps: cython.int[::1],
) -> cython.bint:
    """List the sites within degrees[k] edges of each site k. False if `members` is too short."""
    site: cython.int
    edge: cython.int
    count: cython.int = 0
    fits: cython.bint = True
    with cython.nogil:
        for site in range(degrees.shape[0]):
            seen[site] = site + 1
            head: cython.int = count
            source: cython.int = site
            step: cython.int = 0
            while step < degrees[site]:
                for edge in range(starts[source], starts[source + 1]):
                    other: cython.int = adjacent[edge]
                    if seen[other] != site + 1:
                        if count == members.shape[0]:
                            fits = False
                            break
                        seen[other] = site + 1
                        members[count], steps[count] = other, step + 1
                        count += 1
                if head == count:
                    break
                source, step = members[head], steps[head]
                head += 1
            ends[site + 1] = count
    return fits


def weighted_sums(
    starts: cython.int[::1],
    members: cython.int[::1],
    weights: cython.double[::1],
    values: cython.double[::1],
    sums: cython.double[::1],
) -> None:
    """Write the weighted sum of the values in each site's neighbourhood."""
    site: cython.int
    i: cython.int
    with cython.nogil:
        for site in range(sums.shape[0]):
            total: cython.double = 0
            for i in range(starts[site], starts[site + 1]):
                total += weights[i] * values[members[i]]
            sums[site] = total


def icm_sweep(
    starts: cython.int[::1],
    members: cython.int[::1],
    weights: cython.double[::1],
    costs: cython.double[:, ::1],
    ratio: cython.double,
    before: cython.uchar[::1],
    after: cython.uchar[::1],
) -> None:
    """Give each site its cheaper label. If `after` is `before`, a change counts at once."""
    site: cython.int
    i: cython.int
    with cython.nogil:
        for site in range(after.shape[0]):
            negative: cython.double = costs[site, 0]
            positive: cython.double = costs[site, 1]
            for i in range(starts[site], starts[site + 1]):
                negative += weights[i] * before[members[i]]
                positive += weights[i] * (1 - before[members[i]])
            after[site] = positive < ratio * negative
