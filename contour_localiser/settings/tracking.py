"""Settings of the tracker, and of learning from a tracked video."""

from dataclasses import dataclass

from contour_localiser.settings.declaration import Settings, setting


@dataclass(frozen=True)
class TrackSettings(Settings):
    """How targets are followed, and how effort is shared with the search."""

    track_particles: int = setting(
        24, "Particles of each track. More follow rougher motion.", low=4, high=2000
    )
    search_interval: int = setting(
        20,
        "Frames between searches while every track is locked. 0 searches only when in doubt.",
        low=0,
        high=1_000_000,
    )
    cpu_share: float = setting(
        1.0,
        "The share of one core, by the frames' clock, past which searches wait. 1 sets no cap.",
        low=0.001,
        high=1,
    )
    max_tracks: int = setting(32, "Most instances followed at once.", low=1, high=255)


@dataclass(frozen=True)
class LearnSettings(Settings):
    """What `learn` keeps of a video."""

    max_views: int = setting(
        4, "Most views to add to the model. Each adds to the time of a search.", low=0, high=16
    )
    wide_share: float = setting(
        0.4, "The share of the prior left for poses that the video did not show.", low=0.01, high=1
    )
    keypoints: bool = setting(
        True, "Train the keypoint detector on the tracked frames, and keep it if it helps."
    )
