"""Each basis against its definition, SciPy or the calendar."""

import msgspec
import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import CubicSpline

from regreport.design.dataset import Column
from regreport.design.encode import encode
from regreport.design.matrix import evaluate
from regreport.design.terms import Part, Term, merged
from regreport.report.factor import Factor
from regreport.report.years import to_years

KNOTS = (0.0, 1.0, 2.5, 7.0, 10.0)


def columns_of(**values):
    return {name: Column(name, np.asarray(numbers, dtype=float)) for name, numbers in values.items()}


def encoded(parts, train, new=None):
    """The labels and values without the intercept, after a trip through JSON."""
    design = encode([Term((part,)) for part in parts], columns_of(x=train))
    saved = msgspec.json.decode(msgspec.json.encode(design.products), type=list[list[Factor]])
    new = train if new is None else new
    return list(design.labels[1:]), evaluate(saved, columns_of(x=new), slice(None), len(new))[:, 1:]


def test_a_spline_is_scipys_natural_spline():
    x = np.linspace(0, 10, 41)
    labels, values = encoded([Part("x", basis="spline", knots=KNOTS)], x)
    assert labels == ["curve(x)[at 1]", "curve(x)[at 2.5]", "curve(x)[at 7]"]
    np.testing.assert_allclose(
        values, CubicSpline(KNOTS, np.eye(5), bc_type="natural")(x)[:, 1:-1], atol=1e-12
    )


def test_beyond_the_data_only_the_straight_line_is_left():
    _, values = encoded([Part("x", basis="spline", knots=KNOTS)], np.linspace(0, 10, 41), [-1e6, 11, 1e9])
    np.testing.assert_allclose(values, 0, atol=1e-12)


def test_steps_hinges_and_ramps():
    x = [0, 2, 4, 6, 8]
    parts = [Part("x", basis=name, knots=(4.0,)) for name in ("step", "hinge")]
    labels, values = encoded([*parts, Part("x", basis="ramp", knots=(0.0, 4.0, 7.0))], x)
    assert labels == ["x[4 or more]", "x[per unit above 4]", "x[0 to 4]", "x[4 to 7]"]
    expected = [[0, 0, 1, 1, 1], [0, 0, 0, 2 / 1.6, 4 / 1.6], [0, 0.5, 1, 1, 1], [0, 0, 0, 2 / 3, 1]]
    np.testing.assert_allclose(values.T, expected)


def test_a_blank_gets_the_mean_and_an_indicator():
    labels, values = encoded([Part("x", basis="step", knots=(4.0,))], [0, 2, 3, 5, np.nan])
    assert labels[1] == "x[missing]"
    assert values[-1].tolist() == [0.25, 1]


def test_an_unseen_number_gets_the_average_label():
    labels, values = encoded([Part("x", basis="label")], [1, 2, 2, 5], [5, 3, 9, np.nan])
    assert labels == ["x[2]", "x[5]"]
    assert values.tolist() == [[0, 1], [0.5, 0.25], [0.5, 0.25], [0.5, 0.25]]


@pytest.mark.parametrize(
    ("basis", "field", "first"), [("month", "month", 1), ("weekday", "day_of_week", 0), ("hour", "hour", 0)]
)
def test_seasons_follow_the_calendar(basis, field, first):
    dates = pd.date_range("1967-12-25", "1973-01-05", freq="7h")
    future = pd.date_range("2099-01-01", periods=500, freq="19h")
    _, values = encoded([Part("x", basis=basis)], to_years(dates.to_numpy()), to_years(future.to_numpy()))
    assert (values @ np.arange(1, values.shape[1] + 1) + first).tolist() == getattr(future, field).tolist()


def test_waves_repeat_each_year():
    _, values = encoded([Part("x", basis="wave", knots=(2.0,))], [2001.25, 2050.25])
    np.testing.assert_allclose(values, [[1, 0, 0, -1]] * 2, atol=1e-9)


def test_raw_coefficients_of_a_product_give_the_same_fit():
    rng = np.random.default_rng(0)
    x, w = rng.uniform(0, 10, (2, 30))
    hinge, line = Part("x", basis="hinge", knots=(4.0,)), Part("w")
    design = encode([Term((hinge,)), Term((line,)), Term((hinge, line))], columns_of(x=x, w=w))
    raw = np.column_stack([np.ones(30), np.maximum(x - 4, 0), w, np.maximum(x - 4, 0) * w])
    np.testing.assert_allclose(
        raw @ design.to_raw(), design.matrix(columns_of(x=x, w=w), slice(None), 30), atol=1e-12
    )
    assert design.needs.tolist() == [[False] * 3, [False] * 3, [True, True, False]]


def test_a_curve_needs_its_line_and_labels_replace_it():
    line, curve = Term((Part("x"),)), Term((Part("x", basis="spline", knots=KNOTS),))
    labels, step = Term((Part("x", basis="label"),)), Term((Part("x", basis="step", knots=(1.0,)),))
    assert curve.needs(line) and not step.needs(line) and not labels.needs(line)
    assert merged([line], [line, step]) == [line, step]
    assert merged([line], [labels]) == [labels]
