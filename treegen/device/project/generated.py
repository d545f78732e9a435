"""Writing generated files into a folder without losing what a user changed there."""

from __future__ import annotations

import hashlib
import itertools
import json
from collections.abc import Collection, Mapping
from pathlib import Path

from treegen.errors import InputError
from treegen.files import write_atomically
from treegen.progress import log

RECORD = ".treegen-written.json"  # the digest of each file as it was generated


def write_generated(folder: Path, files: Mapping[str, str], force: bool, exact: Collection[str] = ()) -> None:
    """Write all of `files`, or none.

    An edited file is kept while treegen has nothing new for it, unless it is one of `exact`. Otherwise it
    is replaced only with `force`, and then a copy stays beside it.
    """
    written = _read_record(folder)
    wanted = {name: _digest(text.encode()) for name, text in files.items()}
    present = {name: _digest((folder / name).read_bytes()) for name in files if (folder / name).exists()}
    edited = [name for name in present if present[name] not in (written.get(name), wanted[name])]
    kept = [name for name in edited if not force and name not in exact and written.get(name) == wanted[name]]
    in_the_way = [name for name in edited if name not in kept]
    if in_the_way and not force:
        raise InputError(
            f"Nothing was written, because this would overwrite your own work in {folder}: "
            f"{', '.join(in_the_way)}. Choose another folder, or add --force to replace it and keep a copy."
        )
    for name in in_the_way:
        log.warning("Replacing your edited %s. It is kept as %s.", name, _back_up(folder / name))
    for name, text in files.items():
        if name in kept:
            log.warning("Keeping your edited %s. --force would replace it.", folder / name)
        elif present.get(name) != wanted[name]:
            write_atomically(folder / name, text)
    write_atomically(folder / RECORD, json.dumps(written | wanted, indent=1, sort_keys=True) + "\n")


def is_edited(folder: Path, name: str) -> bool:
    """The file is there, and is not as it was generated."""
    path = folder / name
    return path.is_file() and _digest(path.read_bytes()) != _read_record(folder).get(name)


def remove_generated(folder: Path, names: Collection[str]) -> None:
    """Remove those that nobody edited, and their folders if nothing else is in them."""
    for name in names:
        if (path := folder / name).is_file() and not is_edited(folder, name):
            path.unlink()
            if not any(path.parent.iterdir()):
                path.parent.rmdir()


def _read_record(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / RECORD).read_bytes()))
    except (FileNotFoundError, TypeError, ValueError):  # then every file counts as the user's
        return {}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()  # git may change line ends


def _back_up(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
    copy = next(name for name in names if not name.exists())
    write_atomically(copy, path.read_bytes())
    return copy
