import os

import pytest
from hypothesis import HealthCheck, settings

os.environ["MPLBACKEND"] = "Agg"

# No deadline, since a first example may compile a kernel.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def symlink(tmp_path):
    """Make a link in `tmp_path`, or skip the test: Windows lets few users do it."""

    def make(name, target):
        try:
            (tmp_path / name).symlink_to(target)
        except OSError:
            pytest.skip("needs symbolic links")
        return tmp_path / name

    return make
