"""Sum each candidate's lines and colours into the features that `evidence.py` names.

Points are in five zones: rings of 64 just inside, further inside, just outside and further
outside the outline, and 128 over the interior.
"""

import cython as cy


@cy.cfunc
@cy.inline
@cy.nogil
@cy.exceptval(check=False)
def _likeness(light: cy.float, red: cy.float, blue: cy.float) -> cy.float:
    """From 1 for equal tones to 0, given their differences."""
    return 1 / (1 + 0.25 * light * light + 66.7 * (red * red + blue * blue))


@cy.cfunc
@cy.inline
@cy.nogil
@cy.exceptval(check=False)
def _between(a: cy.p_float, b: cy.p_float) -> cy.float:
    """The likeness of two points of (3, 384) tones."""
    return _likeness(a[0] - b[0], a[384] - b[384], a[768] - b[768])


@cy.cfunc
@cy.inline
@cy.nogil
@cy.exceptval(check=False)
def _tinting(light: cy.float) -> cy.float:
    """How much of the light's tint shows in the hues of a tone of this lightness."""
    return 1 - 30 / (light * light + 26)


@cy.cfunc
@cy.inline
@cy.nogil
@cy.exceptval(check=False)
def _sum(values: cy.p_float) -> cy.float:
    """Of 64 values. GCC vectorises many sums only if each has a loop of its own."""
    total: cy.float = 0
    i: cy.Py_ssize_t
    for i in range(64):
        total += values[i]
    return total


def chances(
    taught: cy.float[:, ::1], frame: cy.float[:, ::1], tint: cy.float[::1], out: cy.float[::1]
) -> None:
    """How well a point anywhere in the frame would match each taught point, tinted or not."""
    t: cy.p_float = cy.address(taught[0, 0])
    total: cy.float[384]
    i: cy.Py_ssize_t
    k: cy.Py_ssize_t
    memset(total, 0, cy.sizeof(total))
    for k in range(frame.shape[1]):
        light: cy.float = frame[0, k]
        red: cy.float = frame[1, k]
        blue: cy.float = frame[2, k]
        plain_red: cy.float = red - tint[0] * _tinting(light)
        plain_blue: cy.float = blue - tint[1] * _tinting(light)
        for i in range(384):
            like: cy.float = fmaxf(
                _likeness(t[i] - light, t[384 + i] - red, t[768 + i] - blue),
                _likeness(t[i] - light, t[384 + i] - plain_red, t[768 + i] - plain_blue),
            )
            total[i] += like * like
    for i in range(384):
        out[i] = total[i] / frame.shape[1]


