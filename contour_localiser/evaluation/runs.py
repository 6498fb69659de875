"""What is kept of one scored source: a few numbers a frame, and a few pictures."""

import json
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from contour_localiser.files import replacing

# NaN is a value that the frame does not have. `probability` is the first detection's, and
# `state` an index into `Run.states`.
FRAME = np.dtype(
    [("number", "i4"), ("stamp", "f8"), ("answered", "?"), ("state", "i2")]
    + [(name, "f4") for name in ("ms", "probability", "jitter")]
)
# A labelled frame: its row among the frames, and its verdict. The last five are an `Overlap`.
VERDICT = np.dtype(
    [("row", "i4"), ("objects", "i4"), ("false_alarm", "?"), ("hit", "?")]
    + [(name, "f4") for name in ("iou", "error", "mask_iou")]
    + [(name, "i4") for name in ("shared", "truth", "false", "background")]
)
# A detection in a labelled frame. `right` is that of `Match`.
CLAIM = np.dtype([("category", "i2"), ("probability", "f8"), ("right", "?", 11)])
TABLES = {"frames": FRAME, "verdicts": VERDICT, "claims": CLAIM}


@dataclass(frozen=True, eq=False)
class Run:
    """One source's results.

    objects: how many labels each category has; a claim's `category` is an index into it.
    worst, film: frames for the report, as `gallery.Shot.entry` gives them.
    error: why the source could not be read, or not to its end.
    """

    name: str
    frames: NDArray[np.void] = field(default_factory=lambda: np.zeros(0, FRAME))
    verdicts: NDArray[np.void] = field(default_factory=lambda: np.zeros(0, VERDICT))
    claims: NDArray[np.void] = field(default_factory=lambda: np.zeros(0, CLAIM))
    objects: dict[str, int] = field(default_factory=dict)
    states: list[str] = field(default_factory=list)
    unreadable: int = 0
    worst: list[dict[str, Any]] = field(default_factory=list)
    film: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None

    @property
    def failure(self) -> str | None:
        """The error, with the source's name unless it has that already."""
        named = self.error is None or f"/{Path(self.name).name}" in self.error
        return self.error if named else f"{self.name}: {self.error}"

    def save(self, path: Path) -> None:
        """Write the run as plain arrays and JSON."""
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        tables = {name: values.pop(name) for name in TABLES}
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.savez(file, header=np.frombuffer(json.dumps(values).encode(), np.uint8), **tables)

    @classmethod
    def load(cls, path: Path) -> "Run":
        """Read what `save` wrote."""
        with path.open("rb") as file, np.load(file) as arrays:
            return cls(**json.loads(bytes(arrays["header"])), **{n: arrays[n] for n in TABLES})
