"""Bring every row of a long table into memory, for the models that cannot work in batches."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from regreport.design.dataset import Column, Dataset

MAX_WHOLE_CELLS = 200_000_000


def can_be_gathered(data: Dataset) -> bool:
    return data.rows is None or data.all_rows * (len(data.columns) + 1) <= MAX_WHOLE_CELLS


def gathered(data: Dataset) -> Dataset:
    if data.rows is None:
        return data
    batches = sorted(data.rows.total(_itself, None)[0], key=lambda batch: batch.row_numbers[0])

    def joined(part: Callable[[Dataset], Any]) -> Any:
        return None if part(batches[0]) is None else np.concatenate([part(batch) for batch in batches])

    def column(name: str) -> Column:
        return replace(data.columns[name], values=joined(lambda batch: batch.columns[name].values))

    return Dataset(
        replace(data.target, values=joined(lambda batch: batch.target.values)),
        {name: column(name) for name in data.columns},
        joined(lambda batch: batch.row_numbers),
        structs.replace(data.summary, sample=None),
        groups=joined(lambda batch: batch.groups),
        times=joined(lambda batch: batch.times),
        weights=joined(lambda batch: batch.weights),
        sizes=joined(lambda batch: batch.sizes),
    )


def _itself(batch: Dataset) -> tuple[list[Dataset]]:
    return ([batch],)
