"""Every setting, declared once. CLI flags, ROS parameters and the reference derive from these.

This package imports nothing heavy, so that `--help` is quick.
"""

from contour_localiser.settings.declaration import Setting, Settings, setting
from contour_localiser.settings.search import FindSettings, PriorSettings

__all__ = ["FindSettings", "PriorSettings", "Setting", "Settings", "setting"]
