"""Checks that a component keeps its contract, for the tests of the plugin that ships it.

@pytest.mark.parametrize("check", checks(DetectionLimit(0.5)), ids=str)
def test_conforms(check):
    check()
"""

from encompassing.conformance.setting import ConformanceError
from encompassing.conformance.suite import Check, checks

__all__ = ["Check", "ConformanceError", "checks"]
