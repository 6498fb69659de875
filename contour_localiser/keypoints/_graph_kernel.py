"""Neighbourhoods on a graph, and inference over them. Lists are in compressed-row form."""

import cython as cy


def rings(
    starts: cy.int[::1],
    adjacent: cy.int[::1],
    degrees: cy.int[::1],
    seen: cy.int[::1],
    ends: cy.int[::1],
    members: cy.int[::1],
    steps: cy.int[::1],
) -> cy.bint:
    """List the sites within degrees[k] edges of each site k. False if `members` is too short."""
    site: cy.int
    edge: cy.int
    count: cy.int = 0
    fits: cy.bint = True
    with cy.nogil:
        for site in range(degrees.shape[0]):
            seen[site] = site + 1
            head: cy.int = count
            source: cy.int = site
            step: cy.int = 0
            while step < degrees[site]:
                for edge in range(starts[source], starts[source + 1]):
                    other: cy.int = adjacent[edge]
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
    starts: cy.int[::1],
    members: cy.int[::1],
    weights: cy.double[::1],
    values: cy.double[::1],
    sums: cy.double[::1],
) -> None:
    """Write the weighted sum of the values in each site's neighbourhood."""
    site: cy.int
    i: cy.int
    with cy.nogil:
        for site in range(sums.shape[0]):
            total: cy.double = 0
            for i in range(starts[site], starts[site + 1]):
                total += weights[i] * values[members[i]]
            sums[site] = total


def icm_sweep(
    starts: cy.int[::1],
    members: cy.int[::1],
    weights: cy.double[::1],
    costs: cy.double[:, ::1],
    ratio: cy.double,
    before: cy.uchar[::1],
    after: cy.uchar[::1],
) -> None:
    """Give each site its cheaper label. If `after` is `before`, a change counts at once."""
    site: cy.int
    i: cy.int
    with cy.nogil:
        for site in range(after.shape[0]):
            negative: cy.double = costs[site, 0]
            positive: cy.double = costs[site, 1]
            for i in range(starts[site], starts[site + 1]):
                negative += weights[i] * before[members[i]]
                positive += weights[i] * (1 - before[members[i]])
            after[site] = positive < ratio * negative
