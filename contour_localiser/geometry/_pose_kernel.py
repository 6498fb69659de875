"""Fit the pose of a flat outline to edges, by robust Levenberg-Marquardt steps.

A step is a move of the centroid, then a turn about it, both in the camera's axes.
`pose_fitting.py` gives the layout of the arrays.
"""

import cython as cy


@cy.final
@cy.cclass
class _Solver:
    """One call's inputs, and the working arrays for one pose, on 128 lines."""

    lines: cy.p_double
    weights: cy.p_double
    priors: cy.p_double
    prior_count: cy.Py_ssize_t
    closed: cy.bint
    width: cy.float
    pin: cy.double
    matches: cy.p_int
    misses: cy.p_float
    ex: cy.float[128]
    ey: cy.float[128]
    gain: cy.float[128]
    x: cy.float[128]
    y: cy.float[128]
    rows: cy.float[896]  # 7 x 128: the Jacobian, then the misses, each times the root of a weight.
    system: cy.double[49]  # 7 x 7: the products of those rows.
    factors: cy.double[42]  # 6 x 7

    @cy.cfunc
    @cy.nogil
    @cy.exceptval(check=False)
    def match(self, pose: cy.p_double) -> cy.void:
        """Walk each edge's match along the projected outline to the nearest line."""
        i: cy.Py_ssize_t
        way: cy.int
        _: cy.int
        for i in range(128):
            a: cy.double = self.lines[4 * i]
            b: cy.double = self.lines[4 * i + 1]
            near: cy.float = 1 / fmaxf(pose[8] * a + pose[9] * b + pose[11], 1e-3 * pose[11])
            self.x[i] = (pose[0] * a + pose[1] * b + pose[3]) * near
            self.y[i] = (pose[4] * a + pose[5] * b + pose[7]) * near
        for i in range(128):
            j: cy.int = self.matches[i] & 127
            dx: cy.float = self.x[j] - self.ex[i]
            dy: cy.float = self.y[j] - self.ey[i]
            best: cy.float = dx * dx + dy * dy
            for way in range(-1, 2, 2):
                for _ in range(64):
                    if not (self.closed or 0 <= j + way < 128):
                        break
                    dx = self.x[(j + way) & 127] - self.ex[i]
                    dy = self.y[(j + way) & 127] - self.ey[i]
                    if not dx * dx + dy * dy < 0.999 * best:
                        break
                    best, j = dx * dx + dy * dy, (j + way) & 127
            self.matches[i] = j

    @cy.cfunc
    @cy.nogil
    @cy.exceptval(check=False)
    def linearise(self, pose: cy.p_double) -> cy.double:
        """Fill the normal equations, and return the cost in square pixels."""
        cost: cy.double = 0
        i: cy.Py_ssize_t
        j: cy.Py_ssize_t
        k: cy.Py_ssize_t
        self.match(pose)
        for i in range(128):
            j = self.matches[i]
            line: cy.p_double = self.lines + 4 * j
            x: cy.float = self.x[j]
            y: cy.float = self.y[j]
            px: cy.float = pose[0] * line[0] + pose[1] * line[1]
            py: cy.float = pose[4] * line[0] + pose[5] * line[1]
            pz: cy.float = pose[8] * line[0] + pose[9] * line[1]
            tz: cy.float = pose[8] * line[2] + pose[9] * line[3]
            nx: cy.float = pose[4] * line[2] + pose[5] * line[3] - y * tz
            ny: cy.float = x * tz - pose[0] * line[2] - pose[1] * line[3]
            unit: cy.float = self.gain[i] / sqrtf(nx * nx + ny * ny + 1e-12)
            miss: cy.float = unit * (nx * (self.ex[i] - x) + ny * (self.ey[i] - y))
            excess: cy.float = 1 + miss * miss / (self.width * self.width)
            root: cy.float = sqrtf(self.weights[i] / excess)
            cost += self.weights[i] * self.width * self.width * logf(excess)
            unit *= root / fmaxf(pz + pose[11], 1e-3 * pose[11])
            nx, ny = nx * unit, ny * unit
            nz: cy.float = -nx * x - ny * y
            self.rows[i], self.rows[128 + i], self.rows[256 + i] = nx, ny, nz
            self.rows[384 + i] = py * nz - pz * ny
            self.rows[512 + i] = pz * nx - px * nz
            self.rows[640 + i] = px * ny - py * nx
            self.rows[768 + i] = root * miss
            self.misses[i] = miss
        for j in range(7):
            for k in range(j + 1):
                total: cy.double = 0
                for i in range(128):
                    total += cy.cast(cy.double, self.rows[128 * j + i]) * self.rows[128 * k + i]
                self.system[7 * j + k] = self.system[7 * k + j] = total
        for i in range(self.prior_count):
            cost += self.add_prior(pose, self.priors + 5 * i)
        return cost

    @cy.cfunc
    @cy.nogil
    @cy.exceptval(check=False)
    def add_prior(self, pose: cy.p_double, prior: cy.p_double) -> cy.double:
        """Pull the product of a vector and one column of the pose to a value."""
        column: cy.p_double = pose + (cy.cast(cy.int, prior[4]) & 3)
        row: cy.double[7]
        j: cy.Py_ssize_t
        k: cy.Py_ssize_t
        row[6] = prior[3]
        for j in range(3):
            row[6] -= prior[j] * column[4 * j]
            row[j] = prior[j] * (prior[4] == 3)
            row[3 + j] = column[4 * ((j + 1) % 3)] * prior[(j + 2) % 3]
            row[3 + j] -= column[4 * ((j + 2) % 3)] * prior[(j + 1) % 3]
            row[3 + j] *= prior[4] != 3
        for j in range(7):
            for k in range(7):
                self.system[7 * j + k] += row[j] * row[k]
        return row[6] * row[6]

    @cy.cfunc
    @cy.nogil
    @cy.exceptval(check=False)
    def advance(self, pose: cy.p_double, system: cy.p_double, damping: cy.double) -> cy.double:
        """Take a damped step, and return the fall in cost that it promises."""
        rows: cy.p_double = self.factors
        step: cy.double[6]
        promise: cy.double = 0
        i: cy.Py_ssize_t
        j: cy.Py_ssize_t
        k: cy.Py_ssize_t
        memcpy(rows, system, 8 * 42)
        for j in range(3):
            rows[8 * j] += 1e-4 / (pose[11] * pose[11])
            rows[8 * (3 + j)] += damping
            for k in range(3):
                rows[7 * (3 + j) + 3 + k] += self.pin * pose[4 * j + 2] * pose[4 * k + 2]
        for j in range(6):
            rows[8 * j] = max(rows[8 * j], 1e-12)
            for i in range(6):
                share: cy.double = (i != j) * rows[7 * i + j] / rows[8 * j]
                for k in range(7):
                    rows[7 * i + k] -= share * rows[7 * j + k]
        for j in range(6):
            step[j] = rows[7 * j + 6] / rows[8 * j]
            promise += step[j] * system[7 * j + 6]
        step[2] = max(step[2], -0.5 * pose[11])
        # Cayley's form of a turn needs no trigonometry.
        a: cy.double = step[3] / 2
        b: cy.double = step[4] / 2
        c: cy.double = step[5] / 2
        gain: cy.double = 2 / (1 + a * a + b * b + c * c)
        for j in range(3):
            x: cy.double = b * pose[8 + j] - c * pose[4 + j]
            y: cy.double = c * pose[j] - a * pose[8 + j]
            z: cy.double = a * pose[4 + j] - b * pose[j]
            pose[j] += gain * (x + b * z - c * y)
            pose[4 + j] += gain * (y + c * x - a * z)
            pose[8 + j] += gain * (z + a * y - b * x)
            pose[4 * j + 3] += step[j]
        return promise

    @cy.cfunc
    @cy.nogil
    @cy.exceptval(check=False)
    def descend(self, pose: cy.p_double, system: cy.p_double) -> cy.double:
        """Move the pose to the nearest minimum. Returns its cost, and leaves its equations."""
        trial: cy.double[12]
        damping: cy.double = 1
        cost: cy.double = self.linearise(pose)
        tried: cy.double = cost
        _: cy.int
        memcpy(system, self.system, 8 * 49)
        for _ in range(30):
            memcpy(trial, pose, 8 * 12)
            if self.advance(trial, system, damping) < 2e-4 * cost + 1e-6:
                break
            tried = self.linearise(trial)
            if tried < cost:
                cost, damping = tried, damping / 3
                memcpy(pose, trial, 8 * 12)
                memcpy(system, self.system, 8 * 49)
            else:
                damping = 8 * damping + 10
        return cost if tried == cost else self.linearise(pose)


