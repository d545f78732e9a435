"""A project's copy of the held-out rows, which `validate` uses and git must not see."""

from __future__ import annotations

from pathlib import Path

from treegen.model.file import rows_path

IGNORED = rows_path("*.model.json").name


def rows_files(model_path: Path, text: str | None) -> dict[Path, str | bytes | None]:
    """The rows, or None to remove an earlier model's. A .gitignore that is there already gains one line."""
    gitignore = model_path.with_name(".gitignore")
    patterns = gitignore.read_bytes() if gitignore.exists() else b".pio/\n*.uf2\n*.hex\n*.bin\n*.elf\n"
    if IGNORED.encode() not in patterns.splitlines():
        patterns += f"\n# Rows of your data, kept for `treegen validate`\n{IGNORED}\n".encode()
    return {gitignore: patterns, rows_path(model_path): text}
