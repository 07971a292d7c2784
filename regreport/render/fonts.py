"""The report's typeface, and the system's fonts for the characters that it lacks."""

import re
import unicodedata
import warnings
from functools import cache
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from regreport.render.matplotlib_loader import load_matplotlib
from regreport.report.results import Results

REGULAR = Path(str(resources.files("regreport.templates") / "fonts" / "SourceSans3-Regular.ttf"))
SEMIBOLD = REGULAR.with_name("SourceSans3-Semibold.ttf")

# Opening a font is slow, and the typeface has all of the templates' own symbols.
OWN_SYMBOLS = re.compile("[χ\u2010-\u2026⁰⁴-⁻−→√≈≤≥▲○●✓✗]")
# The usual sans-serif CJK fonts of Linux, macOS and Windows, by file name.
CJK_FILES = re.compile(
    "NotoSans(CJK|[TS]C|JP|KR)|SourceHanSans|wqy|DroidSansFallback|PingFang|Hiragino Sans|AppleSDGothic"
    "|msjh|msyh|malgun"
)
# These claim characters for which they have no outlines.
UNUSABLE_FILES = re.compile("LastResort|Emoji", re.IGNORECASE)
# One character has a different form in each region. These are the families that hold each region's.
REGIONAL = {"zh-TW": r"\bTC\b|JhengHei", "zh-CN": r"\bSC\b|YaHei", "ja": r"\bJP\b", "ko": r"\bKR\b|Malgun"}
CJK_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "BOPOMOFO", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH")


class MissingFont(UserWarning):
    """Some characters are in no installed font."""


class Face(NamedTuple):
    path: Path
    number: int  # its place in a collection
    family: str


def region_of(report: Results, lang: str) -> str:
    """Whose glyph forms to use: the language's, or in an English report those that its names suggest."""
    if lang in REGIONAL:
        return lang
    names = [text for spec in report.data.specs.values() for text in (spec.name, spec.label, *spec.levels)]
    text = "".join([*names, *report.settings.label.values(), report.settings.title or ""])
    if re.search("[\u3040-\u30ff]", text):
        return "ja"
    if re.search("[\uac00-\ud7af]", text):
        return "ko"
    simplified, traditional = (len(text.encode(charset, "ignore")) for charset in ("gb2312", "big5"))
    return "zh-CN" if simplified > traditional else "zh-TW"


def typeface(text: str, bold: bool) -> Face:
    """For a plot: the small cut of the typeface if it will do, since it is far quicker to embed."""
    whole = SEMIBOLD if bold else REGULAR
    cut = whole.with_name(whole.name.replace("SourceSans3", "RegreportSans"))
    needs_whole = _lacking(cut, frozenset(text)) != _lacking(whole, frozenset(text))
    return Face(whole if needs_whole else cut, 0, "")


def fallbacks(text: str, region: str = "zh-TW") -> tuple[tuple[Face, ...], frozenset[str]]:
    """The fonts that `text` needs beside the typeface, and the characters that no font has."""
    letters = frozenset(filter(_unusual, set(OWN_SYMBOLS.sub("", text))))
    return _search(letters, region) if letters else ((), letters)


def signature(text: str, lang: str) -> str:
    """What a rendering of `text` takes from this system's fonts. A cached one is stale if this changes."""
    faces, lacking = fallbacks(text, lang if lang in REGIONAL else "zh-TW")
    files = [f"{face.path.name}:{face.number}:{face.path.stat().st_size}" for face in faces]
    return " ".join([*files, *sorted(lacking)])


def warn_of_missing(text: str) -> None:
    for advice in sorted({_advice(letter) for letter in fallbacks(text)[1]}):
        message = f"Some characters in this report are in no installed font, so they show as boxes. {advice}"
        warnings.warn(message, MissingFont, stacklevel=1)


def _advice(letter: str) -> str:
    script = unicodedata.name(letter, "?").split()[0]
    if script.startswith(CJK_SCRIPTS) or "\u3000" <= letter <= "\u303f":
        return "For Chinese, Japanese or Korean, install Noto Sans CJK (fonts-noto-cjk on Debian and Ubuntu)."
    font = script.title() if unicodedata.category(letter)[0] in "LM" else "Symbols"
    return f"Install Noto Sans {font} (fonts-noto-core on Debian and Ubuntu)."


def _unusual(letter: str) -> bool:
    """Whether it is worth opening a font to look for it: not Latin, and not invisible."""
    invisible = unicodedata.category(letter) in ("Cf", "Cs", "Zl", "Zp") or "\ufe00" <= letter <= "\ufe0f"
    return letter > "\u017e" and not invisible


@cache
def _search(letters: frozenset[str], region: str) -> tuple[tuple[Face, ...], frozenset[str]]:
    load_matplotlib()
    needed = []
    lacking = _lacking(REGULAR, letters)
    for source in (_dejavu, lambda: _installed(region)):
        for path in source() if lacking else []:
            if lacking and (left := _lacking(path, lacking)) != lacking:
                needed.append(_face(path, region))
                lacking = left
    return tuple(needed), lacking


def _lacking(path: Path, letters: frozenset[str]) -> frozenset[str]:
    return frozenset(letter for letter in letters if ord(letter) not in _code_points(path))


@cache
def _code_points(path: Path) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    try:
        font = FT2Font(str(path))
    except (OSError, RuntimeError):  # a damaged font on the system is no reason to lose a report
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())


@cache
def _face(path: Path, region: str) -> Face:
    """The region's face of a collection, or else the file's first."""
    from matplotlib.ft2font import FT2Font

    count = FT2Font(str(path)).num_faces
    faces = [Face(path, i, FT2Font(str(path), face_index=i).family_name) for i in range(count)]
    return next((face for face in faces if re.search(REGIONAL[region], face.family)), faces[0])


def _dejavu() -> list[Path]:
    import matplotlib

    return [Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")]


@cache
def _installed(region: str) -> list[Path]:
    """Read from the disk, because matplotlib's own list misses fonts installed after its first run."""
    from matplotlib.font_manager import findSystemFonts

    found = [Path(name) for name in findSystemFonts() if not UNUSABLE_FILES.search(Path(name).name)]
    found.sort(key=lambda path: ("Regular" not in path.name, "Sans" not in path.name, len(path.name), path))
    cjk = [path for path in found if CJK_FILES.match(path.name) and _code_points(path)]
    return sorted(cjk, key=lambda path: not re.search(REGIONAL[region], _face(path, region).family)) + found
