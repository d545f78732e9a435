"""Finding the files that ship with treegen, and writing users' files safely."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
from collections.abc import Mapping
from pathlib import Path


class PrivateText(str):
    """Text that holds the user's data. A new file made of it can be read by its owner alone."""


def bundled(folder: str) -> Path:
    """The `templates` or `firmware` folder: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace `path` in one step, so that a crash leaves the old file whole."""
    write_together({Path(path): content})


def write_together(contents: Mapping[Path, str | bytes | None]) -> None:
    """Replace several files, and remove those whose content is None. Each keeps its permissions.

    Every file is drafted before any is replaced, so a full disk leaves them all as they were.
    """
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            if content is not None:
                target = path.resolve()
                drafts[path] = target.with_name(f".{target.name}.{os.getpid()}.tmp")
                _write_draft(drafts[path], target, content)
        for path in contents:
            if path in drafts:
                drafts[path].replace(path.resolve())
            else:
                path.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None  # not the draft's name
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()


def _write_draft(draft: Path, target: Path, content: str | bytes) -> None:
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
    target.parent.mkdir(parents=True, exist_ok=True)
    old = target.stat() if target.exists() else None
    draft.touch(0o600 if old or isinstance(content, PrivateText) else 0o666)
    draft.write_bytes(content.encode() if isinstance(content, str) else content)
    if old:
        if hasattr(os, "chown"):  # permissions mean what they did only with the same owner and group
            with contextlib.suppress(OSError):
                os.chown(draft, -1, old.st_gid)
                os.chown(draft, old.st_uid, -1)
        with contextlib.suppress(OSError):  # FAT, as on a CircuitPython board, has no permissions
            draft.chmod(stat.S_IMODE(old.st_mode))
