"""Open the page in the user's browser, and wait for the outline."""

import json
import os
import sys
import threading
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING

from contour_localiser.cli.console import say
from contour_localiser.errors import InputError
from contour_localiser.files import replacing

if TYPE_CHECKING:
    from contour_localiser.geometry.shapes import Floats
    from contour_localiser.images import Image


def ask_outline(
    image: "Image", copy: Path, name: str, browser: bool = True
) -> "tuple[Floats, bool]":
    """The outline that the user clicks on the picture, and whether it is closed.

    copy, name: a LabelMe file and its label. It keeps the clicks, even if teaching then fails.
    browser: False only prints the page's address, which needs no display.
    """
    desktop = sys.platform in ("darwin", "win32")
    desktop |= any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    if browser and not (desktop and _has_browser()):
        raise InputError(
            f"there is no {'browser' if desktop else 'display'} to click round the object in; "
            "pass --outline with a COCO file, a LabelMe file or a mask, or --box X,Y,W,H, "
            "or --no-browser to open the page yourself"
        )
    from contour_localiser.cli.clicking.server import ClickServer

    with ClickServer(image) as server:
        say(f"Click round the object at {server.address} (Ctrl-C cancels)", sys.stderr)
        if browser:  # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=(server.address,), daemon=True).start()
        outline, closed = server.wait()
    kind = "polygon" if closed else "linestrip"
    shape = {"label": name, "shape_type": kind, "points": (outline + 0.5).round(3).tolist()}
    labels = {"shapes": [shape], "imageHeight": image.shape[0], "imageWidth": image.shape[1]}
    with replacing(copy) as scratch:
        scratch.write_text(json.dumps(labels), encoding="utf-8")
    say(f"To teach from these clicks again, pass --outline {copy}", sys.stderr)
    return outline, closed


def _has_browser() -> bool:
    try:
        return webbrowser.get() is not None
    except webbrowser.Error:
        return False
