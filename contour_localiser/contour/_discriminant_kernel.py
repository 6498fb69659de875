"""The paper's one-dimensional feature detector and its two discriminants."""

import cython as cy


def detect(
    profiles: cy.float[:, ::1],
    threshold: cy.float,
    innovations: cy.double[:, ::1],
    counts: cy.int[::1],
) -> None:
    """List where each profile's slope peaks above the threshold, in samples from its middle."""
    length: cy.Py_ssize_t = profiles.shape[1]
    slopes: cy.float[256]
    k: cy.Py_ssize_t
    n: cy.Py_ssize_t
    with cy.nogil:
        for n in range(profiles.shape[0]):
            p: cy.p_float = cy.address(profiles[n, 0])
            for k in range(2, length - 2):
                slopes[k] = fabsf(p[k + 2] + 2 * p[k + 1] - 2 * p[k - 1] - p[k - 2]) / 3
            counts[n] = 0
            for k in range(3, length - 3):
                if slopes[k] > max(threshold, slopes[k + 1]) and slopes[k] >= slopes[k - 1]:
                    bend: cy.float = 2 * slopes[k] - slopes[k - 1] - slopes[k + 1]
                    shift: cy.float = 0.5 * (slopes[k + 1] - slopes[k - 1]) / bend
                    innovations[n, counts[n]] = k + shift - 0.5 * (length - 1)
                    counts[n] += 1


def contour(
    innovations: cy.double[:, ::1],
    counts: cy.int[::1],
    rates: cy.double[::1],
    length: cy.double,
    sigma: cy.double,
    missed: cy.double,
    log_ratios: cy.double[::1],
) -> None:
    """Each line's factor of equation 2. Line n has the interior rate `rates[n % R]`."""
    half: cy.double = length / 2
    j: cy.Py_ssize_t
    k: cy.Py_ssize_t
    n: cy.Py_ssize_t
    with cy.nogil:
        for n in range(counts.shape[0]):
            count: cy.Py_ssize_t = counts[n]
            rate: cy.double = rates[n % rates.shape[0]]
            visible: cy.double = 0
            hidden: cy.double = 0
            for j in range(count + 1):
                start: cy.double = innovations[n, j - 1] if j else -half
                end: cy.double = innovations[n, j] if j < count else half
                if j < count:
                    visible += _density(end, j, count - j - 1, rate, half, sigma)
                # The two-point Gauss rule, on pieces no longer than half a sigma.
                pieces: cy.Py_ssize_t = 1 + cy.cast(cy.Py_ssize_t, 2 * (end - start) / sigma)
                width: cy.double = (end - start) / pieces
                for k in range(2 * pieces):
                    at: cy.double = start + width * (k // 2 + 0.21132487 + 0.57735027 * (k % 2))
                    hidden += 0.5 * width * _density(at, j, count - j, rate, half, sigma)
            clutter: cy.double = 1
            for k in range(count):
                clutter *= (k + 1) / length
            log_ratios[n] = log((missed * hidden + (1 - missed) * visible) / clutter)


@cy.cfunc
@cy.inline
@cy.nogil
@cy.exceptval(check=False)
def _density(
    at: cy.double,
    inner: cy.Py_ssize_t,
    outer: cy.Py_ssize_t,
    rate: cy.double,
    half: cy.double,
    sigma: cy.double,
) -> cy.double:
    """The density of a boundary at `at`, with so many ordered features inside and outside it.

    Inside, rho(m) m! / l^m is rate^m exp(-rate l). Outside, pi = 1 leaves n! / l^n.
    """
    density: cy.double = exp(-0.5 * at * at / (sigma * sigma) - rate * (half + at))
    k: cy.Py_ssize_t
    for k in range(inner):  # noqa: B007
        density *= rate
    for k in range(outer):
        density *= (k + 1) / (half - at)
    return density * 0.39894228 / sigma


def wireframe(
    innovations: cy.double[:, ::1],
    counts: cy.int[::1],
    clutter: cy.double,
    sigma: cy.double,
    missed: cy.double,
    log_ratios: cy.double[::1],
) -> None:
    """Each line's factor of the simpler discriminant, divided by the clutter rate."""
    j: cy.Py_ssize_t
    n: cy.Py_ssize_t
    with cy.nogil:
        for n in range(counts.shape[0]):
            total: cy.double = 0
            for j in range(counts[n]):
                total += exp(-0.5 * innovations[n, j] * innovations[n, j] / (sigma * sigma))
            log_ratios[n] = log(missed + total * 0.39894228 / (sigma * clutter))
