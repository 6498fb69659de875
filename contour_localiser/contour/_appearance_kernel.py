"""Colours at points of placed shapes, and how they compare with the taught ones."""

import cython as cy


def sample(
    pixels: cy.uchar[::1],
    table: cy.int[:, ::1],
    channels: cy.int,
    points: cy.float[:, ::1],
    shapes: cy.float[:, ::1],
    sizes: cy.float[:],
    pixel: cy.float,
    colours: cy.float[:, :, :],
) -> None:
    """Interpolate (2, M) points under each shape, in the octave with pixels of `pixel` sizes.

    colours: (N, 4, M) brightness, red less green, blue less yellow, and 1 inside the frame.
    """
    count: cy.Py_ssize_t = points.shape[1]
    xs: cy.p_float = cy.address(points[0, 0])
    ys: cy.p_float = cy.address(points[1, 0])
    index: cy.int[256]
    right: cy.float[256]
    down: cy.float[256]
    corners: cy.uint[256]
    planes: cy.float[768]
    c: cy.Py_ssize_t
    i: cy.Py_ssize_t
    n: cy.Py_ssize_t
    with cy.nogil:
        for n in range(shapes.shape[0]):
            octave: cy.int = 0
            while octave < table.shape[0] - 1 and pixel * sizes[n] > 1.41 * (1 << octave):
                octave += 1
            width: cy.int = table[octave, 1]
            height: cy.int = table[octave, 2]
            zero: cy.int = 0
            last_column: cy.int = width - 2
            last_row: cy.int = height - 2
            shrink: cy.float = 1.0 / (1 << octave)
            shape: cy.p_float = cy.address(shapes[n, 0])
            u: cy.float = (shape[0] + 0.5) * shrink - 0.5
            v: cy.float = (shape[1] + 0.5) * shrink - 0.5
            seen: cy.p_float = cy.address(colours[n, 3, 0])
            for i in range(count):
                near: cy.float = shrink / fmaxf(1 + shape[6] * xs[i] + shape[7] * ys[i], 0.2)
                x: cy.float = u + (shape[2] * xs[i] + shape[3] * ys[i]) * near
                y: cy.float = v + (shape[4] * xs[i] + shape[5] * ys[i]) * near
                column: cy.int = min(max(cy.cast(cy.int, x), zero), last_column)
                row: cy.int = min(max(cy.cast(cy.int, y), zero), last_row)
                index[i] = row * width + column
                right[i] = fminf(fmaxf(x - column, 0), 1)
                down[i] = fminf(fmaxf(y - row, 0), 1)
                seen[i] = (x > -1) & (x < width) & (y > -1) & (y < height)
            for c in range(channels):
                upper: cy.p_uchar = cy.address(pixels[3 * table[octave, 0] + c * width * height])
                lower: cy.p_uchar = upper + width
                for i in range(count):
                    corners[i] = cy.cast(cy.p_ushort, upper + index[i])[0] | (
                        cy.cast(cy.uint, cy.cast(cy.p_ushort, lower + index[i])[0]) << 16
                    )
                for i in range(count):
                    top: cy.float = cy.cast(cy.int, corners[i] & 255)
                    bottom: cy.float = cy.cast(cy.int, (corners[i] >> 16) & 255)
                    top += right[i] * (cy.cast(cy.int, (corners[i] >> 8) & 255) - top)
                    bottom += right[i] * (cy.cast(cy.int, corners[i] >> 24) - bottom)
                    planes[256 * c + i] = top + down[i] * (bottom - top)
            green: cy.p_float = planes + 128 * (channels - 1)
            red: cy.p_float = planes + 256 * (channels - 1)
            brightness: cy.p_float = cy.address(colours[n, 0, 0])
            redness: cy.p_float = cy.address(colours[n, 1, 0])
            blueness: cy.p_float = cy.address(colours[n, 2, 0])
            for i in range(count):
                brightness[i] = 0.114 * planes[i] + 0.587 * green[i] + 0.299 * red[i]
                redness[i] = red[i] - green[i]
                blueness[i] = planes[i] - 0.5 * (red[i] + green[i])


def tones(colours: cy.float[:, :, ::1], coloured: cy.bint) -> None:
    """Turn (N, 4, M) sampled colours into lightness and two hues, on which noise is about even."""
    hue: cy.float = coloured
    i: cy.Py_ssize_t
    n: cy.Py_ssize_t
    count: cy.Py_ssize_t = colours.shape[2]
    for n in range(colours.shape[0]):
        c: cy.p_float = cy.address(colours[n, 0, 0])
        for i in range(count):
            c[count + i] *= hue / (c[i] + 30)
            c[2 * count + i] *= hue / (c[i] + 30)
            c[i] = sqrtf(c[i] + 4)
