"""The metrics, curves and timeline of scored runs. Several runs are pooled, frame by frame."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from contour_localiser.evaluation import metrics, segmentation
from contour_localiser.evaluation.runs import Run
from contour_localiser.geometry.shapes import Floats
from contour_localiser.settings.evaluation import METRICS

Summary = dict[str, float | None]

_STEPS = 600  # In a timeline.
_PERCENTILES = np.linspace(0, 100, 101)


def summarise(runs: Sequence[Run]) -> Summary:
    """Every metric of `METRICS`; None where the runs cannot tell it."""
    frames, verdicts, claims = _pooled(runs)
    answered, present = frames[frames["answered"]], verdicts[verdicts["objects"] > 0]
    right, objects = claims["right"][:, -1], int(verdicts["objects"].sum())
    losses = [length for run in runs for length in _losses(run)]
    values: Summary = {
        "frames": len(frames),
        "labelled_frames": len(verdicts),
        "unreadable_frames": sum(run.unreadable for run in runs),
        "dropped_frames": len(frames) - len(answered),
        "hit_rate": _share(present["hit"]),
        "precision": _share(right),
        "recall": int(right.sum()) / objects if objects else None,
        "false_alarm_rate": _share(verdicts["false_alarm"][verdicts["objects"] == 0]),
        "outline_error_px": _percentile(verdicts["error"], 50),
        "outline_error_p95_px": _percentile(verdicts["error"], 95),
        "detection_rate": _share(~np.isnan(answered["probability"])),
        "jitter_px": _percentile(frames["jitter"], 50),
        **{f"latency_p{p}_ms": _percentile(frames["ms"], p) for p in (50, 95, 99)},
        "latency_max_ms": _percentile(frames["ms"], 100),
        **_pixels(verdicts),
    }
    if len(frames):
        values |= {"losses": len(losses), "longest_loss_frames": max(losses, default=0)}
    if len(claims):
        values["calibration_error"] = metrics.calibration_error(claims["probability"], right)
    if objects:
        by_level = _precision_curves(runs).mean(axis=1)
        values["average_precision"] = float(by_level[:10].mean())
        values["average_precision_50"], values["average_precision_75"] = by_level[[0, 5]].tolist()
        values |= _recovery(runs)
    return {name: values.get(name) for name in METRICS}


def curves(runs: Sequence[Run]) -> dict[str, list[list[float]]]:
    """Each curve that the runs can give, as [x, y] points."""
    frames, verdicts, claims = _pooled(runs)
    found = {}
    if verdicts["objects"].any():
        found["precision"] = np.column_stack([_PERCENTILES / 100, _precision_curves(runs)[-1]])
        ious = np.sort(verdicts["iou"][verdicts["objects"] > 0])
        levels = _PERCENTILES[1:] / 100
        found["hits"] = np.column_stack([levels, 1 - np.searchsorted(ious, levels) / len(ious)])
    if len(claims):
        bins = metrics.reliability(claims["probability"], claims["right"][:, -1])
        found["calibration"] = bins[:, :2]
    spreads = {"error": verdicts["error"], "jitter": frames["jitter"], "latency": frames["ms"]}
    for name, values in spreads.items():
        if not np.isnan(values).all():
            quantiles = np.nanpercentile(values, _PERCENTILES)
            found[name] = np.column_stack([quantiles, _PERCENTILES / 100])
    return {name: points.round(4).tolist() for name, points in found.items()}


def timeline(run: Run) -> dict[str, list[Any]]:
    """The run in at most `_STEPS` steps. A step of several frames shows the worst of them."""
    frames, verdicts = run.frames, run.verdicts
    if not len(frames):
        return {}
    starts = np.unique(np.arange(_STEPS) * len(frames) // _STEPS)
    outcomes = np.array(["nothing", "found", "right", "dropped", "missed", "false"])
    codes = np.where(np.isnan(frames["probability"]), 0, 1)
    wrong = np.where(verdicts["false_alarm"], 5, 4 * (verdicts["objects"] > 0) * ~verdicts["hit"])
    codes[verdicts["row"]] = np.maximum(wrong, 2)
    codes[~frames["answered"]] = 3
    worst = np.maximum.reduceat(codes, starts)
    worst[(worst == 1) & (np.minimum.reduceat(codes, starts) == 0)] = 0
    errors = np.full(len(frames), np.nan)
    errors[verdicts["row"]] = verdicts["error"]
    return {
        "frame": frames["number"][starts].tolist(),
        "outcome": outcomes[worst].tolist(),
        "state": [run.states[code] for code in frames["state"][starts]],
        "probability": _listed(np.fmin.reduceat(frames["probability"], starts)),
        "error": _listed(np.fmax.reduceat(errors, starts)),
        "latency": _listed(np.fmax.reduceat(frames["ms"], starts)),
    }


def _pooled(runs: Sequence[Run]) -> list[NDArray[np.void]]:
    tables = zip(*((run.frames, run.verdicts, run.claims) for run in runs), strict=True)
    return [np.concatenate(parts) for parts in tables]


def _listed(values: Floats) -> list[float | None]:
    return [None if np.isnan(value) else round(value, 3) for value in values.tolist()]


def _share(flags: NDArray[Any]) -> float | None:
    return float(flags.mean()) if len(flags) else None


def _percentile(values: NDArray[Any], percent: float) -> float | None:
    return None if np.isnan(values).all() else float(np.nanpercentile(values, percent))


def _precision_curves(runs: Sequence[Run]) -> Floats:
    """(11, 101) the curve at each IoU of `Match.right`, averaged over the labelled categories."""
    found = []
    for name in sorted({name for run in runs for name, count in run.objects.items() if count}):
        having = [run for run in runs if name in run.objects]
        objects = sum(run.objects[name] for run in having)
        claims = np.concatenate(
            [run.claims[run.claims["category"] == [*run.objects].index(name)] for run in having]
        )
        ranks = claims["probability"]
        found.append([metrics.precision_curve(ranks, r, objects) for r in claims["right"].T])
    return np.mean(found, axis=0)


def _pixels(verdicts: NDArray[np.void]) -> Summary:
    """The MRF paper's four. TD is a share of the frames that hold an object."""
    outlined = verdicts[~np.isnan(verdicts["mask_iou"])]
    if not len(outlined):
        return {}
    rows = outlined[["mask_iou", "shared", "truth", "false", "background"]].tolist()
    overlaps = [segmentation.Overlap(*row) for row in rows]
    scores = segmentation.summarise(overlaps)
    return {
        "true_detections": _share(np.array([o.detected for o in overlaps if o.truth])),
        "false_detection_area": scores.fda,
        "pixel_recall": scores.recall if outlined["truth"].any() else None,
        "pixel_precision": scores.precision if any(o.shared + o.false for o in overlaps) else None,
    }


