"""Shape vectors: where a taught outline lies in a frame.

A shape is (u, v, a11, a12, a21, a22, p1, p2, d1 ... dK). It takes the point x of the outline,
centred on its centroid, to

    (u, v) + A q / (1 + p . q),    q = x + sum_k d_k mode_k(x).

The shape spaces nest: translation frees (u, v), similarity and affine free more of A, and
projective frees p as well. Only outlines of a class have deformation modes.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating]

FIELDS = ("u", "v", "a11", "a12", "a21", "a22", "p1", "p2")
RIGID = len(FIELDS)
FREEDOM = {"translation": 2, "similarity": 4, "affine": 6, "projective": 8}
# Takes A's entries to the real and imaginary parts of a and b, where A z = a z + b conj(z).
_COMPLEX_PARTS = np.array([[1, 0, 1, 0], [0, -1, 0, 1], [0, 1, 0, 1], [1, 0, -1, 0]]) / 2


def from_affine(affine: ArrayLike, modes: int = 0) -> Floats:
    """(..., 2, 3) matrices as (..., 8 + modes) shapes."""
    matrix = np.asarray(affine, dtype=np.float64)
    shapes = np.zeros((*matrix.shape[:-2], RIGID + modes))
    shapes[..., :2] = matrix[..., 2]
    shapes[..., 2:6] = matrix[..., :2].reshape(*matrix.shape[:-2], 4)
    return shapes


def to_affine(shapes: Floats) -> Floats:
    """The (..., 2, 3) affine part: exact at the centroid, and everywhere without perspective."""
    return shapes[..., [2, 3, 0, 4, 5, 1]].reshape(*shapes.shape[:-1], 2, 3)


def linear_part(shapes: Floats) -> Floats:
    """The (..., 2, 2) matrices A."""
    return shapes[..., 2:6].reshape(*shapes.shape[:-1], 2, 2)


def transform(shapes: Floats, points: Floats, modes: Floats | None = None) -> Floats:
    """Place (P, 2) points, with their (K, P, 2) modes, by (..., 8 + K) shapes: (..., P, 2)."""
    if modes is not None and len(modes):
        moves = shapes[..., RIGID:] @ modes.reshape(len(modes), -1)
        points = points + moves.reshape(*shapes.shape[:-1], *modes.shape[1:])
    depth = np.maximum(1 + points @ shapes[..., 6:8, None], 0.2)
    return (points / depth) @ np.swapaxes(linear_part(shapes), -1, -2) + shapes[..., None, :2]


def compose(shapes: Floats, inner: Floats) -> Floats:
    """The shapes that first map the outline by the (..., 2, 2) matrices `inner`."""
    # The rows of A and p are three row vectors. Written out, this is far quicker than matmul.
    first, second = shapes[..., 2:8:2], shapes[..., 3:8:2]
    left = first * inner[..., 0, :1] + second * inner[..., 1, :1]
    composed = np.empty((*left.shape[:-1], shapes.shape[-1]), shapes.dtype)
    composed[...] = shapes
    composed[..., 2:8:2] = left
    composed[..., 3:8:2] = first * inner[..., 0, 1:] + second * inner[..., 1, 1:]
    return composed


def decompose(shapes: Floats) -> tuple[Floats, Floats, np.ndarray]:
    """Split A into (scale, rotation in radians, skew).

    On complex points A z = a (z + skew * conj(z)). The scale is A's larger singular value, which
    tilting leaves alone, and |skew| = tan(tilt / 2)^2. A mirrored A has |skew| > 1.
    """
    parts = (shapes[..., 2:6] @ _COMPLEX_PARTS).view(np.complex128)
    direct, sizes = parts[..., 0] + 1e-30, np.abs(parts)
    return (
        sizes[..., 0] + sizes[..., 1],
        np.arctan2(direct.imag, direct.real),
        parts[..., 1] / direct,
    )


def assemble(centre: ArrayLike, scale: ArrayLike, rotation: ArrayLike, skew: ArrayLike) -> Floats:
    """The (..., 8) shapes that `decompose` splits into these parts."""
    direct = np.asarray(scale) / (1 + np.abs(skew)) * np.exp(1j * np.asarray(rotation))
    mirrored = direct * np.asarray(skew)
    shapes = np.zeros((*mirrored.shape, RIGID))
    shapes[..., :2] = centre
    shapes[..., 2], shapes[..., 4] = (direct + mirrored).real, (direct + mirrored).imag
    shapes[..., 5], shapes[..., 3] = (direct - mirrored).real, (mirrored - direct).imag
    return shapes
