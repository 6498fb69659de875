"""The mean outline of a class, its main deformations, and the pose of each example.

Points are complex here, x + iy, so that a similarity is z -> centre + pose * z.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from contour_localiser.errors import InputError
from contour_localiser.geometry import polygons
from contour_localiser.geometry.shapes import Floats, assemble

Complexes = NDArray[np.complexfloating]

POINTS = 96
_ANGLES = 72
_RASTER, _UNIT = 160, 40.0  # Silhouettes have this side, and this root of their area, in pixels.
_LEAST_DEFORMATION = 0.003  # Of the outline's size. Smaller modes are rounding noise.


@dataclass(frozen=True, eq=False)
class ClassShape:
    """mean: (P, 2) pixels at the examples' median size, centred on the centroid.

    modes: (K, P, 2), scaled so that each coefficient has unit variance over the examples.
    shapes: (N, 8 + K) the similarity and the coefficients that fit each example.
    """

    mean: Floats
    modes: Floats
    shapes: Floats


def to_complex(points: Floats) -> Complexes:
    """(..., 2) points as x + iy."""
    return points[..., 0] + 1j * points[..., 1]


def to_points(values: Complexes) -> Floats:
    """x + iy as (..., 2) points."""
    return np.stack([values.real, values.imag], axis=-1)


def similarities(centres: Complexes, poses: Complexes, deformations: Floats) -> Floats:
    """The (N, 8 + K) shape vectors of z -> centre + pose * z, with (N, K) coefficients."""
    rigid = assemble(to_points(centres), np.abs(poses), np.angle(poses), np.zeros(len(poses)))
    return np.hstack([rigid, deformations])


def size_of(outline: Floats) -> float:
    """The root of the enclosed area."""
    return abs(polygons.signed_area(outline)) ** 0.5


def checked_outline(outline: Floats, name: str) -> Floats:
    """The outline as a float array, or an InputError that says why it encloses nothing."""
    points = np.asarray(outline, dtype=np.float64)
    if points.ndim != 2 or points.shape[1] != 2 or len(points) < 3:
        raise InputError(f"{name}: an outline needs at least 3 points (x, y), got {points.shape}")
    if not (np.abs(points) < 1e6).all():
        raise InputError(f"{name}: an outline holds NaN or points far outside any picture")
    if size_of(points) < 2:
        raise InputError(f"{name}: an outline encloses less than 4 pixels")
    return points


def learn_shape(
    outlines: Sequence[Floats], modes: int = 6, corresponding: bool = False
) -> ClassShape:
    """Learn from closed (P, 2) outlines of any length, start and direction; a box is four points.

    corresponding: point i is already the same place on every outline, as from a tracker. The mean
    then keeps those points, and the first outline's orientation.
    """
    if not len(outlines):
        raise InputError("there are no outlines to learn from")
    outlines = [checked_outline(each, f"example {k + 1}") for k, each in enumerate(outlines)]
    if not corresponding:
        mean, matched = _correspond(outlines)
    elif len({len(each) for each in outlines}) == 1:
        matched = to_complex(np.array(outlines))
        mean = matched[0]
    else:
        raise InputError("corresponding outlines must have the same number of points")
    for _ in range(3):
        centres, poses = _fit(mean - complex(*polygons.centroid(to_points(mean))), matched)
        mean = ((matched - centres[:, None]) / poses[:, None]).mean(axis=0)
    mean = (mean - complex(*polygons.centroid(to_points(mean)))) * np.median(np.abs(poses))
    centres, poses = _fit(mean, matched)
    residuals = to_points((matched - centres[:, None]) / poses[:, None] - mean)
    _, spread, axes = np.linalg.svd(residuals.reshape(len(matched), -1), full_matrices=False)
    spread /= len(matched) ** 0.5
    least = _LEAST_DEFORMATION * size_of(to_points(mean)) * len(mean) ** 0.5
    count = min(modes, int((spread > least).sum()))
    bends = (axes[:count] * spread[:count, None]).reshape(count, len(mean), 2)
    return ClassShape(
        to_points(mean), bends, fit_shapes(to_points(mean), bends, to_points(matched))
    )


def fit_shapes(mean: Floats, modes: Floats, outlines: Floats) -> Floats:
    """The (N, 8 + K) shapes nearest to (N, P, 2) outlines, for orthogonal (K, P, 2) modes."""
    matched = to_complex(outlines)
    centres, poses = _fit(to_complex(mean), matched)
    residuals = to_points((matched - centres[:, None]) / poses[:, None]) - mean
    amounts = np.einsum("npd,kpd->nk", residuals, modes) / (modes**2).sum(axis=(1, 2))
    return similarities(centres, poses, amounts)


def _fit(mean: Complexes, matched: Complexes) -> tuple[Complexes, Complexes]:
    """The least-squares similarities that take the mean to each row of `matched`."""
    centred = mean - mean.mean()
    poses = matched @ centred.conj() / np.vdot(centred, centred).real
    return matched.mean(axis=1) - poses * mean.mean(), poses


def _silhouette(outline: Complexes) -> NDArray[np.uint8]:
    canvas = np.zeros((_RASTER, _RASTER), np.uint8)
    return polygons.fill(canvas, to_points(outline) * _UNIT + _RASTER / 2, 1)


def _is_box(outline: Floats) -> bool:
    return bool(size_of(outline) ** 2 > 0.999 * np.ptp(outline, axis=0).prod())


def _turns(outlines: list[Complexes]) -> Complexes:
    """Each normalised outline's rotation from the class's usual one.

    A nearly round or symmetric outline says little about rotation, so an example counts as
    upright unless turning fits far better: for it, or for the whole set.
    """
    middle = (_RASTER / 2, _RASTER / 2)
    radii = _RASTER // 2
    flags = cv2.INTER_NEAREST | cv2.WARP_FILL_OUTLIERS
    polar = np.array(
        [cv2.warpPolar(_silhouette(z), (radii, _ANGLES), middle, radii, flags) for z in outlines]
    )
    area = np.arange(radii) * 2 * np.pi / _ANGLES / _UNIT**2
    spectra = np.fft.rfft(polar, axis=1)
    flat = polar.reshape(len(polar), -1)
    reference = polar[np.argmax(flat @ (flat.mean(axis=0) * np.tile(area, _ANGLES)))]
    away = np.abs(np.fft.fftfreq(_ANGLES))
    for _ in range(3):
        shared = np.fft.irfft((spectra * np.fft.rfft(reference, axis=0).conj()) @ area, axis=1)
        misfit = np.maximum(1 - shared, 0)
        best = np.argmin(misfit + 0.04 * away, axis=1)
        gains = misfit[:, 0] - misfit[np.arange(len(best)), best]
        all_ways = gains.mean() > 0.5 * misfit[:, 0].mean() + 0.02
        steps = np.where(all_ways | (gains > 0.25), best, 0)
        turned = [np.roll(each, -step, axis=0) for each, step in zip(polar, steps, strict=True)]
        reference = np.mean(turned, axis=0) >= 0.5
    return np.exp(2j * np.pi * steps / _ANGLES)


def _correspond(outlines: Sequence[Floats]) -> tuple[Complexes, Complexes]:
    """A template, and the (N, P) points of the outlines that match its points."""
    clockwise = [each if polygons.signed_area(each) > 0 else each[::-1] for each in outlines]
    dense = [to_complex(polygons.resample(each, 4 * POINTS)) for each in clockwise]
    centres = to_complex(np.array([polygons.centroid(each) for each in clockwise]))
    poses = np.array([size_of(each) for each in clockwise], dtype=complex)

    def normalised() -> list[Complexes]:
        return [(z - centre) / pose for z, centre, pose in zip(dense, centres, poses, strict=True)]

    if not all(map(_is_box, outlines)):  # A tall box is not a wide one that was turned.
        poses *= _turns(normalised())
    for _ in range(2):
        aligned = normalised()
        template = _template(aligned)
        matched = centres[:, None] + poses[:, None] * [_match(template, z) for z in aligned]
        centres, poses = _fit(template, matched)
    return template, matched


def _template(outlines: list[Complexes]) -> Complexes:
    """The edge of the region that most of the aligned outlines cover."""
    share = np.mean([_silhouette(z) for z in outlines], axis=0)
    cover = cv2.resize(share, None, fx=4, fy=4, interpolation=cv2.INTER_LINEAR)
    region = (cover >= 0.45 * cover.max()).astype(np.uint8)
    contours, _ = cv2.findContours(region, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not cover.any():
        raise InputError("the outlines are too thin to learn a shape from")
    edge = ((max(contours, key=cv2.contourArea)[::-1, 0] - 1.5) / 4 - _RASTER / 2) / _UNIT
    return to_complex(polygons.resample(edge, POINTS))


def _match(template: Complexes, outline: Complexes) -> Complexes:
    """Bend the template onto the outline, ever less stiffly, and return where its points land."""

    def directions(points: Complexes, span: int) -> Complexes:
        return np.exp(1j * np.angle(np.roll(points, -span) - np.roll(points, span)))

    # Edges that run in opposite directions are far apart, however near they lie.
    unlike = 0.01 * np.abs(directions(template, 1)[:, None] - directions(outline, 4)) ** 2
    frequency = np.fft.fftfreq(len(template), 1 / len(template))
    bent = template
    for bandwidth in (2, 2, 4, 8, 24):
        gap = bent[:, None] - outline
        landed = outline[np.argmin(gap.real**2 + gap.imag**2 + unlike, axis=1)]
        smoothing = np.exp(-0.5 * (frequency / bandwidth) ** 2)
        bent = template + np.fft.ifft(np.fft.fft(landed - template) * smoothing)
    return landed
