"""Drawing in points from the top left, on a figure that is cut to fit. It needs no display."""

from __future__ import annotations

import contextlib
import functools
import io
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.patches import FancyBboxPatch, PathPatch, Rectangle
from matplotlib.path import Path as Curve
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from treegen.errors import InputError
from treegen.files import write_atomically
from treegen.views.palette import FAINT, INK, LINE, MUTED, PAPER
from treegen.words import counted, wrap

MARGIN = 20
LEADING = 1.3
MAX_PIXELS = 16e6  # of a PNG
MAX_SIDE = 30_000  # pixels
LONGEST_LABEL = 400  # characters; more would be a page of text in a box
LONGEST_WORD = 48  # that stays on one line
# Without dates, the same picture gives the same bytes.
FORMATS: dict[str, dict[str, None]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
# Matplotlib's own font first, then whichever of these are installed, for the scripts that it lacks.
_OTHER_FONTS = {"Noto Sans CJK JP", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Arial Unicode MS"}
FONTS = ["DejaVu Sans", *sorted(_OTHER_FONTS & set(fontManager.get_font_names())), "sans-serif"]


@contextlib.contextmanager
def house_style() -> Iterator[None]:
    """Set aside the user's matplotlib settings, which could turn labels into TeX."""
    settings = {
        "font.family": FONTS,
        "text.parse_math": False,
        "text.hinting": "none",
        "svg.fonttype": "none",
        "svg.hashsalt": "treegen",
        "pdf.fonttype": 42,
    }
    with matplotlib.style.context(["default", settings]):
        yield


class Picture(Figure):
    """A matplotlib figure that notebooks show inline, without pyplot."""

    def render(self, kind: str) -> bytes:
        width, height = self.get_size_inches()
        dpi = min(200, (MAX_PIXELS / (width * height)) ** 0.5, MAX_SIDE / max(width, height))
        with house_style(), warnings.catch_warnings():
            if kind == "svg":  # the viewer's fonts draw an SVG's text
                warnings.filterwarnings("ignore", "Glyph .* missing")
            self.savefig(buffer := io.BytesIO(), format=kind, dpi=dpi, metadata=FORMATS[kind])
        return buffer.getvalue()

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(path, self.render(picture_format(path)))

    def _repr_svg_(self) -> str:
        return self.render("svg").decode()


def picture_format(path: str | os.PathLike[str]) -> str:
    if (kind := Path(path).suffix.lower().removeprefix(".")) not in FORMATS:
        raise InputError(f"Cannot write a picture to {path}. End the name with .png, .svg or .pdf.")
    return kind


@dataclass(frozen=True)
class Words:
    """Text in a style, wrapped to lines of at most `wrap` characters."""

    text: str
    size: float = 9
    colour: str = INK
    bold: bool = False
    wrap: int = 24

    @functools.cached_property
    def lines(self) -> list[str]:
        text = self.text if len(self.text) <= LONGEST_LABEL else self.text[:LONGEST_LABEL] + "…"
        longest_word = min(max(map(len, text.split(" "))), LONGEST_WORD)
        return wrap(text, max(self.wrap, longest_word, int(3.5 * len(text) ** 0.5)))

    @property
    def width(self) -> float:
        return self.size * max((_line_width(line, self.bold) for line in self.lines), default=0)

    @property
    def height(self) -> float:
        return self.size * LEADING * len(self.lines)


def _font(size: float, bold: bool) -> FontProperties:
    return FontProperties(family=FONTS, weight="bold" if bold else "normal", size=size)


@functools.lru_cache(4096)
def _line_width(line: str, bold: bool) -> float:
    """Measure a line of text at a size of one point."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # drawing will say so
        return text_to_path.get_text_width_height_descent(line, _font(100, bold), False)[0] / 100


class Canvas:
    """Later shapes cover earlier ones, and text covers them all. Use it within `house_style`."""

    def __init__(self) -> None:
        self.figure = Picture(facecolor=PAPER)
        self.right = self.bottom = 0.0
        self._to_inches = Affine2D()  # set by `finish`, once the height is known
        self._transform = self._to_inches + self.figure.dpi_scale_trans

    def _add(self, artist: Any, right: float, bottom: float) -> None:
        artist.set_transform(self._transform)
        self.figure.add_artist(artist)
        self.right = max(self.right, right)
        self.bottom = max(self.bottom, bottom)

    def write(self, words: Words, x: float, top: float, align: str = "left") -> None:
        right = x + words.width * {"left": 1, "center": 0.5, "right": 0}[align]
        for at, line in enumerate(words.lines):
            baseline = top + words.size * (LEADING * at + 1)
            text = Text(x, baseline, line, color=words.colour, ha=align)
            text.set_fontproperties(_font(words.size, words.bold))
            self._add(text, right, top + words.height)

    def write_level(self, words: Words, x: float, middle: float, align: str = "left") -> None:
        """Write with the middle of the text at a height."""
        self.write(words, x, middle - words.height / 2, align)

    def write_upward(self, words: Words, middle: float, bottom: float) -> None:
        """Write turned a quarter to the left."""
        for at, line in enumerate(words.lines):
            baseline = middle - words.height / 2 + words.size * (LEADING * at + 1)
            text = Text(baseline, bottom, line, color=words.colour, rotation=90, rotation_mode="anchor")
            text.set_fontproperties(_font(words.size, words.bold))
            self._add(text, middle + words.height / 2, bottom)

    def block(self, x: float, y: float, width: float, height: float, fill: str) -> None:
        self._add(Rectangle((x, y), width, height, facecolor=fill, linewidth=0), x + width, y + height)

    def box(self, x: float, y: float, width: float, height: float, radius: float = 5, **style: Any) -> None:
        shape = FancyBboxPatch((x, y), width, height, f"round,pad=0,rounding_size={radius}", **style)
        self._add(shape, x + width, y + height)

    def curve(self, points: Sequence[tuple[float, float]], colour: str, thickness: float) -> None:
        """Six points: a straight piece, a cubic Bézier curve, and another straight piece."""
        curve = Curve(points, [Curve.MOVETO, Curve.LINETO, *[Curve.CURVE4] * 3, Curve.LINETO])
        self._add(PathPatch(curve, fill=False, edgecolor=colour, linewidth=thickness), 0, 0)

    def shares(
        self, x: float, y: float, width: float, height: float, counts: np.ndarray, colours: Mapping[int, str]
    ) -> None:
        """A bar divided among the classes. Those without a colour are grey."""
        self.block(x, y, width, height, LINE if counts.any() else FAINT)
        for at, colour in colours.items():
            if counts[at] > 0:
                self.block(x, y, part := width * counts[at] / counts.sum(), height, colour)
                x += part

    def heading(self, title: str, subtitle: str, width: float) -> float:
        """Write the heading, and return the height at which the picture itself can start."""
        self.write(Words(title, 14, bold=True, wrap=int(max(width, 380) / 9)), 0, 0)
        self.write(Words(subtitle, 9, MUTED, wrap=int(max(width, 380) / 5)), 0, self.bottom + 2)
        return self.bottom + 14

    def legend(self, names: Sequence[str], colours: Mapping[int, str], others: int, width: float) -> float:
        """Draw a legend under what is there so far, and return the height at which to go on."""
        entries = [(names[at], colour) for at, colour in colours.items()]
        if others:
            entries.append((counted(others, "other class", "other classes"), LINE))
        x, y = 0.0, self.bottom + 8
        for name, colour in entries:
            words = Words(name, wrap=60)
            if x and x + 14 + words.width > max(width, 380):
                x, y = 0, self.bottom + 3
            self.box(x, y + 1, 10, 10, 2, facecolor=colour, linewidth=0)
            self.write(words, x + 14, y)
            x += words.width + 26
        return self.bottom + 16

    def finish(self) -> Picture:
        self.figure.set_size_inches((self.right + 2 * MARGIN) / 72, (self.bottom + 2 * MARGIN) / 72)
        self._to_inches.scale(1, -1).translate(MARGIN, self.bottom + MARGIN).scale(1 / 72)
        return self.figure
