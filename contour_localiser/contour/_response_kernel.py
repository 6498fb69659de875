"""Response maps: how much edge of each orientation lies in and around each cell."""

import cython as cy


def accumulate(
    edges: cy.int[:, ::1], cell: cy.float, votes: cy.ulonglong[::1], cells: cy.ulonglong[:, ::1]
) -> None:
    """Add each edge pixel's eight byte-sized votes to its cell. `cells` has a border of one."""
    scale: cy.uint = cy.cast(cy.uint, 65536 / cell)
    table: cy.p_ulonglong = cy.address(votes[0])
    y: cy.uint
    k: cy.Py_ssize_t
    row: cy.p_int
    out: cy.p_ulonglong
    entry: cy.uint
    with cy.nogil:
        memset(cy.address(cells[0, 0]), 0, 8 * cells.shape[0] * cells.shape[1])
        for y in range(edges.shape[0]):
            row = cy.address(edges[y, 0])
            out = cy.address(cells[1 + ((y * scale + scale // 2) >> 16), 1])
            for k in range(1, row[0] + 1):
                entry = row[k]
                out[((entry >> 8) * scale + scale // 2) >> 16] += table[entry & 255]


def respond(
    cells: cy.ulonglong[:, ::1],
    tuning: cy.float[::1],
    work: cy.ushort[:, ::1],
    maps: cy.uchar[:, :, ::1],
    pad: cy.Py_ssize_t,
) -> None:
    """Spread the votes by one cell, damp them by their density, and write them inside `pad`.

    tuning: the gain, the density that halves it, and the greatest response.
    work: (11, cells + two rows) scratch: eight orientations, the density, and two passes.
    """
    stride: cy.Py_ssize_t = cells.shape[1]
    count: cy.Py_ssize_t = cells.shape[0] * stride
    votes: cy.p_uchar = cy.cast(cy.p_uchar, cy.address(cells[0, 0]))
    density: cy.p_ushort = cy.address(work[8, stride])
    first: cy.p_ushort = cy.address(work[9, stride])
    second: cy.p_ushort = cy.address(work[10, stride])
    gain: cy.float = tuning[0] * tuning[1]
    half: cy.float = tuning[1]
    most: cy.ushort = cy.cast(cy.ushort, tuning[2])
    turned: cy.uchar[2048]
    plane: cy.p_ushort
    out: cy.p_uchar
    i: cy.Py_ssize_t
    o: cy.Py_ssize_t
    x: cy.Py_ssize_t
    y: cy.Py_ssize_t
    run: cy.Py_ssize_t
    with cy.nogil:
        for y in range((count + 255) // 256):
            run = min(256, count - 256 * y)
            for x in range(run):
                for o in range(8):
                    turned[256 * o + x] = votes[8 * (256 * y + x) + o]
            for o in range(8):
                plane = cy.address(work[o, stride + 256 * y])
                for x in range(run):
                    plane[x] = turned[256 * o + x]
        memset(density, 0, 2 * count)
        for o in range(8):
            plane = cy.address(work[o, stride])
            _blur(plane, first, plane, count, stride)
            for i in range(count):
                density[i] += plane[i] >> 4
        _blur(density, first, second, count, stride)
        for i in range(count):
            density[i] = cy.cast(cy.int, gain / (half + second[i]))
        for o in range(8):
            for y in range(1, cells.shape[0] - 1):
                plane = cy.address(work[o, (y + 1) * stride + 1])
                first = density + y * stride + 1
                out = cy.address(maps[o, pad + y - 1, pad])
                for x in range(stride - 2):
                    response: cy.ushort = (cy.cast(cy.uint, plane[x]) * first[x]) >> 16
                    out[x] = min(response, most)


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
) -> None:
    """The histogram bin of the pixel at each cell's column and row."""
    last: cy.Py_ssize_t = planes.shape[0] - 1
    at: cy.p_int = cy.address(columns[0])
    steps: cy.p_uchar = cy.address(brightness_steps[0])
    x: cy.Py_ssize_t
    y: cy.Py_ssize_t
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
                out[x] = (
                    (steps[grey] << 6)
                    | (hues[(red - green + 256) >> 2] << 3)
                    | hues[(2 * blue - red - green + 512) >> 3]
                )


def count_bins(bins: cy.ushort[:, ::1], shares: cy.float[::1]) -> None:
    """The share of the cells that falls in each bin, from about 2,000 of them."""
    cells: cy.p_ushort = cy.address(bins[0, 0])
    step: cy.Py_ssize_t = (bins.shape[0] * bins.shape[1] // 2000) | 1
    count: cy.Py_ssize_t = bins.shape[0] * bins.shape[1] // step
    i: cy.Py_ssize_t
    with cy.nogil:
        memset(cy.address(shares[0]), 0, 4 * shares.shape[0])
        for i in range(count):
            shares[cells[i * step]] += 1.0 / count


def back_project(
    bins: cy.ushort[:, ::1],
    shares: cy.float[::1],
    palette: cy.float[::1],
    coloured: cy.bint,
    most: cy.float,
    odds: cy.float,
    plane: cy.uchar[:, ::1],
    pad: cy.Py_ssize_t,
) -> None:
    """Write, inside `pad`, how much likelier each cell's bin is in the palette than in the frame."""
    table: cy.uchar[512]
    i: cy.Py_ssize_t
    x: cy.Py_ssize_t
    y: cy.Py_ssize_t
    with cy.nogil:
        for i in range(512):
            table[i] = cy.cast(cy.int, most * palette[i] / (palette[i] + odds * shares[i] + 1e-3) + 0.5)
        if not coloured:
            for i in range(8):
                share: cy.float = 0
                for x in range(64):
                    share += shares[64 * i + x]
                share = most * palette[64 * i] / (palette[64 * i] + odds * share + 1e-3)
                memset(table + 64 * i, cy.cast(cy.int, share + 0.5), 64)
        for y in range(bins.shape[0]):
            row: cy.p_ushort = cy.address(bins[y, 0])
            out: cy.p_uchar = cy.address(plane[pad + y, pad])
            for x in range(bins.shape[1]):
                out[x] = table[row[x]]
