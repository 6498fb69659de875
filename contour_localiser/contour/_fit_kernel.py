"""Fit shapes to the edges on their normals, by robust Gauss-Newton steps.

A step is solved in local coordinates, each scaled to move the outline by about a pixel: x, y,
growth, turn, two of skew, two of perspective, and the deformation modes. `fitting.py` gives the
layout of the arrays.
"""

import cython as cy


@cy.final
@cy.cclass
class _Fitter:
    """One call's inputs, and the working arrays for one shape: up to 128 lines, 16 parameters."""

    gradients: cy.p_short
    table: cy.p_int
    contrast: cy.p_float
    finest: cy.int
    octaves: cy.int
    lines: cy.p_float
    shown: cy.float[128]
    count: cy.Py_ssize_t
    length: cy.Py_ssize_t
    free: cy.Py_ssize_t
    bounds: cy.p_float
    spreads: cy.p_float
    moments: cy.p_float
    size: cy.float
    spacing: cy.float
    noise: cy.float
    octave: cy.int
    x: cy.float[128]
    y: cy.float[128]
    nx: cy.float[128]
    ny: cy.float[128]
    offset: cy.float[128]
    strength: cy.float[128]
    clutter: cy.float[128]
    seen: cy.float[128]
    weight: cy.float[128]
    support: cy.float[128]
    qx: cy.float[128]
    qy: cy.float[128]
    # Matrices are flat, since versions of Cython disagree on the order of dimensions.
    along: cy.float[2432]  # 19 x 128
    jacobian: cy.float[2048]  # 16 x 128
    normal: cy.float[256]  # 16 x 16
    chart: cy.float[256]  # 16 x 16
    step: cy.float[16]

    @cy.cfunc
    @cy.nogil
    @cy.exceptval(check=False)
    def place(self, shape: cy.p_float, target: cy.float) -> cy.void:
        """Put the lines in the frame, and choose the octave where the size is about `target`."""
        count: cy.Py_ssize_t = self.count
        lines: cy.p_float = self.lines
        u: cy.float = shape[0]
        v: cy.float = shape[1]
        a: cy.float = shape[2]
        b: cy.float = shape[3]
        c: cy.float = shape[4]
        d: cy.float = shape[5]
        p1: cy.float = shape[6]
        p2: cy.float = shape[7]
        m: cy.p_float = self.moments
        i: cy.Py_ssize_t
        k: cy.Py_ssize_t
        for i in range(count):
            self.x[i] = lines[i]
            self.y[i] = lines[count + i]
            self.nx[i] = lines[2 * count + i]
            self.ny[i] = lines[3 * count + i]
        for k in range(8, self.length):
            amount: cy.float = shape[k]
            mode: cy.p_float = lines + (5 + 4 * (k - 8)) * count
            for i in range(count):
                self.x[i] += amount * mode[i]
                self.y[i] += amount * mode[count + i]
                self.nx[i] += amount * mode[2 * count + i]
                self.ny[i] += amount * mode[3 * count + i]
        for i in range(count):
            nx: cy.float = self.nx[i]
            ny: cy.float = self.ny[i]
            near: cy.float = 1 / fmaxf(1 + p1 * self.x[i] + p2 * self.y[i], 0.2)
            x: cy.float = self.x[i] * near
            y: cy.float = self.y[i] * near
            slide: cy.float = p2 * nx - p1 * ny
            tx: cy.float = -ny - x * slide
            ty: cy.float = nx - y * slide
            nx = c * tx + d * ty
            ny = -a * tx - b * ty
            unit: cy.float = 1 / sqrtf(nx * nx + ny * ny + 1e-12)
            self.qx[i] = x
            self.qy[i] = y
            self.x[i] = u + a * x + b * y
            self.y[i] = v + c * x + d * y
            self.nx[i] = nx * unit
            self.ny[i] = ny * unit
        trace: cy.float = (a * a + c * c) * m[0] + 2 * (a * b + c * d) * m[1]
        trace += (b * b + d * d) * m[2]
        self.size = fmaxf(sqrtf(sqrtf(2 * trace * fabsf(a * d - b * c) * m[3])), 1)
        self.octave = self.finest
        while self.octave < self.octaves - 1 and self.size > 1.41 * target * (1 << self.octave):
            self.octave += 1
        self.spacing = fmaxf(self.size / target, 0.8 * (1 << self.octave))

    @cy.cfunc
    @cy.nogil
    @cy.exceptval(check=False)
    def sample(self, reach: cy.int, smooth: cy.bint) -> cy.void:
        """The gradient across the outline, less that along it, at steps along each line."""
        count: cy.Py_ssize_t = self.count
        width: cy.int = self.table[3 * self.octave + 1]
        height: cy.int = self.table[3 * self.octave + 2]
        pixels: cy.p_int = cy.cast(cy.p_int, self.gradients) + self.table[3 * self.octave]
        shrink: cy.float = 1.0 / (1 << self.octave)
        index: cy.int[128]
        xs: cy.float[128]
        ys: cy.float[128]
        share: cy.float[128]
        zero: cy.int = 0
        right: cy.int = width - 1
        bottom: cy.int = height - 1
        pairs: cy.int[128]
        corner: cy.int
        i: cy.Py_ssize_t
        k: cy.int
        for i in range(count):
            x: cy.float = (self.x[i] + 0.5) * shrink
            y: cy.float = (self.y[i] + 0.5) * shrink
            self.seen[i] = self.shown[i] * ((x > 1) & (x < width - 1) & (y > 1) & (y < height - 1))
            xs[i], ys[i], share[i] = x, y, 1
        memset(self.along, 0, 512 * (2 * reach + 3))
        for k in range(2 * reach + 3):
            out: cy.float = (k - reach - 1) * self.spacing * shrink
            along: cy.p_float = self.along + 128 * k
            for corner in range(4 if smooth else 1):
                dx: cy.float = (corner & 1) - 0.5 if smooth else 0
                dy: cy.float = (corner >> 1) - 0.5 if smooth else 0
                for i in range(count):
                    # Clamped as integers, so that no value can leave the image. Its rim is zero.
                    column: cy.int = cy.cast(cy.int, xs[i] + dx + out * self.nx[i])
                    row: cy.int = cy.cast(cy.int, ys[i] + dy + out * self.ny[i])
                    index[i] = min(max(row, zero), bottom) * width + min(max(column, zero), right)
                if smooth:
                    for i in range(count):
                        x = xs[i] + out * self.nx[i]
                        y = ys[i] + out * self.ny[i]
                        share[i] = 1 - fabsf(x - 0.5 - cy.cast(cy.int, x + dx))
                        share[i] *= 1 - fabsf(y - 0.5 - cy.cast(cy.int, y + dy))
                for i in range(count):
                    pairs[i] = pixels[index[i]]
                for i in range(count):
                    gx: cy.float = cy.cast(cy.int, cy.cast(cy.uint, pairs[i]) << 16) >> 16
                    gy: cy.float = pairs[i] >> 16
                    across: cy.float = fabsf(gx * self.nx[i] + gy * self.ny[i])
                    aside: cy.float = fabsf(gx * self.ny[i] - gy * self.nx[i])
                    along[i] += share[i] * fmaxf(across - aside, 0)

    @cy.cfunc
    @cy.nogil
    @cy.exceptval(check=False)
    def measure(self, reach: cy.int) -> cy.float:
        """Pick each line's feature: strong, and near. Returns the outline's support, 0 to 1."""
        count: cy.Py_ssize_t = self.count
        contrast: cy.float = self.contrast[self.octave]
        spacing: cy.float = self.spacing
        best: cy.float[128]
        i: cy.Py_ssize_t
        k: cy.int
        memset(best, 0, 4 * count)
        memset(self.offset, 0, 4 * count)
        memset(self.strength, 0, 4 * count)
        memset(self.clutter, 0, 4 * count)
        for k in range(1, 2 * reach + 2):
            out: cy.float = k - reach - 1
            window: cy.float = 1 - 0.5 * out * out / ((reach + 1) * (reach + 1))
            for i in range(count):
                before: cy.float = self.along[128 * (k - 1) + i]
                here: cy.float = self.along[128 * k + i]
                after: cy.float = self.along[128 * (k + 1) + i]
                peak: cy.float = (here >= before) & (here > after)
                strength: cy.float = peak * here / (here + contrast)
                shift: cy.float = 0.5 * (after - before) / fmaxf(2 * here - before - after, 1e-3)
                better: cy.float = strength * window > best[i]
                best[i] = fmaxf(best[i], strength * window)
                self.offset[i] += better * ((out + shift) * spacing - self.offset[i])
                self.strength[i] += better * (strength - self.strength[i])
                self.clutter[i] += strength
        total: cy.float = 1e-6
        spread: cy.float = 0
        support: cy.float = 0
        seen: cy.float = 1e-6
        for i in range(count):
            trust: cy.float = self.seen[i] * self.lines[4 * count + i]
            miss: cy.float = self.offset[i] / spacing
            self.weight[i] = trust * self.strength[i] * self.strength[i]
            total += self.weight[i]
            spread += self.weight[i] * sqrtf(fabsf(miss))
            self.support[i] = trust * self.strength[i] / (1 + miss * miss)
            support += self.support[i]
            seen += trust
        # The square of the mean root is a typical miss that outliers barely move.
        self.noise = (1.5 * spread * spread / (total * total) + 0.02) * spacing
        for i in range(count):
            miss = self.offset[i] / (3 * self.noise)
            self.weight[i] /= 1 + miss * miss
        return 2 * support / (seen + count)

    @cy.cfunc
    @cy.nogil
    @cy.exceptval(check=False)
    def align(self, out: cy.p_float) -> cy.void:
        """The cosine of twice the angle between each line and the gradient at its feature."""
        width: cy.int = self.table[3 * self.octave + 1]
        height: cy.int = self.table[3 * self.octave + 2]
        shrink: cy.float = 1.0 / (1 << self.octave)
        i: cy.Py_ssize_t
        for i in range(self.count):
            column: cy.int = cy.cast(
                cy.int, (self.x[i] + self.offset[i] * self.nx[i] + 0.5) * shrink
            )
            row: cy.int = cy.cast(cy.int, (self.y[i] + self.offset[i] * self.ny[i] + 0.5) * shrink)
            at: cy.Py_ssize_t = min(max(row, 0), height - 1) * width + min(
                max(column, 0), width - 1
            )
            pair: cy.p_short = self.gradients + 2 * (self.table[3 * self.octave] + at)
            across: cy.float = pair[0] * self.nx[i] + pair[1] * self.ny[i]
            out[i] = 2 * across * across / (pair[0] * pair[0] + pair[1] * pair[1] + 1) - 1

    @cy.cfunc
    @cy.nogil
    @cy.exceptval(check=False)
    def linearise(self, shape: cy.p_float) -> cy.void:
        """Fill the Jacobian, the chart from local coordinates to the shape, and the equations."""
        count: cy.Py_ssize_t = self.count
        radius: cy.float = self.moments[4]
        unit: cy.float = 1 / self.size
        weighted: cy.float[128]
        i: cy.Py_ssize_t
        j: cy.Py_ssize_t
        k: cy.Py_ssize_t
        u: cy.float = shape[0]
        v: cy.float = shape[1]
        for i in range(count):
            nx: cy.float = self.nx[i]
            ny: cy.float = self.ny[i]
            dx: cy.float = (self.x[i] - u) * unit
            dy: cy.float = (self.y[i] - v) * unit
            x: cy.float = self.qx[i] / radius
            y: cy.float = self.qy[i] / radius
            self.jacobian[128 * 0 + i] = nx
            self.jacobian[128 * 1 + i] = ny
            self.jacobian[128 * 2 + i] = nx * dx + ny * dy
            self.jacobian[128 * 3 + i] = ny * dx - nx * dy
            self.jacobian[128 * 4 + i] = nx * x - ny * y
            self.jacobian[128 * 5 + i] = nx * y + ny * x
            self.jacobian[128 * 6 + i] = -x * (nx * dx + ny * dy)
            self.jacobian[128 * 7 + i] = -y * (nx * dx + ny * dy)
        for k in range(8, self.free):
            mode: cy.p_float = self.lines + (5 + 4 * (k - 8)) * count
            for i in range(count):
                dx = shape[2] * mode[i] + shape[3] * mode[count + i]
                dy = shape[4] * mode[i] + shape[5] * mode[count + i]
                self.jacobian[128 * k + i] = (self.nx[i] * dx + self.ny[i] * dy) * unit

        memset(self.chart, 0, 64 * self.length)
        self.chart[16 * 0 + 0] = self.chart[16 * 1 + 1] = 1
        for k in range(2):
            self.chart[16 * 2 + 2 + k] = shape[2 + k] * unit
            self.chart[16 * 2 + 4 + k] = shape[4 + k] * unit
            self.chart[16 * 3 + 2 + k] = -shape[4 + k] * unit
            self.chart[16 * 3 + 4 + k] = shape[2 + k] * unit
            self.chart[16 * (6 + k) + 6 + k] = unit / radius
        self.chart[16 * 4 + 2] = self.chart[16 * 5 + 3] = self.chart[16 * 5 + 4] = 1 / radius
        self.chart[16 * 4 + 5] = -1 / radius
        for k in range(8, self.length):
            self.chart[16 * k + k] = unit

        for j in range(self.free):
            total: cy.float = 0
            for i in range(count):
                weighted[i] = self.weight[i] * self.jacobian[128 * j + i]
                total += weighted[i] * self.offset[i]
            self.step[j] = total
            for k in range(j + 1):
                total = 0
                for i in range(count):
                    total += weighted[i] * self.jacobian[128 * k + i]
                self.normal[16 * j + k] = total
            pull: cy.float = self.noise / (self.spreads[j] * self.size)
            self.normal[16 * j + j] += pull * pull
            if j >= 6:
                self.step[j] -= pull * pull * shape[j] / self.chart[16 * j + j]

    @cy.cfunc
    @cy.nogil
    @cy.exceptval(check=False)
    def factor(self, damping: cy.float) -> cy.void:
        """Replace the equations by their lower Cholesky factor."""
        i: cy.Py_ssize_t
        j: cy.Py_ssize_t
        k: cy.Py_ssize_t
        for j in range(self.free):
            self.normal[16 * j + j] += damping
            for k in range(j + 1):
                rest: cy.float = self.normal[16 * j + k]
                for i in range(k):
                    rest -= self.normal[16 * j + i] * self.normal[16 * k + i]
                self.normal[16 * j + k] = (
                    rest / self.normal[16 * k + k] if k < j else sqrtf(fmaxf(rest, 1e-6))
                )

    @cy.cfunc
    @cy.nogil
    @cy.exceptval(check=False)
    def advance(self, shape: cy.p_float) -> cy.void:
        """Solve for the step, and take it."""
        j: cy.Py_ssize_t
        k: cy.Py_ssize_t
        for j in range(self.free):
            for k in range(j):
                self.step[j] -= self.normal[16 * j + k] * self.step[k]
            self.step[j] /= self.normal[16 * j + j]
        for j in range(self.free - 1, -1, -1):
            for k in range(j + 1, self.free):
                self.step[j] -= self.normal[16 * k + j] * self.step[k]
            self.step[j] /= self.normal[16 * j + j]
            for k in range(self.length):
                shape[k] += self.step[j] * self.chart[16 * j + k]

    @cy.cfunc
    @cy.nogil
    @cy.exceptval(check=False)
    def confine(self, shape: cy.p_float) -> cy.void:
        """Move the shape to the nearest one inside the prior's bounds."""
        bounds: cy.p_float = self.bounds
        shape[0] = fminf(fmaxf(shape[0], bounds[0]), bounds[2])
        shape[1] = fminf(fmaxf(shape[1], bounds[1]), bounds[3])
        ar: cy.float = 0.5 * (shape[2] + shape[5])
        ai: cy.float = 0.5 * (shape[4] - shape[3])
        br: cy.float = 0.5 * (shape[2] - shape[5])
        bi: cy.float = 0.5 * (shape[4] + shape[3])
        direct: cy.float = sqrtf(ar * ar + ai * ai) + 1e-9
        mirrored: cy.float = sqrtf(br * br + bi * bi) + 1e-9
        if bounds[7] < 3.14:
            turn: cy.float = atan2f(ai, ar) - bounds[6]
            turn = atan2f(sinf(turn), cosf(turn))
            turn = fminf(fmaxf(turn, -bounds[7]), bounds[7]) - turn
            ar, ai = ar * cosf(turn) - ai * sinf(turn), ar * sinf(turn) + ai * cosf(turn)
            br, bi = br * cosf(turn) - bi * sinf(turn), br * sinf(turn) + bi * cosf(turn)
        skew: cy.float = fminf(mirrored / direct, bounds[8])
        wanted: cy.float = fminf(fmaxf(direct + mirrored, bounds[4]), bounds[5]) / (1 + skew)
        ar, ai = ar * wanted / direct, ai * wanted / direct
        br, bi = br * wanted * skew / mirrored, bi * wanted * skew / mirrored
        shape[2], shape[3], shape[4], shape[5] = ar + br, bi - ai, ai + bi, ar - br
        lean: cy.float = sqrtf(shape[6] * shape[6] + shape[7] * shape[7]) * self.moments[4]
        shape[6] /= fmaxf(lean / 0.3, 1)
        shape[7] /= fmaxf(lean / 0.3, 1)


