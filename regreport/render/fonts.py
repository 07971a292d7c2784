"""The report's typeface, and the other fonts that a report's own text may need."""

import base64
import io
import re
import unicodedata
import warnings
from functools import cache
from importlib import import_module, resources
from importlib.util import find_spec
from pathlib import Path

FAMILY = "Source Sans 3"
FALLBACK_FAMILY = "regreport fallback"
REGULAR = Path(str(resources.files("regreport.templates") / "fonts" / "SourceSans3-Regular.ttf"))
SEMIBOLD = REGULAR.with_name("SourceSans3-Semibold.ttf")

NO_FONT = (
    "Some characters in this report are in no installed font, so its plots and PDF show placeholders. "
    "For Chinese, Japanese or Korean, run: pip install noto-cjk-sans-otc (the cjk extra), or install "
    "Noto Sans CJK (fonts-noto-cjk on Debian and Ubuntu). For another script, install its Noto Sans font."
)
# The usual sans-serif CJK fonts of Linux, macOS and Windows, by file name.
CJK_FILES = re.compile(
    "NotoSansCJK|SourceHanSans|wqy|DroidSansFallback|PingFang|Hiragino Sans|AppleSDGothic|msjh|msyh|malgun"
)
# These claim characters for which they have no outlines.
UNUSABLE_FILES = re.compile("LastResort|Emoji", re.IGNORECASE)


def fallbacks(text: str) -> tuple[tuple[Path, ...], frozenset[str]]:
    """The fonts that `text` needs beside the typeface, and the characters that no font has."""
    return _search(frozenset(letter for letter in set(text) if _unusual(letter)))


def fallback_css(text: str) -> str:
    """An @font-face rule for FALLBACK_FAMILY if `text` needs the cjk extra, which Pango cannot find."""
    if _extra() not in fallbacks(text)[0]:
        return ""
    from fontTools import subset, ttLib

    font = ttLib.TTFont(_extra(), fontNumber=0, recalcTimestamp=False)
    cutter = subset.Subsetter(subset.Options(layout_features=[]))
    cutter.populate(text=text)
    cutter.subset(font)
    font.save(saved := io.BytesIO())
    source = "data:font/otf;base64," + base64.b64encode(saved.getvalue()).decode()
    return f'@font-face {{ font-family: "{FALLBACK_FAMILY}"; src: url({source}); }}'


def _unusual(letter: str) -> bool:
    """Whether it is worth opening a font to look for it: not Latin, and not invisible."""
    invisible = unicodedata.category(letter) in ("Cf", "Cs", "Zl", "Zp") or "\ufe00" <= letter <= "\ufe0f"
    return letter > "\u017e" and not invisible


@cache
def _search(letters: frozenset[str]) -> tuple[tuple[Path, ...], frozenset[str]]:
    needed = []
    lacking = _lacking(REGULAR, letters)
    for source in (_dejavu, _installed):
        for path in source() if lacking else []:
            if lacking and (left := _lacking(path, lacking)) != lacking:
                needed.append(path)
                lacking = left
    if lacking:
        _warn_once()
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


def _dejavu() -> list[Path]:
    import matplotlib

    return [Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")]


@cache
def _installed() -> list[Path]:
    """Read from the disk, because matplotlib's own list misses fonts installed after its first run."""
    from matplotlib.font_manager import findSystemFonts

    found = [Path(name) for name in findSystemFonts() if not UNUSABLE_FILES.search(Path(name).name)]
    found.sort(key=lambda path: ("Regular" not in path.name, "Sans" not in path.name, len(path.name), path))
    extra = _extra()
    return [path for path in found if CJK_FILES.match(path.name)] + ([extra] if extra else []) + found


def _extra() -> Path | None:
    return Path(import_module("noto_cjk_sans_otc").FONT_PATH) if find_spec("noto_cjk_sans_otc") else None


@cache
def _warn_once() -> None:
    warnings.warn(NO_FONT, stacklevel=1)
