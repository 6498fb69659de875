"""Read a localiser's `particles` message back into what a tracker starts from."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from contour_localiser.errors import InputError
from contour_localiser.finder.results import Particles
from contour_localiser.geometry import shapes as shape_space
from contour_localiser.images import MAX_SIDE
from contour_localiser.io.messages import read_cloud, shape_fields
from contour_localiser.model.model import Model
from contour_localiser.tracking.tracks import Sighting

_MOST_POINTS, _MOST_INSTANCES = 1_000_000, 255
_NEEDED = ("target", "instance", "weight", *shape_space.FIELDS[:6])


def read_sightings(message: Any, models: Sequence[Model], names: Sequence[str]) -> list[Sighting]:
    """The message's instances of `models`, best first. `names` are the sender's, by `target`.

    Instances of the sender's other models are left out. Anything malformed is an InputError.
    """
    if message.width * message.height > _MOST_POINTS:
        raise InputError(f"the cloud has more than {_MOST_POINTS} points")
    points = read_cloud(message)
    fields = points.dtype.names or ()
    if missing := [name for name in _NEEDED if name not in fields]:
        raise InputError(f"the cloud lacks the fields {', '.join(missing)}")
    if not all(np.isfinite(points[name]).all() for name in fields):
        raise InputError("the cloud holds NaN or infinite values")
    instances = np.unique(points["instance"])
    if len(instances) > _MOST_INSTANCES:
        raise InputError(f"the cloud has more than {_MOST_INSTANCES} instances")
    own = [model.name for model in models]
    sightings = []
    for instance in instances:
        rows = points[points["instance"] == instance]
        number = int(rows["target"][0])
        if not 0 <= number < len(names) or (rows["target"] != number).any():
            raise InputError(f"target {number} is not one of the sender's {len(names)}")
        if names[number] in own:
            # Two models may share a name, so equal lists are matched by position.
            target = number if list(names) == own else own.index(names[number])
            sightings.append(Sighting(target, _particles(rows, models[target])))
    return sightings


def _particles(rows: np.ndarray, model: Model) -> Particles:
    def column(name: str) -> np.ndarray:
        return rows[name].astype(float) if name in (rows.dtype.names or ()) else np.zeros(len(rows))

    views, weights = column("view"), column("weight")
    if not 0 <= views.min() <= views.max() < len(model.views):
        raise InputError(f"{model.name} has no such view; do both nodes have the same model?")
    if weights.min() < 0 or not 0 < weights.sum() < np.inf:
        raise InputError("an instance's weights are negative or all zero")
    fields = shape_fields(len(model.views[0].template.modes))
    shapes = np.column_stack([column(name) for name in fields])
    if np.abs(shapes).max() > 2 * MAX_SIDE:
        raise InputError("a shape lies far outside any frame")
    upright = np.linalg.det(shape_space.linear_part(shapes)) > 1e-6
    if not weights[upright].any():
        raise InputError("the shapes are mirrored or flat")
    weights = weights[upright]
    return Particles(shapes[upright], weights / weights.sum(), views[upright].astype(np.intp))
