"""Synthetic tables for the benchmarks, written once to a folder. The target `y` comes last."""

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

SEED = 11


def neighbours(rows, columns):
    """Neighbouring columns correlate at 0.5; eight of them matter, and explain half of y."""
    chooser, rng = np.random.default_rng(SEED), np.random.default_rng([SEED, 1])
    matter = min(8, columns - 2)
    slopes = np.zeros(columns)
    slopes[chooser.choice(columns, matter, replace=False)] = chooser.choice([-1, 1], matter) * np.linspace(
        0.2, 1, matter
    )
    x = rng.standard_normal((columns, rows))
    for column in range(1, columns):
        x[column] = 0.5 * x[column - 1] + 0.75**0.5 * x[column]
    mean = slopes @ x
    table = pd.DataFrame(x.T, columns=[f"x{column + 1}" for column in range(columns)])
    return table.assign(y=mean + rng.standard_normal(rows) * mean.std()).round(6)


def bands(rows, columns, classes):
    """Classes of equal size, cut from y."""
    table = neighbours(rows, columns)
    return table.assign(y=pd.qcut(table.y, classes, labels=list("abcde")[:classes]).astype(str))


def letters(rows, columns):
    """26 classes from a multinomial model, which gets about two in three right."""
    rng = np.random.default_rng(SEED)
    table = neighbours(rows, columns)
    utility = table.drop(columns="y").to_numpy() @ rng.standard_normal((columns, 26))
    return table.assign(y=[chr(65 + code) for code in (utility + rng.gumbel(size=utility.shape)).argmax(1)])


def labelled(rows, columns, **levels):
    """With a column of labels for each keyword, whose levels shift y."""
    rng, table = np.random.default_rng(SEED), neighbours(rows, columns)
    for name, count in levels.items():
        codes = rng.integers(count, size=rows)
        table.insert(0, name, np.char.add(name[0], np.arange(count).astype(str))[codes])
        table["y"] = (table.y + np.sin(codes)).round(6)
    return table


def counts(rows, columns):
    rng, table = np.random.default_rng(SEED), neighbours(rows, columns)
    table.insert(0, "exposure", rng.uniform(0.5, 4, rows).round(3))
    slopes = np.resize([0.2, 0, 0, -0.1, 0, 0, 0], columns)
    return table.assign(y=rng.poisson(table.exposure * np.exp(table.filter(regex=r"^x\d") @ slopes)))


def write(path, make, *shape, **options):
    if path.exists():
        return path
    if path.suffix == ".xlsx":
        make(*shape, **options).to_excel(path, index=False)
    else:
        csv.write_csv(pa.table(make(*shape, **options)), path)
    return path
