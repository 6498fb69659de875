"""Parts of a model as plain arrays and numbers, checked whenever one is made.

Kernels trust these parts, so the checks are what keeps a damaged file from reaching them. The names
of the classes and of their fields are the file format: a new field needs a default.
"""

from collections.abc import Mapping
from dataclasses import MISSING, asdict, dataclass, fields
from numbers import Real
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import DTypeLike, NDArray

from contour_localiser.errors import ModelError
from contour_localiser.settings import Settings

Part = TypeVar("Part", bound="Stored")

_LARGEST = 1e6  # No product of a few stored values overflows a 32-bit float.


@dataclass(frozen=True, eq=False)
class Stored:
    """A dataclass whose fields are arrays, JSON-able values, settings, and other parts."""

    def pack(self, prefix: str = "") -> tuple[dict[str, NDArray], dict[str, Any]]:
        """The arrays and the JSON-able values, by dotted name."""
        entries: dict[str, Any] = {}
        for item in fields(self):
            _flatten(getattr(self, item.name), prefix + item.name, entries)
        arrays = {name: value for name, value in entries.items() if isinstance(value, np.ndarray)}
        return arrays, {name: value for name, value in entries.items() if name not in arrays}

    @classmethod
    def unpack(cls: type[Part], entries: Mapping[str, Any], prefix: str = "") -> Part:
        """Rebuild from both of `pack`'s results. A missing field keeps its default."""
        kinds = get_type_hints(cls)
        parts = {}
        for item in fields(cls):
            name = prefix + item.name
            if name in entries:
                parts[item.name] = _rebuild(kinds[item.name], name, entries)
            elif item.default is MISSING and item.default_factory is MISSING:
                raise ModelError(f"the model lacks {name}")
        return cls(**parts)

    def _require(self, holds: object, fault: str) -> None:
        if not holds:
            raise ModelError(f"the model is damaged: {type(self).__name__}: {fault}")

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
        within = not array.size or -_LARGEST <= array.min() <= array.max() <= _LARGEST
        self._require(within, f"{name} holds NaN or huge values")
        object.__setattr__(self, name, np.array(array, dtype=kind, order="C"))
        return array.shape

    def _number(self, name: str, low: float = -_LARGEST, high: float = _LARGEST) -> None:
        """Check a number, and keep it as an int if `low` is one, or else as a float."""
        value = getattr(self, name)
        valid = isinstance(value, Real) and low <= value <= high and type(low)(value) == value  # type: ignore
        self._require(valid, f"{name} is not a number from {low} to {high}")
        object.__setattr__(self, name, type(low)(value))


def _flatten(value: Any, name: str, entries: dict[str, Any]) -> None:
    """A part is entered as its class's name, and a tuple of parts as its length."""
    if isinstance(value, Stored):
        entries[name] = type(value).__name__
        for group in value.pack(name + "."):
            entries.update(group)
    elif isinstance(value, tuple) and any(isinstance(item, Stored) for item in value):
        entries[name] = len(value)
        for index, item in enumerate(value):
            _flatten(item, f"{name}.{index}", entries)
    else:
        entries[name] = asdict(value) if isinstance(value, Settings) else value


def _rebuild(kind: Any, name: str, entries: Mapping[str, Any]) -> Any:
    value, options = entries[name], get_args(kind) or (kind,)
    parts = {option.__name__: option for option in options if hasattr(option, "unpack")}
    if get_origin(kind) is tuple:
        if not parts or value == []:
            return tuple(value)
        return tuple(_rebuild(options[0], f"{name}.{index}", entries) for index in range(value))
    if parts and not (value is None and type(None) in options):
        if not isinstance(value, str) or value not in parts:
            raise ModelError(f"the model's {name} is of an unknown kind")
        return parts[value].unpack(entries, name + ".")
    return kind(**value) if hasattr(kind, "declared") else value
