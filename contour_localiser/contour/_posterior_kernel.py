"""Draw shapes around fitted ones, and weigh them by their measurement lines."""

import cython as cy


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _independence(offsets: cy.p_float, weights: cy.p_float, count: cy.Py_ssize_t) -> cy.float:
    """(1 - r) / (1 + r) for the correlation r of neighbouring misses, as for an AR(1) series."""
    apart: cy.float = 1e-9
    together: cy.float = 1e-9
    i: cy.Py_ssize_t
    for i in range(1, count):
        weight: cy.float = fminf(weights[i], weights[i - 1])
        apart += weight * (offsets[i] - offsets[i - 1]) * (offsets[i] - offsets[i - 1])
        together += weight * (offsets[i] + offsets[i - 1]) * (offsets[i] + offsets[i - 1])
    return fminf(fmaxf(apart / together, 0.02), 0.6)


def draw(
    shapes: cy.float[:, ::1],
    systems: cy.float[:, :, ::1],
    lines: cy.float[:, :, ::1],
    noises: cy.float[:],
    modes: cy.Py_ssize_t[::1],
    normals: cy.float[:, ::1],
    worth: cy.float,
    widening: cy.float,
    drawn: cy.double[:, ::1],
    log_ratios: cy.double[::1],
) -> None:
    """Turn standard `normals` into a shape near each of `modes`, with log(D / g) up to a constant.

    A line's likelihood is (1 + weight * miss^2 / (8 noise^2))^-4, raised to the power `worth`
    times the share of the lines that are independent. The proposal g is the Gaussian that fits
    their product, `widening` times as wide.
    """
    length: cy.Py_ssize_t = shapes.shape[1]
    count: cy.Py_ssize_t = lines.shape[2]
    step: cy.float[16]
    moves: cy.float[128]
    row: cy.p_float
    power: cy.float = 0
    i: cy.Py_ssize_t
    j: cy.Py_ssize_t
    k: cy.Py_ssize_t
    n: cy.Py_ssize_t
    with cy.nogil:
        for n in range(modes.shape[0]):
            mode: cy.Py_ssize_t = modes[n]
            noise: cy.float = noises[mode]
            offsets: cy.p_float = cy.address(lines[mode, 4, 0])
            weights: cy.p_float = cy.address(lines[mode, 8, 0])
            if n == 0 or mode != modes[n - 1]:
                power = worth * _independence(offsets, weights, count)
            spread: cy.float = widening * noise / sqrtf(power)
            drawn_square: cy.float = 0
            for k in range(length):
                drawn[n, k] = shapes[mode, k]
                step[k] = spread * normals[n, k]
                drawn_square += normals[n, k] * normals[n, k]
            memset(moves, 0, 4 * count)
            for j in range(length - 1, -1, -1):
                row = cy.address(systems[mode, j, 0])
                amount: cy.float = step[j] / row[j]
                for k in range(j):
                    step[k] -= row[k] * amount
                for k in range(length):
                    drawn[n, k] += amount * row[16 + k]
                for i in range(count):
                    moves[i] += amount * row[32 + i]
            stiffness: cy.float = 0.125 / (noise * noise)
            ratio: cy.float = 1
            moved_square: cy.float = 0
            for i in range(count):
                miss: cy.float = offsets[i] - moves[i]
                ratio *= (1 + stiffness * weights[i] * miss * miss) / (
                    1 + stiffness * weights[i] * offsets[i] * offsets[i]
                )
                moved_square += weights[i] * moves[i] * moves[i]
            # What the lines do not explain of the step's size is the Gaussian part of the prior.
            held: cy.float = spread * spread * drawn_square - moved_square
            log_ratios[n] = 0.5 * drawn_square - 4 * power * (
                logf(fminf(fmaxf(ratio, 1e-30), 1e30)) + stiffness * held
            )
