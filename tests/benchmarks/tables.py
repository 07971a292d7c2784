"""Synthetic tables for the benchmarks, written once to a folder."""

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

PIECE = 500_000


def neighbours(rows, columns, seed, piece=0):
    """Neighbouring columns correlate at 0.5; eight of them matter, and explain half of y."""
    chooser, rng = np.random.default_rng(seed), np.random.default_rng([seed, piece + 1])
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


def with_factor(table, levels):
    codes = np.random.default_rng(0).integers(levels, size=len(table))
    table.insert(0, "site", [f"s{code}" for code in codes])
    return table.assign(y=table.y + np.sin(codes))


def write(folder, name, rows, columns, seed=11, classes=0, levels=0):
    path = folder / name
    if path.exists():
        return path
    if path.suffix == ".parquet":
        pieces = (pa.table(neighbours(PIECE, columns, seed, piece)) for piece in range(rows // PIECE))
        first = next(pieces)
        with parquet.ParquetWriter(path, first.schema) as writer:
            writer.write(first)
            for piece in pieces:
                writer.write(piece)
        return path
    table = neighbours(rows, columns, seed)
    if levels:
        table = with_factor(table, levels)
    if classes:
        table["y"] = pd.qcut(table.y, classes, labels=list("abcde")[:classes]).astype(str)
    if path.suffix == ".xlsx":
        table.to_excel(path, index=False)
    else:
        csv.write_csv(pa.table(table), path)
    return path
