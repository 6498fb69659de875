"""Response maps: how much edge of each orientation, and of a target's colour, is in each cell.

`responses.py` gives the layouts. Maps of 16 bits hold, in the high byte, the cell below.
"""

import cython as cy


def respond(
    edges: cy.int[:, ::1],
    cell: cy.float,
    votes: cy.ulonglong[::1],
    tuning: cy.float[:, ::1],
    scratch: cy.ulonglong[::1],
    fine: cy.ushort[:, :, :],
    coarse: cy.uchar[:, :, :],
) -> None:
    """Fill the eight orientations of (9, H, W) fine and (9, H / 2, W / 2) coarse maps.

    votes: for each edge code, its eight byte-sized votes.
    tuning: for each of the two, the gain, the density that halves it, and the greatest response.
    scratch: 5 (H + 4) (W + 2) words.
    """
    stride: cy.Py_ssize_t = fine.shape[2] + 2
    rows: cy.Py_ssize_t = fine.shape[1] + 2
    half: cy.Py_ssize_t = coarse.shape[2] + 2
    cells: cy.p_ulonglong = cy.address(scratch[0])
    pooled: cy.p_ulonglong = cells + (rows + 2) * stride
    work: cy.p_ushort = cy.cast(cy.p_ushort, pooled + (rows + 2) * stride)
    table: cy.p_ulonglong = cy.address(votes[0])
    scale: cy.uint = cy.cast(cy.uint, 65536 / cell)
    k: cy.Py_ssize_t
    o: cy.Py_ssize_t
    x: cy.Py_ssize_t
    y: cy.Py_ssize_t
    with cy.nogil:
        memset(cells, 0, 8 * rows * stride)
        for y in range(edges.shape[0]):
            row: cy.p_int = cy.address(edges[y, 0])
            into: cy.p_ulonglong = cells + (1 + ((y * scale + scale // 2) >> 16)) * stride + 1
            for k in range(1, row[0] + 1):
                entry: cy.uint = row[k]
                into[((entry >> 8) * scale + scale // 2) >> 16] += table[entry & 255]
        memset(pooled, 0, 8 * (coarse.shape[1] + 2) * half)
        for y in range(coarse.shape[1]):
            upper: cy.p_ulonglong = cells + (2 * y + 1) * stride + 1
            lower: cy.p_ulonglong = upper + stride
            into = pooled + (y + 1) * half + 1
            for x in range(half - 2):
                into[x] = _mean(
                    _mean(upper[2 * x], upper[2 * x + 1]), _mean(lower[2 * x], lower[2 * x + 1])
                )

        _spread(cells, rows, stride, cy.address(tuning[0, 0]), work)
        for o in range(8):
            for y in range(rows - 2):
                source: cy.p_ushort = work + (o * (rows + 2) + y + 2) * stride + 1
                pairs: cy.p_ushort = cy.address(fine[o, y, 0])
                for x in range(stride - 2):
                    pairs[x] = source[x] | (source[x + stride] << 8)
        rows = coarse.shape[1] + 2
        _spread(pooled, rows, half, cy.address(tuning[1, 0]), work)
        for o in range(8):
            for y in range(rows - 2):
                source = work + (o * (rows + 2) + y + 2) * half + 1
                out: cy.p_uchar = cy.address(coarse[o, y, 0])
                for x in range(half - 2):
                    out[x] = source[x]


@cy.cfunc
@cy.inline
@cy.nogil
@cy.exceptval(check=False)
def _mean(a: cy.ulonglong, b: cy.ulonglong) -> cy.ulonglong:
    """The mean of each of the eight bytes, rounded up."""
    return (a | b) - (((a ^ b) >> 1) & cy.cast(cy.ulonglong, 0x7F7F7F7F7F7F7F7F))


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _spread(
    cells: cy.p_ulonglong,
    rows: cy.Py_ssize_t,
    stride: cy.Py_ssize_t,
    tuning: cy.p_float,
    work: cy.p_ushort,
) -> cy.void:
    """Spread the votes by one cell and damp them by their density, into eight planes of `work`.

    Each plane has a spare row before and after it. Three more planes are scratch.
    """
    count: cy.Py_ssize_t = rows * stride
    size: cy.Py_ssize_t = count + 2 * stride
    votes: cy.p_ushort = cy.cast(cy.p_ushort, cells)
    density: cy.p_ushort = work + 8 * size + stride
    first: cy.p_ushort = density + size
    second: cy.p_ushort = first + size
    gain: cy.float = tuning[0] * tuning[1]
    half: cy.float = tuning[1]
    most: cy.ushort = cy.cast(cy.ushort, tuning[2])
    turned: cy.ushort[1024]
    plane: cy.p_ushort
    i: cy.Py_ssize_t
    o: cy.Py_ssize_t
    x: cy.Py_ssize_t
    for o in range(11):
        memset(work + o * size, 0, 2 * stride)
        memset(work + o * size + stride + count, 0, 2 * stride)
    for i in range((count + 255) // 256):
        run: cy.Py_ssize_t = min(256, count - 256 * i)
        for x in range(run):
            for o in range(4):
                turned[256 * o + x] = votes[4 * (256 * i + x) + o]
        for o in range(4):
            plane = work + 2 * o * size + stride + 256 * i
            for x in range(run):
                plane[x] = turned[256 * o + x] & 255
                plane[size + x] = turned[256 * o + x] >> 8
    memset(density, 0, 2 * count)
    for o in range(8):
        plane = work + o * size + stride
        _blur(plane, first, plane, count, stride)
        for i in range(count):
            density[i] += plane[i] >> 4
    _blur(density, first, second, count, stride)
    for i in range(count):
        density[i] = cy.cast(cy.int, gain / (half + second[i]))
    for o in range(8):
        plane = work + o * size + stride
        for i in range(count):
            response: cy.ushort = (cy.cast(cy.uint, plane[i]) * density[i]) >> 16
            plane[i] = min(response, most)


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _blur(
    plane: cy.p_ushort,
    scratch: cy.p_ushort,
    out: cy.p_ushort,
    count: cy.Py_ssize_t,
    stride: cy.Py_ssize_t,
) -> cy.void:
    """Filter by (1, 2, 1) both ways. Both inputs have a row of zeros before and after."""
    i: cy.Py_ssize_t
    for i in range(count):
        scratch[i] = plane[i - stride] + 2 * plane[i] + plane[i + stride]
    for i in range(count):
        out[i] = scratch[i - 1] + 2 * scratch[i] + scratch[i + 1]


def bin_colours(
    planes: cy.uchar[:, :, ::1],
    columns: cy.int[::1],
    rows: cy.int[::1],
    brightness_steps: cy.uchar[::1],
    hue_steps: cy.uchar[:, ::1],
    bins: cy.ushort[:, ::1],
    shares: cy.float[::1],
) -> None:
    """The histogram bin of the pixel at each cell's column and row, and each bin's share."""
    last: cy.Py_ssize_t = planes.shape[0] - 1
    at: cy.p_int = cy.address(columns[0])
    steps: cy.p_uchar = cy.address(brightness_steps[0])
    counts: cy.int[512]
    x: cy.Py_ssize_t
    y: cy.Py_ssize_t
    memset(counts, 0, cy.sizeof(counts))
    with cy.nogil:
        for y in range(bins.shape[0]):
            blues: cy.p_uchar = cy.address(planes[0, rows[y], 0])
            greens: cy.p_uchar = cy.address(planes[last // 2, rows[y], 0])
            reds: cy.p_uchar = cy.address(planes[last, rows[y], 0])
            out: cy.p_ushort = cy.address(bins[y, 0])
            for x in range(bins.shape[1]):
                blue: cy.int = blues[at[x]]
                green: cy.int = greens[at[x]]
                red: cy.int = reds[at[x]]
                grey: cy.int = (29 * blue + 150 * green + 77 * red) >> 8
                hues: cy.p_uchar = cy.address(hue_steps[0, 0]) + 128 * (grey >> 3)
                index: cy.int = (
                    (steps[grey] << 6)
                    | (hues[(red - green + 256) >> 2] << 3)
                    | hues[(2 * blue - red - green + 512) >> 3]
                )
                out[x] = index
                counts[index] += 1
        for x in range(512):
            shares[x] = cy.cast(cy.float, counts[x]) / (bins.shape[0] * bins.shape[1])


def back_project(
    bins: cy.ushort[:, ::1],
    shares: cy.float[::1],
    palette: cy.float[::1],
    coloured: cy.bint,
    tuning: cy.float[:, ::1],
    fine: cy.ushort[:, :, :],
    coarse: cy.uchar[:, :, :],
) -> None:
    """Fill the ninth maps with how much likelier each bin is in the target than in the frame."""
    pooled: cy.float[512]
    small: cy.uchar[512]
    large: cy.uchar[512]
    width: cy.Py_ssize_t = bins.shape[1]
    i: cy.Py_ssize_t
    x: cy.Py_ssize_t
    y: cy.Py_ssize_t
    with cy.nogil:
        for i in range(512):
            pooled[i] = palette[i] / (palette[i] + 0.5 * shares[i] + 1e-3)
        if not coloured:
            for i in range(8):
                share: cy.float = 0
                for x in range(64):
                    share += shares[64 * i + x]
                for x in range(64):
                    pooled[64 * i + x] = palette[64 * i] / (palette[64 * i] + 0.5 * share + 1e-3)
        for i in range(512):
            small[i] = cy.cast(cy.int, tuning[0, 2] * pooled[i] + 0.5)
            large[i] = cy.cast(cy.int, tuning[1, 2] * pooled[i] + 0.5)
        for y in range(bins.shape[0]):
            row: cy.p_ushort = cy.address(bins[y, 0])
            below: cy.p_ushort = cy.address(bins[min(y + 1, bins.shape[0] - 1), 0])
            out: cy.p_uchar = cy.address(coarse[8, y, 0])
            upper: cy.p_uint = cy.cast(cy.p_uint, cy.address(fine[8, 2 * y, 0]))
            lower: cy.p_uint = cy.cast(cy.p_uint, cy.address(fine[8, 2 * y + 1, 0]))
            for x in range(width):
                here: cy.uint = small[row[x]]
                out[x] = large[row[x]]
                upper[x] = here * 0x01010101
                lower[x] = (here | (small[below[x]] << 8)) * 0x00010001
