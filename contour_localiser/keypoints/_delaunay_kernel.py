"""Delaunay triangulation by a sweep: each point joins the hull edges that it sees.

Half-edge e of triangle e // 3 leaves its corner `corners[e]`. Coordinates are whole numbers below
2^24, so the tests of orientation are exact.
"""

import cython as cy
import numpy as np


@cy.cfunc
@cy.inline
@cy.nogil
@cy.exceptval(check=False)
def _next(edge: cy.int) -> cy.int:
    return edge - 2 if edge % 3 == 2 else edge + 1


@cy.final
@cy.cclass
class _Mesh:
    """twins: -1 on the hull. leaving, before: a hull point's outgoing half-edge and predecessor."""

    points: cy.p_double
    corners: cy.p_int
    twins: cy.p_int
    leaving: cy.p_int
    before: cy.p_int
    doubtful: cy.p_int
    edges: cy.int

    @cy.cfunc
    @cy.nogil
    @cy.exceptval(check=False)
    def turn(self, a: cy.int, b: cy.int, c: cy.int) -> cy.double:
        """Twice the signed area of a triangle."""
        p: cy.p_double = self.points
        return (p[2 * b] - p[2 * a]) * (p[2 * c + 1] - p[2 * a + 1]) - (
            p[2 * b + 1] - p[2 * a + 1]
        ) * (p[2 * c] - p[2 * a])

    @cy.cfunc
    @cy.nogil
    @cy.exceptval(check=False)
    def in_circle(self, a: cy.int, b: cy.int, c: cy.int, d: cy.int) -> cy.bint:
        """Whether d lies inside the circle through a, b and c, beyond any doubt of rounding."""
        p: cy.p_double = self.points
        total: cy.double = 0
        size: cy.double = 0
        k: cy.int
        for k in range(3):  # noqa: B007
            dx: cy.double = p[2 * a] - p[2 * d]
            dy: cy.double = p[2 * a + 1] - p[2 * d + 1]
            term: cy.double = (dx * dx + dy * dy) * self.turn(d, b, c)
            total += term
            size += max(term, -term)
            a, b, c = b, c, a
        return total > 1e-14 * size

    @cy.cfunc
    @cy.nogil
    @cy.exceptval(check=False)
    def link(self, edge: cy.int, twin: cy.int) -> cy.void:
        self.twins[edge] = twin
        if twin >= 0:
            self.twins[twin] = edge
        else:
            self.leaving[self.corners[edge]] = edge
            self.before[self.corners[_next(edge)]] = self.corners[edge]

    @cy.cfunc
    @cy.nogil
    @cy.exceptval(check=False)
    def join(self, a: cy.int, point: cy.int, b: cy.int, base: cy.int, first: cy.bint) -> cy.void:
        """Set a triangle on the half-edge `base` from a to b, and flip until all are Delaunay."""
        edge: cy.int = self.edges
        self.edges += 3
        self.corners[edge], self.corners[edge + 1], self.corners[edge + 2] = a, point, b
        self.link(edge, -1 if first else self.leaving[point])
        self.link(edge + 1, -1)
        self.link(edge + 2, base)
        self.doubtful[0] = edge + 2
        count: cy.int = 1
        while count:
            edge = self.doubtful[count - 1]
            twin: cy.int = self.twins[edge]
            far: cy.int = self.corners[_next(_next(twin))] if twin >= 0 else -1
            if far < 0 or not self.in_circle(self.corners[edge], self.corners[twin], point, far):
                count -= 1
                continue
            near_side: cy.int = self.twins[_next(edge)]
            far_side: cy.int = self.twins[_next(twin)]
            self.corners[_next(edge)], self.corners[_next(twin)] = far, point
            self.link(edge, far_side)
            self.link(twin, near_side)
            self.link(_next(edge), _next(twin))
            self.doubtful[count] = _next(_next(twin))
            count += 1


def triangulate(
    points: cy.double[:, ::1], corners: cy.int[::1], starts: cy.int[::1], adjacent: cy.int[::1]
) -> int:
    """Triangulate N >= 3 distinct points, sorted by x and then y. Returns the number of triangles.

    corners: 6 N places. starts, adjacent: N + 1 zeros and 6 N places for each point's neighbours.
    """
    count: cy.int = points.shape[0]
    work: cy.int[::1] = np.empty(9 * count, np.int32)
    mesh: _Mesh = _Mesh()
    mesh.points, mesh.corners = cy.address(points[0, 0]), cy.address(corners[0])
    mesh.twins = cy.address(work[0])
    mesh.leaving, mesh.before = mesh.twins + 6 * count, mesh.twins + 7 * count
    mesh.doubtful = mesh.twins + 8 * count
    apex: cy.int = 2
    a: cy.int
    b: cy.int
    edge: cy.int
    point: cy.int
    with cy.nogil:
        while apex < count and mesh.turn(0, 1, apex) == 0:
            apex += 1
        for point in range(apex - 1 if apex < count else 0):
            if mesh.turn(0, 1, apex) < 0:
                mesh.join(point, apex, point + 1, -1, point == 0)
            else:
                mesh.join(apex - 1 - point, apex, apex - 2 - point, -1, point == 0)
        for point in range(apex + 1, count):
            a = point - 1
            while mesh.turn(mesh.before[a], a, point) < 0:
                a = mesh.before[a]
            first: cy.int = a
            b = corners[_next(mesh.leaving[a])]
            while mesh.turn(a, b, point) < 0:
                mesh.join(a, point, b, mesh.leaving[a], a == first)
                a, b = b, corners[_next(mesh.leaving[b])]

        for edge in range(mesh.edges):
            starts[corners[edge]] += 1
            starts[corners[_next(edge)]] += mesh.twins[edge] < 0
        for point in range(count):
            starts[point + 1] += starts[point]
        for edge in range(mesh.edges):
            a, b = corners[edge], corners[_next(edge)]
            starts[a] -= 1
            adjacent[starts[a]] = b
            if mesh.twins[edge] < 0:
                starts[b] -= 1
                adjacent[starts[b]] = a
    return mesh.edges // 3
