"""Image pyramid, colour gradients and thinned edges. See `pyramid.py` for the layouts."""

import cython as cy

# For each byte of eight flags, the places of those that are set, and then their number.
_PLACES = cy.declare(cy.int[4096])
for _bits in range(256):
    _set = [place for place in range(8) if _bits >> place & 1]
    for _slot, _value in enumerate([*_set, *[0] * (8 - len(_set)), len(_set)]):
        _PLACES[16 * _bits + _slot] = _value


def split(image: cy.uchar[:, ::1], step: cy.int, planes: cy.uchar[:, :, ::1]) -> None:
    """Copy rows of `step` interleaved channels into one plane or three."""
    width: cy.Py_ssize_t = planes.shape[2]
    x: cy.Py_ssize_t
    y: cy.Py_ssize_t
    row: cy.p_uchar
    blue: cy.p_uchar
    green: cy.p_uchar
    red: cy.p_uchar
    with cy.nogil:
        for y in range(planes.shape[1]):
            row = cy.address(image[y, 0])
            blue = cy.address(planes[0, y, 0])
            if step == 1:
                memcpy(blue, row, width)
            elif planes.shape[0] == 1:
                for x in range(width):
                    blue[x] = row[3 * x]
            else:
                green = cy.address(planes[1, y, 0])
                red = cy.address(planes[2, y, 0])
                for x in range(width):
                    blue[x] = row[3 * x]
                    green[x] = row[3 * x + 1]
                    red[x] = row[3 * x + 2]


def halve(planes: cy.uchar[:, :, ::1], halved: cy.uchar[:, :, ::1]) -> None:
    """Average 2x2 blocks."""
    width: cy.Py_ssize_t = halved.shape[2]
    c: cy.Py_ssize_t
    x: cy.Py_ssize_t
    y: cy.Py_ssize_t
    upper: cy.p_uchar
    lower: cy.p_uchar
    out: cy.p_uchar
    total: cy.ushort
    with cy.nogil:
        for c in range(halved.shape[0]):
            for y in range(halved.shape[1]):
                upper = cy.address(planes[c, 2 * y, 0])
                lower = cy.address(planes[c, 2 * y + 1, 0])
                out = cy.address(halved[c, y, 0])
                for x in range(width):
                    total = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2
                    out[x] = total >> 2


@cy.cfunc
@cy.inline
@cy.nogil
@cy.exceptval(check=False)
def _sobel(
    row: cy.p_uchar,
    width: cy.Py_ssize_t,
    count: cy.Py_ssize_t,
    work: cy.p_short,
    span: cy.Py_ssize_t,
    first: cy.bint,
) -> cy.void:
    """Raise the gx, gy and magnitude rows of `work`, `span` apart, to this plane's."""
    above: cy.p_uchar = row - width
    below: cy.p_uchar = row + width
    gxs: cy.p_short = work
    gys: cy.p_short = work + span
    magnitudes: cy.p_short = work + 2 * span
    x: cy.Py_ssize_t
    for x in range(1, count + 1):
        falling: cy.short = below[x + 1] - above[x - 1]
        rising: cy.short = above[x + 1] - below[x - 1]
        gx: cy.short = falling + rising + 2 * (row[x + 1] - row[x - 1])
        gy: cy.short = falling - rising + 2 * (below[x] - above[x])
        ax: cy.short = max(gx, cy.cast(cy.short, -gx))
        ay: cy.short = max(gy, cy.cast(cy.short, -gy))
        magnitude: cy.short = max(ax, ay) + (min(ax, ay) >> 1)
        old: cy.short = 0 if first else magnitudes[x]
        keep: cy.short = -(old > magnitude)
        gxs[x] = (gxs[x] & keep) | (gx & ~keep)
        gys[x] = (gys[x] & keep) | (gy & ~keep)
        magnitudes[x] = max(old, magnitude)


def quiet_level(planes: cy.uchar[:, :, ::1]) -> int:
    """The lower quartile of the gradient's magnitude on a sparse grid, clipped areas aside."""
    height: cy.Py_ssize_t = planes.shape[1]
    width: cy.Py_ssize_t = planes.shape[2]
    counts: cy.int[128]
    work: cy.short[9]
    total: cy.int = 0
    level: cy.int = 0
    c: cy.Py_ssize_t
    x: cy.Py_ssize_t
    y: cy.Py_ssize_t = 1
    memset(counts, 0, cy.sizeof(counts))
    memset(work, 0, cy.sizeof(work))
    with cy.nogil:
        while y < height - 1:
            x = 1
            while x < width - 1:
                for c in range(planes.shape[0]):
                    _sobel(cy.address(planes[c, y, x - 1]), width, 1, work, 3, c == 0)
                if 0 < planes[0, y, x] < 255:
                    counts[min(work[7], 127)] += 1
                    total += 1
                x += width // 24 + 1
            y += height // 18 + 1
        total = total // 4 - counts[0]
        while total > 0:
            level += 1
            total -= counts[level]
    return level