def fit(
    lines: cy.double[:, ::1],
    closed: cy.bint,
    edges: cy.double[:, :, ::1],
    weights: cy.double[::1],
    width: cy.float,
    pin: cy.double,
    priors: cy.double[:, ::1],
    matches: cy.int[:, ::1],
    poses: cy.double[:, :, ::1],
    costs: cy.double[::1],
    systems: cy.double[:, :, ::1],
    misses: cy.float[:, ::1],
    pulls: cy.double[:, ::1],
) -> None:
    """Fit each pose in place, and fill the arrays that follow `poses`."""
    solver: _Solver = _Solver()
    solver.lines = cy.address(lines[0, 0])
    solver.weights = cy.address(weights[0])
    solver.prior_count = priors.shape[0]
    if priors.shape[0]:
        solver.priors = cy.address(priors[0, 0])
    solver.closed, solver.width, solver.pin = closed, width, pin
    i: cy.Py_ssize_t
    j: cy.Py_ssize_t
    n: cy.Py_ssize_t
    with cy.nogil:
        for i in range(128):
            dx: cy.float = edges[1, i, 0] - edges[0, i, 0]
            dy: cy.float = edges[1, i, 1] - edges[0, i, 1]
            solver.ex[i], solver.ey[i] = edges[0, i, 0], edges[0, i, 1]
            solver.gain[i] = 1 / sqrtf(dx * dx + dy * dy + 1e-16)
        for n in range(poses.shape[0]):
            solver.matches = cy.address(matches[n, 0])
            solver.misses = cy.address(misses[n, 0])
            costs[n] = solver.descend(cy.address(poses[n, 0, 0]), cy.address(systems[n, 0, 0]))
            for j in range(6):
                pulls[n, j] = 0
            for i in range(128):
                dx = misses[n, i] / width
                dy = sqrtf(weights[i] / (1 + dx * dx))
                for j in range(6):
                    pulls[n, j] += dy * solver.rows[128 * j + i]
