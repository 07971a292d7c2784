"""Text as glyph outlines: shaped once by matplotlib, then measured and drawn from a cache."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path as File

import numpy as np
from matplotlib.font_manager import get_font
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from regreport.render import fonts
from regreport.render.environment import UNPRINTABLE
from regreport.render.plots.style import TEXT

EM = 1000  # outlines are in thousandths of the type size
LONGEST = 200  # characters; more than any plot has room for

_outlines: dict[str, tuple[np.ndarray, np.ndarray]] = {}


@dataclass(frozen=True)
class Run:
    """One line of text from its origin on the baseline."""

    glyphs: list[tuple[str, float, float]]  # key, x and y
    width: float


def plain(text: str) -> str:
    """One line, without control characters, with a placeholder for what no font can draw."""
    line = " ".join(UNPRINTABLE.sub("", text).split())
    if len(line) > LONGEST:
        line = f"{line[: LONGEST // 2]}…{line[1 - LONGEST // 2 :]}"
    return line.translate({ord(letter): "□" for letter in fonts.fallbacks(line)[1]})


def font_files(text: str, bold: bool) -> list[File]:
    return [fonts.SEMIBOLD if bold else fonts.REGULAR, *fonts.fallbacks(text)[0]]


@lru_cache(maxsize=4096)
def shape(text: str, bold: bool = False) -> Run:
    text = plain(text)
    font = get_font([str(file) for file in font_files(text, bold)])
    font.set_size(EM, 72)
    placed, _, _ = text_to_path.get_glyphs_with_font(font, text, _outlines)
    glyphs = [(key, x, y) for key, x, y, _ in placed if len(_outlines[key][0])]
    return Run(glyphs, max((x + _outlines[key][0][:, 0].max() for key, x, _ in glyphs), default=0.0))


@lru_cache(maxsize=4096)
def outline(key: str) -> Path:
    return Path(*_outlines[key])


def width(text: str, size: float = TEXT, bold: bool = False) -> float:
    return shape(text, bold).width * size / EM


def shorten(text: str, room: float, size: float = TEXT, bold: bool = False) -> str:
    """Cut from the middle, because names that begin alike often differ at the end."""
    text = short = plain(text)
    kept = len(text)
    while kept > 0 and (needed := width(short, size, bold)) > room:
        kept = max(0, min(kept - 1, int(kept * room / needed)))
        tail = kept // 3
        short = f"{text[: kept - tail].rstrip()}…{text[len(text) - tail :].lstrip()}"
    return short
