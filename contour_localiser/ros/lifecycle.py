"""A lifecycle node that can start itself, and that survives invalid transitions."""

from collections.abc import Callable
from typing import Any

from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from contour_localiser.errors import LocaliserError
from contour_localiser.ros.diagnostics import reason_of


class ManagedNode(LifecycleNode):
    """Subclasses fill in `configure`, `activate`, `deactivate` and `cleanup`.

    One that raises a LocaliserError fails its transition, and the reason is logged.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._failure: LocaliserError | None = None
        self._starting = False
        # On Humble and Jazzy rclpy raises out of the executor when a transition is invalid.
        service: Any = self._service_change_state
        self._change_state = service.callback
        service.callback = self._change_state_if_valid

    @property
    def state(self) -> str:
        """The lifecycle state's label, such as "active"."""
        return str(self._state_machine.current_state[1])

    def start(self) -> None:
        """Configure and activate, or raise what prevented it."""
        self._starting = True
        for trigger in (self.trigger_configure, self.trigger_activate):
            if trigger() != TransitionCallbackReturn.SUCCESS:
                raise self._failure or LocaliserError(f"{self.get_name()} could not start")
        self._starting = False

    def configure(self) -> None:
        """Load what the node needs."""

    def activate(self) -> None:
        """Start taking input."""

    def deactivate(self) -> None:
        """Stop taking input. Nothing is published after this returns."""

    def cleanup(self) -> None:
        """Undo `configure`."""

    def on_configure(self, state: Any) -> TransitionCallbackReturn:
        return self._attempt(self.configure)

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        return self._attempt(self.activate)

    def on_deactivate(self, state: Any) -> TransitionCallbackReturn:
        return self._attempt(self.deactivate)

    def on_cleanup(self, state: Any) -> TransitionCallbackReturn:
        return self._attempt(self.cleanup)

    def on_shutdown(self, state: Any) -> TransitionCallbackReturn:
        return self._attempt(self.deactivate, self.cleanup)

    def _attempt(self, *steps: Callable[[], None]) -> TransitionCallbackReturn:
        try:
            for step in steps:
                step()
        except Exception as error:  # rclpy would swallow it without a word.
            self._failure = LocaliserError(reason_of(error))
            if not self._starting:
                self.get_logger().error(str(self._failure))
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _change_state_if_valid(self, request: Any, response: Any) -> Any:
        asked = request.transition
        for number, label, *_ in self._state_machine.available_transitions:
            if asked.label == label if asked.label else asked.id == number:
                return self._change_state(request, response)
        self.get_logger().warning(f"no transition {asked.label or asked.id} from {self.state}")
        response.success = False
        return response
