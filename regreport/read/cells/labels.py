"""Read a column as labels."""

import unicodedata
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.arrays import Bools, Ints
from regreport.read.cells.arrow import LETTERS, PLAIN_GAPS, among, number_text, rewrite
from regreport.read.cells.conventions import Conventions
from regreport.read.cells.gaps import gaps_among_labels, given_gaps
from regreport.read.cells.variable import Texts, Variable
from regreport.read.names import clean_name
from regreport.report.data import ColumnSpec


def tidy(texts: pa.Array) -> pa.Array:
    unguarded = pc.replace_substring_regex(
        texts, r"""^="(\d+)"$|^'(\d+)$""", r"\1\2"
    )  # Excel's ="007" and '007
    return rewrite(unguarded, r"[^ -~]|  ", clean_name)


def fold(texts: pa.Array) -> pa.Array:
    """What typists vary without meaning to: case, full-width letters and a final full stop."""
    narrow = rewrite(texts, r"[\x{ff00}-\x{ffef}]", partial(unicodedata.normalize, "NFKC"))
    return pc.replace_substring_regex(pc.utf8_lower(narrow), rf"([{LETTERS}])\.$", r"\1")


def as_labels(column: Texts, file: Conventions, is_target: bool, as_written: bool) -> Variable:
    texts = tidy(column.texts)
    if as_written:
        gaps = given_gaps(texts, file.settings.na)
    else:
        gaps = gaps_among_labels(texts, column.counts, file, is_target)
    spelling, same = _group(texts, gaps)
    counts = np.bincount(same[~gaps], column.counts[~gaps], len(spelling))
    usual = np.arange(len(spelling)) if as_written else _usual_spelling(spelling, counts)
    kept, codes = np.unique(usual, return_inverse=True)
    code_of_text = np.append(codes, -1).astype(np.int32)[same]

    decisions = [
        *column.decision(
            "read", "missing_spellings", gaps & ~among(texts, ["", *PLAIN_GAPS[2:]]), "--as-written"
        ),
        *column.decision(
            "merged", "label_case", np.append(usual != np.arange(len(usual)), False)[same], "--as-written"
        ),
    ]
    if not as_written:
        decisions += column.decision("read", "na_is_label", ~gaps & among(texts, ["NA"]), "--na")
    return Variable(
        ColumnSpec(column.name, "label"), code_of_text[column.places], spelling.take(kept), decisions
    )


def numbers_as_labels(variable: Variable) -> Variable:
    """The labels come in numeric order."""
    encoded = pa.array(variable.values + 0.0, from_pandas=True).dictionary_encode()  # + 0.0 turns -0 into 0
    numbers, places = np.unique(encoded.dictionary.to_numpy(), return_inverse=True)
    codes = np.append(places, -1).astype(np.int32)[encoded.indices.fill_null(-1).to_numpy()]
    labels = pa.array(map(number_text, numbers.tolist()), pa.string())
    spec = ColumnSpec(variable.name, "label", decimal=variable.spec.decimal, label=variable.spec.label)
    return Variable(spec, codes, labels, variable.decisions)


def label_counts(variable: Variable) -> dict[str, int]:
    """The labels that occur, and how often."""
    present = variable.counts > 0
    return dict(
        zip(pc.filter(variable.labels, present).to_pylist(), variable.counts[present].tolist(), strict=True)
    )


def _group(texts: pa.Array, gaps: Bools) -> tuple[pa.Array, Ints]:
    """The different texts, and each text's place among them; -1 for a gap."""
    encoded = pc.if_else(gaps, None, texts).dictionary_encode()
    return encoded.dictionary, encoded.indices.fill_null(-1).to_numpy()


def _usual_spelling(spellings: pa.Array, counts: np.ndarray) -> Ints:
    """For each spelling, the commonest of those that fold to the same text."""
    folded, family = _group(fold(spellings), np.zeros(len(spellings), dtype=bool))
    if len(folded) in (
        1,
        len(spellings),
    ):  # where case is all that differs, as in AA, Aa and aa, it has meaning
        return np.arange(len(spellings))
    # Between equally common spellings, North beats north and NORTH.
    is_title = pc.utf8_is_title(spellings).to_numpy(zero_copy_only=False)
    order = np.lexsort((pc.rank(spellings).to_numpy(), ~is_title, -counts, family))
    return order[np.searchsorted(family[order], family)]
