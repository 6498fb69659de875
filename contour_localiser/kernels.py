"""Choose the build of a compiled kernel that suits this CPU.

A kernel is a `_NAME_kernel.py` file in Cython's pure-Python mode. The build compiles it as
`_NAME_kernel_base` and, on x86-64, as `_NAME_kernel_avx2`. Kernels check no bounds: the public
function in front of each one checks its input.
"""

from importlib import import_module
from types import ModuleType

import cv2

_CPU_AVX2, _CPU_FMA3 = 11, 12  # OpenCV's feature numbers, which its Python module does not export.


def load_kernel(name: str) -> ModuleType:
    """Import the kernel `name`, given from the package's root: "contour._scan_kernel"."""
    wide = cv2.checkHardwareSupport(_CPU_AVX2) and cv2.checkHardwareSupport(_CPU_FMA3)
    return import_module(f"contour_localiser.{name}_{'avx2' if wide else 'base'}")
