"""Column names: tidy them, look them up, and quote them in messages."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from regreport.errors import RegreportError
from regreport.report.data import Decision

SHOWN_NAMES = 12
SHOWN_CHARACTERS = 60
_INVISIBLE = str.maketrans("", "", "\0\u00ad\u200b\u200e\u200f\ufeff")
MAX_COMMAS = 10  # in one column's name


def clean_name(text: str) -> str:
    """One spelling for text that looks the same: composed accents, single spaces, none at the ends."""
    visible = text.encode(errors="replace").decode().translate(_INVISIBLE)
    return " ".join(unicodedata.normalize("NFC", visible).split())


def words_of(name: str) -> list[str]:
    """In lower case, however they were joined: zipCode, zip_code or ZIP code."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def distinct_names(header: Sequence[str], positions: Sequence[int]) -> tuple[list[str], list[Decision]]:
    """A name for every column: `column_3` for a blank one, `x_2` for the second `x`."""
    written = [clean_name(text) for text in header]
    taken = set(written)
    names: dict[str, None] = {}
    renamed: dict[str, list[str]] = {"blank_header": [], "repeated_header": []}
    copies: dict[str, int] = {}
    for position, name in zip(positions, written, strict=True):
        if not name or name in names:
            reason = "repeated_header" if name else "blank_header"
            copies[name] = copies.get(name, 1) + 1
            name = f"{name}_{copies[name]}" if name else f"column_{position + 1}"
            while name in taken:
                name += "_"
            taken.add(name)
            renamed[reason].append(name)
        names[name] = None
    return list(names), [Decision("read", reason, columns) for reason, columns in renamed.items() if columns]


def find(name: str, names: Collection[str], asked_by: str, what: str = "column") -> str:
    """The table's own spelling of `name`, or an error that suggests the nearest."""
    if clean_name(name) in names:
        return clean_name(name)
    from difflib import get_close_matches

    folded = {known.casefold(): known for known in names}
    nearest = get_close_matches(name.casefold()[:200], folded, n=1)
    advice = f"Did you mean {quoted(folded[nearest[0]])}?" if nearest else f"Choose from {listed(names)}."
    raise RegreportError(f"{asked_by} names {quoted(name)}, but there is no such {what}. {advice}")


def shortened(text: str) -> str:
    return text if len(text) <= SHOWN_CHARACTERS else text[: SHOWN_CHARACTERS - 1] + "…"


def quoted(text: str) -> str:
    """Short, and with control characters spelled out, so that a cell cannot steer the terminal."""
    return '"' + "".join(c if c.isprintable() else repr(c)[1:-1] for c in shortened(text)) + '"'


def listed(texts: Collection[str]) -> str:
    shown = ", ".join(quoted(text) for text in list(texts)[:SHOWN_NAMES])
    return shown if len(texts) <= SHOWN_NAMES else f"{shown} and {len(texts) - SHOWN_NAMES:,} more"


def resolve(pieces: Sequence[str], names: Collection[str], option: str) -> set[str]:
    """The columns that a list names. The list was split at commas, so names that hold one are rejoined."""
    with_commas = {re.sub(r" ?, ?", ",", name): name for name in names if "," in name}
    found, start = set(), 0
    while start < len(pieces):
        ends = range(min(len(pieces), start + MAX_COMMAS), start + 1, -1) if with_commas else ()
        runs = {end: ",".join(map(clean_name, pieces[start:end])) for end in ends}
        end = next((end for end, run in runs.items() if run in with_commas), None)
        found.add(with_commas[runs[end]] if end else find(pieces[start], names, option))
        start = end or start + 1
    return found
