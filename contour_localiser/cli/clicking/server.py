"""Serve the picture to the user's browser on this computer, and take the outline back."""

import json
import queue
import secrets
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import resources
from typing import Any

import cv2
import numpy as np

from contour_localiser.cli.clicking.tracing import Tracer
from contour_localiser.errors import InputError
from contour_localiser.geometry.shapes import Floats
from contour_localiser.geometry.spline import fit_outline
from contour_localiser.images import Image

_MAX_CLICKS = 500
_MAX_BODY = 2**17
_NORMALS = 48
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'",
}


class ClickServer(ThreadingHTTPServer):
    """Listens on loopback, and answers only under a secret path, while it is used as a context."""

    def __init__(self, image: Image) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.token = secrets.token_urlsafe(24)
        self.address = f"http://127.0.0.1:{self.server_port}/{self.token}/"
        self.outcomes: queue.Queue[tuple[Floats, bool] | None] = queue.Queue()
        page = resources.files(__package__).joinpath("page.html").read_bytes()
        self.files = {
            "": ("text/html; charset=utf-8", page),
            "picture.png": ("image/png", cv2.imencode(".png", image)[1].tobytes()),
        }
        self._tracer, self._last = Tracer(image), np.array(image.shape[1::-1]) - 0.5

    def __enter__(self) -> "ClickServer":
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()
        return self

    def __exit__(self, *failure: object) -> None:
        self.shutdown()
        self.server_close()

    def wait(self) -> tuple[Floats, bool]:
        """The outline that the user accepted, and whether it is closed."""
        outcome = self.outcomes.get()
        if outcome is None:
            raise InputError("teaching was cancelled, and nothing was written")
        return outcome

    def trace(self, request: Any) -> tuple[dict[str, Any], tuple[Floats, bool] | None]:
        """What the page draws for its clicks, and the outline if it can be taught.

        Each click is [x, y, reach], where a reach of 0 pixels turns snapping off.
        """
        clicks = np.array(request["clicks"], np.float64).reshape(-1, 3)
        if not np.isfinite(clicks).all():
            raise ValueError("a click is not a position")
        if len(clicks) > _MAX_CLICKS:
            return {"points": [], "problem": f"the limit is {_MAX_CLICKS} points"}, None
        clicks[:, :2] = np.clip(clicks[:, :2], -0.5, self._last)
        points = [self._tracer.snap((x, y), r) if r > 0 else (x, y) for x, y, r in clicks.tolist()]
        drawing: dict[str, Any] = {"points": points}
        if len(points) < 2:
            return drawing, None
        closed = bool(request["closed"]) and len(points) > 2
        sides = self._tracer.sides(points, (clicks[:, 2] > 0).tolist(), closed)
        drawing["sides"] = [side.round(2).tolist() for side in sides]
        path = np.vstack(sides)
        if len(points) < 3:
            return drawing, None
        try:
            outline, centroid = fit_outline(path, closed)
        except InputError as error:
            return drawing | {"problem": str(error)}, None
        feet, normals = outline.sample(_NORMALS)
        drawing["spline"] = (outline.points + centroid).round(2).tolist()
        drawing["normals"] = np.hstack([feet + centroid, normals]).round(3).tolist()
        return drawing, (path, closed)


class _Handler(BaseHTTPRequestHandler):
    server: ClickServer
    timeout = 30

    def do_GET(self) -> None:
        if (name := self._route()) in self.server.files:
            self._send(*self.server.files[name or ""])
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        name = self._route()
        if name not in ("trace", "teach", "cancel"):
            return self.send_error(HTTPStatus.NOT_FOUND)
        try:
            length = int(self.headers["Content-Length"])
            if not 0 <= length <= _MAX_BODY:
                return self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
            drawing, outline = self.server.trace(json.loads(self.rfile.read(length)))
        except (ValueError, TypeError, KeyError, RecursionError):
            return self.send_error(HTTPStatus.BAD_REQUEST)
        self._send("application/json", json.dumps(drawing).encode())
        if name == "cancel" or (name == "teach" and outline):
            self.server.outcomes.put(outline if name == "teach" else None)
        return None

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged: each holds the secret."""

    def _route(self) -> str | None:
        """What follows the secret in the path, or None without it."""
        token, slash, name = self.path[1:].partition("/")
        known = secrets.compare_digest(token.encode(), self.server.token.encode())
        return name if known and slash else None

    def _send(self, kind: str, body: bytes) -> None:
        self.send_response(HTTPStatus.OK)
        for name, value in {"Content-Type": kind, "Content-Length": len(body), **_HEADERS}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
