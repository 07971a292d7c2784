"""Give cells the codes of levels that were learned from other rows."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.arrays import Bools, Ints
from regreport.design.dataset import Column
from regreport.prepare.levels import level_codes
from regreport.read.cells.arrow import Cells, distinct, matches, number_text
from regreport.read.cells.conventions import Conventions
from regreport.read.cells.gaps import gaps_among_numbers, given_gaps, may_be_gap
from regreport.read.cells.labels import fold, tidy
from regreport.read.cells.numbers import read_numbers
from regreport.read.cells.quantities import presumed_decimal
from regreport.report.data import ColumnSpec


class Recoded(NamedTuple):
    column: Column  # -1 for a gap or a label that has no level
    texts: pa.Array
    places: Ints  # of each row's text
    gaps: Bools  # (texts,)
    unseen: Bools  # (texts,)


def recode(cells: Cells, spec: ColumnSpec, file: Conventions) -> Recoded:
    texts, places = different_texts(cells)
    texts = tidy(texts)
    code = level_codes(spec)
    gap = code[spec.missing_level] if spec.missing_level is not None else -1
    known = fold(pa.array(code.keys(), pa.string())).to_pylist()
    folded = dict(zip(known, code.values(), strict=True))
    codes = _look_up(texts, code)
    codes = np.where(codes < 0, _look_up(fold(texts), folded), codes)
    gaps = may_be_gap(texts) | given_gaps(texts, file.settings.na)
    codes[gaps & (_look_up(texts, code) < 0)] = -1
    if spec.decimal:  # the labels were numbers, which have many spellings
        gaps |= gaps_among_numbers(texts, ())
    odd = np.flatnonzero((codes < 0) & matches(texts, r"\d"))
    if len(odd):
        mark = "." if pa.types.is_floating(cells.type) else presumed_decimal(file, spec)
        numbers = read_numbers(texts.take(odd)).under(mark).tolist()
        codes[odd] = _look_up(pa.array(map(number_text, numbers), pa.string()), _by_number(code))
    unseen = (codes < 0) & ~gaps
    blank = (codes < 0) & gaps
    codes[blank] = gap
    if spec.other_level is not None:
        codes[unseen] = code[spec.other_level]
    return Recoded(Column(spec.name, codes[places], tuple(spec.levels)), texts, places, blank, unseen)


def _by_number(code: dict[str, int]) -> dict[str, int]:
    """A spreadsheet turns the code 007 into 7."""
    return {label.lstrip("0") or "0": code[label] for label in code if label.isdecimal()} | code


def _look_up(texts: pa.Array, code: dict[str, int]) -> Ints:
    places = pc.index_in(texts, pa.array(code.keys(), texts.type)).fill_null(-1).to_numpy()
    return np.array([*code.values(), -1])[places]


def different_texts(cells: Cells) -> tuple[pa.Array, Ints]:
    """As `distinct`, but it spells only the different values. A text may recur, or be in no cell."""
    whole = cells.combine_chunks()
    encoded = whole if pa.types.is_dictionary(cells.type) else whole.dictionary_encode()
    values = pa.chunked_array([encoded.dictionary, pa.nulls(1, encoded.dictionary.type)])
    texts, places = distinct(values)
    return texts, places[encoded.indices.fill_null(len(values) - 1).to_numpy()]
