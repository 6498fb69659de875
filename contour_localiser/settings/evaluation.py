"""Settings of an evaluation, and the metrics that it reports."""

import math
from dataclasses import dataclass

from contour_localiser.errors import SettingsError
from contour_localiser.settings.declaration import Settings, setting

HIT_IOU = 0.7


@dataclass(frozen=True)
class EvaluationSettings(Settings):
    """How detections are scored."""

    hit_iou: float = setting(
        HIT_IOU, "The overlap with a label at which a detection is right.", low=0.01, high=1
    )
    worst_frames: int = setting(
        8, "Frames of each source that the report shows. 0 keeps no pictures.", low=0, high=200
    )


@dataclass(frozen=True)
class SpreadSettings(Settings):
    """How several sources are worked through. No result depends on these."""

    jobs: int = setting(1, "Sources that are scored at once, each in a process.", low=1, high=1024)
    resume: bool = setting(True, "Skip the sources that an interrupted run has finished.")


@dataclass(frozen=True)
class Metric:
    """One figure of a summary.

    unit: "%" marks a share, which is stored from 0 to 1.
    better: 1 if more is better, -1 if less is, and 0 if neither.
    brief: whether the printed table has it.
    """

    title: str
    unit: str = ""
    better: int = 0
    brief: bool = False

    def shown(self, value: float | None) -> str:
        """The value with its unit, or a dash for one that could not be measured."""
        if value is None:
            return "-"
        if self.unit == "%":
            return f"{100 * value:.{2 if 0 < value < 0.01 or 0.999 < value < 1 else 1}f}%"
        number = f"{value:.0f}" if isinstance(value, int) or value >= 100 else f"{value:.3g}"
        return f"{number} {self.unit}".strip()


METRICS = {
    "frames": Metric("Frames", brief=True),
    "labelled_frames": Metric("Labelled frames", brief=True),
    "unreadable_frames": Metric("Unreadable frames", better=-1),
    "dropped_frames": Metric("Frames without an answer", better=-1),
    "hit_rate": Metric("Hit rate", "%", 1, True),
    "precision": Metric("Precision", "%", 1, True),
    "recall": Metric("Recall", "%", 1, True),
    "false_alarm_rate": Metric("False alarms in empty frames", "%", -1, True),
    "average_precision": Metric("Average precision", "%", 1, True),
    "average_precision_50": Metric("Average precision at IoU 0.5", "%", 1),
    "average_precision_75": Metric("Average precision at IoU 0.75", "%", 1),
    "outline_error_px": Metric("Outline error, median", "px", -1, True),
    "outline_error_p95_px": Metric("Outline error, 95th percentile", "px", -1),
    "true_detections": Metric("True detections (TD)", "%", 1),
    "false_detection_area": Metric("False detection area (FDA)", "%", -1),
    "pixel_recall": Metric("Pixel recall", "%", 1),
    "pixel_precision": Metric("Pixel precision", "%", 1),
    "calibration_error": Metric("Calibration error", "%", -1, True),
    "recoveries": Metric("Recoveries"),
    "unrecovered": Metric("Never recovered", better=-1),
    "recovery_frames": Metric("Frames to recover, median", "", -1, True),
    "recovery_s": Metric("Time to recover, median", "s", -1, True),
    "recovery_max_s": Metric("Time to recover, longest", "s", -1),
    "detection_rate": Metric("Detection rate", "%", 1, True),
    "jitter_px": Metric("Jitter, median", "px", -1, True),
    "losses": Metric("Losses", "", -1, True),
    "longest_loss_frames": Metric("Longest loss, in frames", "", -1),
    "latency_p50_ms": Metric("Latency, median", "ms", -1, True),
    "latency_p95_ms": Metric("Latency, 95th percentile", "ms", -1, True),
    "latency_p99_ms": Metric("Latency, 99th percentile", "ms", -1),
    "latency_max_ms": Metric("Latency, longest", "ms", -1),
}


def check_threshold(name: str, bound: float) -> None:
    """Refuse a threshold on an unknown metric, or one that no result could meet or miss."""
    if name not in METRICS:
        raise SettingsError(f"unknown metric {name!r}; the metrics are {', '.join(METRICS)}")
    if not 0 <= bound < math.inf:
        raise SettingsError(f"the threshold of {name} must be 0 or more, got {bound}")
    if METRICS[name].unit == "%" and bound > 1:
        raise SettingsError(f"{name} is a share from 0 to 1, such as 0.95 or 95%; got {bound:g}")
