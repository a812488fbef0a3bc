import os

import pytest

from encompassing.errors import ParameterError
from encompassing.outputs import require_writable, write_files


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("1,2\n3,4\n")
    return path


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_the_input_is_refused_under_any_name(source, tmp_path, symlink):
    symlink("soft.html", source)
    (tmp_path / "hard.html").hardlink_to(source)
    symlink("here", tmp_path)
    for name in ("data.csv", "soft.html", "hard.html", "here/data.csv"):
        with pytest.raises(ParameterError, match="it is the input file"):
            require_writable([tmp_path / name], inputs=[source])


@pytest.mark.parametrize(
    ("targets", "problem"),
    [
        (["missing/page.html"], "there is no folder"),
        (["data.csv/page.html"], "there is no folder"),
        (["."], "not an ordinary file"),
        (["loop"], "not an ordinary file"),
        (["a.csv", "./a.csv"], "another output has the same name"),
    ],
)
def test_a_target_that_cannot_be_written_is_refused(source, tmp_path, symlink, targets, problem):
    symlink("loop", "loop")
    with pytest.raises(ParameterError, match=problem):
        require_writable([tmp_path / name for name in targets], inputs=[source])


def test_missing_permission_is_refused(tmp_path, monkeypatch):
    # Permission bits do not bind the superuser, so the answer is staged.
    monkeypatch.setattr(os, "access", lambda path, mode: path != tmp_path.resolve())
    with pytest.raises(ParameterError, match="is not writable"):
        require_writable([tmp_path / "page.html"], inputs=[])


def test_a_read_only_or_locked_file_is_refused(source, monkeypatch):
    def locked(*_):
        raise PermissionError

    require_writable([source], inputs=[])
    assert source.read_text() == "1,2\n3,4\n"
    monkeypatch.setattr(os, "open", locked)
    with pytest.raises(ParameterError, match="read-only, or open in another program"):
        require_writable([source], inputs=[])


def test_a_new_folder_is_made_only_when_its_files_are_written(tmp_path):
    folder = tmp_path / "results"
    texts = {folder / "a.csv": "ρ\n", folder / "b.csv": "b\r\n"}
    require_writable(texts, inputs=[], new_folder=folder)
    assert names(tmp_path) == []
    write_files(texts)
    assert {path: path.read_bytes().decode() for path in folder.iterdir()} == texts
    with pytest.raises(ParameterError, match="there is no folder"):
        require_writable([folder / "x/y/a.csv"], inputs=[], new_folder=folder / "x/y")


@pytest.mark.parametrize("failure", [OSError("No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_changes_nothing(source, tmp_path, monkeypatch, failure):
    outcomes = iter([None, failure])

    def fsync(_):
        if error := next(outcomes):
            raise error

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(type(failure)):
        write_files({source: "new", tmp_path / "results/b.csv": "new"})
    assert names(tmp_path) == ["data.csv"]
    assert source.read_text() == "1,2\n3,4\n"


def test_replacing_a_file_keeps_its_permissions_and_its_links(source, symlink):
    source.chmod(0o600)
    mode, link = source.stat().st_mode, symlink("link.csv", source)
    write_files({link: "new"})
    assert link.is_symlink()
    assert source.read_text() == "new"
    assert source.stat().st_mode == mode
