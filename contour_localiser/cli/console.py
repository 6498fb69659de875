"""What commands print: lines of plain text, and a progress bar on a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO, TypeVar

PROGRAM = "contour-localiser"

Item = TypeVar("Item")


def say(text: str, stream: TextIO | None = None) -> None:
    """Print one line. Names from files may hold line breaks or escape codes; those are shown."""
    stream = stream or sys.stdout
    line = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    encoding = stream.encoding or "utf-8"
    line = line.encode(encoding, "backslashreplace").decode(encoding)
    if stream.isatty() and "tqdm" in sys.modules:
        sys.modules["tqdm"].tqdm.write(line, stream)  # Above any progress bar.
    else:
        print(line, file=stream)


def complain(level: str, text: str) -> None:
    """Print an error or a warning."""
    say(f"{PROGRAM}: {level}: {text}", sys.stderr)


def progress(items: Iterable[Item], total: int | None, unit: str = "frame") -> Iterable[Item]:
    """The items, with a progress bar if there are several and someone is watching."""
    if total == 1 or not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, total=total, unit=unit, leave=False, dynamic_ncols=True)


@contextmanager
def stages() -> Iterator[Callable[[str, int, int], None]]:
    """A callback that shows training's stages: a bar on a terminal, or else a line for each."""
    from tqdm import tqdm

    with tqdm(leave=False, dynamic_ncols=True, disable=None, unit="") as bar:

        def show(stage: str, done: int, total: int) -> None:
            if done:
                bar.update()
            elif bar.disable:
                say(f"Training: {stage}", sys.stderr)
            else:
                bar.set_description(stage, refresh=False)
                bar.reset(total)

        yield show


def counted(count: int, noun: str) -> str:
    """Such as "1 frame" and "2 frames"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"