def _losses(run: Run) -> list[int]:
    """The length in frames of each stretch without a detection that follows one."""
    answered = run.frames[run.frames["answered"]]
    if not len(answered):
        return []
    numbers = np.append(answered["number"], answered["number"][-1] + 1)
    changes = np.diff(np.append(~np.isnan(answered["probability"]), True).astype(int))
    starts, ends = np.flatnonzero(changes < 0) + 1, np.flatnonzero(changes > 0) + 1
    return (numbers[ends[len(ends) - len(starts) :]] - numbers[starts]).tolist()


def _recovery(runs: Sequence[Run]) -> Summary:
    """From the first miss, or the object's return, to the next hit; on labelled frames only."""
    spans, never = [], 0
    for run in runs:
        since, away = None, False
        for row, objects, hit in run.verdicts[["row", "objects", "hit"]].tolist():
            now = run.frames[row]
            if not objects:
                never += since is not None
                since = None
            elif since is None and (away or not hit):
                since = now
            if hit and since is not None:
                spans.append((now["number"] - since["number"], now["stamp"] - since["stamp"]))
                since = None
            away = not objects
        never += since is not None
    frames, seconds = np.reshape(spans, (-1, 2)).T.astype(np.float64)
    seconds = seconds[seconds >= 0]  # Pictures have no stamps, and a bag's may jump back.
    return {
        "recoveries": len(spans),
        "unrecovered": never,
        "recovery_frames": _percentile(frames, 50),
        "recovery_s": _percentile(seconds, 50),
        "recovery_max_s": _percentile(seconds, 100),
    }
