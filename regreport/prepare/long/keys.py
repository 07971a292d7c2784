"""A whole number for each group's label, which every batch works out alike."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regreport.arrays import Ints
from regreport.prepare.recode import different_texts
from regreport.read.cells.arrow import Cells, blank, floats, matches
from regreport.read.cells.gaps import may_be_gap


def group_keys(cells: Cells, rows: Ints) -> Ints:
    """The same whether a code is stored as 7, 7.0 or "7". A row without a label is a group of its own."""
    alone = np.iinfo(np.int64).min + rows
    if pa.types.is_integer(cells.type):
        return np.where(blank(cells), alone, cells.fill_null(0).cast(pa.int64(), safe=False).to_numpy())
    if pa.types.is_floating(cells.type):
        values = floats(cells)
        whole = np.where((values == np.rint(values)) & (np.abs(values) < 2.0**63), values, np.nan)
        keys = np.where(np.isnan(whole), values.view(np.int64), np.nan_to_num(whole).astype(np.int64))
        return np.where(np.isnan(values), alone, keys)
    texts, places = different_texts(cells)
    is_number = matches(texts, r"^(0|-?[1-9][0-9]{0,17})$")
    keys = pc.if_else(is_number, texts, "0").cast(pa.int64()).to_numpy().copy()
    words = texts.filter(~is_number).to_numpy(zero_copy_only=False)
    keys[~is_number] = pd.util.hash_array(words, categorize=False).view(np.int64)
    return np.where(may_be_gap(texts)[places], alone, keys[places])
