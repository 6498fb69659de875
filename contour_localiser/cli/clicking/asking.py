"""Open the page in the user's browser, and wait for the outline."""

import os
import sys
import threading
import webbrowser
from typing import TYPE_CHECKING

from contour_localiser.cli.console import say
from contour_localiser.errors import InputError

if TYPE_CHECKING:
    from contour_localiser.geometry.shapes import Floats
    from contour_localiser.images import Image


def ask_outline(image: "Image", browser: bool = True) -> "tuple[Floats, bool]":
    """The outline that the user clicks on the picture, and whether it is closed.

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
        return server.wait()


def _has_browser() -> bool:
    try:
        return webbrowser.get() is not None
    except webbrowser.Error:
        return False