def features(
    lines: cy.float[:, :, ::1],
    summaries: cy.float[:, :],
    shapes: cy.float[:, :],
    radius: cy.float,
    colours: cy.float[:, :, ::1],
    taught: cy.float[:, ::1],
    taught_lines: cy.float[:, ::1],
    chance: cy.float[::1],
    tint: cy.float[::1],
    nearest: cy.uchar[::1],
    out: cy.float[:, ::1],
    doubts: cy.float[:, ::1],
) -> None:
    """Fill the leading columns of `out` from (N, 10, 64) lines and (N, 4, 384) tones.

    taught_lines: (2, 64) each line's support in the taught picture, and how sharply it bends.
    nearest: each point's line. A point counts as seen only if its line is.
    doubts: (N, 64) get how unlike the target each line looks.
    """
    t: cy.p_float = cy.address(taught[0, 0])
    edge: cy.float[64]
    hidden: cy.float[64]
    shift: cy.float[3]
    like: cy.float[384]
    rare: cy.float[384]
    k: cy.Py_ssize_t
    n: cy.Py_ssize_t
    with cy.nogil:
        for n in range(lines.shape[0]):
            c: cy.p_float = cy.address(colours[n, 0, 0])
            line: cy.p_float = cy.address(lines[n, 0, 0])
            row: cy.p_float = cy.address(out[n, 0])
            for k in range(64):
                hidden[k] = c[1152 + k] * (1 - line[448 + k])
            for k in range(384 if _sum(line + 448) < 64 else 0):
                c[1152 + k] *= line[448 + nearest[k]]
            _edges(line, summaries[n, 2], cy.address(taught_lines[0, 0]), edge, row)
            _light(c, t, cy.address(tint[0]), shift, row + 16)
            _zones(c, t, cy.address(chance[0]), shift, like, rare, row + 18)
            _contrast(c, t, 0, 128, row + 68)
            _contrast(c, t, 0, 64, row + 72)
            _contrast(c, t, 64, 192, row + 76)
            _contrast(c, t, 128, 192, row + 80)
            _joint(edge, like, rare, row[15], row + 84)
            row[88] = logf(fminf(summaries[n, 1], 80) / 40)
            row[89] = logf(summaries[n, 3] / summaries[n, 2])
            row[90] = radius * sqrtf(shapes[n, 6] * shapes[n, 6] + shapes[n, 7] * shapes[n, 7])
            _leak(c, c + 128, t, t + 128, line + 448, row + 91)
            _leak(c + 64, c + 192, t + 64, t + 192, line + 448, row + 95)
            _leak(t + 64, c + 192, t + 64, t + 192, line + 448, row + 99)
            if _sum(hidden) > 0:
                _behind(c, t, line, hidden, like, row + 103)
            else:
                memset(row + 103, 0, 28)
            for k in range(64):
                doubts[n, k] = line[448 + k] * (
                    3 - edge[k] - 0.75 * (like[k] + like[64 + k]) - 0.5 * like[128 + k]
                )


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _best_arc(values: cy.p_float, eighths: cy.Py_ssize_t, sign: cy.float) -> cy.float:
    """The highest mean of 64 values over a run of so many eighths; with sign -1, the lowest."""
    sums: cy.float[8]
    best: cy.float = -1e6
    i: cy.Py_ssize_t
    k: cy.Py_ssize_t
    for k in range(8):
        sums[k] = 0
        for i in range(8):
            sums[k] += values[8 * k + i]
    for k in range(8):
        total: cy.float = 0
        for i in range(eighths):
            total += sums[(k + i) & 7]
        best = fmaxf(best, sign * total)
    return sign * best / (8 * eighths)


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _edges(
    line: cy.p_float, spacing: cy.float, taught: cy.p_float, edge: cy.p_float, out: cy.p_float
) -> cy.void:
    """Sixteen features of the edges alone. `edge` gets how surely each line has its edge."""
    miss: cy.float[65]
    strength: cy.float[65]
    terms: cy.float[1024]  # 16 x 64
    i: cy.Py_ssize_t
    for i in range(64):
        miss[i + 1] = line[256 + i] / spacing
        strength[i + 1] = line[320 + i]
    miss[0], strength[0] = miss[64], strength[64]
    for i in range(64):
        seen: cy.float = line[448 + i]
        s: cy.float = strength[i + 1]
        square: cy.float = miss[i + 1] * miss[i + 1]
        near: cy.float = seen / (1 + square)
        step: cy.float = miss[i + 1] - miss[i]
        angle: cy.float = fmaxf(line[576 + i], 0)
        angle = angle * angle * angle * angle
        edge[i] = seen * fminf(2 * s, 1) / (1 + 0.5 * square)
        terms[i] = seen * s / (1 + 2 * square)
        terms[64 + i] = seen * s / (1 + square / 6)
        terms[128 + i] = near * fminf(3 * s, 1)
        terms[192 + i] = near * s * s
        terms[256 + i] = seen * fminf(s, strength[i]) / (1 + 4 * step * step)
        terms[320 + i] = angle * edge[i]
        terms[384 + i] = near * angle * fminf(5 * s, 1)
        terms[448 + i] = seen * (line[384 + i] - s)
        terms[512 + i] = seen * fabsf(s - strength[i])
        terms[576 + i] = fabsf(near * s - seen * taught[i])
        # The line's own discriminant: undetected, or its feature against the clutter around it.
        terms[640 + i] = 1 + seen * (3 * near * s / (line[384 + i] + 0.3) - 0.7)
        terms[704 + i] = terms[64 + i] + 0.4 * (1 - seen)
        terms[768 + i] = taught[64 + i] * terms[128 + i] * angle
        terms[832 + i] = taught[64 + i] * seen
    visible: cy.float = _sum(line + 448)
    ratio: cy.float = 1
    for i in range(64):
        ratio *= terms[640 + i]
    for i in range(10):
        out[i] = _sum(terms + 64 * i) / (visible + 1)
    out[10] = logf(fmaxf(ratio, 1e-36)) / (visible + 1)
    out[11] = _best_arc(terms + 704, 2, -1)
    out[12] = _best_arc(terms + 704, 4, 1)
    out[13] = _best_arc(terms + 320, 5, 1)
    out[14] = _sum(terms + 768) / (_sum(terms + 832) + 1)
    out[15] = visible / 64


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _light(
    c: cy.p_float, t: cy.p_float, tint: cy.p_float, shift: cy.p_float, out: cy.p_float
) -> cy.void:
    """How far the inside's lightness and hue have moved as a whole.

    As much of the frame's `tint` as explains the hue is first taken out of `c`.
    shift: gets the gain, and the change of each hue that is left.
    """
    found: cy.float = 1
    taught: cy.float = 1
    red: cy.float = 0
    blue: cy.float = 0
    total: cy.float = 1
    shown: cy.float = 0
    i: cy.int
    for i in range(384):
        seen: cy.float = c[1152 + i] * ((i < 128) | (i >= 256))
        found += seen * c[i]
        taught += seen * t[i]
        red += seen * (c[384 + i] - t[384 + i])
        blue += seen * (c[768 + i] - t[768 + i])
        shown += seen * _tinting(c[i])
        total += seen
    share: cy.float = (red * tint[0] + blue * tint[1]) / (
        (tint[0] * tint[0] + tint[1] * tint[1] + 0.003) * (shown + 1)
    )
    redder: cy.float = fminf(fmaxf(share, 0), 1) * tint[0]
    bluer: cy.float = fminf(fmaxf(share, 0), 1) * tint[1]
    red, blue = red - redder * shown, blue - bluer * shown
    for i in range(384):
        c[384 + i] -= redder * _tinting(c[i])
        c[768 + i] -= bluer * _tinting(c[i])
    out[0] = fabsf(logf(found / taught))
    out[1] = sqrtf(sqrtf(red * red + blue * blue) / total)
    shift[0], shift[1], shift[2] = found / taught, red / total, blue / total


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _zones(
    c: cy.p_float,
    t: cy.p_float,
    chance: cy.p_float,
    shift: cy.p_float,
    like: cy.p_float,
    rare: cy.p_float,
    out: cy.p_float,
) -> cy.void:
    """Ten features of each zone. `like` and `rare` get each match, plain and against chance."""
    terms: cy.float[4608]  # 12 x 384
    means: cy.float[12]
    dimming: cy.float = 1 / shift[0]
    redder: cy.float = shift[1]
    bluer: cy.float = shift[2]
    i: cy.Py_ssize_t
    zone: cy.Py_ssize_t
    for i in range(384):
        seen: cy.float = c[1152 + i]
        here: cy.float = c[i]
        there: cy.float = t[i]
        relit: cy.float = here * dimming - fminf(there, 16.1 * dimming)  # White clips.
        red: cy.float = c[384 + i] - t[384 + i]
        blue: cy.float = c[768 + i] - t[768 + i]
        match: cy.float = _likeness(here - there, red, blue)
        odds: cy.float = (match * match + 0.01) / (match * match + chance[i] + 0.02)
        terms[i] = seen / (1 + 0.5 * (here - there) * (here - there))
        terms[384 + i] = seen / (1 + 1.4 * relit * relit)
        terms[768 + i] = seen / (1 + 125 * (red * red + blue * blue))
        red, blue = red - redder, blue - bluer
        terms[1152 + i] = seen / (1 + 125 * (red * red + blue * blue))
        terms[1536 + i], terms[1920 + i] = seen * match, seen * odds
        terms[2304 + i], terms[2688 + i] = seen * here, seen * there
        terms[3072 + i], terms[3456 + i] = seen * here * here, seen * there * there
        terms[3840 + i], terms[4224 + i] = seen * here * there, seen
        like[i], rare[i] = match, odds
    for zone in range(5):
        for i in range(12):
            means[i] = _sum(terms + 384 * i + 64 * zone)
            means[i] += _sum(terms + 384 * i + 320) if zone == 4 else 0
        for i in range(11):
            means[i] /= means[11] + 1e-3
        row: cy.p_float = out + 10 * zone
        found: cy.float = fmaxf(means[8] - means[6] * means[6], 0) + 0.2
        taught: cy.float = fmaxf(means[9] - means[7] * means[7], 0) + 0.2
        memcpy(row, means, 24)
        row[6] = (means[10] - means[6] * means[7]) / sqrtf(found * taught)
        row[8], row[9] = logf(found), logf(taught)
        row[7] = fabsf(row[8] - row[9])


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _contrast(
    c: cy.p_float, t: cy.p_float, first: cy.Py_ssize_t, second: cy.Py_ssize_t, out: cy.p_float
) -> cy.void:
    """Four features of the step in lightness from one ring to another."""
    steps: cy.float[65]
    sums: cy.float[5]
    i: cy.Py_ssize_t
    memset(sums, 0, cy.sizeof(sums))
    for i in range(64):
        step: cy.float = c[first + i] - c[second + i]
        steps[i + 1] = c[1152 + first + i] * step / (fabsf(step) + 0.5)
    steps[0] = steps[64]
    for i in range(64):
        step = t[first + i] - t[second + i]
        step = c[1152 + first + i] * step / (fabsf(step) + 0.5)
        sums[0] += steps[i + 1] * step
        sums[1] += steps[i + 1] * steps[i]
        sums[2] += fabsf(steps[i + 1])
        sums[3] += fabsf(step)
        sums[4] += c[1152 + first + i]
    for i in range(4):
        out[i] = sums[i] / (sums[4] + 1)


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _joint(
    edge: cy.p_float, like: cy.p_float, rare: cy.p_float, seen: cy.float, out: cy.p_float
) -> cy.void:
    """Four features of lines that have both their edge and the right colour beside it."""
    both: cy.float[64]
    inner: cy.float = 0
    outer: cy.float = 0
    telling: cy.float = 0
    i: cy.Py_ssize_t
    for i in range(64):
        both[i] = 0.5 * edge[i] * (like[i] + like[64 + i])
        inner += both[i]
        outer += edge[i] * like[128 + i]
        telling += 0.5 * edge[i] * (rare[i] + rare[64 + i])
    out[0] = inner / (64 * seen + 1)
    out[1] = outer / (64 * seen + 1)
    out[2] = telling / (64 * seen + 1)
    out[3] = _best_arc(both, 5, 1)


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _leak(
    inner: cy.p_float,
    outer: cy.p_float,
    taught_inner: cy.p_float,
    taught_outer: cy.p_float,
    seen: cy.p_float,
    out: cy.p_float,
) -> cy.void:
    """Four features of how alike two rings are. A mere piece of something goes on outside."""
    terms: cy.float[192]  # 3 x 64
    i: cy.Py_ssize_t
    for i in range(64):
        terms[i] = seen[i] * _between(inner + i, outer + i)
        terms[64 + i] = seen[i] * _between(taught_inner + i, taught_outer + i)
        terms[128 + i] = fmaxf(terms[i] - terms[64 + i], 0)
    for i in range(3):
        out[i] = _sum(terms + 64 * i) / (_sum(seen) + 1)
    out[3] = _best_arc(terms + 128, 2, 1)


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _behind(
    c: cy.p_float,
    t: cy.p_float,
    line: cy.p_float,
    hidden: cy.p_float,
    like: cy.p_float,
    out: cy.p_float,
) -> cy.void:
    """Seven features of the lines taken as hidden.

    An occluder lies on both sides of them, and is unlike the inside and the background beside it.
    """
    terms: cy.float[448]  # 7 x 64
    beside: cy.float[64]
    ground: cy.float[3]
    i: cy.Py_ssize_t
    k: cy.Py_ssize_t
    for i in range(64):
        beside[i] = line[448 + i] * (hidden[(i + 3) & 63] + hidden[(i + 61) & 63])
    for k in range(3):
        for i in range(64):
            terms[i] = beside[i] * c[384 * k + 192 + i]
        ground[k] = _sum(terms) / (_sum(beside) + 1e-3)
    for i in range(64):
        terms[i] = 1
        terms[64 + i] = 0.5 * (like[i] + like[64 + i])
        terms[128 + i] = _between(c + 192 + i, t + 64 + i)
        terms[192 + i] = _between(c + i, c + 128 + i)
        terms[256 + i] = line[320 + i]
        terms[320 + i] = _likeness(c[i] - ground[0], c[384 + i] - ground[1], c[768 + i] - ground[2])
        terms[384 + i] = _likeness(
            c[192 + i] - ground[0], c[576 + i] - ground[1], c[960 + i] - ground[2]
        )
    for k in range(7):
        for i in range(64):
            terms[64 * k + i] *= hidden[i]
        out[k] = _sum(terms + 64 * k) / 64
