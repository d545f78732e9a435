"""Finding the files that ship with treegen, and writing users' files safely."""

from __future__ import annotations

import os
from pathlib import Path


def bundled(folder: str) -> Path:
    """The `templates` or `firmware` folder: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace `path` in one step, so that a crash leaves the old file whole."""
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None  # not the draft's name
    finally:
        draft.unlink(missing_ok=True)
