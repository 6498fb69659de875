"""Tell which candidates are the same outline, and which belong to the same instance."""

import cython as cy


def distinct(
    shapes: cy.float[:, ::1],
    sizes: cy.float[:],
    order: cy.Py_ssize_t[::1],
    moments: cy.float[:, ::1],
    symmetries: cy.float[:, ::1],
    tolerance: cy.float,
    kept: cy.Py_ssize_t[::1],
) -> int:
    """Fill `kept` with the first of `order` that repeat no earlier one; return how many.

    Two shapes repeat each other if their centres and second moments agree within `tolerance`
    sizes, and one of the (S, 4) symmetries roughly lines them up.
    """
    found: cy.Py_ssize_t = 0
    mine: cy.float[3]
    theirs: cy.float[3]
    moved: cy.float[3]
    change: cy.float[4]
    m: cy.p_float = cy.address(moments[0, 0])
    i: cy.Py_ssize_t
    k: cy.Py_ssize_t
    n: cy.Py_ssize_t
    s: cy.Py_ssize_t
    with cy.nogil:
        for n in range(order.shape[0]):
            if found == kept.shape[0]:
                break
            a: cy.p_float = cy.address(shapes[order[n], 0])
            size: cy.float = sizes[order[n]]
            repeated: cy.bint = False
            _spread(a + 2, m, mine)
            for i in range(found):
                b: cy.p_float = cy.address(shapes[kept[i], 0])
                if fabsf(a[0] - b[0]) + fabsf(a[1] - b[1]) > tolerance * size:
                    continue
                _spread(b + 2, m, theirs)
                apart: cy.float = 0
                for k in range(3):
                    apart += fabsf(mine[k] - theirs[k])
                if apart > 1.5 * tolerance * (mine[0] + mine[2]):
                    continue
                for s in range(symmetries.shape[0]):
                    for k in range(4):
                        change[k] = a[2 + (k & 2)] * symmetries[s, k & 1] - b[2 + k]
                        change[k] += a[3 + (k & 2)] * symmetries[s, 2 + (k & 1)]
                    _spread(change, m, moved)
                    repeated |= moved[0] + moved[2] < 0.03 * (mine[0] + mine[2])
                if repeated:
                    break
            if not repeated:
                kept[found] = order[n]
                found += 1
    return found


@cy.cfunc
@cy.inline
@cy.nogil
@cy.exceptval(check=False)
def _spread(a: cy.p_float, m: cy.p_float, out: cy.p_float) -> cy.void:
    """The xx, xy and yy entries of A M A'."""
    out[0] = a[0] * a[0] * m[0] + 2 * a[0] * a[1] * m[1] + a[1] * a[1] * m[3]
    out[1] = a[0] * a[2] * m[0] + (a[0] * a[3] + a[1] * a[2]) * m[1] + a[1] * a[3] * m[3]
    out[2] = a[2] * a[2] * m[0] + 2 * a[2] * a[3] * m[1] + a[3] * a[3] * m[3]


def group(
    rings: cy.float[:, :, ::1], models: cy.int[::1], boxes: cy.float[:, ::1], owners: cy.int[::1]
) -> None:
    """Give each of the (N, 3, R) ranked polygons the first earlier one that it is a part of.

    That one shares half of the smaller area. If it is of another model, it is also nearly the same
    region, or explains the edges. An unclaimed polygon owns itself. boxes: (N, 5) scratch.
    """
    count: cy.Py_ssize_t = rings.shape[2]
    i: cy.Py_ssize_t
    k: cy.Py_ssize_t
    n: cy.Py_ssize_t
    with cy.nogil:
        for n in range(rings.shape[0]):
            x: cy.p_float = cy.address(rings[n, 0, 0])
            y: cy.p_float = x + count
            a: cy.p_float = cy.address(boxes[n, 0])
            a[0] = a[2] = x[0]
            a[1] = a[3] = y[0]
            a[4] = 0.5 * (x[count - 1] * y[0] - x[0] * y[count - 1])
            for k in range(1, count):
                a[0], a[2] = min(a[0], x[k]), max(a[2], x[k])
                a[1], a[3] = min(a[1], y[k]), max(a[3], y[k])
                a[4] += 0.5 * (x[k - 1] * y[k] - x[k] * y[k - 1])
            owners[n] = n
            for i in range(n):
                if owners[i] != i:
                    continue
                b: cy.p_float = cy.address(boxes[i, 0])
                needed: cy.float = 0.5 * min(a[4], b[4])
                left: cy.float = max(a[0], b[0])
                top: cy.float = max(a[1], b[1])
                width: cy.float = max(min(a[2], b[2]) - left, 0)
                height: cy.float = max(min(a[3], b[3]) - top, 0)
                if width * height <= max(needed, 0):
                    continue
                other: cy.p_float = cy.address(rings[i, 0, 0])
                shared: cy.float = 0
                for k in range(12):
                    row: cy.float = top + (k + 0.5) * height / 12
                    shared += _shared_length(x, other, count, row) * height / 12
                if shared > needed and (
                    models[i] == models[n]
                    or shared > 0.88 * max(a[4], b[4])
                    or _explained(x, other, count, a[4])
                ):
                    owners[n] = i
                    break


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _explained(a: cy.p_float, b: cy.p_float, count: cy.Py_ssize_t, area: cy.float) -> cy.bint:
    """Whether 70% of the support of polygon a lies on b, to within 5% of the root of its area.

    A variant of a part has little support of its own. A cup's rim, in its silhouette, has half.
    """
    surplus: cy.float = 0
    i: cy.Py_ssize_t
    k: cy.Py_ssize_t
    for i in range(count):
        nearest: cy.float = 1e30
        for k in range(count - 1):
            run: cy.float = b[k + 1] - b[k]
            rise: cy.float = b[count + k + 1] - b[count + k]
            x: cy.float = a[i] - b[k]
            y: cy.float = a[count + i] - b[count + k]
            along: cy.float = (x * run + y * rise) / (run * run + rise * rise + 1e-6)
            along = fminf(fmaxf(along, 0), 1)
            x, y = x - along * run, y - along * rise
            nearest = fminf(nearest, x * x + y * y)
        surplus += a[2 * count + i] * ((nearest < 0.0025 * area) - 0.7)
    return surplus > 0


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _shared_length(a: cy.p_float, b: cy.p_float, count: cy.Py_ssize_t, row: cy.float) -> cy.float:
    """The length of a horizontal line that lies inside both clockwise polygons."""
    places: cy.float[256]
    signs: cy.float[256]
    ends: cy.Py_ssize_t[2]
    found: cy.Py_ssize_t = 0
    total: cy.float = 0
    i: cy.Py_ssize_t
    k: cy.Py_ssize_t
    for i in range(2):
        x: cy.p_float = b if i else a
        y: cy.p_float = x + count
        last: cy.Py_ssize_t = count - 1
        for k in range(count):
            if (y[k] > row) != (y[last] > row):
                places[found] = x[last] + (x[k] - x[last]) * (row - y[last]) / (y[k] - y[last])
                signs[found] = 1 if y[k] > row else -1
                found += 1
            last = k
        ends[i] = found
    # Each inside is a signed sum of half-lines, and two half-lines share up to the nearer end.
    for i in range(ends[0]):
        for k in range(ends[0], ends[1]):
            total += signs[i] * signs[k] * min(places[i], places[k])
    return total