def find_edges(
    planes: cy.uchar[:, :, ::1],
    top: cy.Py_ssize_t,
    bottom: cy.Py_ssize_t,
    contrast: cy.float,
    gradients: cy.int[:, ::1],
    edges: cy.int[:, ::1],
    work: cy.short[:, ::1],
) -> None:
    """Fill rows `top` to `bottom` of `gradients`, and of `edges` unless that is empty.

    work: (4, 3 (W + 64)) zeros: a ring of three rows of gx, gy and magnitude, and scratch.
    Rows are worked in whole vectors, so up to 32 bytes past `planes` are read.
    """
    height: cy.Py_ssize_t = planes.shape[1]
    width: cy.Py_ssize_t = planes.shape[2]
    c: cy.Py_ssize_t
    x: cy.Py_ssize_t
    y: cy.Py_ssize_t
    row: cy.p_short
    out: cy.p_short
    span: cy.Py_ssize_t = work.shape[1] // 3
    count: cy.Py_ssize_t = (width + 29) & ~31
    with cy.nogil:
        for y in range(top - 1, bottom + 1):
            row = cy.address(work[(y + 3) % 3, 0])
            if 0 < y < height - 1:
                _sobel(cy.address(planes[0, y, 0]), width, count, row, span, True)
                for c in range(1, planes.shape[0]):
                    _sobel(cy.address(planes[c, y, 0]), width, count, row, span, False)
                row[width - 1] = row[span + width - 1] = row[2 * span + width - 1] = 0
            else:
                memset(row, 0, 6 * span)
            if top <= y < bottom:
                out = cy.cast(cy.p_short, cy.address(gradients[y, 0]))
                for x in range(width):
                    out[2 * x] = row[x]
                    out[2 * x + 1] = row[span + x]
            if y > top and edges.shape[0]:
                _thin(
                    cy.address(work[(y + 1) % 3, 2 * span]),
                    cy.address(work[(y + 2) % 3, 0]),
                    row + 2 * span,
                    width,
                    span,
                    contrast,
                    cy.address(work[3, 0]),
                    cy.address(edges[y - 1, 0]),
                )


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _thin(
    above: cy.p_short,
    row: cy.p_short,
    below: cy.p_short,
    width: cy.Py_ssize_t,
    span: cy.Py_ssize_t,
    contrast: cy.float,
    kept: cy.p_short,
    out: cy.p_int,
) -> cy.void:
    """List the row's pixels whose magnitude peaks across the edge, after their count."""
    gys: cy.p_short = row + span
    magnitudes: cy.p_short = row + 2 * span
    least: cy.short = cy.cast(cy.short, 0.5 * contrast)
    found: cy.p_int = out + 1
    count: cy.Py_ssize_t = 0
    flags: cy.p_uchar = cy.cast(cy.p_uchar, kept + 2 * span)
    places: cy.int[8]
    k: cy.Py_ssize_t
    x: cy.Py_ssize_t
    for x in range(1, ((width + 29) & ~31) + 1):
        ax: cy.short = max(row[x], cy.cast(cy.short, -row[x]))
        ay: cy.short = max(gys[x], cy.cast(cy.short, -gys[x]))
        across: cy.short = max(magnitudes[x - 1], cy.cast(cy.short, magnitudes[x + 1] - 1))
        down: cy.short = max(above[x], cy.cast(cy.short, below[x] - 1))
        steep: cy.short = -(ax > ay)
        rival: cy.short = (across & steep) | (down & ~steep)
        flags[x] = magnitudes[x] > max(rival, least)
    memset(flags + width - 1, 0, 8)
    start: cy.int = 1
    while start < width - 1:
        # The product gathers the lowest bit of each of eight bytes in its top byte.
        word: cy.ulonglong = cy.cast(cy.p_ulonglong, flags + start)[0]
        bits: cy.Py_ssize_t = (word * cy.cast(cy.ulonglong, 0x0102040810204080)) >> 56
        for k in range(8):
            places[k] = _PLACES[16 * bits + k] + start
        memcpy(found + count, places, 32)
        count += _PLACES[16 * bits + 8]
        start += 8
    out[0] = count
    for x in range(count):
        kept[2 * x] = row[found[x]]
        kept[2 * x + 1] = gys[found[x]]
    for x in range(count):
        gx: cy.float = kept[2 * x]
        gy: cy.float = kept[2 * x + 1]
        magnitude: cy.float = sqrtf(gx * gx + gy * gy)
        # The angle on a diamond is within 4 degrees of that on a circle.
        turn: cy.float = 8 * fabsf(gy) / (fabsf(gx) + fabsf(gy))
        angle: cy.int = cy.cast(cy.int, (turn if gx * gy > 0 else 16 - turn) + 0.5) & 15
        strength: cy.int = cy.cast(cy.int, 15.9 * magnitude / (magnitude + contrast))
        found[x] = (found[x] << 8) | (strength << 4) | angle
