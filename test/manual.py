"""Follow a page of the manual: run its `sh` and `python` blocks as they are written."""

import re
import shlex
from pathlib import Path

from contour_localiser.cli.main import main

ROOT = Path(__file__).resolve().parents[1]


def blocks(page):
    """Each (language, code) of the page, whose path is given from the checkout's root."""
    return re.findall(r"^```(sh|bash|python)\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)


def commands(code):
    """The words of each command in a shell block, with patterns expanded in the current folder."""
    for line in code.replace("\\\n", " ").splitlines():
        if words := shlex.split(line, comments=True):
            yield [str(each) for word in words for each in _expanded(word)]


def _expanded(word):
    return sorted(Path().glob(word)) if "*" in word else [word]


def follow(page, names=None, leave_out=("make ", "pip ", "ros2 ", "colcon ")):
    """Run the page in the current folder, and return the variables that its Python leaves.

    names: variables that the page takes as given.
    leave_out: patterns of the commands that a test cannot run. Any other must succeed.
    """
    names = dict(names or {})
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, page, "exec"), names)
            continue
        for words in commands(code):
            line = " ".join(words)
            if not any(re.match(pattern, line) for pattern in leave_out):
                assert words[0] == "contour-localiser", f"{page}: cannot run {line}"
                assert main(words[1:]) == 0, f"{page}: {line}"
    return names
