"""Writing generated files into a folder without losing what a user changed there."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import json
from collections.abc import Collection, Mapping
from pathlib import Path

from treegen.errors import InputError
from treegen.files import write_together
from treegen.progress import log

RECORD = ".treegen-written.json"  # the digest of each file as it was generated


def write_generated(
    folder: Path,
    files: Mapping[str, str],
    force: bool,
    exact: Collection[str] = (),
    outdated: Collection[str] = (),
    untracked: Mapping[Path, str | bytes | None] | None = None,
    users_own: Collection[str] = (),
) -> None:
    """Write all of `files`, or none.

    An edited file is kept while treegen has nothing new for it, unless it is one of `exact`. Otherwise it
    is replaced only with `force`, and then a copy stays beside it. `outdated` files are removed unless they
    were edited. `untracked` ones are written in the same step, whatever is there. `users_own` files count
    as edited, though treegen wrote them last.
    """
    written = {name: digest for name, digest in _read_record(folder).items() if name not in users_own}
    wanted = {name: digest(text.encode()) for name, text in files.items()}
    present = {name: digest((folder / name).read_bytes()) for name in files if (folder / name).exists()}
    edited = [name for name in present if present[name] not in (written.get(name), wanted[name])]
    kept = [name for name in edited if not force and name not in exact and written.get(name) == wanted[name]]
    in_the_way = [name for name in edited if name not in kept]
    if in_the_way and not force:
        raise InputError(
            f"Nothing was written, because this would overwrite your own work in {folder}: "
            f"{', '.join(in_the_way)}. Choose another folder, or add --force to replace it and keep a copy."
        )
    backups = {name: backup_path(folder / name) for name in in_the_way}
    changes: dict[Path, str | bytes | None] = {}
    changes |= {backup: (folder / name).read_bytes() for name, backup in backups.items()}
    changes |= {folder / n: files[n] for n in files if n not in kept and present.get(n) != wanted[n]}
    changes |= {folder / name: None for name in outdated if not is_edited(folder, name)}
    changes |= untracked or {}
    changes[folder / RECORD] = json.dumps(written | wanted, indent=1, sort_keys=True) + "\n"
    write_together(changes)
    for name in outdated:
        with contextlib.suppress(OSError):  # something else is in it
            (folder / name).parent.rmdir()
    for name, backup in backups.items():
        log.warning("Replacing your edited %s. It is kept as %s.", name, backup)
    for name in kept:
        log.warning("Keeping your edited %s. --force would replace it.", folder / name)


def is_edited(folder: Path, name: str) -> bool:
    """The file is there, and is not as it was generated."""
    path = folder / name
    return path.is_file() and digest(path.read_bytes()) != _read_record(folder).get(name)


def edited_headers(folder: Path, name: str) -> list[str]:
    """The copies of the model's header, one in each sketch, that are not known to be as generated."""
    beside = header_beside_sensors(name)
    copies = (f"{name}/{name}.h", f"{name}_example/{beside}", f"{name}_live/{beside}")
    return [copy for copy in copies if is_edited(folder, copy)]


def header_beside_sensors(name: str) -> str:
    """What a model's header is called in a sketch that also has a sensors.h."""
    return f"{name}_model.h" if name.lower() == "sensors" else f"{name}.h"


def _read_record(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / RECORD).read_bytes()))
    except (FileNotFoundError, TypeError, ValueError):  # then every file counts as the user's
        return {}


def digest(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()  # git may change line ends


def backup_path(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
    return next(name for name in names if not name.exists())
