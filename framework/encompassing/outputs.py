"""Output files that appear whole or not at all, and never replace the input."""

import os
import secrets
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from encompassing.errors import ParameterError


def require_writable(
    targets: Iterable[Path], *, inputs: Iterable[Path], new_folder: Path | None = None
) -> None:
    """Refuse, before any work is done, a target that cannot or must not be written.

    `new_folder` need not exist yet, if its parent does: `write_files` makes it.
    """
    inputs, seen = list(inputs), set()
    to_make = _real(new_folder) if new_folder and not os.path.lexists(new_folder) else None
    for target in targets:
        real = _real(target)
        folder = real.parent.parent if real.parent == to_make else real.parent
        if real.exists() and any(real.samefile(source) for source in inputs):
            problem = "it is the input file"
        elif real in seen or real == to_make:
            problem = "another output has the same name"
        elif os.path.lexists(target) and not target.is_file():
            problem = "it is not an ordinary file"
        elif not folder.is_dir():
            problem = f"there is no folder {folder}"
        elif not os.access(folder, os.W_OK | os.X_OK):
            problem = f"the folder {folder} is not writable"
        elif real.exists() and not _can_rewrite(real):
            problem = "it is read-only, or open in another program"
        else:
            seen.add(real)
            continue
        raise ParameterError(f"Cannot write {target}: {problem}. Choose another name or folder.")


def write_files(texts: Mapping[Path, str]) -> None:
    """Write each text in UTF-8. No target changes until every text is on the disk."""
    drafts: dict[Path, Path] = {}
    made: list[Path] = []
    try:
        for target, text in texts.items():
            real = _real(target)
            if not real.parent.exists():
                real.parent.mkdir()
                made.append(real.parent)
            drafts[real] = real.with_name(f".{secrets.token_hex(8)}.part")
            with drafts[real].open("xb") as file:
                if real.exists():
                    shutil.copymode(real, drafts[real])
                file.write(text.encode(errors="backslashreplace"))
                file.flush()
                os.fsync(file.fileno())
        for real, draft in drafts.items():
            draft.replace(real)
    except BaseException:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
        for folder in made:
            with suppress(OSError):
                folder.rmdir()
        raise


def _can_rewrite(path: Path) -> bool:
    """Windows locks a file that Excel has open, which only an attempt to open it shows."""
    try:
        os.close(os.open(path, os.O_WRONLY))
    except OSError:
        return False
    return True


def _real(path: Path) -> Path:
    """The path with its links followed. `Path.resolve` would raise on a loop of links."""
    return Path(os.path.realpath(path))
