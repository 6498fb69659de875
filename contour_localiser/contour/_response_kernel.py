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
