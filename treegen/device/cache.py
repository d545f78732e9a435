"""Things that treegen builds once and keeps in the user's cache folder."""

from __future__ import annotations

import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

from treegen.errors import DeviceError


def cached(name: str, recipe: object, make: Callable[[Path], object]) -> Path:
    """The folder that `make` filled for this recipe. It appears whole, even with two runs at once."""
    root = Path(os.environ.get("TREEGEN_CACHE") or user_cache_path("treegen")).absolute()
    folder = root / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]}"
    if not folder.is_dir():
        try:
            root.mkdir(parents=True, exist_ok=True)
            workshop = tempfile.TemporaryDirectory(dir=root)
        except OSError as error:
            raise DeviceError(
                f"Cannot write to the cache {root}: {error.strerror}. Set TREEGEN_CACHE to a folder of yours."
            ) from None
        with workshop as scratch:
            draft = Path(scratch, name)
            draft.mkdir()
            make(draft)
            try:
                draft.rename(folder)
            except OSError:
                if not folder.is_dir():  # else another run got there first
                    raise
    return folder
