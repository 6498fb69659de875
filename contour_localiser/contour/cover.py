"""A finite set of shapes that leaves no shape of the prior far from one of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry import shapes as shape_space
from contour_localiser.geometry.prior import Prior
from contour_localiser.geometry.shapes import Floats
from contour_localiser.geometry.spline import Outline
from contour_localiser.stored import Stored

MAX_FINE, MAX_COARSE = 3000, 500
_DRAWS = 4000
_FINE_GAP, _COARSE_GAP = 0.085, 0.14  # Root-mean-square distance, in sizes.
_SLIDE = 0.03  # How much moving along the outline counts, against moving across it.


@dataclass(frozen=True, eq=False)
class Cover(Stored):
    """Rotations and tilts of an outline, each of size 1. Position and scale are scanned.

    fine: (N, 2, 2) linear maps.
    coarse: (M, 2, 2) fewer maps, for a first look at half the resolution.
    parents: (N, 2) the two coarse maps nearest to each fine one.
    """

    fine: Floats
    coarse: Floats
    parents: NDArray[np.int32]

    def __post_init__(self) -> None:
        fine = self._array("fine", np.float64, range(1, MAX_FINE + 1), 2, 2)[0]
        coarse = self._array("coarse", np.float64, range(1, MAX_COARSE + 1), 2, 2)[0]
        self._array("parents", np.int32, fine, 2)
        self._require(0 <= self.parents.min() <= self.parents.max() < coarse, "a parent is missing")


def cover_prior(outline: Outline, prior: Prior, symmetries: Floats) -> Cover:
    """Keep draws from the prior, the furthest from all kept ones first, until none is far.

    Shapes that differ by one of the (S, 2, 2) symmetries count as one, so a circle needs few.
    """
    draws = prior.sample(_DRAWS, prior.picture_size, np.random.default_rng(0))
    draws[0] = shape_space.assemble(0, 1, prior.rotations[0], 0)
    maps = shape_space.linear_part(draws)
    maps = maps / outline.size(maps)[:, None, None]
    twins = (maps @ symmetries[:, None]).reshape(-1, 4).astype(np.float32)
    points, normals = outline.sample(32)

    def gaps_to(index: int) -> Floats:
        """The squared distance of every draw from this one, across its outline."""
        across = normals @ np.linalg.inv(maps[index])
        across /= np.hypot(*across.T)[:, None]
        rows = (across[:, :, None] * points[:, None, :]).reshape(-1, 4)
        metric = rows.T @ rows / len(rows) + _SLIDE * np.kron(np.eye(2), outline.moments)
        moved = (twins - twins[index]) @ np.linalg.cholesky(metric).astype(np.float32)
        return np.einsum("nk,nk->n", moved, moved).reshape(len(symmetries), -1).min(axis=0)

    kept, coarse = [0], [gaps_to(0)]
    nearest = coarse[0]
    while len(kept) < MAX_FINE and (worst := np.quantile(nearest, 0.98)) > _FINE_GAP**2:
        # Not the very furthest draw, which would line the rim of the prior with shapes.
        kept.append(int(np.argmax(nearest >= worst)))
        gaps = gaps_to(kept[-1])
        if worst > _COARSE_GAP**2 and len(coarse) < MAX_COARSE:
            coarse.append(gaps)
        nearest = np.minimum(nearest, gaps)
    order = np.argsort(np.array(coarse)[:, kept], axis=0)
    return Cover(
        maps[kept],
        maps[kept[: len(coarse)]],
        order[[0, min(1, len(coarse) - 1)]].T.astype(np.int32),
    )
