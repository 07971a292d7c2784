"""Simulations behind the figures in docs/methods.md. All tables are synthetic and seeded.

python -m tests.benchmarks.honesty [signal] [labels] [error] [--seeds 200]
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

import regreport
from regreport.design.encode import main_effects
from regreport.design.plan import make_plan
from regreport.families import family_of
from regreport.prepare.pipeline import prepare
from regreport.settings import Settings
from regreport.validation.compare import compare
from tests.validation.test_structure import series, visits
from tests.workbench import example, normal_table

FRESH_ROWS = 4000
# name: rows, columns, slopes, whether the target is exp(y / 2)
SCENARIOS = {
    "200 x 10, three effects": (200, 10, [1, 0.5, 0.25], False),
    "100 x 25, three effects": (100, 25, [0.8] * 3, False),
    "150 x 20, all small effects": (150, 20, [0.25] * 20, False),
    "300 x 8, log-normal target": (300, 8, [1, 0.6, 0.3], True),
}
DEPENDENT = {
    "unrelated slow series": (series, 0.9),
    "unrelated random walks": (series, 1.0),
    "noise in 6 groups": (visits, 6),
    "noise in 30 groups": (visits, 30),
}


def compared(table, **options):
    """The part of a run that decides the signal."""
    settings = Settings(**options)
    data, _ = prepare(table, settings)
    return compare(
        make_plan(data, main_effects(data.columns), settings, family_of(data.summary).outputs), settings
    )


def wide_table(effects, seed):
    result = compared(normal_table(seed, 100, 50, effects))
    return result.signal, result.candidates["backward_aic"].cv["r2"]


def long_noise(rows, seed):
    return compared(normal_table(seed, rows, 10)).signal


def dependent_noise(case, seed):
    make, size = case
    table, options = make(np.random.default_rng(seed), size)
    return compared(table, target="y", **options).signal


def shuffled_labels(name, seed):
    table = example(name)[:300]
    table[table.columns[-1]] = np.random.default_rng(seed).permutation(table.iloc[:, -1])
    return compared(table).signal


def fresh_rows(scenario, seed):
    rows, columns, effects, log = scenario
    table = normal_table(seed, rows + FRESH_ROWS, columns, effects)
    if log:
        table["y"] = np.exp(table.y / 2)
    report, fresh = regreport.build(table[:rows]), table[rows:]
    predicted = report.predict(fresh.drop(columns="y"))
    covered = fresh.y.between(predicted.lower, predicted.upper).mean()
    return (
        report.validation.headline["rmse"],
        np.sqrt(((fresh.y - predicted.prediction) ** 2).mean()),
        covered,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["signal", "labels", "error"])
    parser.add_argument("--seeds", type=int, default=200)
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:

        def run(function, case):
            return np.array(list(pool.map(partial(function, case), range(options.seeds))), dtype=float).T

        if "signal" in options.parts:
            for name, effects in (("100 x 50 noise", []), ("100 x 50, three effects of 0.8", [0.8] * 3)):
                found, r2 = run(wide_table, effects)
                print(
                    f"{name}: found in {found.mean():.1%}; "
                    f"backward AIC's held-out R2 {r2.mean():.2f}, at most {r2.max():.2f}"
                )
            print(f"6,000 x 10 noise, in blocks: found in {run(long_noise, 6000).mean():.1%}")
            for name, case in DEPENDENT.items():
                print(f"{name}: found in {run(dependent_noise, case).mean():.1%}")
        if "labels" in options.parts:
            for name in ("churn", "iris"):
                print(f"{name} with shuffled labels: found in {run(shuffled_labels, name).mean():.1%}")
        if "error" in options.parts:
            for name, scenario in SCENARIOS.items():
                headline, true, covered = run(fresh_rows, scenario).mean(axis=1)
                print(
                    f"{name}: headline RMSE {headline / true - 1:+.1%} from the truth; "
                    f"intervals cover {covered:.1%}"
                )


if __name__ == "__main__":
    main()
