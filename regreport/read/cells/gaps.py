"""The spellings of a missing value."""

import pyarrow as pa
import pyarrow.compute as pc

from regreport.arrays import Bools, Ints
from regreport.read.cells.arrow import among, matches
from regreport.read.cells.conventions import Conventions

EXCEL_ERRORS = "#N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #NV #WERT! #BEZUG! #ZAHL!"
_PROGRAMS = r"N/A n/a N/a n.a. N.A. <NA> NaN nan NaT NULL null \N"
# Case matters among labels: Na is an element and Nan is a name.
_NEVER_LABELS = ("", *EXCEL_ERRORS.split(), *_PROGRAMS.split())
_MARKS = ("-", "--", "---", "–", "—", "−", ".", "..", "...", "…", "?", "??", "_", "*", ":")
_WORDS = (
    "na nd n.d. n/d n.a k.a. none nil missing unknown blank (blank) (null) (missing) #na -nan 缺失 未知 無 无"
)
_NEVER_NUMBERS = {word.lower() for word in (*_NEVER_LABELS, *_MARKS, *_WORDS.split())}
_NEVER_NUMBERS |= {"not available", "not applicable", "no data", "#n/a n/a"}
_TWO_WAY = ("yes", "no", "true", "false", "y", "n", "male", "female")


def gaps_among_numbers(texts: pa.Array, also: tuple[str, ...]) -> Bools:
    spelled = among(pc.utf8_lower(texts), _NEVER_NUMBERS | {word.strip().lower() for word in also})
    return spelled | matches(texts, r"^: ?[a-z]{1,3}$|^\[[a-z]\]$")  # statistical offices add the reason


def gaps_among_labels(texts: pa.Array, counts: Ints, conventions: Conventions, is_target: bool) -> Bools:
    gaps = given_gaps(texts, conventions.settings.na) | among(texts, _NEVER_LABELS)
    if not matches(texts, r"^(\++|\*\*+)$").any():  # beside + a - is a result, and beside ** a * is a rating
        gaps |= among(texts, _MARKS)
    for spelling in ("NA", "na"):
        doubtful = among(texts, [spelling]) & ~gaps
        if doubtful.any():
            peers = ~gaps & ~doubtful
            is_rare = counts[doubtful].sum() * peers.sum() < counts[peers].sum() / 2
            if _na_is_gap(spelling, texts.filter(peers), conventions, is_target, bool(is_rare)):
                gaps |= doubtful
    return gaps


def may_be_gap(texts: pa.Array) -> Bools:
    return among(texts, (*_NEVER_LABELS, *_MARKS, "NA", "na"))


def given_gaps(texts: pa.Array, words: tuple[str, ...]) -> Bools:
    return among(pc.utf8_lower(texts), ["", *(word.strip().lower() for word in words)])


def _na_is_gap(spelling: str, peers: pa.Array, file: Conventions, is_target: bool, is_rare: bool) -> bool:
    """NA is R's gap, but it is also North America and Namibia."""
    if file.bare_na or among(pc.utf8_lower(peers), _TWO_WAY).all():
        return True
    if matches(peers, "^[A-Z]{2,5}$" if spelling == "NA" else "^[a-z]{2}$").all():
        return False
    if is_target or file.numbers_have(spelling):
        return True
    return is_rare and not file.numbers_have("")
