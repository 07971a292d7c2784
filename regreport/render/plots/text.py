"""Labels' text: cleaned, measured, and cut or wrapped to fit."""

import threading
from collections.abc import Collection
from functools import cache, lru_cache

from matplotlib.font_manager import FontEntry, FontProperties, fontManager
from matplotlib.textpath import text_to_path

from regreport.render import fonts, labels
from regreport.render.direction import MARK
from regreport.render.environment import UNPRINTABLE
from regreport.render.plots.style import TEXT

LONGEST = 200  # characters; more than any plot has room for
_registering = threading.Lock()


def plain(text: str) -> str:
    """One line, without control characters, with a placeholder for what no font can draw."""
    line = " ".join(UNPRINTABLE.sub("", text).split())
    if MARK in line:
        # In a PDF a mark takes up room, and pushes the letters of its own font into the next word. A blank in
        # the typeface ends that font's run.
        line = line.replace(MARK, f"{MARK}\u200a")
    return line.translate({ord(letter): "□" for letter in fonts.fallbacks(line)[1]})


def font(text: str, size: float, bold: bool, region: str = "zh-TW") -> FontProperties:
    return _font((fonts.typeface(text, bold), *fonts.fallbacks(text, region)[0]), size)


@cache
def _font(faces: tuple[fonts.Face, ...], size: float) -> FontProperties:
    """matplotlib falls back from one font to the next only among families that it knows by name."""
    names = [f"regreport {face.path.name} {face.number}" for face in faces]
    with _registering:
        known = {entry.name for entry in fontManager.ttflist}
        for face, name in zip(faces, names, strict=True):
            if name not in known:
                entry = FontEntry(fname=str(face.path), index=face.number, name=name, size="scalable")
                fontManager.ttflist.append(entry)
    return FontProperties(
        family=names, style="normal", variant="normal", weight="normal", stretch="normal", size=size
    )


def width(text: str, size: float = TEXT, bold: bool = False) -> float:
    return _width(text, bold) * size


@lru_cache(maxsize=4096)
def _width(text: str, bold: bool) -> float:
    text = plain(text)
    return text_to_path.get_text_width_height_descent(text, font(text, 1, bold), False)[0] if text else 0.0


def shorten(
    text: str, room: float, size: float = TEXT, bold: bool = False, among: Collection[str] = ()
) -> str:
    """Cut from the middle, unless that is where it differs from one of `among`."""
    kept = min(len(text), LONGEST)
    short = labels.shorten(text, kept, among)
    while (needed := width(short, size, bold)) > room:
        kept = min(kept - 1, int(kept * room / needed))
        if kept < 4:
            return f"{text[: max(kept, 1)]}…"
        short = labels.shorten(text, kept, among)
    return short


def wrap(
    text: str, room: float, size: float = TEXT, bold: bool = False, among: Collection[str] = ()
) -> list[str]:
    """One line if that fits, and otherwise two, cut if they must be."""
    if width(text, size, bold) <= room:
        return [text]
    for fill in (1.9, 1.7, 1.5):
        short = shorten(text, fill * room, size, bold, among)
        breaks = [i + 1 for i, letter in enumerate(short[:-1]) if letter in " _-:/…"] or [len(short) // 2]
        for at in sorted(breaks, key=lambda at: abs(at - len(short) / 2))[:2]:
            lines = [short[:at].rstrip(), short[at:]]
            if max(width(line, size, bold) for line in lines) <= room:
                return lines
    return [shorten(text, room, size, bold, among)]
