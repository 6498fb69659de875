"""The density of the wide prior."""

import cython as cy


def log_density(shapes: cy.double[:, :], support: cy.double[::1], out: cy.double[::1]) -> None:
    """Write log f of each shape.

    support: the least u, v and scale; the greatest u, v, scale, skew and turn; the rotation that
    turn is measured from; log f without tilt, its fall with skew^2, and its value outside.
    """
    n: cy.Py_ssize_t
    for n in range(shapes.shape[0]):
        real: cy.float = 0.5 * (shapes[n, 2] + shapes[n, 5])
        imaginary: cy.float = 0.5 * (shapes[n, 4] - shapes[n, 3])
        wide: cy.float = 0.5 * (shapes[n, 2] - shapes[n, 5])
        slanted: cy.float = 0.5 * (shapes[n, 4] + shapes[n, 3])
        direct: cy.float = sqrtf(real * real + imaginary * imaginary) + 1e-30
        mirrored: cy.float = sqrtf(wide * wide + slanted * slanted)
        skew: cy.float = mirrored / direct
        inside: cy.bint = (
            (support[0] <= shapes[n, 0] <= support[3])
            & (support[1] <= shapes[n, 1] <= support[4])
            & (support[2] <= direct + mirrored <= support[5])
            & (skew <= support[6])
        )
        if inside and support[7] < 3.14159:
            turn: cy.float = atan2f(imaginary, real) - support[8]
            inside = fabsf(atan2f(sinf(turn), cosf(turn))) <= support[7]
        out[n] = support[9] - support[10] * skew * skew if inside else support[11]
