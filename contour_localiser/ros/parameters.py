"""ROS parameters, derived from the declarations of settings."""

import difflib
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from contour_localiser.errors import LocaliserError, SettingsError
from contour_localiser.settings import Setting, Settings
from contour_localiser.settings.node import PathList

Groups = tuple[Any, ...]


class Parameters:
    """Declares a parameter for each setting of some groups, and keeps the groups up to date.

    groups: the current value of each group, in the order given.
    apply: is called with the new groups and the names being set, before a change at run time is
        accepted. It rejects the change by raising a LocaliserError.
    fixed: the names that cannot change at run time.
    """

    def __init__(
        self,
        node: Node,
        kinds: Sequence[type[Settings]],
        apply: Callable[[Groups, Collection[str]], None] | None = None,
        fixed: Collection[str] = (),
    ) -> None:
        self._apply = apply
        self._declared = {name: item for kind in kinds for name, item in kind.declared().items()}
        self.groups: Groups = tuple(kind() for kind in kinds)
        # rclpy has no public view of the overrides. An empty YAML list arrives as None.
        overrides = node._parameter_overrides
        self.groups = self._changed(
            {name: given.value for name, given in overrides.items() if given.value is not None}
        )
        for name in overrides.keys() - self._declared.keys():
            # A `/**` config also carries other nodes' parameters, so only near misses are named.
            for meant in difflib.get_close_matches(name, self._declared, 1, 0.8):
                node.get_logger().warning(f"ignoring parameter {name!r}; did you mean {meant!r}?")
        for group in self.groups:
            for name, declared in group.declared().items():
                _declare(node, name, declared, getattr(group, name), name in fixed)
        node.add_on_set_parameters_callback(self._on_set)

    def _changed(self, values: Mapping[str, Any]) -> Groups:
        return tuple(
            group.changed(
                **{
                    name: _as_typed(declared, values[name])
                    for name, declared in group.declared().items()
                    if name in values
                }
            )
            for group in self.groups
        )

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        # Humble has no post-set callback, so the change is applied here, as the last check.
        values = {item.name: item.value for item in parameters if item.name in self._declared}
        try:
            for name in (name for name, value in values.items() if value is None):
                raise SettingsError(f"{name} needs a value")
            groups = self._changed(values)
            if values and self._apply:
                self._apply(groups, values.keys())
        except LocaliserError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.groups = groups
        return SetParametersResult(successful=True)


def _as_typed(declared: Setting, value: Any) -> Any:
    """YAML reads the name 106 as a number."""
    return str(value) if isinstance(declared.default, str) and type(value) is int else value


def _declare(node: Node, name: str, declared: Setting, value: Any, read_only: bool) -> None:
    # Typing is dynamic so that 1 may stand for 1.0; the declaration does the checking.
    descriptor = ParameterDescriptor(
        description=declared.help + (f" Unit: {declared.unit}." if declared.unit else ""),
        dynamic_typing=True,
        read_only=read_only,
    )
    if declared.choices:
        descriptor.additional_constraints = f"One of: {', '.join(declared.choices)}."
    if math.isfinite(declared.low) and math.isfinite(declared.high):
        if type(value) is int:
            descriptor.integer_range = [
                IntegerRange(from_value=int(declared.low), to_value=int(declared.high), step=1)
            ]
        elif type(value) is float:
            descriptor.floating_point_range = [
                FloatingPointRange(from_value=float(declared.low), to_value=float(declared.high))
            ]
    if not isinstance(value, tuple):
        node.declare_parameter(name, value, descriptor, ignore_override=True)
        return
    # rclpy would take an empty list for one of bytes.
    texts = isinstance(declared, PathList)
    kind = Parameter.Type.STRING_ARRAY if texts else Parameter.Type.DOUBLE_ARRAY
    node.declare_parameter(name, None, descriptor, ignore_override=True)
    node.set_parameters([Parameter(name, kind, list(value))])
