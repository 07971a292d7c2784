"""A text file's encoding and separator."""

import csv
import io
import re
from itertools import islice
from math import inf

from regreport.errors import RegreportError
from regreport.read.layout.header import is_figure
from regreport.read.names import quoted
from regreport.settings import Settings

ENCODINGS = ["utf_8", "cp1252", "cp950", "gb18030", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
SEPARATORS = "\t;|,"
SNIFFED_LINES = 120
_SEP_NAMES = {"\\t": "\t", "tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")
_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;]*(\r\n?|\n)', re.IGNORECASE)


def decode(raw: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    if encoding:
        try:
            return raw.decode(encoding).removeprefix("\ufeff"), encoding
        except (LookupError, ValueError) as error:
            raise RegreportError(
                f"The file cannot be read with --encoding {quoted(encoding)}: {error}. "
                "Give the encoding that it was saved in, such as utf-8, cp1252, big5 or gbk."
            ) from None
    from charset_normalizer import from_bytes

    # A table looks like noise beside prose, so no reading is ruled out for that. Valid UTF-8 is no accident.
    found = from_bytes(_telling_part(raw), cp_isolation=ENCODINGS, threshold=inf, preemptive_behaviour=False)
    ranks = {name: rank for rank, name in enumerate(ENCODINGS)}
    for match in sorted(found, key=lambda m: (m.encoding != "utf_8", m.chaos, ranks.get(m.encoding, 0))):
        text = raw.decode(match.encoding, errors="replace").removeprefix("\ufeff")
        if _is_text(text[:100_000].rstrip("\0"), match.encoding):
            return text, match.encoding
    raise RegreportError(
        "The file is binary, or text in an unknown encoding. Save the table as CSV (UTF-8), Excel or "
        "Parquet, or name its encoding with --encoding."
    )


def _telling_part(raw: bytes) -> bytes:
    """The cells that are not ASCII, each once: a few names are lost among thousands of numbers."""
    if raw.isascii() or b"\0" in raw[:1000]:  # UTF-16 cannot be cut at single bytes
        return raw
    lines = (line for line in raw.splitlines() if not line.isascii())
    cells = (cell for line in lines for cell in re.split(b'[,;\t"]', line) if not cell.isascii())
    return b"\n".join(dict.fromkeys(cells))


def _is_text(start: str, encoding: str) -> bool:
    """Almost any bytes are valid UTF-16, but they then have no lines."""
    has_lines = "\n" in start or "\r" in start or not encoding.startswith("utf_16")
    return has_lines and len(_CONTROL.findall(start)) <= len(start) / 20


def separator(text: str, settings: Settings) -> tuple[str, int]:
    """The separator, and the length of Excel's `sep=;` line if the text opens with one."""
    declared = _SEP_LINE.match(text)
    skipped = declared.end() if declared else 0
    if settings.sep is None:
        return declared[1] if declared else _sniff(text[: 1 << 23]), skipped
    sep = _SEP_NAMES.get(settings.sep.lower(), settings.sep)
    if len(sep) != 1 or sep in '"\r\n\0' or not sep.isprintable() and not sep.isascii():
        raise RegreportError(f'--sep is one character, such as ";", or the word tab; not {quoted(sep)}.')
    return sep, skipped


def _sniff(text: str) -> str:
    lines = list(islice(filter(str.strip, io.StringIO(text, newline="")), SNIFFED_LINES))
    if len(lines) > 1 and not set(lines[0]) & set(SEPARATORS) and all(map(_is_one_number, lines[1:])):
        return ";" if any('"' not in line and "," in line for line in lines) else ","
    split = {sep: _split(lines, sep) for sep in SEPARATORS if any(sep in line for line in lines)}
    counts = {sep: sum(len(row) > 1 for row in rows) for sep, rows in split.items()}
    needed = max(0.8 * max(counts.values(), default=0), 0.2 * len(lines), 1)
    likely = [sep for sep, count in counts.items() if count >= needed]
    if "," in likely and len(likely) > 1 and _commas_are_in_cells(split[likely[0]]):
        likely.remove(",")
    if len(likely) > 1:
        from clevercsv import Sniffer  # slow to import, so it is asked only when the rows' shape cannot tell

        dialect = Sniffer().sniff("".join(lines)[:16_000].replace("\0", ""), delimiters=likely)
        return dialect.delimiter if dialect and dialect.delimiter else likely[0]
    if likely:
        return likely[0]
    spaced = _split([line.strip() for line in lines], " ")
    return " " if spaced and all(len(row) > 1 for row in spaced) and any(map(is_figure, spaced[-1])) else ","


def _split(lines: list[str], sep: str) -> list[list[str]]:
    try:
        return list(csv.reader(lines, delimiter=sep, skipinitialspace=True))
    except csv.Error:
        return []


def _is_one_number(line: str) -> bool:
    return re.fullmatch(r'"?-?[\d.]*(,\d+)?"?', line.strip()) is not None


def _commas_are_in_cells(rows: list[list[str]]) -> bool:
    """Whether, once the rows are split another way, their commas are decimal marks or punctuation."""
    cells = [cell for row in rows[-20:] for cell in row if "," in cell]
    return 2 * sum(cell.count(",") < 3 and is_figure(cell) or ", " in cell for cell in cells) >= len(cells)
