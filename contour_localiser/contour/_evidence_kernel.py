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


def chances(taught: cy.float[:, ::1], frame: cy.float[:, ::1], out: cy.float[::1]) -> None:
    """How well a point anywhere in the frame would match each taught point."""
    t: cy.p_float = cy.address(taught[0, 0])
    total: cy.float[384]
    i: cy.Py_ssize_t
    k: cy.Py_ssize_t
    memset(total, 0, cy.sizeof(total))
    for k in range(frame.shape[1]):
        light: cy.float = frame[0, k]
        red: cy.float = frame[1, k]
        blue: cy.float = frame[2, k]
        for i in range(384):
            like: cy.float = _likeness(t[i] - light, t[384 + i] - red, t[768 + i] - blue)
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
    taught_edges: cy.float[::1],
    chance: cy.float[::1],
    out: cy.float[:, ::1],
) -> None:
    """Fill the leading columns of `out` from (N, 10, 64) lines and (N, 4, 384) tones."""
    t: cy.p_float = cy.address(taught[0, 0])
    edge: cy.float[64]
    like: cy.float[384]
    rare: cy.float[384]
    k: cy.Py_ssize_t
    n: cy.Py_ssize_t
    with cy.nogil:
        for n in range(lines.shape[0]):
            c: cy.p_float = cy.address(colours[n, 0, 0])
            line: cy.p_float = cy.address(lines[n, 0, 0])
            row: cy.p_float = cy.address(out[n, 0])
            _edges(line, summaries[n, 2], cy.address(taught_edges[0]), edge, row)
            gain: cy.float = _light(c, t, row + 15)
            for k in range(5):
                _zone(c, t, cy.address(chance[0]), k, gain, like, rare, row + 17 + 9 * k)
            _contrast(c, t, 0, 128, row + 62)
            _contrast(c, t, 0, 64, row + 66)
            _contrast(c, t, 64, 192, row + 70)
            _contrast(c, t, 128, 192, row + 74)
            _joint(edge, like, rare, row[14], row + 78)
            row[82] = logf(fminf(summaries[n, 1], 80) / 40)
            row[83] = logf(summaries[n, 3] / summaries[n, 2])
            row[84] = radius * sqrtf(shapes[n, 6] * shapes[n, 6] + shapes[n, 7] * shapes[n, 7])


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
    """Fifteen features of the edges alone. `edge` gets how surely each line has its edge."""
    miss: cy.float[65]
    strength: cy.float[65]
    loose: cy.float[64]
    aligned: cy.float[64]
    tight: cy.float = 0
    wide: cy.float = 0
    close: cy.float = 0
    strong: cy.float = 0
    smooth: cy.float = 0
    straight: cy.float = 0
    parallel: cy.float = 0
    clutter: cy.float = 0
    uneven: cy.float = 0
    unlike: cy.float = 0
    visible: cy.float = 0
    ratio: cy.float = 1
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
        aligned[i] = angle * edge[i]
        loose[i] = seen * s / (1 + square / 6)
        tight += seen * s / (1 + 2 * square)
        wide += loose[i]
        close += near * fminf(3 * s, 1)
        strong += near * s * s
        smooth += seen * fminf(s, strength[i]) / (1 + 4 * step * step)
        straight += aligned[i]
        parallel += near * angle * fminf(5 * s, 1)
        clutter += seen * (line[384 + i] - s)
        uneven += seen * fabsf(s - strength[i])
        unlike += fabsf(near * s - seen * taught[i])
        visible += seen
        # The line's own discriminant: undetected, or its feature against the clutter around it.
        ratio *= 1 + seen * (3 * near * s / (line[384 + i] + 0.3) - 0.7)
        loose[i] += 0.4 * (1 - seen)
    out[0], out[1], out[2], out[3], out[4] = tight, wide, close, strong, smooth
    out[5], out[6], out[7], out[8], out[9] = straight, parallel, clutter, uneven, unlike
    out[10] = logf(fmaxf(ratio, 1e-36))
    for i in range(11):
        out[i] /= visible + 1
    out[11] = _best_arc(loose, 2, -1)
    out[12] = _best_arc(loose, 4, 1)
    out[13] = _best_arc(aligned, 5, 1)
    out[14] = visible / 64


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _light(c: cy.p_float, t: cy.p_float, out: cy.p_float) -> cy.float:
    """How far the inside's lightness and hue have moved as a whole. Returns the gain."""
    found: cy.float = 1
    taught: cy.float = 1
    red: cy.float = 0
    blue: cy.float = 0
    total: cy.float = 1
    i: cy.int
    for i in range(384):
        seen: cy.float = c[1152 + i] * ((i < 128) | (i >= 256))
        found += seen * c[i]
        taught += seen * t[i]
        red += seen * (c[384 + i] - t[384 + i])
        blue += seen * (c[768 + i] - t[768 + i])
        total += seen
    out[0] = fabsf(logf(found / taught))
    out[1] = sqrtf(sqrtf(red * red + blue * blue) / total)
    return found / taught


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _zone(
    c: cy.p_float,
    t: cy.p_float,
    chance: cy.p_float,
    zone: cy.Py_ssize_t,
    gain: cy.float,
    like: cy.p_float,
    rare: cy.p_float,
    out: cy.p_float,
) -> cy.void:
    """Nine features of one zone. `like` and `rare` get each match, plain and against chance."""
    plain: cy.float = 0
    scaled: cy.float = 0
    hue: cy.float = 0
    matched: cy.float = 0
    telling: cy.float = 0
    here: cy.float = 0
    there: cy.float = 0
    here_square: cy.float = 0
    there_square: cy.float = 0
    product: cy.float = 0
    total: cy.float = 0
    i: cy.Py_ssize_t
    for i in range(64 * zone, 64 * zone + (128 if zone == 4 else 64)):
        seen: cy.float = c[1152 + i]
        light: cy.float = c[i] - t[i]
        relit: cy.float = c[i] / gain - t[i]
        red: cy.float = c[384 + i] - t[384 + i]
        blue: cy.float = c[768 + i] - t[768 + i]
        match: cy.float = _likeness(light, red, blue)
        odds: cy.float = (match * match + 0.01) / (match * match + chance[i] + 0.02)
        like[i], rare[i] = match, odds
        plain += seen / (1 + 0.5 * light * light)
        scaled += seen / (1 + 1.4 * relit * relit)
        hue += seen / (1 + 125 * (red * red + blue * blue))
        matched += seen * match
        telling += seen * odds
        here += seen * c[i]
        there += seen * t[i]
        here_square += seen * c[i] * c[i]
        there_square += seen * t[i] * t[i]
        product += seen * c[i] * t[i]
        total += seen
    total += 1e-3
    out[0], out[1], out[2], out[3], out[4] = plain, scaled, hue, matched, telling
    for i in range(5):
        out[i] /= total
    here, there = here / total, there / total
    found: cy.float = fmaxf(here_square / total - here * here, 0) + 0.2
    taught: cy.float = fmaxf(there_square / total - there * there, 0) + 0.2
    out[5] = (product / total - here * there) / sqrtf(found * taught)
    out[7] = logf(found)
    out[8] = logf(taught)
    out[6] = fabsf(out[7] - out[8])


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
