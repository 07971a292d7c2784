from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import regreport
from regreport.api.options import FIELDS, checked, flag
from regreport.cli.options import HELP, given
from regreport.errors import RegreportError
from regreport.settings import Settings
from tests.commands import CARS, refused, run


def test_every_option_is_in_the_help_with_the_default_of_the_settings():
    assert {name for group in HELP.values() for name in group} == set(FIELDS)
    text = " ".join(run("build", "--help").output.split())
    assert all(flag(name) in text for name in FIELDS)
    assert f"enters a search. [default: {Settings().sl_enter}]" in text


@pytest.mark.parametrize(
    ("option", "value", "expected"),
    [
        ("--sl-enter", "1.5", "a number, above 0 and below 1"),
        ("--sl-stay", "nan", "a number, above 0 and below 1"),
        ("--cost-ratio", "inf", "a number, above 0"),
        ("--folds", "2.5", "a whole number, at least 3 and at most 20"),
        ("--seed", "-1", "a whole number, at least 0"),
        ("--family", "poisson", "one of 'linear', 'logistic', 'multinomial'"),
        ("--fail-on", "ok", "one of 'caution', 'problem'"),
        ("--title", "caf\udce9", "text"),
    ],
)
def test_a_bad_value_names_its_option_and_what_it_takes(option, value, expected):
    assert f"{option} must be {expected}" in refused("build", CARS, option, value)


def test_lists_take_commas_repeats_and_quotes():
    typed = given({"exclude": ("a, b", '"Weight, kg",c', "d"), "output": ("x,y.pdf",), "sl_enter": ".1"})
    assert typed == {"exclude": ("a", "b", "Weight, kg", "c", "d"), "output": ("x,y.pdf",), "sl_enter": 0.1}


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("exclude", "price", ("price",)),
        ("exclude", "a,b", ("a", "b")),
        ("exclude", ["a,b"], ("a,b",)),
        ("exclude", {"b", "c", "a"}, ("a", "b", "c")),
        ("exclude", pd.Index([0, 1]), ("0", "1")),
        ("na", -999, ("-999",)),
        ("event", True, "True"),
        ("event", np.int64(1), "1"),
        ("seed", np.int64(7), 7),
        ("sl_stay", np.float64(0.1), 0.1),
        ("output", Path("a,b.pdf"), ("a,b.pdf",)),
    ],
)
def test_python_values(name, value, expected):
    assert checked({name: value}) == {name: expected}


def test_an_unknown_keyword_gets_a_suggestion():
    with pytest.raises(RegreportError, match="tagret is not an option. Did you mean target"):
        regreport.build(CARS, tagret="mpg")


def test_a_keyword_is_never_silently_without_effect():
    with pytest.raises(RegreportError, match="Report.save"):
        regreport.build(CARS, fragment=True)
