"""A small synthetic table whose values are known, and ways to write and read it."""

import csv
import datetime
import io

import numpy as np
import pandas as pd
import pytest

from regreport.design.dataset import Column
from regreport.errors import RegreportError
from regreport.prepare.pipeline import prepare
from regreport.read.cells.interpret import interpret
from regreport.read.source import read_table
from regreport.settings import Settings

ROWS = 30


def sales(rows=ROWS, seed=1):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "region": rng.permutation(np.resize(["East", "North", "West"], rows)),
            "units": rng.integers(500, 9000, rows).astype(float),
            "change": rng.normal(0, 5, rows).round(2),
            "price": rng.uniform(900, 90_000, rows).round(2),
        }
    )


def grid(frame, number=repr):
    """The header and the records, as lists of text."""
    records = frame.astype(object).to_numpy().tolist()
    return [list(frame.columns)] + [[c if isinstance(c, str) else number(c) for c in row] for row in records]


def text(rows, sep=",", newline="\n", quoting=csv.QUOTE_MINIMAL):
    out = io.StringIO(newline="")
    csv.writer(out, delimiter=sep, lineterminator=newline, quoting=quoting).writerows(rows)
    return out.getvalue()


def european(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


def year_of(moment):
    start, end = (datetime.datetime(moment.year + step, 1, 1) for step in (0, 1))
    return moment.year + (moment - start) / (end - start)


def read(source, **options):
    return prepare(source, Settings(**options))[0]


def refusal(source, **options):
    with pytest.raises(RegreportError) as caught:
        read(source, **options)
    return str(caught.value)


def shown(column):
    """A column's values as a person would list them, with None for a gap."""
    if column.levels is not None:
        return [column.levels[code] if code >= 0 else None for code in column.values]
    return [None if np.isnan(value) else value for value in column.values.tolist()]


def contents(dataset):
    return {column.name: shown(column) for column in [*dataset.columns.values(), dataset.target]}


def assert_holds(dataset, frame):
    np.testing.assert_equal(contents(dataset), frame.to_dict("list"))


def decision(dataset, reason):
    (found,) = [line for line in dataset.summary.ledger if line.reason == reason]
    return found


def reasons(dataset):
    return [line.reason for line in dataset.summary.ledger]


def column_of(source, name, **options):
    """One column as it is read, before anything is decided about its use."""
    table = read_table(source, Settings(**options))[0]
    return interpret(name, table.columns[name], table.rows, table.conventions)


def listing(variable):
    labels = None if variable.labels is None else variable.labels.to_pylist()
    return shown(Column(variable.name, variable.values, labels))
