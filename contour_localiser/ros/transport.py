"""Give this process's Fast DDS room for large images."""

import os
import shutil
from pathlib import Path

PROFILE = "fastdds_large_images.xml"  # For what publishes a camera's frames.
RESULTS_PROFILE = "fastdds_results.xml"
SHARED_MEMORY = Path("/dev/shm")

# Fast DDS 3 reads the first of each pair, and Fast DDS 2 the second.
VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
_LOCAL_FILES = ("DEFAULT_FASTDDS_PROFILES.xml", "DEFAULT_FASTRTPS_PROFILES.xml")

# Four segments. A container's default 64 MiB would leave other nodes with no shared memory.
_ROOM_NEEDED = 128 * 2**20


def profile_path(profile: str = PROFILE) -> Path | None:
    """A profile, in the checkout or in the prefix where the package is installed."""
    folders = Path(__file__).resolve().parents
    places = [folders[2], *(folder / "share" / "contour_localiser" for folder in folders)]
    paths = (place / "config" / profile for place in places)
    return next((path for path in paths if path.is_file()), None)


def variable() -> str:
    """The environment variable that names a profile. Later releases warn about the older name."""
    return VARIABLES[os.environ.get("ROS_DISTRO") in ("humble", "iron", "jazzy")]


def use_large_images(profile: str = PROFILE) -> str:
    """Select a profile, before rclpy starts. Returns why not, if that deserves a warning."""
    chosen_by_user = (
        any(os.environ.get(name) for name in (*VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS"))
        or any(Path(name).exists() for name in _LOCAL_FILES)
        or "fastrtps" not in (os.environ.get("RMW_IMPLEMENTATION") or "fastrtps")
    )
    if chosen_by_user:
        return ""
    path = profile_path(profile)
    if path is None:
        return f"{profile} is not installed"
    if SHARED_MEMORY.is_dir() and shutil.disk_usage(SHARED_MEMORY).free < _ROOM_NEEDED:
        return f"{SHARED_MEMORY} has under 128 MiB free (give a container --shm-size or --ipc=host)"
    os.environ[variable()] = str(path)
    return ""
