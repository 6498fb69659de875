"""A real node in the test's process, which plays camera and consumer to the package's nodes."""

import itertools
import os
import subprocess
import time
from contextlib import ExitStack

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image

from contour_localiser.cli.demo_nodes import node_process
from contour_localiser.io.messages import OUTPUTS, read_cloud, stamp_ns
from contour_localiser.ros import transport
from contour_localiser.ros.interfaces import MESSAGES, message_type

PATIENCE = 30
_numbers = itertools.count()


def start_ros():
    """Start rclpy as a well set-up camera would. The nodes must select the profile themselves."""
    transport.use_large_images()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)


def new_namespace():
    return f"/test_{os.getpid()}_{next(_numbers)}"


class Rig(ExitStack):
    def __init__(self, folder, namespace=None):
        super().__init__()
        self.folder, self.namespace = folder, namespace or new_namespace()
        self.node = rclpy.create_node("rig", namespace=self.namespace)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.callback(self.node.destroy_node)
        self.callback(self.executor.shutdown)
        self.stamps = itertools.count(10**12, 33_000_000)
        self.reports = self.listen("/diagnostics", DiagnosticArray)
        self.outputs = {}
        self.images = None
        self.processes = []

    def start(self, executable="localiser", remaps=(), **parameters):
        log = self.enter_context((self.folder / f"{executable}.log").open("w"))
        options = {"stdout": log, "stderr": subprocess.STDOUT, "cwd": self.folder}
        process = node_process(executable, self.namespace, parameters, remaps, **options)
        self.processes.append(self.enter_context(process))
        return self.processes[-1]

    def logs(self):
        return "".join(path.read_text() for path in sorted(self.folder.glob("*.log")))

    def until(self, condition, patience=PATIENCE):
        deadline = time.monotonic() + patience
        while not (value := condition()):
            assert not any(node.poll() for node in self.processes), f"a node died:\n{self.logs()}"
            assert time.monotonic() < deadline, f"timed out; the nodes said:\n{self.logs()}"
            self.executor.spin_once(timeout_sec=0.01)
        return value

    def wait(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end, seconds + PATIENCE)

    def listen(self, topic, kind, qos=100):
        heard = []
        self.node.create_subscription(kind, topic, heard.append, qos)
        return heard

    def publisher(self, topic, kind, qos=10):
        """A publisher that has found its subscriber."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.until(publisher.get_subscription_count)
        return publisher

    def connect(self, *outputs, topic="image", kind=Image, qos=10, node="localiser"):
        """Become the camera, and listen to the hypotheses and some other outputs."""
        for name in ("hypotheses", *outputs):
            self.outputs[name] = self.listen(f"{node}/{name}", message_type(OUTPUTS[name]))
        self.images = self.publisher(topic, kind, qos)

    def send(self, image, stamp=None):
        """Publish an array or a message, and return its stamp."""
        stamp = next(self.stamps) if stamp is None else stamp
        message = image if hasattr(image, "header") else MESSAGES.image(_header(0), image)
        message.header = _header(stamp)
        self.images.publish(message)
        return stamp

    def heard(self, name, stamp):
        return next((m for m in self.outputs[name] if stamp_ns(m.header) == stamp), None)

    def ask(self, image, stamp=None, outputs=None):
        """Publish a frame and return its outputs. It is sent again while discovery finishes."""
        for _ in range(PATIENCE):
            sent, again = self.send(image, stamp), time.monotonic() + 1
            while time.monotonic() < again:
                self.executor.spin_once(timeout_sec=0.01)
                answers = {name: self.heard(name, sent) for name in outputs or self.outputs}
                if all(answers.values()):
                    return answers
        raise AssertionError(f"no answer; the nodes said:\n{self.logs()}")

    def find(self, image, stamp=None):
        return read_cloud(self.ask(image, stamp, ["hypotheses"])["hypotheses"])

    def status(self, condition=lambda status: True, node="localiser"):
        """The next status that meets the condition, as a dict with `level` and `message`."""

        def matching():
            while self.reports:
                for status in self.reports.pop(0).status:
                    values = {item.key: item.value for item in status.values}
                    values |= {"level": ord(status.level), "message": status.message}
                    if status.name == f"{self.namespace[1:]}/{node}: status" and condition(values):
                        return values
            return None

        self.reports.clear()
        return self.until(matching)

    def call_later(self, service, kind, **fields):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        return client.call_async(kind.Request(**fields))

    def call(self, service, kind, **fields):
        future = self.call_later(service, kind, **fields)
        self.until(future.done)
        return future.result()

    def set(self, name, value):
        change = Parameter(name, value=value).to_parameter_msg()
        return self.call("localiser/set_parameters", SetParameters, parameters=[change]).results[0]

    def get(self, name, node="localiser"):
        return self.call(f"{node}/get_parameters", GetParameters, names=[name]).values[0]

    def transition(self, **fields):
        asked = Transition(**fields)
        return self.call("localiser/change_state", ChangeState, transition=asked).success

    def state(self):
        return self.call("localiser/get_state", GetState).current_state.label


def _header(stamp):
    return MESSAGES.header(stamp, "eye")
