"""Settings of the keypoint detector."""

from dataclasses import dataclass

from contour_localiser.settings.declaration import Settings, setting

LIKELIHOODS = ("bi-gaussian", "log-sigmoid")


@dataclass(frozen=True)
class TrainSettings(Settings):
    """How a class is learnt from labelled pictures. The paper's constants apply to its preset."""

    preset: str = setting(
        "votes",
        "Votes: a scale-aware MRF whose keypoints vote for poses. Paper: the method as published.",
        choices=("votes", "paper"),
    )
    seed: int = setting(0, "Seed of the training's random draws.", low=0, high=2**32 - 1)
    held_out: float = setting(
        0.2, "Share of the pictures kept aside to fit thresholds and to report.", low=0.05, high=0.5
    )
    rounds: int = setting(400, "Paper: rounds of GentleBoost.", low=1, high=5000)
    modes: int = setting(8, "Most deformation modes of the outline.", low=0, high=8)
    working_size: float = setting(
        110.0,
        "Frames are shrunk until a typical example is this large, as the root of its area. "
        "Raise it to find smaller objects, at the cost of time.",
        unit="px",
        low=60,
        high=300,
    )
    likelihood: str = setting(
        "bi-gaussian",
        "Paper: what turns a keypoint's confidence into likelihoods.",
        choices=LIKELIHOODS,
    )
    degree: int = setting(3, "Paper: n, the neighbourhood's reach in edges.", low=1, high=8)
    alpha: float = setting(20.0, "Paper: the weight of the spatial prior.", low=0, high=1000)
    lambda_p: float = setting(1.0, "Paper: the factor on the object's energy.", low=0.01, high=100)
    lambda_n: float = setting(
        2.0, "Paper: the factor on the background's energy.", low=0.01, high=100
    )
    mask_variance: float = setting(
        30.0,
        "Paper: a mask's variance for each pixel of keypoint scale.",
        unit="px",
        low=1,
        high=1e3,
    )
    mask_threshold: float = setting(
        0.6, "Paper: the threshold on the summed masks.", low=0.001, high=100
    )
