"""Writing one generated file among the user's own. Its last line shows whether it has been edited."""

from __future__ import annotations

from pathlib import Path

from treegen.device.project.generated import backup_path, digest
from treegen.errors import InputError
from treegen.files import write_together
from treegen.progress import log


def write_single_file(path: Path, text: str, comment: str, force: bool) -> None:
    """`comment` is a line of comment in the file's language, with `{}` for its words."""
    if path.is_dir():
        raise InputError(
            f"{path} is a folder, and this format is one file. Choose another name, or delete it."
        )
    changes: dict[Path, str | bytes] = {}
    is_users = path.is_file() and path.stat().st_size and not is_as_generated(path)
    if is_users and not force:
        raise InputError(
            f"Nothing was written, because this would overwrite your own work in {path}. "
            "Choose another name, or add --force to replace it and keep a copy."
        )
    backup = backup_path(path)
    if is_users:
        changes[backup] = path.read_bytes()
    changes[path] = text + comment.format(_seal(text.encode())) + "\n"
    write_together(changes)
    if is_users:
        log.warning("Replacing your edited %s. It is kept as %s.", path, backup)


def is_as_generated(path: Path) -> bool:
    *lines, last = path.read_bytes().splitlines(keepends=True) or [b""]
    return _seal(b"".join(lines)).encode() in last


def _seal(content: bytes) -> str:
    return f"treegen replaces this file only while the rest has the checksum {digest(content)[:16]}."
