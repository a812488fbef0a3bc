import os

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
