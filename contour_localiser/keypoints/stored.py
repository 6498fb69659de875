"""Parts of a detector as plain arrays and numbers, checked whenever one is made."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, TypeVar, get_type_hints

import numpy as np
from numpy.typing import DTypeLike, NDArray

from contour_localiser.errors import ModelError

Part = TypeVar("Part", bound="Stored")

_LARGEST = 1e6  # No product of a few stored values overflows a 32-bit float.


@dataclass(frozen=True, eq=False)
class Stored:
    """A dataclass whose fields are arrays, JSON-able values and other `Stored` parts."""

    def pack(self, prefix: str = "") -> tuple[dict[str, NDArray], dict[str, Any]]:
        """The arrays and the JSON-able values, by dotted name."""
        arrays: dict[str, NDArray] = {}
        values: dict[str, Any] = {}
        for item in fields(self):
            name, value = prefix + item.name, getattr(self, item.name)
            if isinstance(value, Stored):
                inner_arrays, inner_values = value.pack(name + ".")
                arrays |= inner_arrays
                values |= inner_values
            else:
                (arrays if isinstance(value, np.ndarray) else values)[name] = value
        return arrays, values

    @classmethod
    def unpack(cls: type[Part], entries: Mapping[str, Any], prefix: str = "") -> Part:
        """Rebuild from the entries of both of `pack`'s results."""
        kinds = get_type_hints(cls)
        parts = {}
        for item in fields(cls):
            name, kind = prefix + item.name, kinds[item.name]
            if hasattr(kind, "unpack"):
                parts[item.name] = kind.unpack(entries, name + ".")
            elif name in entries:
                parts[item.name] = entries[name]
            else:
                raise ModelError(f"the keypoint detector lacks {name}")
        return cls(**parts)

    def _require(self, holds: object, fault: str) -> None:
        if not holds:
            raise ModelError(f"the keypoint detector is damaged: {type(self).__name__}: {fault}")

    def _array(self, name: str, dtype: DTypeLike, *shape: int | range) -> tuple[int, ...]:
        """Check an array, keep a private contiguous copy of it, and return its shape."""
        array = getattr(self, name)
        self._require(isinstance(array, np.ndarray), f"{name} is not an array")
        kind = np.dtype(dtype)
        same = array.dtype.kind == kind.kind and (
            kind.kind == "f" or array.itemsize == kind.itemsize
        )
        self._require(same, f"{name} holds {array.dtype}, not {kind}")
        fits = array.ndim == len(shape) and all(
            size in allowed if isinstance(allowed, range) else size == allowed
            for size, allowed in zip(array.shape, shape, strict=True)
        )
        self._require(fits, f"{name} has shape {array.shape}")
        self._require(
            ((array >= -_LARGEST) & (array <= _LARGEST)).all(), f"{name} holds NaN or huge values"
        )
        object.__setattr__(self, name, np.array(array, dtype=kind, order="C"))
        return array.shape

    def _number(self, name: str, low: float = -_LARGEST, high: float = _LARGEST) -> None:
        """Check a number, and keep it as an int if `low` is one, or else as a float."""
        value = getattr(self, name)
        valid = isinstance(value, Real) and low <= value <= high and type(low)(value) == value  # type: ignore
        self._require(valid, f"{name} is not a number from {low} to {high}")
        object.__setattr__(self, name, type(low)(value))
