import pytest
from encompassing_assays.components import DetectionLimit, Hellinger, LogNormal, MedianShift

from encompassing.conformance import checks

CHECKS = [
    *checks(DetectionLimit(0.5), null=LogNormal()),
    *checks(LogNormal()),
    *checks(Hellinger()),
    *checks(MedianShift()),
]


@pytest.mark.parametrize("check", CHECKS, ids=str)
def test_conforms(check):
    check()
