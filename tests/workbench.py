"""Tables and half-built analyses for the statistical tests."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from regreport.design.encode import main_effects
from regreport.design.plan import make_plan
from regreport.families import family_of
from regreport.models.setup import cross_validation
from regreport.prepare.pipeline import prepare
from regreport.settings import Settings

ROOT = Path(__file__).parent.parent
R = json.loads((ROOT / "tests/reference/answers.json").read_text())


def example(name):
    return pd.read_csv(ROOT / "examples" / f"{name}.csv")


def normal_table(seed, rows, columns, effects=()):
    """Independent standard normal columns x0, x1, ..., and y with these slopes and errors of deviation 1."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.standard_normal((rows, columns))).add_prefix("x")
    table["y"] = table.iloc[:, : len(effects)].to_numpy() @ np.array(effects) + rng.standard_normal(rows)
    return table


def bench_for(table, **options):
    settings = Settings(**options)
    data, terms = prepare(table, settings)
    return cross_validation(
        make_plan(data, terms or main_effects(data.columns), settings, family_of(data.summary).outputs),
        settings,
    )


def raw(bench, working):
    """Working coefficients of the plain columns, in the data's units."""
    table = bench.samples.table
    working = table.responses[0].unscale(working)
    return working @ table.design.to_raw()[: table.plain_width, : table.plain_width].T


def estimates(model, field="estimate"):
    return {key: getattr(row, field) for key, row in model.coefficients.items()}
