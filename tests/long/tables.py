"""Synthetic tables that count as long once the limits are lowered, and the forms they come in."""

import numpy as np
import pandas as pd

from regreport.analysis import analyse
from regreport.settings import Settings

ROWS = 8000


def predictors(seed=0, rows=ROWS):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.standard_normal((rows, 3))).add_prefix("x")
    table["colour"] = rng.choice(["blue", "green", "red"], rows)
    return table, (0.5 * table.x0 - 0.3 * table.x1 + 0.4 * (table.colour == "red")).to_numpy(), rng


def sorted_table(kind):
    """Sorted by the target, which no batch then represents. Also the options."""
    table, linear, rng = predictors()
    options = {}
    if kind == "linear":
        table["y"] = linear + rng.standard_normal(ROWS)
    elif kind == "logistic":
        table["y"] = np.where(linear > rng.logistic(size=ROWS), "yes", "no")
    elif kind == "poisson":
        table["years"] = rng.uniform(1, 3, ROWS)
        table["y"], options = rng.poisson(table.years * np.exp(linear)), {"exposure": "years"}
    elif kind == "negative_binomial":
        table["y"], options = rng.poisson(rng.gamma(2, 0.5, ROWS) * np.exp(linear)), {"family": kind}
    elif kind == "groups_and_gaps":
        table["customer_id"] = customer = rng.integers(0, ROWS // 4, ROWS)
        table["w"], options = rng.uniform(1, 5, ROWS), {"weights": "w"}
        table["y"] = linear + rng.standard_normal(ROWS)[customer] + rng.standard_normal(ROWS)
        table.loc[rng.random(ROWS) < 0.06, "x0"] = np.nan
        table.loc[rng.random(ROWS) < 0.03, "colour"] = None
    return table.sort_values("y", kind="stable", ignore_index=True), options


def as_folder(table, folder, ends=(0, 700, 701, 701, 5000)):
    """Files of uneven length, one of them empty."""
    folder.mkdir()
    for number, (start, end) in enumerate(zip(ends, [*ends[1:], len(table)], strict=True)):
        table[start:end].to_parquet(folder / f"part.{3 * number}.parquet", index=False, row_group_size=900)
    return folder


def report_of(source, scheduler=None, **options):
    return analyse(source, Settings(**options), scheduler=scheduler)


def selections(report):
    return {name: search.terms for name, search in report.searches.items()}, report.recommended


def numbers(report):
    rows = [*report.model.coefficients.values(), *report.all_in.values()]
    effects = [value for effect in report.effects for value in (effect.estimate, effect.low, effect.high)]
    return [*(row.estimate for row in rows), *(row.std_error or 0 for row in rows), *effects]
