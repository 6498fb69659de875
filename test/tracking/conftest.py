import pytest
from ros import staging

from contour_localiser.model.teaching import teach


def _taught(name):
    return teach(staging.frame((name, (320, 240))), staging.outline(name, (320, 240)), name=name)


@pytest.fixture(scope="session")
def leaf():
    return _taught("leaf")


@pytest.fixture(scope="session")
def star():
    return _taught("star")
