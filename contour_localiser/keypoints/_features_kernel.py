"""Difference-of-Gaussian blobs, their orientations, and grids of gradient histograms."""

import cython


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sample(
    image: cython.p_float,
    width: cython.int,
    height: cython.int,
    frame: cython.p_float,
    columns: cython.int,
    rows: cython.int,
    patch: cython.p_float,
) -> cython.void:
    """Interpolate a grid centred on frame[:2], whose step along a row is frame[2:]."""
    index = cython.declare(cython.int[4608])
    right = cython.declare(cython.float[4608])
    down = cython.declare(cython.float[4608])
    row: cython.int
    i: cython.int
    dx: cython.float = frame[2]
    dy: cython.float = frame[3]
    last_x: cython.float = width - 1.01
    last_y: cython.float = height - 1.01
    for row in range(rows):
        x0: cython.float = frame[0] - 0.5 * (columns - 1) * dx - (row - 0.5 * (rows - 1)) * dy
        y0: cython.float = frame[1] - 0.5 * (columns - 1) * dy + (row - 0.5 * (rows - 1)) * dx
        # Whole vectors: the next row overwrites the excess.
        for i in range((columns + 7) & ~7):
            x: cython.float = x0 + i * dx
            y: cython.float = y0 + i * dy
            x = x if x > 0 else 0
            y = y if y > 0 else 0
            x = x if x < last_x else last_x
            y = y if y < last_y else last_y
            index[row * columns + i] = cython.cast(cython.int, y) * width + cython.cast(
                cython.int, x
            )
            right[row * columns + i] = x - cython.cast(cython.int, x)
            down[row * columns + i] = y - cython.cast(cython.int, y)
    for i in range(rows * columns):
        at: cython.p_float = image + index[i]
        top: cython.float = at[0] + right[i] * (at[1] - at[0])
        bottom: cython.float = at[width] + right[i] * (at[width + 1] - at[width])
        patch[i] = top + down[i] * (bottom - top)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _beats_ring(
    at: cython.p_float, width: cython.int, sign: cython.float, value: cython.float
) -> cython.bint:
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


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _vertex(before: cython.float, peak: cython.float, after: cython.float) -> cython.float:
    """Where the parabola through three samples peaks, from -0.5 to 0.5."""
    bend: cython.float = 2 * peak - before - after
    shift: cython.float = 0.5 * (after - before) / bend if fabsf(bend) > 1e-9 else 0
    return min(max(shift, -0.5), 0.5)


def blobs(
    dog: cython.float[:, :, ::1], contrast: cython.float, found: cython.float[:, ::1]
) -> cython.int:
    """Write (x, y, layer, strength) of the extrema in an octave, and return their number."""
    height: cython.int = dog.shape[1]
    width: cython.int = dog.shape[2]
    plane: cython.int = width * height
    count: cython.int = 0
    layer: cython.int
    x: cython.int
    y: cython.int
    flags: cython.uchar[::1] = bytearray(width)
    flag: cython.p_uchar = cython.address(flags[0])
    with cython.nogil:
        for layer in range(1, dog.shape[0] - 1):
            for y in range(2, height - 2):
                row: cython.p_float = cython.address(dog[layer, y, 0])
                for x in range(2, width - 2):
                    high: cython.float = max(row[x - 1], row[x + 1], row[x - width], row[x + width])
                    low: cython.float = min(row[x - 1], row[x + 1], row[x - width], row[x + width])
                    flag[x] = (row[x] >= max(high, contrast)) | (row[x] <= min(low, -contrast))
                for x in range(2, width - 2):
                    if not flag[x] or count == found.shape[0]:
                        continue
                    at: cython.p_float = row + x
                    sign: cython.float = 1 if at[0] > 0 else -1
                    value: cython.float = sign * at[0]
                    # Across scale only the same pixel competes, which keeps more blobs than SIFT.
                    if value < sign * at[-plane] or value < sign * at[plane]:
                        continue
                    if not _beats_ring(at, width, sign, value):
                        continue
                    xx: cython.float = (at - 1)[0] + at[1] - 2 * at[0]
                    yy: cython.float = at[-width] + at[width] - 2 * at[0]
                    xy: cython.float = (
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
    pixels: cython.float[::1],
    levels: cython.int[:, ::1],
    frames: cython.float[:, ::1],
    window: cython.float[::1],
    peaks: cython.float[:, ::1],
) -> None:
    """Write each frame's two main gradient directions as (angle, height, angle, height).

    levels: (N, 3) offset, width and height of each frame's image. window: 11 x 11 weights.
    """
    patch = cython.declare(cython.float[121])
    turn = cython.declare(cython.float[121])
    size = cython.declare(cython.float[121])
    raw = cython.declare(cython.float[32])
    smooth = cython.declare(cython.float[26])
    n: cython.int
    i: cython.int
    with cython.nogil:
        for n in range(frames.shape[0]):
            image: cython.p_float = cython.address(pixels[levels[n, 0]])
            _sample(image, levels[n, 1], levels[n, 2], cython.address(frames[n, 0]), 11, 11, patch)
            for i in range(12, 109):
                gx: cython.float = patch[i + 1] - patch[i - 1]
                gy: cython.float = patch[i + 11] - patch[i - 11]
                # The arctangent in bins of 15 degrees, good to a quarter of a degree.
                ratio: cython.float = min(fabsf(gx), fabsf(gy)) / (max(fabsf(gx), fabsf(gy)) + 1e-9)
                angle: cython.float = ratio * (3 + 1.043 * (1 - ratio))
                angle = 6 - angle if fabsf(gy) > fabsf(gx) else angle
                angle = 12 - angle if gx < 0 else angle
                turn[i] = 24 - angle if gy < 0 else angle
                size[i] = sqrtf(gx * gx + gy * gy)
            for i in range(32):
                raw[i] = 0
            for i in range(12, 109):
                low: cython.int = cython.cast(cython.int, turn[i])
                raw[low + 2] += size[i] * window[i] * (low + 1 - turn[i])
                raw[low + 3] += size[i] * window[i] * (turn[i] - low)
            raw[2] += raw[26]
            raw[0], raw[1], raw[26], raw[27] = raw[24], raw[25], raw[2], raw[3]
            for i in range(24):
                smooth[i + 1] = raw[i] + raw[i + 4] + 4 * (raw[i + 1] + raw[i + 3]) + 6 * raw[i + 2]
            smooth[0], smooth[25] = smooth[24], smooth[1]
            for i in range(1, 25):
                if smooth[i] > smooth[i - 1] and smooth[i] >= max(smooth[i + 1], peaks[n, 3]):
                    slot: cython.int = 2
                    if smooth[i] > peaks[n, 1]:
                        peaks[n, 2], peaks[n, 3], slot = peaks[n, 0], peaks[n, 1], 0
                    shift: cython.float = _vertex(smooth[i - 1], smooth[i], smooth[i + 1])
                    peaks[n, slot] = (i - 1 + shift) * 0.2617994
                    peaks[n, slot + 1] = smooth[i]


