"""The demo's page: one self-contained file that plays the video with what was found."""

import base64
import html
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template
from typing import Any

import cv2

from contour_localiser.files import replacing

_PAGE = Template("""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>contour_localiser demo</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em }
main { display: grid; grid-template-columns: 1fr 2fr; gap: 1.5em }
figure { margin: 0 } svg, input { width: 100% } th { text-align: left; padding-right: 1.5em }
polygon { fill: none; stroke: #2f6; stroke-width: 2; paint-order: stroke }
</style></head><body>
<h1>Found by its outline</h1>
<p>The object was taught from one frame of a rendered video. Each frame was then searched alone,
$route.</p>
<table>$figures</table>
<main>
<div><h2>Taught</h2>$taught</div>
<div><h2>Found</h2><div id="video">$frames</div>
<input id="seek" type="range" max="$last" value="0" aria-label="Frame">
<button id="pause">Pause or play</button></div>
</main>
<script>
const frames = [...document.getElementById("video").children];
const seek = document.getElementById("seek");
let playing = true;
const show = () => frames.forEach((frame, k) => { frame.hidden = k != seek.value; });
seek.oninput = () => { playing = false; show(); };
document.getElementById("pause").onclick = () => { playing = !playing; };
setInterval(() => {
  if (playing) { seek.value = (+seek.value + 1) % frames.length; show(); }
}, 66);
</script></body></html>
""")


def write(
    path: Path,
    scenes: Sequence[Any],
    found: Mapping[int, Sequence[Mapping[str, Any]]],
    route: str,
    figures: Mapping[str, str],
) -> None:
    """Write the page. `found` has the detections of each frame that was answered."""
    frames = []
    for index, scene in enumerate(scenes):
        detections = found.get(index, ())
        labels = [f"{item['name']}, probability {item['probability']:.2f}" for item in detections]
        nothing = "nothing found" if index in found else "dropped for a newer frame"
        caption = f"Frame {index}: {'; '.join(labels) or nothing}"
        outlines = [item["outline"] for item in detections]
        frames.append(_figure(scene.image, outlines, caption, hidden=index > 0))
    text = _PAGE.substitute(
        route=html.escape(route),
        figures="".join(
            f"<tr><th>{html.escape(name)}</th><td>{html.escape(value)}</td></tr>"
            for name, value in figures.items()
        ),
        taught=_figure(scenes[0].image, scenes[0].outlines[:1], "Frame 0 and its outline"),
        frames="\n".join(frames),
        last=len(scenes) - 1,
    )
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def _figure(image: Any, outlines: Sequence[Any], caption: str, hidden: bool = False) -> str:
    height, width = image.shape[:2]
    jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 70])[1].tobytes()
    # SVG puts pixel corners at integers, and outlines put pixel centres there.
    corners = (" ".join(f"{x + 0.5:.1f},{y + 0.5:.1f}" for x, y in line) for line in outlines)
    return (
        f'<figure{" hidden" * hidden}><svg viewBox="0 0 {width} {height}">'
        f'<image width="{width}" height="{height}" '
        f'href="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"/>'
        + "".join(f'<polygon points="{points}"/>' for points in corners)
        + f"</svg><figcaption>{html.escape(caption)}</figcaption></figure>"
    )
