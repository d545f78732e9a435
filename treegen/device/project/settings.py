"""Reading a project's platformio.ini."""

from __future__ import annotations

import configparser
from dataclasses import dataclass
from pathlib import Path

from treegen.device.link.ports import BAUD
from treegen.errors import InputError


@dataclass(frozen=True)
class Settings:
    """What treegen needs from a platformio.ini, which the user may have edited."""

    sketch: str
    environment: str
    platform: str
    board: str
    baud: int
    raise_lines: bool  # DTR and RTS
    uploader: str | None


def read_settings(folder: Path) -> Settings:
    path = folder / "platformio.ini"
    ini = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        ini.read_string(path.read_text(encoding="utf-8-sig"), str(path))
        environments = [section[4:] for section in ini.sections() if section.startswith("env:")]
        defaults = ini.get("platformio", "default_envs", fallback="").replace(",", " ").split()
        name = (defaults + environments)[0]
        options = dict(ini["env"] if ini.has_section("env") else {}) | dict(ini[f"env:{name}"])
        sketch = ini.get("platformio", "src_dir", fallback="src")
        baud = int(options.get("monitor_speed", BAUD))
        raise_lines = options.get("monitor_dtr") != "0"
        platform = options.get("platform", "")
        uploader = options.get("upload_protocol")
        return Settings(sketch, name, platform, options["board"], baud, raise_lines, uploader)
    except (configparser.Error, LookupError, ValueError) as error:
        cause = "it needs an [env:NAME] section with a board" if isinstance(error, LookupError) else error
        raise InputError(f"Cannot use {path}: {cause}. Correct it, or generate again with --force.") from None