def histograms(
    pixels: cython.float[::1],
    levels: cython.int[:, ::1],
    frames: cython.float[:, ::1],
    fineness: cython.int,
    out: cython.float[:, :, :, ::1],
) -> None:
    """Add up (N, rows, columns, 8) gradient histograms, with `fineness` samples along a cell.

    A gradient g adds 2 max(0, g . e - |g| cos 45) to the direction e, shared bilinearly among
    the cells. At most 16 cells a side and 4 samples a cell.
    """
    patch = cython.declare(cython.float[4608])
    along = cython.declare(cython.float[4608])
    across = cython.declare(cython.float[4608])
    floor = cython.declare(cython.float[4608])
    bands = cython.declare(cython.float[9216])
    tent = cython.declare(cython.float[8])
    cosine = cython.declare(cython.float[8])
    sine = cython.declare(cython.float[8])
    rows: cython.int = out.shape[1]
    columns: cython.int = out.shape[2]
    wide: cython.int = columns * fineness + 2
    tall: cython.int = rows * fineness + 2
    band: cython.int = 8 * (wide - 2)
    lead: cython.int = fineness // 2  # A cell's tent starts this many samples before the cell.
    n: cython.int
    i: cython.int
    k: cython.int
    y: cython.int
    column: cython.int
    with cython.nogil:
        for k in range(8):
            cosine[k], sine[k] = cosf(k * 0.7853982), sinf(k * 0.7853982)
            tent[k] = 1 - fabsf((k - lead + 0.5) / fineness - 0.5)
        for n in range(frames.shape[0]):
            image: cython.p_float = cython.address(pixels[levels[n, 0]])
            frame: cython.p_float = cython.address(frames[n, 0])
            _sample(image, levels[n, 1], levels[n, 2], frame, wide, tall, patch)
            for i in range(wide + 1, wide * (tall - 1) - 1):
                along[i] = patch[i + 1] - patch[i - 1]
                across[i] = patch[i + wide] - patch[i - wide]
                floor[i] = 0.7071068 * sqrtf(along[i] * along[i] + across[i] * across[i])
            # Pool down the columns into a band for each row of cells, with a spare at each end.
            memset(bands, 0, 4 * band * (rows + 2))
            for y in range(tall - 2):
                upper: cython.int = (y + lead) // fineness
                share: cython.float = tent[(y + lead) % fineness]
                for i in range(wide - 2):
                    at: cython.int = (y + 1) * wide + i + 1
                    for k in range(8):
                        value: cython.float = (
                            along[at] * cosine[k] + across[at] * sine[k] - floor[at]
                        )
                        patch[8 * i + k] = value + fabsf(value)
                for i in range(band):
                    bands[upper * band + i] += (1 - share) * patch[i]
                for i in range(band):
                    bands[upper * band + band + i] += share * patch[i]
            for y in range(rows):
                for column in range(columns):
                    target: cython.p_float = cython.address(out[n, y, column, 0])
                    first: cython.int = column * fineness - lead
                    for i in range(max(first, 0), min(first + 2 * fineness, wide - 2)):
                        for k in range(8):
                            target[k] += tent[i - first] * bands[(y + 1) * band + 8 * i + k]
