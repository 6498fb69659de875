"""What a node published, read back from a bag and found by the stamp of its frame."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from contour_localiser.errors import InputError
from contour_localiser.geometry.shapes import Floats
from contour_localiser.io.bags.bag import Bag
from contour_localiser.io.messages import CLOUD, STATES, read_cloud, read_outlines, stamp_ns

_ROUNDING = 1000  # ns by which a stamp may differ after a time as a float.


@dataclass(frozen=True, eq=False)
class Sighting:
    """As much of a detection as a node's topics tell. outline: (P, 2) pixels."""

    name: str
    probability: float
    outline: Floats
    closed: bool = True
    state: str | None = None


def result_nodes(bag: Bag) -> list[str]:
    """The nodes, such as "/localiser", whose `hypotheses` the bag holds."""
    clouds = [name for name, topic in bag.topics.items() if topic.type == CLOUD and topic.count]
    return sorted(n.removesuffix("/hypotheses") for n in clouds if n.endswith("/hypotheses"))


class Recording:
    """One node's answers. They wait in a temporary database, since they may be in any order.

    names: every model that the node announced.
    """

    def __init__(self, bag: Bag, node: str | None = None) -> None:
        self.node = _node(bag, node)
        self._bag = bag
        self._ranks, self._lines = f"{self.node}/hypotheses", f"{self.node}/outlines"
        if self._lines not in bag.topics:
            raise InputError(f"{bag.path} lacks {self._lines}; record it with {self._ranks}")
        self._targets: list[tuple[int, list[str]]] = []
        self._store = sqlite3.connect("")
        self._store.execute("CREATE TABLE message (topic, stamp, time, data, is_ros1)")
        self._store.execute("CREATE INDEX by_stamp ON message (topic, stamp)")
        for record in bag.records([self._ranks, self._lines, f"{self.node}/targets"]):
            with suppress(InputError, ValueError, TypeError):  # That frame then has no answer.
                message = bag.decode(record)
                if record.topic in (self._ranks, self._lines):
                    row = record.topic, stamp_ns(message.header), *record[1:]
                    self._store.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?)", row)
                else:
                    self._targets.append((record.time, [*map(str, json.loads(message.data))]))
        self.names = sorted({name for _, names in self._targets for name in names})

    def close(self) -> None:
        """Drop the database."""
        self._store.close()

    def stamps(self) -> Iterator[tuple[int, int]]:
        """Each answer's stamp and time of recording, in nanoseconds."""
        query = "SELECT stamp, time FROM message WHERE topic = ? ORDER BY rowid"
        return self._store.execute(query, [self._ranks])

    def answer(self, stamp: int, near: int = 0) -> tuple[list[Sighting], int] | None:
        """The detections in the frame with this stamp, and when they were recorded.

        If a stamp repeats, as when a bag was looped, it is the answer recorded nearest to `near`.
        """
        ranks, lines = (self._message(topic, stamp, near) for topic in (self._ranks, self._lines))
        if not ranks or not lines:
            return None
        time = ranks[1]
        announced = [names for since, names in self._targets if since <= time]
        names = dict(enumerate(announced[-1] if announced else self._first_names()))
        try:
            rows, outlines = read_cloud(ranks[0]), read_outlines(lines[0])
            found = [
                Sighting(names.get(k, f"target {k}"), probability, outline, state=STATES[state])
                for (k, probability, state), outline in zip(
                    rows[["target", "probability", "state"]].tolist(), outlines, strict=True
                )
            ]
        except (ValueError, LookupError, TypeError):
            return None
        sound = all(0 <= f.probability <= 1 and np.isfinite(f.outline).all() for f in found)
        return (found, time) if sound else None

    def _first_names(self) -> list[str]:
        """A latched message may be recorded after the first answers."""
        return self._targets[0][1] if self._targets else []

    def _message(self, topic: str, stamp: int, near: int) -> tuple[Any, int] | None:
        from contour_localiser.io.bags.storage import Record

        row = self._store.execute(
            "SELECT time, data, is_ros1 FROM message WHERE topic = ? AND stamp BETWEEN ? AND ? "
            "ORDER BY abs(time - ?) LIMIT 1",
            (topic, stamp - _ROUNDING, stamp + _ROUNDING, near),
        ).fetchone()
        return (self._bag.decode(Record(topic, *row)), row[0]) if row else None


def _node(bag: Bag, wanted: str | None) -> str:
    nodes = result_nodes(bag)
    if not nodes:
        raise InputError(f"{bag.path} holds no node's results; pass --model to search its frames")
    ending = f"/{(wanted or '').strip('/')}"
    chosen = [node for node in nodes if node == ending] or [
        node for node in nodes if not wanted or node.endswith(ending)
    ]
    if len(chosen) != 1:
        raise InputError(f"choose one of the nodes in {bag.path} with --node: {', '.join(nodes)}")
    return chosen[0]
