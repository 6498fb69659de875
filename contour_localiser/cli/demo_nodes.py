"""Run the demo's job on real nodes, each a process of its own, with DDS kept on this computer."""

import json
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from contour_localiser.errors import LocaliserError

RATE = 30.0
_DISCOVERY = 4.0  # Seconds. Fast DDS repeats a missed announcement only after three.
_PATIENCE = 60.0
_LAST_RESULT = 2.0  # Seconds to wait for results after the player has ended.

# Settings that could take DDS beyond this computer, whatever the discovery range.
_OUTWARD = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_BUILTIN_TRANSPORTS",
    "CYCLONEDDS_URI",
)


def loopback_environment() -> dict[str, str]:
    """This process's environment, with discovery on loopback only and a domain of its own."""
    environment = {name: value for name, value in os.environ.items() if name not in _OUTWARD}
    root = Path(__file__).resolve().parents[2]
    if (root / "package.xml").exists():  # A checkout, which the nodes may not find by themselves.
        search_path = filter(None, [str(root), environment.get("PYTHONPATH")])
        environment["PYTHONPATH"] = os.pathsep.join(search_path)
    return environment | {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_LOCALHOST_ONLY": "1",
        "ROS_DOMAIN_ID": str(20 + os.getpid() % 80),
    }


@contextmanager
def node_process(
    name: str,
    namespace: str,
    parameters: Mapping[str, object],
    remaps: Sequence[str] = (),
    **options: Any,
) -> Iterator["subprocess.Popen[str]"]:
    """Run one of the package's nodes while the block runs. `options` are those of Popen."""
    command = [sys.executable, "-m", f"contour_localiser.ros.{name}", "--ros-args"]
    for remap in (f"__ns:={namespace}", *remaps):
        command += ["-r", remap]
    for key, value in parameters.items():
        command += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
    options.setdefault("env", loopback_environment())
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()


def track_over_topics(frames: Path, count: int, model: Path) -> dict[int, list[Any]]:
    """Play a folder of `count` frames to both nodes. Gives the tracker's answer to each it took."""
    import numpy as np

    from contour_localiser.io.bags.recorded import Sighting

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        environment = loopback_environment() | {"ROS_LOG_DIR": str(folder)}
        nodes: dict[str, subprocess.Popen[str]] = {}
        records: queue.Queue[dict[str, Any]] = queue.Queue()

        def start(name: str, **parameters: object) -> None:
            log = stack.enter_context((folder / name).open("w"))
            output = subprocess.PIPE if name == "recorder" else log
            options = {"env": environment, "cwd": folder, "stdout": output, "stderr": log}
            nodes[name] = stack.enter_context(
                node_process(name, f"/demo_{os.getpid()}", parameters, **options)  # type: ignore[arg-type]
            )

        start("localiser", models=[str(model.resolve())], mode="on_demand")
        start("tracker", models=[str(model.resolve())])
        start("recorder")
        threading.Thread(
            target=_read, args=(nodes["recorder"].stdout, records), daemon=True
        ).start()
        found: dict[int, list[Any]] = {}
        heard = time.monotonic()
        while count - 1 not in found:
            _check(nodes, folder)
            try:
                record = records.get(timeout=0.1)
            except queue.Empty:
                ended = found and nodes["player"].poll() == 0
                if time.monotonic() - heard > (_LAST_RESULT if ended else _PATIENCE):
                    break
                continue
            heard = time.monotonic()
            if "stamp" in record:
                found[round(record["stamp"] * RATE)] = [
                    Sighting(**item | {"outline": np.array(item["outline"])})
                    for item in record["detections"]
                ]
            elif "player" not in nodes:
                source = str(frames.resolve())
                start("player", source=source, rate=RATE, stamps="source", delay=_DISCOVERY)
    if not found:
        raise LocaliserError("the nodes started, but no result arrived over DDS; try --no-ros")
    return found


def _read(lines: IO[str], records: "queue.Queue[dict[str, Any]]") -> None:
    for line in lines:
        if line.startswith("{"):  # DDS may print its own messages here too.
            records.put(json.loads(line))


def _check(nodes: Mapping[str, "subprocess.Popen[str]"], logs: Path) -> None:
    for name, process in nodes.items():
        if process.poll():
            last_line = (logs / name).read_text(errors="replace").strip().rpartition("\n")[2]
            raise LocaliserError(f"the {name} node ended with {process.returncode}: {last_line}")
