"""Compare what shapes see with what a track remembers. `memory.py` gives the arrays' layout."""

import cython as cy


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _tones(colours: cy.p_float, tones: cy.p_float) -> cy.void:
    """Colours in units of the change that one frame may bring."""
    i: cy.Py_ssize_t
    for i in range(384):
        tones[i] = 1.25 * sqrtf(colours[i] + 4)
        hue: cy.float = 10 / (colours[i] + 80)
        tones[384 + i] = hue * colours[384 + i]
        tones[768 + i] = hue * colours[768 + i]


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _likeness(tones: cy.p_float, memory: cy.p_float, alike: cy.p_float) -> cy.void:
    """Raise `alike` to each point's likeness to a memory, from 0 to 1."""
    i: cy.Py_ssize_t
    for i in range(384):
        light: cy.float = tones[i] - memory[i]
        red: cy.float = tones[384 + i] - memory[384 + i]
        blue: cy.float = tones[768 + i] - memory[768 + i]
        alike[i] = fmaxf(alike[i], 1 / (1 + light * light + red * red + blue * blue))


def resemble(
    colours: cy.float[:, :, ::1], memories: cy.float[:, :, ::1], alike: cy.float[:, ::1]
) -> None:
    """The likeness of each shape's points to the nearest memory. A point off the frame has 0.4."""
    tones: cy.float[1152]
    i: cy.Py_ssize_t
    m: cy.Py_ssize_t
    n: cy.Py_ssize_t
    for n in range(colours.shape[0]):
        row: cy.p_float = cy.address(alike[n, 0])
        seen: cy.p_float = cy.address(colours[n, 3, 0])
        _tones(cy.address(colours[n, 0, 0]), tones)
        memset(row, 0, 4 * 384)
        for m in range(memories.shape[0]):
            _likeness(tones, cy.address(memories[m, 0, 0]), row)
        for i in range(384):
            row[i] = 0.4 + seen[i] * (row[i] - 0.4)


def weigh(
    alike: cy.float[:, ::1],
    lines: cy.float[:, :, ::1],
    spacings: cy.float[:],
    strengths: cy.float[::1],
    constants: cy.float[::1],
    summaries: cy.float[:, ::1],
) -> None:
    """Each shape's log ratio, and the share of its lines that match clearly.

    A line matches as far as its edge and the colours on both sides are the remembered ones. Runs
    of 7 lines are either visible, with a log ratio linear in their mean match, or hidden, with 0.
    """
    slope: cy.float = constants[0]
    even: cy.float = constants[1]
    hidden: cy.float = constants[2]
    clear: cy.float = (1 - hidden) * expf(slope * (constants[5] - even))
    match: cy.float[70]
    i: cy.Py_ssize_t
    k: cy.Py_ssize_t
    n: cy.Py_ssize_t
    for n in range(lines.shape[0]):
        row: cy.p_float = cy.address(alike[n, 0])
        for i in range(64):
            miss: cy.float = lines[n, 4, i] / spacings[n]
            edge: cy.float = lines[n, 5, i] / (1 + constants[3] * miss * miss)
            edge = fminf((edge + 0.05) / (fmaxf(strengths[i], 0.3) + 0.05), 1)
            inside: cy.float = 0.5 * (row[i] + row[64 + i])
            outside: cy.float = 0.5 * (row[128 + i] + row[192 + i])
            # A hole's inside may change, as a solid object's outside does.
            both: cy.float = fmaxf(inside, outside)
            both *= 1 - constants[4] + constants[4] * fminf(inside, outside)
            match[3 + i] = even + lines[n, 7, i] * (edge * both - even)
        for i in range(3):
            match[i] = match[64 + i]
            match[67 + i] = match[3 + i]
        total: cy.float = 0
        share: cy.float = 0
        for i in range(64):
            run: cy.float = 0
            for k in range(7):
                run += match[i + k]
            shown: cy.float = (1 - hidden) * expf(slope * (run / 7 - even))
            total += logf(shown + hidden)
            share += lines[n, 7, i] * shown / (shown + clear)
        summaries[n, 0] = total / 7
        summaries[n, 1] = share / 64


def adapt(
    colours: cy.float[:, ::1],
    alike: cy.float[::1],
    edges: cy.float[::1],
    rate: cy.float,
    sure: cy.float,
    unsure: cy.float,
    memory: cy.float[:, ::1],
) -> None:
    """Move a memory towards what is seen, at up to `rate` where it is alike.

    An unlike point moves at the rate `sure` beside a run of `edges`, where no occluder can be, and
    at `unsure` elsewhere. The interior goes by the outline's mean.
    """
    tones: cy.float[1152]
    least: cy.float[384]
    mean: cy.float = 0
    c: cy.Py_ssize_t
    i: cy.Py_ssize_t
    _tones(cy.address(colours[0, 0]), tones)
    for i in range(64):
        run: cy.float = 0
        for c in range(5):
            run += edges[(i + c + 62) & 63]
        run = unsure + (sure - unsure) * fminf(fmaxf(run - 1.5, 0), 1)
        least[i] = least[64 + i] = least[128 + i] = least[192 + i] = run
        mean += run / 64
    for i in range(256, 384):
        least[i] = 0.5 * (mean + unsure)
    for c in range(3):
        for i in range(384):
            share: cy.float = colours[3, i] * (least[i] + (rate - least[i]) * alike[i])
            memory[c, i] += share * (tones[384 * c + i] - memory[c, i])
