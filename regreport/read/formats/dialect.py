"""A text file's encoding and separator."""

import codecs
import csv
import io
import re
from contextlib import suppress
from itertools import islice

from regreport.errors import RegreportError
from regreport.read.layout.header import is_figure
from regreport.read.names import quoted
from regreport.report.data import Decision
from regreport.settings import Settings

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
CHINESE = ["cp950", "gb18030"]
# The öl of Köln is a Chinese character too, but Chinese does not occur only inside Latin words.
_MAY_BE_CHINESE = re.compile(rb"(?<![A-Za-z\x80-\xff])[\x81-\xfe]|[\x80-\xff]{3}")
SEPARATORS = "\t;|,"
SNIFFED_LINES = 120
_SEP_NAMES = {"\\t": "\t", "tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_ALIGNED = re.compile(r"\d\.? {2,}[-\d.?]|\d\.\d+ -?\d")  # figures side by side in what would be one cell
_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;]*(\r\n?|\n)', re.IGNORECASE)


def decode(raw: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    if encoding:
        try:
            return raw.decode(encoding).removeprefix("\ufeff"), encoding
        except (LookupError, ValueError) as error:
            raise wrong_encoding(encoding, error) from None
    if b"\0" not in raw[:1000]:
        with suppress(UnicodeDecodeError):  # the detector misreads some valid UTF-8, such as ✓ and ★
            return raw.decode("utf-8-sig"), "utf_8"
    from charset_normalizer import from_bytes

    match = from_bytes(raw, cp_isolation=ENCODINGS + CHINESE * bool(_MAY_BE_CHINESE.search(raw))).best()
    if match is None:
        raise RegreportError(
            "The file is binary, or damaged, or text in an unknown encoding. Save the table as CSV (UTF-8), "
            "Excel or Parquet, or name its encoding with --encoding."
        )
    return str(match).removeprefix("\ufeff"), match.encoding


def wrong_encoding(encoding: str | None, error: Exception) -> RegreportError:
    tried = f"with --encoding {quoted(encoding)}" if encoding else "without --encoding"
    return RegreportError(
        f"The file cannot be read {tried}: {error}. "
        "Give the encoding that it was saved in, such as utf-8, cp1252, big5 or gbk."
    )


def encoding_lines(encoding: str) -> list[Decision]:
    name = codecs.lookup(encoding).name
    return (
        [] if name.startswith("utf") else [Decision("read", "encoding", values=[name], option="--encoding")]
    )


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
    spaced = _split(list(map(single_spaced, lines)), " ")
    is_spaced = spaced and all(len(row) > 1 for row in spaced) and any(map(is_figure, spaced[-1]))
    if likely == ["\t"] and is_spaced and len(set(map(len, spaced))) == 1:  # spaces and tabs may be mixed
        widths = [len(row) for row in split["\t"][1:]]
        is_ragged = len(set(widths)) > 1 and 2 * sum(width < len(spaced[0]) for width in widths) > len(widths)
        return " " if is_ragged or all(map(_ALIGNED.search, lines[1:])) else "\t"
    return likely[0] if likely else " " if is_spaced else ","


def single_spaced(line: str) -> str:
    """Where spaces separate the cells, so do tabs."""
    return line.strip().replace("\t", " ")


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
