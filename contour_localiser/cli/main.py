"""Parse the command line, run one command, and turn its failure into one line and a status.

A command is a module here with `add_arguments(parser)` and `run(arguments) -> int`. The first
line of its docstring is its help. It imports NumPy, OpenCV and the rest inside `run`, so that
`--help` is quick.
"""

import argparse
import logging
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from contour_localiser import __version__
from contour_localiser.cli.console import PROGRAM, complain
from contour_localiser.errors import LocaliserError, SettingsError

COMMANDS = (
    "demo",
    "teach",
    "train",
    "learn",
    "locate",
    "track",
    "evaluate",
    "info",
)


def build_parser() -> argparse.ArgumentParser:
    """The parser of every command."""
    parser = argparse.ArgumentParser(prog=PROGRAM, description="Find objects by their outline.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"contour_localiser.cli.{name}")
        summary = (module.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(name, help=summary, description=summary)
        module.add_arguments(command)
        command.set_defaults(run=module.run, usage_error=command.error)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0 on success and 1 on failure. Wrong usage exits with 2."""
    arguments = build_parser().parse_args(argv)
    # Every failure gets a line of ours, which OpenCV's and FFmpeg's own would only bury.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    logger, handler = logging.getLogger("contour_localiser"), _Warnings(logging.WARNING)
    logger.addHandler(handler)
    try:
        status = arguments.run(arguments)
        sys.stdout.flush()
        return status
    except SettingsError as error:
        return arguments.usage_error(str(error))
    except LocaliserError as error:
        complain("error", str(error))
        return 1
    except MemoryError:
        complain("error", "there is not enough memory; use smaller pictures, or fewer of them")
        return 1
    except KeyboardInterrupt:
        complain("error", "interrupted")
        return 128 + signal.SIGINT
    except BrokenPipeError:  # As after `| head`. Python flushes again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:  # Such as a full disk behind standard output.
        complain("error", str(error))
        return 1
    finally:
        logger.removeHandler(handler)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain("warning", record.getMessage())
