"""Move particles by the dynamics, and weigh shapes by them. See `geometry.dynamics`."""

import cython as cy


def propagate(
    shapes: cy.float[:, ::1],
    weights: cy.double[::1],
    size: cy.float,
    drift: cy.float[::1],
    noise: cy.float[::1],
    draws: cy.float[:, ::1],
    moved: cy.float[:, ::1],
) -> None:
    """Resample `shapes` systematically, and move each by `drift` plus `noise` times its draws."""
    count: cy.Py_ssize_t = moved.shape[0]
    parent: cy.Py_ssize_t = 0
    total: cy.double = weights[0]
    move: cy.float[6]
    k: cy.Py_ssize_t
    n: cy.Py_ssize_t
    for n in range(count):
        while parent < shapes.shape[0] - 1 and total * count < n + 0.5:
            parent += 1
            total += weights[parent]
        for k in range(6):
            move[k] = drift[k] + noise[k] * draws[n, k]
        for k in range(moved.shape[1]):
            moved[n, k] = shapes[parent, k]
        for k in range(2):
            upper: cy.float = shapes[parent, 2 + k]
            lower: cy.float = shapes[parent, 4 + k]
            moved[n, k] += size * move[k]
            moved[n, 2 + k] += (move[2] + move[4]) * upper + (move[5] - move[3]) * lower
            moved[n, 4 + k] += (move[5] + move[3]) * upper + (move[2] - move[4]) * lower


def weigh(
    before: cy.float[::1],
    size: cy.float,
    drift: cy.float[::1],
    noise: cy.float[::1],
    shapes: cy.float[:, ::1],
    moves: cy.float[:, ::1],
    log_densities: cy.float[::1],
) -> None:
    """Each shape's move from `before`, and its log density against the likeliest move's.

    Each coordinate follows Student's t with 3 degrees of freedom.
    """
    half: cy.float = 0.5 / (before[2] * before[5] - before[3] * before[4])
    k: cy.Py_ssize_t
    n: cy.Py_ssize_t
    for n in range(shapes.shape[0]):
        a: cy.float = (shapes[n, 2] * before[5] - shapes[n, 3] * before[4]) * half - 0.5
        b: cy.float = (shapes[n, 3] * before[2] - shapes[n, 2] * before[3]) * half
        c: cy.float = (shapes[n, 4] * before[5] - shapes[n, 5] * before[4]) * half
        d: cy.float = (shapes[n, 5] * before[2] - shapes[n, 4] * before[3]) * half - 0.5
        moves[n, 0] = (shapes[n, 0] - before[0]) / size
        moves[n, 1] = (shapes[n, 1] - before[1]) / size
        moves[n, 2] = a + d
        moves[n, 3] = c - b
        moves[n, 4] = a - d
        moves[n, 5] = b + c
        total: cy.float = 0
        for k in range(6):
            miss: cy.float = (moves[n, k] - drift[k]) / noise[k]
            total += logf(1 + miss * miss / 3)
        log_densities[n] = -2 * total
