"""Lens distortion and its inverse. `camera.py` gives the layout of `lens`."""

import cython as cy


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _distort(lens: cy.p_double, x: cy.double, y: cy.double, out: cy.p_double) -> cy.void:
    """OpenCV's two models. Past the radius where a polynomial folds back, the map is linear."""
    k: cy.p_double = lens + 7
    square: cy.double = x * x + y * y
    beyond: cy.double = 1
    gain: cy.double
    if square > lens[6] * lens[6]:
        beyond = sqrtf(square) / lens[6]
        x, y, square = x / beyond, y / beyond, lens[6] * lens[6]
    if lens[5]:
        radius: cy.double = sqrtf(square) + 1e-12
        angle: cy.double = atan2f(radius, 1)
        square = angle * angle
        gain = 1 + square * (k[0] + square * (k[1] + square * (k[2] + square * k[3])))
        gain *= beyond * angle / radius
        out[0], out[1] = gain * x, gain * y
    else:
        gain = 1 + square * (k[0] + square * (k[1] + square * k[4]))
        gain /= 1 + square * (k[5] + square * (k[6] + square * k[7]))
        out[0] = beyond * (gain * x + 2 * k[2] * x * y + k[3] * (square + 2 * x * x))
        out[1] = beyond * (gain * y + 2 * k[3] * x * y + k[2] * (square + 2 * y * y))


def to_pixels(lens: cy.double[::1], points: cy.double[:, ::1]) -> None:
    """Turn (N, 2) rays into pixels, in place."""
    bent: cy.double[2]
    i: cy.Py_ssize_t
    with cy.nogil:
        for i in range(points.shape[0]):
            _distort(cy.address(lens[0]), points[i, 0], points[i, 1], bent)
            points[i, 0] = lens[0] * bent[0] + lens[4] * bent[1] + lens[2]
            points[i, 1] = lens[1] * bent[1] + lens[3]


def to_rays(lens: cy.double[::1], points: cy.double[:, ::1]) -> None:
    """Turn (N, 2) pixels into rays, in place, by Newton's method."""
    here: cy.double[2]
    right: cy.double[2]
    down: cy.double[2]
    step: cy.double = 1e-4
    i: cy.Py_ssize_t
    _: cy.int
    with cy.nogil:
        for i in range(points.shape[0]):
            v: cy.double = (points[i, 1] - lens[3]) / lens[1]
            u: cy.double = (points[i, 0] - lens[2] - lens[4] * v) / lens[0]
            x: cy.double = u
            y: cy.double = v
            for _ in range(30):
                _distort(cy.address(lens[0]), x, y, here)
                du: cy.double = u - here[0]
                dv: cy.double = v - here[1]
                if du * du + dv * dv < 1e-13:
                    break
                _distort(cy.address(lens[0]), x + step, y, right)
                _distort(cy.address(lens[0]), x, y + step, down)
                a: cy.double = right[0] - here[0]
                b: cy.double = down[0] - here[0]
                c: cy.double = right[1] - here[1]
                d: cy.double = down[1] - here[1]
                gain: cy.double = step / max(a * d - b * c, 1e-6 * step * step)
                du, dv = gain * (d * du - b * dv), gain * (a * dv - c * du)
                gain = 1 / sqrtf(fmaxf(1, 4 * (du * du + dv * dv) / (1 + x * x + y * y)))
                x, y = x + gain * du, y + gain * dv
            points[i, 0], points[i, 1] = x, y
