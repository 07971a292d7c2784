"""Every family, and weights, groups and absorbed levels, against R's answers for a synthetic table."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import regreport
from regreport.inference import statsmodels_fit

HERE = Path(__file__).parent
R = json.loads((HERE / "answers.json").read_text())
TABLE = pd.read_csv(HERE / "table.csv")
GRADES = {"target": "grade", "order": {"grade": ["g1", "g2", "g3", "g4"]}}
COUNTS = {"target": "count", "family": "poisson", "exposure": "years"}
CASES = {
    "poisson": COUNTS,
    "negative_binomial": {"target": "lumpy", "exposure": "years"},  # found to be overdispersed
    "gamma": {"target": "amount", "family": "gamma"},
    "binomial": {"target": "hits", "trials": "tries"},
    "fractional": {"target": "share", "family": "fractional"},
    "ordinal": GRADES,
    "weighted_linear": {"target": "y", "weights": "w"},
    "weighted_poisson": COUNTS | {"weights": "w"},
    "weighted_ordinal": GRADES | {"weights": "w"},
    "frequency": {"target": "y", "frequency": "copies"},
    "clustered_logistic": {"target": "event", "group": "shop"},
    "absorbed": {"target": "y", "absorb": "shop,week", "group": "shop"},
    "absorbed_poisson": COUNTS | {"absorb": "shop,week"},
}
LOOSE = {"ordinal": 1e-4, "weighted_ordinal": 1e-3}  # R differentiates these numerically


def build(case, table=TABLE, **options):
    options = {"model": "all_in", "no_group": "group" not in CASES[case]} | CASES[case] | options
    return regreport.build(table, predictors="a,b,c,e,kind", **options)


built = cache(build)


def column(report, field):
    return {key: getattr(row, field) for key, row in report.model.coefficients.items()}


@pytest.mark.parametrize("case", CASES)
def test_coefficients_and_fit_equal_rs(case):
    report, expected = built(case), R[case]
    for field in expected.keys() & {"estimate", "std_error", "robust_std_error", "cluster_std_error"}:
        assert column(report, field) == pytest.approx(expected[field], rel=LOOSE.get(case, 2e-6)), field
    for measure, value in expected.get("fit", {}).items():
        assert report.model.fit[measure] == pytest.approx(value, rel=1e-6), measure


@pytest.mark.parametrize("case", [case for case in CASES if "searches" in R[case]])
def test_searches_equal_step_aic(case):
    for name, terms in R[case]["searches"].items():
        assert sorted(built(case).searches[name].terms) == sorted(terms), name


@pytest.mark.parametrize("case", ["absorbed", "absorbed_poisson"])
def test_absorbed_levels_predict_as_dummies_would(case):
    rows = pd.concat([TABLE.head(), TABLE.head(1).assign(shop="new")])
    scored = built(case).predict(rows)
    assert scored.prediction[:5].tolist() == pytest.approx(R[case]["fitted"], rel=1e-6)
    assert scored["flags"].tolist()[-2:] == ["", "shop: unseen level"]


@pytest.mark.parametrize(
    "case", ["poisson", "negative_binomial", "gamma", "binomial", "fractional", "absorbed"]
)
def test_statsmodels_carries_on_from_the_report(case):
    results = built(case).refit(TABLE)
    for field, values in (("estimate", results.params), ("std_error", results.bse)):
        assert values[list(R[case][field])].to_dict() == pytest.approx(R[case][field], rel=1e-5)


def test_an_ordinal_refit_has_rs_likelihood():
    assert built("ordinal").refit(TABLE).llf == pytest.approx(R["ordinal"]["fit"]["log_likelihood"])


@pytest.mark.parametrize("case", ["gamma", "negative_binomial", "frequency", "clustered_logistic"])
def test_our_solver_agrees_with_statsmodels(case, monkeypatch):
    theirs = built(case)
    monkeypatch.setattr(statsmodels_fit, "MAX_WORK", 0)
    ours = build(case)
    for field in ("estimate", "std_error", "robust_std_error"):
        assert column(ours, field) == pytest.approx(column(theirs, field), rel=1e-6)


def test_frequencies_give_what_the_expanded_table_does():
    expanded = build(
        "frequency", TABLE.loc[TABLE.index.repeat(TABLE.copies)], frequency=None, keep_copies=True
    )
    assert built("frequency").validation.headline == pytest.approx(expanded.validation.headline)
    assert built("frequency").stability == expanded.stability


@pytest.mark.parametrize(
    ("case", "top"),
    [
        ("poisson", np.inf),
        ("negative_binomial", np.inf),
        ("gamma", np.inf),
        ("binomial", "tries"),
        ("fractional", 1),
    ],
)
def test_intervals_stay_in_range_and_cover(case, top):
    scored, target = built(case).predict(TABLE), TABLE[CASES[case]["target"]]
    assert (scored.lower >= 0).all() and (scored.upper <= TABLE.get(top, top)).all()
    assert 0.92 < target.between(scored.lower, scored.upper).mean() < 0.998
    assert scored.prediction.mean() == pytest.approx(target.mean(), rel=0.05)
