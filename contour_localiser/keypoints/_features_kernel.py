"""Difference-of-Gaussian blobs, their orientations, and grids of gradient histograms."""

import cython as cy


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _sample(
    pixels: cy.p_float,
    levels: cy.p_int,
    frame: cy.p_double,
    blur: cy.float,
    columns: cy.int,
    rows: cy.int,
    patch: cy.p_float,
) -> cy.void:
    """Interpolate a grid centred on frame[:2], whose step along a row is frame[2:].

    It is read from the level that is blurred by about `blur` steps. levels: the number of octaves,
    and then the offset, width and height of each one's six layers, a third of an octave apart.
    """
    index: cy.int[4608]
    right: cy.float[4608]
    down: cy.float[4608]
    upper: cy.ulonglong[4608]
    lower: cy.ulonglong[4608]
    above: cy.p_float = cy.cast(cy.p_float, upper)
    below: cy.p_float = cy.cast(cy.p_float, lower)
    row: cy.int
    i: cy.int
    square: cy.float = blur * blur * (frame[2] * frame[2] + frame[3] * frame[3])
    level: cy.int = cy.cast(cy.int, 2.1640426 * logf(fmaxf(square, 1)) + 0.5)
    octave: cy.int = min(max(level - 1, 0) // 3, levels[0] - 1)
    layer: cy.p_int = levels + 1 + 3 * (6 * octave + min(level - 3 * octave, 5))
    image: cy.p_float = pixels + layer[0]
    width: cy.int = layer[1]
    height: cy.int = layer[2]
    u: cy.float = frame[0] / (1 << octave)
    v: cy.float = frame[1] / (1 << octave)
    dx: cy.float = frame[2] / (1 << octave)
    dy: cy.float = frame[3] / (1 << octave)
    last_x: cy.float = width - 1.01
    last_y: cy.float = height - 1.01
    for row in range(rows):
        x0: cy.float = u - 0.5 * (columns - 1) * dx - (row - 0.5 * (rows - 1)) * dy
        y0: cy.float = v - 0.5 * (columns - 1) * dy + (row - 0.5 * (rows - 1)) * dx
        # Whole vectors: the next row overwrites the excess.
        for i in range((columns + 7) & ~7):
            x: cy.float = fminf(fmaxf(x0 + i * dx, 0), last_x)
            y: cy.float = fminf(fmaxf(y0 + i * dy, 0), last_y)
            index[row * columns + i] = cy.cast(cy.int, y) * width + cy.cast(cy.int, x)
            right[row * columns + i] = x - cy.cast(cy.int, x)
            down[row * columns + i] = y - cy.cast(cy.int, y)
    for i in range(rows * columns):
        upper[i] = cy.cast(cy.p_ulonglong, image + index[i])[0]
        lower[i] = cy.cast(cy.p_ulonglong, image + width + index[i])[0]
    for i in range(rows * columns):
        top: cy.float = above[2 * i] + right[i] * (above[2 * i + 1] - above[2 * i])
        bottom: cy.float = below[2 * i] + right[i] * (below[2 * i + 1] - below[2 * i])
        patch[i] = top + down[i] * (bottom - top)


@cy.cfunc
@cy.inline
@cy.nogil
@cy.exceptval(check=False)
def _beats_ring(at: cy.p_float, width: cy.int, sign: cy.float, value: cy.float) -> cy.bint:
    return (
        (value > sign * (at - 1)[0])
        & (value >= sign * at[1])
        & (value > sign * at[-width - 1])
        & (value > sign * at[-width])
        & (value > sign * at[-width + 1])
        & (value >= sign * at[width - 1])
        & (value >= sign * at[width])
        & (value >= sign * at[width + 1])
    )


@cy.cfunc
@cy.inline
@cy.nogil
@cy.exceptval(check=False)
def _vertex(before: cy.float, peak: cy.float, after: cy.float) -> cy.float:
    """Where the parabola through three samples peaks, from -0.5 to 0.5."""
    bend: cy.float = 2 * peak - before - after
    shift: cy.float = 0.5 * (after - before) / bend if fabsf(bend) > 1e-9 else 0
    return min(max(shift, -0.5), 0.5)


def blobs(dog: cy.float[:, :, ::1], contrast: cy.float, found: cy.float[:, ::1]) -> cy.int:
    """Write (x, y, layer, strength) of the extrema in an octave, and return their number."""
    height: cy.int = dog.shape[1]
    width: cy.int = dog.shape[2]
    plane: cy.int = width * height
    count: cy.int = 0
    layer: cy.int
    x: cy.int
    y: cy.int
    flags: cy.uchar[::1] = bytearray(width + 8)
    flag: cy.p_uchar = cy.address(flags[0])
    with cy.nogil:
        for layer in range(1, dog.shape[0] - 1):
            for y in range(2, height - 2):
                row: cy.p_float = cy.address(dog[layer, y, 0])
                for x in range(2, width - 2):
                    high: cy.float = max(row[x - 1], row[x + 1], row[x - width], row[x + width])
                    low: cy.float = min(row[x - 1], row[x + 1], row[x - width], row[x + width])
                    # Across scale only the same pixel competes, which keeps more blobs than SIFT.
                    high = max(high, contrast, row[x - plane], row[x + plane])
                    low = min(low, -contrast, row[x - plane], row[x + plane])
                    flag[x] = (row[x] >= high) | (row[x] <= low)
                x = 1
                while x < width - 3:
                    x += 1
                    if not cy.cast(cy.p_ulonglong, flag + x)[0]:
                        x += 7
                        continue
                    if not flag[x] or count == found.shape[0]:
                        continue
                    at: cy.p_float = row + x
                    sign: cy.float = 1 if at[0] > 0 else -1
                    value: cy.float = sign * at[0]
                    if not _beats_ring(at, width, sign, value):
                        continue
                    xx: cy.float = (at - 1)[0] + at[1] - 2 * at[0]
                    yy: cy.float = at[-width] + at[width] - 2 * at[0]
                    xy: cy.float = (
                        at[width + 1] + at[-width - 1] - at[width - 1] - at[1 - width]
                    ) / 4
                    if (xx + yy) * (xx + yy) >= 14 * (xx * yy - xy * xy):
                        continue  # A ridge, along which the place is not defined.
                    found[count, 0] = x + _vertex((at - 1)[0], at[0], at[1])
                    found[count, 1] = y + _vertex(at[-width], at[0], at[width])
                    found[count, 2] = layer + _vertex(at[-plane], at[0], at[plane])
                    found[count, 3] = value
                    count += 1
    return count


def orientations(
    pixels: cy.float[::1],
    levels: cy.int[::1],
    frames: cy.double[:, ::1],
    window: cy.float[::1],
    peaks: cy.float[:, ::1],
) -> None:
    """Write each frame's two main gradient directions as (angle, height, angle, height).

    window: 11 x 11 weights.
    """
    patch: cy.float[121]
    turn: cy.float[121]
    size: cy.float[121]
    raw: cy.float[32]
    smooth: cy.float[26]
    n: cy.int
    i: cy.int
    with cy.nogil:
        for n in range(frames.shape[0]):
            frame: cy.p_double = cy.address(frames[n, 0])
            _sample(cy.address(pixels[0]), cy.address(levels[0]), frame, 1, 11, 11, patch)
            for i in range(12, 109):
                gx: cy.float = patch[i + 1] - patch[i - 1]
                gy: cy.float = patch[i + 11] - patch[i - 11]
                # The arctangent in bins of 15 degrees, good to a quarter of a degree.
                ratio: cy.float = min(fabsf(gx), fabsf(gy)) / (max(fabsf(gx), fabsf(gy)) + 1e-9)
                angle: cy.float = ratio * (3 + 1.043 * (1 - ratio))
                angle = 6 - angle if fabsf(gy) > fabsf(gx) else angle
                angle = 12 - angle if gx < 0 else angle
                turn[i] = 24 - angle if gy < 0 else angle
                size[i] = sqrtf(gx * gx + gy * gy)
            for i in range(32):
                raw[i] = 0
            for i in range(12, 109):
                low: cy.int = cy.cast(cy.int, turn[i])
                raw[low + 2] += size[i] * window[i] * (low + 1 - turn[i])
                raw[low + 3] += size[i] * window[i] * (turn[i] - low)
            raw[2] += raw[26]
            raw[0], raw[1], raw[26], raw[27] = raw[24], raw[25], raw[2], raw[3]
            for i in range(24):
                smooth[i + 1] = raw[i] + raw[i + 4] + 4 * (raw[i + 1] + raw[i + 3]) + 6 * raw[i + 2]
            smooth[0], smooth[25] = smooth[24], smooth[1]
            for i in range(1, 25):
                if smooth[i] > smooth[i - 1] and smooth[i] >= max(smooth[i + 1], peaks[n, 3]):
                    slot: cy.int = 2
                    if smooth[i] > peaks[n, 1]:
                        peaks[n, 2], peaks[n, 3], slot = peaks[n, 0], peaks[n, 1], 0
                    shift: cy.float = _vertex(smooth[i - 1], smooth[i], smooth[i + 1])
                    peaks[n, slot] = (i - 1 + shift) * 0.2617994
                    peaks[n, slot + 1] = smooth[i]


def histograms(
    pixels: cy.float[::1],
    levels: cy.int[::1],
    frames: cy.double[:, ::1],
    fineness: cy.int,
    out: cy.float[:, :, :, ::1],
) -> None:
    """Average (N, rows, columns, 8) gradient histograms, with `fineness` samples along a cell.

    A gradient g adds 2 max(0, g . e - |g| cos 45) to the direction e, shared bilinearly among
    the cells. At most 16 cells a side and 4 samples a cell.
    """
    patch: cy.float[4608]
    along: cy.float[4608]
    across: cy.float[4608]
    floor: cy.float[4608]
    bands: cy.float[9216]
    tent: cy.float[8]
    cosine: cy.float[8]
    sine: cy.float[8]
    rows: cy.int = out.shape[1]
    columns: cy.int = out.shape[2]
    wide: cy.int = columns * fineness + 2
    tall: cy.int = rows * fineness + 2
    band: cy.int = 8 * (wide - 2)
    mean: cy.float = 1.0 / (fineness * fineness)
    lead: cy.int = fineness // 2  # A cell's tent starts this many samples before the cell.
    n: cy.int
    i: cy.int
    k: cy.int
    y: cy.int
    column: cy.int
    with cy.nogil:
        for k in range(8):
            cosine[k], sine[k] = cosf(k * 0.7853982), sinf(k * 0.7853982)
            tent[k] = 1 - fabsf((k - lead + 0.5) / fineness - 0.5)
        for n in range(frames.shape[0]):
            frame: cy.p_double = cy.address(frames[n, 0])
            _sample(cy.address(pixels[0]), cy.address(levels[0]), frame, 0.6, wide, tall, patch)
            for i in range(wide + 1, wide * (tall - 1) - 1):
                along[i] = patch[i + 1] - patch[i - 1]
                across[i] = patch[i + wide] - patch[i - wide]
                floor[i] = 0.7071068 * sqrtf(along[i] * along[i] + across[i] * across[i])
            # Pool down the columns into a band for each row of cells, with a spare at each end.
            memset(bands, 0, 4 * band * (rows + 2))
            for y in range(tall - 2):
                upper: cy.int = (y + lead) // fineness
                share: cy.float = tent[(y + lead) % fineness]
                for i in range(wide - 2):
                    at: cy.int = (y + 1) * wide + i + 1
                    for k in range(8):
                        value: cy.float = along[at] * cosine[k] + across[at] * sine[k] - floor[at]
                        patch[8 * i + k] = value + fabsf(value)
                for i in range(band):
                    bands[upper * band + i] += (1 - share) * patch[i]
                for i in range(band):
                    bands[upper * band + band + i] += share * patch[i]
            for y in range(rows):
                for column in range(columns):
                    target: cy.p_float = cy.address(out[n, y, column, 0])
                    first: cy.int = column * fineness - lead
                    for i in range(max(first, 0), min(first + 2 * fineness, wide - 2)):
                        for k in range(8):
                            target[k] += tent[i - first] * mean * bands[(y + 1) * band + 8 * i + k]