@cy.cfunc
@cy.nogil
@cy.exceptval(check=False)
def _best_arc(values: cy.p_float, count: cy.Py_ssize_t) -> cy.float:
    """The highest mean over a run of 70% of the values, which may wrap round."""
    length: cy.Py_ssize_t = (7 * count + 9) // 10
    total: cy.float = 0
    best: cy.float = 0
    i: cy.Py_ssize_t
    for i in range(length):
        total += values[i]
    for i in range(count):
        best = fmaxf(best, total)
        total += values[i + length if i + length < count else i + length - count] - values[i]
    return best / length


def fit(
    gradients: cy.int[::1],
    table: cy.int[:, ::1],
    contrast: cy.float[::1],
    finest: cy.int,
    lines: cy.float[:, ::1],
    constants: cy.float[:, ::1],
    steps: cy.float[:, ::1],
    shown: cy.float[:, :],
    shapes: cy.float[:, ::1],
    summaries: cy.float[:, ::1],
    measured: cy.float[:, :, ::1],
    systems: cy.float[:, :, ::1],
) -> None:
    """Take `steps` from each shape, in place."""
    fitter: _Fitter = _Fitter()
    fitter.gradients = cy.cast(cy.p_short, cy.address(gradients[0]))
    fitter.table = cy.address(table[0, 0])
    fitter.contrast = cy.address(contrast[0])
    fitter.finest = finest
    fitter.octaves = table.shape[0]
    fitter.lines = cy.address(lines[0, 0])
    fitter.count = lines.shape[1]
    fitter.length = shapes.shape[1]
    fitter.bounds = cy.address(constants[0, 0])
    fitter.spreads = cy.address(constants[1, 0])
    fitter.moments = cy.address(constants[2, 0])
    count: cy.Py_ssize_t = lines.shape[1]
    shape: cy.p_float
    support: cy.float = 0
    j: cy.Py_ssize_t
    n: cy.Py_ssize_t
    s: cy.Py_ssize_t
    with cy.nogil:
        for n in range(shapes.shape[0]):
            shape = cy.address(shapes[n, 0])
            for j in range(count if n < shown.shape[0] else 0):
                fitter.shown[j] = shown[n, j * shown.shape[1] // count]
            for s in range(steps.shape[0]):
                fitter.free = min(cy.cast(cy.Py_ssize_t, steps[s, 2]), fitter.length)
                fitter.confine(shape)
                fitter.place(shape, steps[s, 0])
                fitter.sample(cy.cast(cy.int, steps[s, 1]), steps[s, 3] > 0)
                support = fitter.measure(cy.cast(cy.int, steps[s, 1]))
                if fitter.free:
                    fitter.linearise(shape)
                    fitter.factor(0.003 * count)
                    fitter.advance(shape)
            fitter.confine(shape)
            summaries[n, 0] = support
            summaries[n, 1] = fitter.size
            summaries[n, 2] = fitter.spacing
            summaries[n, 3] = fitter.noise
            summaries[n, 4] = _best_arc(fitter.support, count)
            if measured.shape[1]:
                memcpy(cy.address(measured[n, 0, 0]), fitter.x, 4 * count)
                memcpy(cy.address(measured[n, 1, 0]), fitter.y, 4 * count)
                memcpy(cy.address(measured[n, 2, 0]), fitter.nx, 4 * count)
                memcpy(cy.address(measured[n, 3, 0]), fitter.ny, 4 * count)
                memcpy(cy.address(measured[n, 4, 0]), fitter.offset, 4 * count)
                memcpy(cy.address(measured[n, 5, 0]), fitter.strength, 4 * count)
                memcpy(cy.address(measured[n, 6, 0]), fitter.clutter, 4 * count)
                memcpy(cy.address(measured[n, 7, 0]), fitter.seen, 4 * count)
                memcpy(cy.address(measured[n, 8, 0]), fitter.weight, 4 * count)
                fitter.align(cy.address(measured[n, 9, 0]))
            if systems.shape[1]:
                fitter.free = fitter.length
                fitter.linearise(shape)
                fitter.factor(0)
                for j in range(fitter.free):
                    memcpy(cy.address(systems[n, j, 0]), fitter.normal + 16 * j, 4 * (j + 1))
                    memcpy(cy.address(systems[n, j, 16]), fitter.chart + 16 * j, 64)
                    memcpy(cy.address(systems[n, j, 32]), fitter.jacobian + 128 * j, 4 * count)
