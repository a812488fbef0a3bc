import pytest

from encompassing_plugins.binary import atomic


@pytest.fixture
def rough_chances(monkeypatch):
    """For a test that asks only what runs: a binary map's simulated chances take seconds."""
    monkeypatch.setattr(atomic, "_LATENT_DRAWS", 16)
