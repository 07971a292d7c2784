from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import regreport
from regreport.api.config import with_config
from regreport.api.options import FIELDS, checked, flag
from regreport.cli.options import HELP, given
from regreport.errors import RegreportError
from regreport.settings import Settings
from tests.commands import CARS, example, refused, run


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
        ("--family", "probit", "one of 'binomial', 'fractional', 'gamma'"),
        ("--fail-on", "ok", "one of 'caution', 'problem'"),
        ("--label", "wt", "NAME=TEXT"),
        ("--order", "=a,b", "NAME=a,b,c"),
        ("--lang", "fr", "one of 'en', 'zh-CN', 'zh-TW'"),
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
        ("label", {0: "First"}, {"0": "First"}),
        ("label", "a=One, two\nb = Three", {"a": "One, two", "b": "Three"}),
        ("reference", ["income=<=50K", '"a=b"=c'], {"income": "<=50K", "a=b": "c"}),
        ("reference", {"cyl": np.int64(6)}, {"cyl": "6"}),
        ("order", {"cyl": [8, 6], "size": "S, M"}, {"cyl": ("8", "6"), "size": ("S", "M")}),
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


def test_tables_repeat_on_the_command_line_and_keep_their_commas():
    typed = given({"label": ("wt=Weight, laden", "hp=Power"), "order": ('size=S,"M, L"',)})
    assert typed == {"label": {"wt": "Weight, laden", "hp": "Power"}, "order": {"size": ("S", "M, L")}}


def test_typed_options_join_a_configs_tables_and_undo_their_opposites(tmp_path):
    config = tmp_path / "options.toml"
    config.write_text('group = "site"\nno-time = true\n[label]\na = "A"\nb = "B"\n[order]\nc = [3, 1]')
    typed = given({"no_group": True, "time": "day", "label": ("b=", "c=C")})
    expected = {"no_group": True, "time": "day", "label": {"a": "A", "c": "C"}, "order": {"c": ("3", "1")}}
    assert with_config(config, typed) == expected


def test_opposites_are_refused_together():
    assert "--group and --no-group contradict" in refused("build", CARS, "--group", "cyl", "--no-group")


def test_turning_interactions_off_turns_off_every_product():
    assert checked({"interactions": False})["no_interactions"]
    assert "no_interactions" not in checked({"interactions": None})


def test_render_changes_words_and_order_but_not_the_reference(tmp_path):
    saved, out = tmp_path / "old.json", tmp_path / "new.json"
    example("houses").save(saved, label={"price": "Price"}, unit={"price": "USD"})
    levels = example("houses").data.specs["district"].levels
    order = "district=" + ",".join(reversed(levels))
    result = run("render", saved, "--label", "district=Area", "--order", order, "-o", out)
    assert f'its reference level stays "{levels[0]}"' in result.stderr
    settings = regreport.load(out).settings
    assert (settings.label, settings.unit) == ({"price": "Price", "district": "Area"}, {"price": "USD"})
    assert settings.order == {"district": tuple(reversed(levels))}
    assert settings.reference == {"district": levels[0]}
    assert 'Did you mean "price"' in refused("render", saved, "--label", "prise=P", "-o", out)
    assert "which refits" in refused("render", saved, "--order", "price=1,2", "-o", out)
    assert "not a level" in refused("render", saved, "--order", "district=moon", "-o", out)


def test_render_leaves_the_points_out_for_good(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example("houses", formula="price ~ area + age").save("all.json")
    Path("private.toml").write_text("no-points = true")
    run("render", "all.json", "--no-points", "-o", "typed.json")
    run("render", "all.json", "--config", "private.toml", "-o", "configured.json")
    run("render", "typed.json", "--points", "-o", "again.json")
    private = regreport.load("typed.json")
    assert private == regreport.load("configured.json") == regreport.load("again.json")
    assert private.settings.no_points
    assert (
        len(private.explained.observed.x)
        <= len(example("houses", formula="price ~ area + age").explained.observed.x) / 10
    )


def test_the_language_stays_with_a_report_but_out_of_its_json():
    report = regreport.build(CARS, predictors="wt", lang="zh-TW")
    assert report.lang == "zh-TW"
    assert "zh-TW" not in str(report.to_dict())
