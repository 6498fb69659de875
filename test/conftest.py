import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


# colcon compiles the kernels outside the checkout, so its tests must import the installed package.
CHECKOUT = Path(__file__).resolve().parents[1]
if not any(CHECKOUT.glob("contour_localiser/*/_*_kernel_base.*")):
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != CHECKOUT]

SHARED_DATA = CHECKOUT.parent / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the real images in ../shared/data")
    return SHARED_DATA
