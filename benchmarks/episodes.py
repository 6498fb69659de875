"""What the evidence weights are fitted on: many taught targets, each with frames to search.

The desk frames and taught frames here are none of those that the benchmarks use.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial

import cv2
import numpy as np

from benchmarks import conditions
from benchmarks.desk_data import (
    FURTHER,
    TAUGHT_FRAMES,
    Labelled,
    backgrounds,
    desk,
    scene_without,
    tiled_backgrounds,
)
from contour_localiser import scenes
from contour_localiser.errors import InputError
from contour_localiser.evaluation.metrics import iou
from contour_localiser.geometry import polygons
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image
from contour_localiser.model.model import Model
from contour_localiser.model.teaching import teach
from contour_localiser.settings import PriorSettings

HEAD_PRIOR = {"min_rotation": -40, "max_rotation": 40, "max_tilt": 40}


@dataclass
class Shot:
    """A frame, the outlines of the targets in it, and which outlines count for nothing."""

    image: Image
    outlines: list[Floats]
    ignores: Callable[[Floats], bool] = field(default=lambda outline: False)


@dataclass
class Episode:
    """group: the desk sequence, or the kind of made-up target."""

    group: str
    model: Model
    shots: Iterator[Shot]


@dataclass
class Cutout:
    """A picture, the outline of the target in it, and how much of the picture goes with it.

    surround: how far around the outline, as a factor, the picture belongs to the target too.
    hollow: how much of the inside, as a factor, is seen through or holds changing contents.
    shade: how much darker the inside is than in the picture, if there is a surround.
    bend: how far the outline strays from any flat view of it, as a share of its width.
    """

    picture: Image
    outline: Floats
    surround: float = 1.0
    hollow: float = 0.0
    bend: float = 0.0
    shade: float = 1.0

    def layers(
        self, rng: np.random.Generator, width: float, tilt: float, inside: Image
    ) -> tuple[Floats, list]:
        """The target somewhere in a VGA frame, under its own light: its outline, and its layers."""
        middle, extent = self.outline.mean(axis=0), np.ptp(self.outline, axis=0).max()
        centre = rng.uniform(0.12, 0.88, 2) * scenes.VGA
        pose = scenes.homography(
            centre, width / extent, rng.uniform(0, 360), tilt, rng.uniform(0, 180)
        )
        pose[:, 2] -= pose[:, :2] @ middle
        picture = cv2.GaussianBlur(self.picture, (0, 0), 0.45 * max(extent / width, 1))
        # The inside of a solid object shifts against its outline as the view changes.
        shifted = pose.copy()
        shifted[:, 2] += pose[:, :2] @ rng.normal(0, self.bend * extent, 2)
        colours = cv2.warpPerspective(picture, shifted, scenes.VGA, borderMode=cv2.BORDER_REPLICATE)
        shading = cv2.resize(np.float32(rng.normal(0, 0.08 + 6 * self.bend, (4, 5))), scenes.VGA)
        colours = colours * (
            np.exp(shading)[..., None] * np.float32(np.exp(rng.normal(0, 0.03, 3)))
        )
        ring = polygons.resample(self.outline, 240) - middle
        waves = np.sin(ring @ rng.normal(0, 5 / extent, (2, 3)) + rng.uniform(0, 7, 3))
        ring += waves @ rng.normal(0, self.bend * extent, (3, 2))

        def placed(factor: float) -> Floats:
            return cv2.perspectiveTransform((factor * ring + middle)[None], pose)[0]

        layers = [(placed(1), colours)]
        if self.surround > 1:
            layers = [
                (placed(self.surround), colours),
                (placed(1), colours * np.float32(self.shade)),
            ]
        if self.hollow:
            layers.append((placed(self.hollow) + rng.normal(0, 2 * self.bend * width, 2), inside))
        return placed(1), layers


@cache
def _classes(name: str) -> Labelled:
    return Labelled(f"classes/{name}/train")


@cache
def _tiles() -> list[Image]:
    """Half of the backgrounds, mirrored, turned and shuffled."""
    rng = np.random.default_rng(0)
    pictures = [np.rot90(p[:, ::-1], turns) for turns in range(4) for p in backgrounds()[1::2]]
    return list(tiled_backgrounds([pictures[k] for k in rng.permutation(len(pictures))]))


def _any_picture(rng: np.random.Generator, desks: bool = True) -> Image:
    """A VGA picture of something."""
    kind = rng.integers(6 if desks else 4)
    if kind == 0:
        return scenes.clutter(rng)
    if kind == 1:
        return _tiles()[rng.integers(len(_tiles()))]
    if kind == 2:
        picture = backgrounds()[2 * rng.integers(len(backgrounds()) // 2) + 1][:, ::-1]
    else:
        source = _classes("face") if kind == 3 else desk(rng.choice(list(TAUGHT_FRAMES)))
        picture = source.image(rng.choice(source.every(10, 5)))
    return cv2.resize(picture, scenes.VGA, interpolation=cv2.INTER_CUBIC)


def _any_outline(rng: np.random.Generator) -> Floats:
    """An ellipse, a rectangle, a blob or a star-shaped polygon, in the middle of a VGA picture."""
    kind = rng.integers(6)
    if kind < 3:
        angle = np.linspace(0, 2 * np.pi, 120, endpoint=False)
        waves = np.arange(2, 6)[:, None]
        bumps = rng.normal(0, 0.3 / waves) * np.cos(waves * angle + rng.uniform(0, 7, waves.shape))
        radius = np.exp(bumps.sum(axis=0) * (kind > 0))
    elif kind == 3:
        angle, radius = np.pi * (np.arange(4) / 2 + 0.25), np.ones(4)
    else:
        count = rng.integers(3, 11)
        angle = (np.arange(count) + rng.uniform(-0.3, 0.3, count)) * 2 * np.pi / count
        radius = rng.uniform(0.45, 1, count)
    points = (
        radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)]) * (1, rng.uniform(0.5, 1))
    )
    return points * 200 / np.ptp(points, axis=0).max() + (320, 240)


def _made_up(kind: str, rng: np.random.Generator) -> Callable[[bool], Cutout]:
    """A maker of one target, or of decoys that share its colour or its outline."""
    outline, colour = _any_outline(rng), np.clip(rng.uniform(0, 255) + rng.normal(0, 45, 3), 0, 255)

    def flat(decoy: bool) -> Cutout:
        return Cutout(
            np.full((480, 640, 3), colour, np.uint8), _any_outline(rng) if decoy else outline
        )

    def textured(decoy: bool) -> Cutout:
        return Cutout(_any_picture(rng), outline)

    def marker(decoy: bool) -> Cutout:
        bits = np.pad(rng.integers(0, 2, (5, 5)), 1) * 215 + 20
        picture = np.pad(np.kron(bits, np.ones((30, 30))), 20, mode="edge").astype(np.uint8)
        square = np.array([[0, 0], [210, 0], [210, 210], [0, 210]]) + 19.5
        return Cutout(cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR), square)

    def motorbike(decoy: bool) -> Cutout:
        if decoy:
            return flat(True)
        number = rng.choice(list(_classes("motorbike").outlines))
        return Cutout(_classes("motorbike").image(number), _classes("motorbike").outlines[number])

    def vessel(decoy: bool) -> Cutout:
        return replace(flat(decoy), hollow=hollow)

    def opening(decoy: bool) -> Cutout:
        return replace(vessel(decoy), surround=1.6, shade=0.4)

    hollow = rng.uniform(0.4, 0.88)
    makers = (flat, textured, marker, motorbike, vessel, opening)
    return next(maker for maker in makers if maker.__name__ == kind)


def _occluder(outline: Floats, rng: np.random.Generator) -> tuple[Floats, Image | Floats]:
    """A layer that hides part of an outline: a box or a blob at any angle, plain or textured."""
    square = conditions.cover_of(outline, rng.uniform(0.1, 0.33), rng)
    centre, side = square.mean(axis=0), np.ptp(square[:, 0])
    cut = square - centre if rng.random() < 0.5 else (_any_outline(rng) - (320, 240)) * side / 160
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1)[:, :2]
    plain = np.clip(rng.uniform(0, 255) + rng.normal(0, 30, 3), 0, 255)
    return cut @ turn + centre, _any_picture(rng, False) if rng.random() < 0.7 else plain


def _pasted(
    target: Cutout, decoys: list[Cutout], width: float, background: Image, rng: np.random.Generator
) -> Shot:
    """None, one or two targets among decoys, some partly hidden or merged with a neighbour."""
    outlines, layers, own = [], [], background
    for cutout in [target] * rng.choice([0, 1, 1, 1, 2]) + decoys:
        size = np.clip(width * 2 ** rng.uniform(-1.1, 0.8), 70, 340)
        outline, parts = cutout.layers(rng, size, rng.uniform(0, 62), background)
        if all(iou(outline, other) < 0.1 for other in outlines):
            layers, own = parts + layers, own if layers else parts[0][1]
            outlines += [outline] * (cutout is target)
    if outlines and rng.random() < 0.45:
        cut, colours = _occluder(outlines[0], rng)
        layers.append((cut, own if rng.random() < 0.3 else colours))
    image = scenes.render(background, layers, rng, rng.uniform(0.5, 1.3), rng.uniform(0, 6))
    return Shot(conditions.spoiled(image, rng) if rng.random() < 0.5 else image, outlines)


def made_up_episode(kind: str, seed: int) -> Episode:
    rng = np.random.default_rng([seed, *kind.encode()])
    while True:
        make, width = _made_up(kind, rng), rng.uniform(90, 220)
        target = make(False)
        plain = np.full((480, 640, 3), rng.integers(256), np.uint8)
        home = plain if rng.random() < 0.25 else _any_picture(rng)
        outline, layers = target.layers(rng, width, rng.uniform(0, 15), home)
        picture = scenes.render(home, layers, rng, rng.uniform(0.3, 1.1), rng.uniform(0, 5))
        try:
            model = teach(picture, outline)
        except InputError:
            continue
        if model.views[0].edge_share > 0.7:
            break
    target.bend = 0 if kind == "marker" or rng.random() < 0.4 else rng.uniform(0, 0.02)
    shots = (
        _pasted(
            target,
            [make(True) for _ in range(1 + 2 * (kind == "marker"))],
            width,
            home if rng.random() < 0.3 else _any_picture(rng),
            rng,
        )
        for _ in range(12)
    )
    return Episode(kind, model, shots)


def ideal_episode(kind: str, seed: int) -> Episode:
    """Taught from a generated picture, and seen as a print or a part with tones of its own."""
    rng = np.random.default_rng([seed, 2, *kind.encode()])
    make, width = _made_up(kind, rng), rng.uniform(90, 200)

    def artwork(decoy: bool) -> Cutout:
        """On white paper, or for a flat part as a drawing shows it."""
        cutout = make(decoy)
        inside = polygons.fill(np.zeros((480, 640), np.uint8), cutout.outline + 30)[..., None] > 0
        picture = cv2.warpAffine(cutout.picture, np.array([[1.0, 0, 30], [0, 1, 30]]), scenes.VGA)
        if kind == "flat":
            picture = np.full_like(picture, 190 - 125 * (seed % 2))
        elif kind == "marker":
            picture = np.uint8(255) * (picture > 127)
        paper = 60 + 135 * (seed % 2) if kind == "flat" else 255
        return Cutout(np.where(inside, picture, np.uint8(paper)), cutout.outline + 30)

    def shot() -> Shot:
        black, white = rng.uniform(0, 50), rng.uniform(90, 255)
        if kind == "flat":
            black = white = rng.uniform(0, 125) + 130 * (1 - seed % 2) + rng.normal(0, 25, 3)
        real = [
            replace(
                c,
                picture=conditions.scaled(black + c.picture / 255 * (white - black), 1),
                surround=1 if kind == "flat" else 1.25,
            )
            for c in (target, artwork(True), artwork(True))
        ]
        return _pasted(real[0], real[1:], width, _any_picture(rng), rng)

    target = artwork(False)
    return Episode(
        f"ideal {kind}", teach(target.picture, target.outline), (shot() for _ in range(12))
    )


def desk_episode(name: str, seed: int) -> Episode:
    """A model from one frame: on its video, pasted elsewhere, and where it is not."""
    rng = np.random.default_rng([seed, *name.encode()])
    video, other = desk(name), scene_without(name)
    numbers = [n for n in video.outlines if n % 10 and n != video.taught]
    whole = [
        n for n in numbers if (np.abs(video.outlines[n] / scenes.VGA - 0.5) < 0.5).mean() > 0.9
    ]
    # Users teach from a view that faces the target, so take the roundest of a few.
    taught = max(
        rng.choice(whole, 4),
        key=lambda n: (
            cv2.contourArea(np.float32(video.outlines[n]))
            / cv2.arcLength(np.float32(video.outlines[n]), True) ** 2
        ),
    )

    def shots() -> Iterator[Shot]:
        for count, number in enumerate(rng.choice(numbers, 50)):
            image, outline = video.image(number), video.outlines[number]
            if count % 10 == 9:
                width = np.ptp(outline, axis=0).max() / 1.2
                yield _pasted(Cutout(image, outline), [], width, _any_picture(rng, False), rng)
                continue
            if count % 10 in (2, 4, 6, 7):
                image = scenes.render(image, [_occluder(outline, rng)], rng, 0.3, 0)
            image = conditions.spoiled(image, rng) if count % 2 else image
            yield Shot(image, [outline], lambda found, number=number: video.ignores(found, number))
        for count in range(16):
            image = (
                other.image(rng.choice(other.every(10, 5)))
                if count % 4 == 0
                else _any_picture(rng, False)
            )
            yield Shot(conditions.spoiled(image, rng) if rng.random() < 0.3 else image, [])

        yield from (Shot(_tiles()[k], []) for k in rng.choice(len(_tiles()), 10))

    return Episode(video.group, video.teach(taught), shots())


def head_episode(seed: int) -> Episode:
    """One training head, sought among the other training heads."""
    rng = np.random.default_rng(seed)
    faces = _classes("face")
    taught, *others = rng.choice(list(faces.outlines), 13, replace=False)
    model = faces.teach(taught, prior=PriorSettings(min_scale=0.7, max_scale=1.4, **HEAD_PRIOR))
    return Episode("head", model, (Shot(faces.image(n), [faces.outlines[n]]) for n in others))


def person_episode(seed: int) -> Episode:
    """One training head under the wide prior, in the next pictures of the same person."""
    rng = np.random.default_rng([seed, 1])
    faces = _classes("face")
    taught = 5 * seed + 1
    shots = [Shot(faces.image(n), [faces.outlines[n]]) for n in range(taught + 1, taught + 5)]
    shots += [Shot(conditions.spoiled(shot.image, rng), shot.outlines) for shot in shots[:2]]
    shots += [
        Shot(desk("bowl").image(rng.choice(desk("bowl").every(10, 5))), []),
        Shot(_tiles()[seed % 9], []),
    ]
    return Episode("person", faces.teach(taught), iter(shots))


def protocol_episode(name: str, kind: str) -> Episode:
    """The frames of Find, or of one set for false alarms. Nothing is fitted on these."""
    video, other = desk(name), scene_without(name)
    shots = {
        "find": (
            Shot(video.image(n), [video.outlines[n]], partial(video.ignores, number=n))
            for n in video.every(10)
        ),
        "tiles": (Shot(frame, []) for frame in tiled_backgrounds(backgrounds())),
        "video": (Shot(other.image(n), []) for n in other.every(10)),
    }
    return Episode(f"{name} {kind}", video.teach(), shots[kind])


def plan() -> list[Callable[[], Episode]]:
    """A maker of each episode that the weights are fitted on."""
    kinds = {"flat": 50, "textured": 35, "marker": 24, "motorbike": 10, "vessel": 35, "opening": 25}
    ideal = {"marker": 40, "flat": 24, "textured": 12}
    return (
        [partial(desk_episode, name, seed) for name in TAUGHT_FRAMES for seed in range(12)]
        + [partial(desk_episode, name, seed) for name in FURTHER for seed in range(3)]
        + [partial(made_up_episode, kind, n) for kind, count in kinds.items() for n in range(count)]
        + [partial(ideal_episode, kind, n) for kind, count in ideal.items() for n in range(count)]
        + [partial(head_episode, seed) for seed in range(15)]
        + [partial(person_episode, seed) for seed in range(40)]
    )
