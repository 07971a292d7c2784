"""Units, column order, names and row order change no conclusion."""

import numpy as np
import pytest

import regreport
from tests.workbench import estimates, normal_table


def mixed_table(seed, family):
    rng = np.random.default_rng(seed)
    table = normal_table(seed, 140, 4, [1, 0.4, 0.2])
    table.insert(2, "kind", rng.choice(list("abcde"), 140))
    table["y"] += table.kind == "d"
    table["x3"] = table.x3.mask(rng.random(140) < 0.2)
    return table if family == "linear" else table.assign(y=table.y > 0)


def conclusions(table, rename=str):
    report = regreport.build(table, target="y", folds=4)
    p_values = {
        rename(key): row.p_value for key, row in report.all_in.items() if key[:4] not in ("Inte", "kind")
    }
    chosen = {name: sorted(map(rename, search.terms)) for name, search in report.searches.items()}
    errors = {
        name: next(iter(report.candidates[name].cv.values()))
        for name in ("all_in", "forward_aic", "polynomial")
    }
    return chosen, pytest.approx(p_values, rel=1e-4), pytest.approx(errors, rel=1e-4), report.signal


def assert_same(first, second):
    assert [getattr(part, "expected", part) for part in first] == list(second)


@pytest.fixture(params=[(0, "linear"), (1, "linear"), (2, "logistic")], scope="module")
def case(request):
    table = mixed_table(*request.param)
    return table, conclusions(table)


def test_units(case):
    table, expected = case
    assert_same(
        conclusions(table.assign(x0=table.x0 * 1e14, x1=table.x1 * 1e-8, x2=table.x2 + 1e9)), expected
    )


def test_column_order(case):
    table, expected = case
    assert_same(conclusions(table[table.columns[::-1]]), expected)


def test_row_order(case):
    table, expected = case
    assert_same(conclusions(table.sort_values("x1")), expected)


def test_names_of_columns_and_levels(case):
    table, expected = case
    names = {"x0": "a b", "x1": "x-y", "x2": "$房價$"}
    renamed = table.assign(kind=table.kind.map(dict(zip("abcde", "vzxwy", strict=True)))).rename(
        columns=names
    )
    back = {new: old for old, new in names.items()}
    assert_same(conclusions(renamed, lambda name: back.get(name, name)), expected)


def test_the_spelling_of_a_yes_no_target():
    table = mixed_table(3, "logistic")
    models = [
        regreport.build(table.assign(y=table.y.map({False: no, True: yes})), folds=3).model
        for no, yes in [(0, 1), (1, 2), (False, True), ("no", "yes")]
    ]
    assert models[0].coefficients["x0"].estimate > 0
    assert all(estimates(model) == estimates(models[0]) for model in models)
