"""How a setting is declared and checked."""

import math
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, TypeVar

from contour_localiser.errors import SettingsError

Value = TypeVar("Value")
Group = TypeVar("Group", bound="Settings")


@dataclass(frozen=True)
class Setting:
    """One setting. Its type is that of its default: bool, int, float, str or a tuple of floats."""

    default: Any
    help: str
    unit: str = ""
    low: float = -math.inf
    high: float = math.inf
    choices: tuple[str, ...] = ()

    def checked(self, name: str, value: Any) -> Any:
        """Return `value` in the setting's type, or raise a SettingsError that quotes it."""
        kind = type(self.default)
        if kind is tuple:
            if isinstance(value, str) or not hasattr(value, "__iter__"):
                raise SettingsError(f"{name} must be a list of numbers, got {value!r}")
            return tuple(self._number(name, item, float) for item in value)
        if kind in (int, float):
            return self._number(name, value, kind)
        if not isinstance(value, kind):
            wanted = "true or false" if kind is bool else "text"
            raise SettingsError(f"{name} must be {wanted}, got {value!r}")
        if self.choices and value not in self.choices:
            raise SettingsError(f"{name} must be one of {', '.join(self.choices)}; got {value!r}")
        return value

    def _number(self, name: str, value: Any, kind: type) -> Any:
        finite = isinstance(value, Integral) or (isinstance(value, Real) and math.isfinite(value))
        if isinstance(value, bool) or not finite:
            raise SettingsError(f"{name} must be a finite number, got {value!r}")
        if not self.low <= value <= self.high:
            raise SettingsError(f"{name} must be from {self.low} to {self.high}, got {value}")
        if kind is int and value != int(value):
            raise SettingsError(f"{name} must be a whole number, got {value}")
        return kind(value)


def setting(default: Value, help: str, **details: Any) -> Value:
    """Declare a field of a `Settings` dataclass; `details` are those of `Setting`."""
    return field(default=default, metadata={"setting": Setting(default, help, **details)})


@dataclass(frozen=True)
class Settings:
    """A group of settings that checks itself when it is made."""

    def __post_init__(self) -> None:
        for name, declared in self.declared().items():
            object.__setattr__(self, name, declared.checked(name, getattr(self, name)))

    @classmethod
    def declared(cls) -> dict[str, Setting]:
        """The group's settings by name."""
        return {item.name: item.metadata["setting"] for item in fields(cls)}

    def changed(self: Group, **values: Any) -> Group:
        """A copy with some values changed; an unknown name is a SettingsError."""
        known = self.declared()
        for name in values.keys() - known.keys():
            raise SettingsError(f"unknown setting {name!r}; the settings are {', '.join(known)}")
        return replace(self, **values)
