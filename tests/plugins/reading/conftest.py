import pytest


@pytest.fixture
def saved(tmp_path):
    """Write a frame, a text or bytes to a file, and give its path."""

    def save(content, name="data.csv"):
        path = tmp_path / name
        if hasattr(content, "to_csv"):
            content = content.to_csv(index=False)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
