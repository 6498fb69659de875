"""Carry the points of an outline along with their edges. `bends.py` gives the arrays' layout."""

import cython as cy


def follow(
    rigid: cy.float[:, ::1],
    bent: cy.float[:, ::1],
    planes: cy.uchar[:, :, ::1],
    shrink: cy.float,
    depth: cy.float,
    sides: cy.float[:, ::1],
    wanted: cy.float[:, ::1],
) -> None:
    """Where each line's edge now lies, from its place on the rigid outline, in pixels.

    An edge on the rigid outline comes first. One elsewhere counts only while the colours `depth`
    pixels to each side of it go on as they were, which an occluder's edge does not.
    """
    colours: cy.float[6]
    c: cy.Py_ssize_t
    i: cy.Py_ssize_t
    k: cy.Py_ssize_t
    for i in range(128):
        gap: cy.float = fabsf(bent[0, i] - rigid[0, i]) + fabsf(bent[1, i] - rigid[1, i])
        rival: cy.float = (0.7 if gap < depth else 1.05) * bent[5, i]
        home: cy.bint = rigid[5, i] * rigid[7, i] > fmaxf(0.4, rival)
        line: cy.p_float = cy.address(rigid[0, i]) if home else cy.address(bent[0, i])
        x: cy.float = line[0] + line[512] * line[256]
        y: cy.float = line[128] + line[512] * line[384]
        change: cy.float = 0
        for k in range(2):
            out: cy.float = (2 * k - 1) * depth
            column: cy.Py_ssize_t = cy.cast(cy.int, (x + out * line[256] + 0.5) * shrink)
            row: cy.Py_ssize_t = cy.cast(cy.int, (y + out * line[384] + 0.5) * shrink)
            column = min(max(column, 0), planes.shape[2] - 1)
            row = min(max(row, 0), planes.shape[1] - 1)
            for c in range(3):
                colours[3 * k + c] = planes[min(c, planes.shape[0] - 1), row, column]
                change = fmaxf(change, fabsf(colours[3 * k + c] - sides[i, 3 * k + c]))
        if home or (line[640] * line[896] > 0.3 and (change < 50 or sides[i, 0] < 0)):
            wanted[0, i], wanted[1, i] = x - rigid[0, i], y - rigid[1, i]
            for c in range(6):
                sides[i, c] = colours[c]
        else:
            wanted[0, i] = 0.97 * (bent[0, i] - rigid[0, i])
            wanted[1, i] = 0.97 * (bent[1, i] - rigid[1, i])
            for c in range(6 if gap > depth else 0):
                sides[i, c] += 0.3 * (colours[c] - sides[i, c])


def bend(
    wanted: cy.float[:, ::1],
    shape: cy.float[::1],
    closed: cy.bint,
    most: cy.float,
    taught: cy.float[:, ::1],
    bends: cy.float[:, ::1],
    lines: cy.float[:, ::1],
) -> None:
    """Smooth the wanted moves into `bends` of the template, and bend its `lines` for next time."""
    smooth: cy.float[256]
    run: cy.float[5]
    c: cy.Py_ssize_t
    i: cy.Py_ssize_t
    j: cy.Py_ssize_t
    k: cy.Py_ssize_t
    for c in range(2):
        for i in range(128):
            for k in range(5):
                run[k] = wanted[c, _near(i + k - 2, closed)]
            for k in range(4):
                for j in range(4 - k):
                    run[j], run[j + 1] = fminf(run[j], run[j + 1]), fmaxf(run[j], run[j + 1])
            smooth[128 * c + i] = (run[1] + run[2] + run[3]) / 3
    unit: cy.float = 1 / (shape[2] * shape[5] - shape[3] * shape[4])
    for i in range(128):
        x: cy.float = smooth[i]
        y: cy.float = smooth[128 + i]
        length: cy.float = sqrtf(x * x + y * y) + 1e-6
        # A move of under 0.3 pixels is noise.
        kept: cy.float = unit * fminf(fminf(fmaxf(length / 0.3 - 1, 0), 1), most / length)
        bends[0, i] = kept * (shape[5] * x - shape[3] * y)
        bends[1, i] = kept * (shape[2] * y - shape[4] * x)
        lines[0, i] = taught[0, i] + 0.97 * bends[0, i]
        lines[1, i] = taught[1, i] + 0.97 * bends[1, i]
    for i in range(128):
        j, k = _near(i - 1, closed), _near(i + 1, closed)
        x = lines[0, k] - lines[0, j]
        y = lines[1, k] - lines[1, j]
        length = sqrtf(x * x + y * y) + 1e-6
        lines[2, i], lines[3, i] = y / length, -x / length


@cy.cfunc
@cy.inline
@cy.exceptval(check=False)
def _near(index: cy.Py_ssize_t, closed: cy.bint) -> cy.Py_ssize_t:
    return index & 127 if closed else min(max(index, 0), 127)
