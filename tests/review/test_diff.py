import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from markupsafe import Markup
from msgspec.structs import replace

import regreport
from regreport.changes.show import show
from regreport.report.checks import Check
from regreport.report.effects import Difference, Effect, Level
from regreport.report.findings import Finding
from tests.commands import example, run


def synthetic(rows=300, seed=0, a=2.0, b=1.0, noise=1.0, shares=(0.4, 0.3, 0.3)):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "idle"])
    table["kind"] = rng.choice(["p", "q", "r"], rows, p=shares)
    return table.assign(
        y=20 + a * table.a + b * table.b + (table.kind == "q") + noise * rng.normal(size=rows)
    )


@cache
def base():
    return regreport.build(synthetic())


def against(table, **options):
    return regreport.diff(base(), regreport.build(table, **options))


def material(changes, field="name"):
    return [getattr(change, field) for change in changes if change.material]


@pytest.mark.parametrize(
    "table",
    [
        synthetic().sample(frac=1, random_state=1),
        pd.concat([synthetic(), synthetic(5, 1)]),
        synthetic(seed=2),
    ],
    ids=["reshuffled", "rows added", "a fresh sample"],
)
def test_the_same_process_is_no_material_change(table):
    assert not against(table).material


def test_settings_are_listed_and_pinning_is_no_change():
    diff = against(synthetic(), seed=2, target="y", family="linear")
    assert [(change.name, change.old, change.new) for change in diff.settings] == [("seed", 1, 2)]
    assert not diff.material


def test_a_coefficient_that_moves():
    old, new = (regreport.build(synthetic(b=b), model="all_in") for b in (1.0, 1.5))
    diff = regreport.diff(old, new)
    assert material(diff.coefficients) == ["b"]
    # The noise is the same, so the estimate moves by exactly 0.5 and its standard error stays.
    expected = 0.5 / (2**0.5 * old.model.coefficients["b"].std_error)
    assert diff.coefficients[0].standard_errors == pytest.approx(expected)


def test_a_term_that_stops_mattering():
    diff = against(synthetic(b=0))
    assert [(term.term, term.entered) for term in diff.terms if term.material] == [("b", False)]
    assert material(diff.all_in) == ["b"]


def test_a_slope_that_turns_round_while_the_columns_change_too():
    diff = against(synthetic(b=-1), exclude="kind")
    assert "b" in material(diff.all_in)


def test_error_that_grows():
    assert material(against(synthetic(noise=1.5)).errors) == ["rmse"]


def test_drift_is_material_only_in_the_columns_that_are_used():
    table = synthetic(shares=(0.1, 0.6, 0.3))
    table = table.assign(a=table.a + 1, b=table.b * 3, idle=table.idle.mask(table.index % 3 == 0))
    drifts = {(d.column, d.measure): d for d in against(table).drift}
    assert {key for key, d in drifts.items() if d.material} == {
        ("a", "mean"),
        ("b", "spread"),
        ("kind", "levels"),
    }
    assert drifts["a", "mean"].size == pytest.approx(1 / table.a.std(), rel=0.01)
    assert drifts["b", "spread"].size == pytest.approx(3)
    assert drifts["idle", "gaps"].size == pytest.approx(1 / 3)


def test_a_lost_column_is_material_if_the_model_used_it():
    diff = against(synthetic(), exclude=["idle", "b"])
    assert {change.name: change.material for change in diff.columns} == {"idle": False, "b": True}


def test_another_reference_level_is_not_a_shift():
    diff = against(synthetic().replace({"p": "z"}))
    sizes = {shift.name: shift.standard_errors for shift in diff.coefficients}
    assert sizes == {
        "Intercept": None,
        "kind[r]": None,
        "a": pytest.approx(0, abs=1e-6),
        "b": pytest.approx(0, abs=1e-6),
    }
    assert {s.name for s in diff.coefficients if s.not_judged == "reference"} == {"Intercept", "kind[r]"}
    assert "Not judged: other reference" in str(diff)
    assert "the reference level has changed" in str(diff)


def test_another_question_is_material_and_is_not_compared_further():
    diff = regreport.diff(base(), example("iris"))
    assert material(diff.question) == ["target", "family", "classes"]
    assert not (diff.coefficients or diff.terms or diff.errors)
    assert "different questions" in str(diff)


def test_a_log_target_is_compared_only_by_its_error():
    table = synthetic().assign(y=lambda table: np.exp(table.y / 4))
    diff = regreport.diff(*(regreport.build(table, model=name) for name in ("exhaustive_bic", "log_target")))
    assert {shift.standard_errors for shift in diff.coefficients + diff.all_in} == {None}
    assert diff.errors[0].standard_errors < 0
    assert "log target" in str(diff)


def test_a_penalised_model_is_judged_through_its_companion():
    assert not against(synthetic(), model="ridge").material
    diff = against(synthetic(a=3), model="ridge")
    assert "a" in material(diff.coefficients + diff.all_in)
    assert "companion" in str(diff)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("ok", "problem", True),
        ("ok", "caution", False),
        ("problem", "ok", False),
        ("not_judged", "problem", False),
    ],
)
def test_verdicts(before, after, expected):
    diff = regreport.diff(*(replace(base(), checks={"normality": Check(v)}) for v in (before, after)))
    assert [(change.old, change.new) for change in diff.verdicts] == [(before, after)]
    assert diff.material == expected


def test_a_new_leak_and_a_lost_signal():
    leaking = replace(base(), findings=[Finding("possible_leak", ["a"])])
    assert regreport.diff(base(), leaking).material
    assert not regreport.diff(leaking, base()).material
    for p_value, expected in [(0.6, True), (base().noise_test.level * 1.2, False)]:
        lost = replace(base(), signal="none", noise_test=replace(base().noise_test, p_value=p_value))
        assert regreport.diff(base(), lost).material == expected


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    base().save("old.json")
    regreport.build(synthetic(b=0), output="new.json")
    same = run("diff", "old.json", "old.json")
    assert (same.exit_code, same.stdout.splitlines()[0]) == (0, "No material change")
    changed = run("diff", "old.json", "new.json", "-o", "d.md", "-o", "d.html", "-o", "d.json")
    assert changed.exit_code == 1
    assert changed.stdout.startswith("Material changes: ")
    assert all(name in changed.stdout for name in ("Old: old.json explains y", "New: new.json"))
    assert json.loads(Path("d.json").read_bytes())["material"] is True
    assert "| b |" in Path("d.md").read_text("utf-8")
    assert "<td>b</td>" in Path("d.html").read_text("utf-8")


def test_users_text_stays_text_in_every_form():
    title = "<img src=x> | *a* _b_ `c` [d](e) $f$ &amp; {{ 1 }} \\ @g http://h.example"
    retitled = replace(base(), settings=replace(base().settings, title=f"{title}\n\x1b# i"))
    diff = regreport.diff(base(), retitled)
    assert f"{title} # i" in str(diff)
    from_markdown = MarkdownIt("commonmark").enable("table").render(show(diff, ".md"))
    for page in (from_markdown, show(diff, ".html")):
        assert f"{title} # i" in Markup(page).striptags()
        assert not any(markup in page for markup in ("<img", "<em", "<a ", "<code", "\x1b"))


def test_a_changed_event_is_named():
    churn = example("churn")
    other, event = churn.data.classes
    diff = regreport.diff(churn, replace(churn, data=replace(churn.data, classes=[event, other])))
    assert [(change.name, change.old, change.new) for change in diff.question] == [("event", event, other)]
    assert all(f"churned = {name}" in str(diff) for name in (event, other))


def test_terms_are_written_as_the_report_writes_them():
    table = synthetic().assign(y=lambda table: table.y + table.a**2)
    curved = regreport.build(table, formula="y ~ a + I(a**2) + b", model="all_in", label={"a": "Age"})
    text = str(regreport.diff(base(), curved))
    assert "Age²" in text
    assert "Age**" not in text
    assert "a=Age" in text


def effect_change(old, new):
    """Between two reports that have only these effects."""
    (change,) = regreport.diff(*(replace(base(), effects=[e] if e else []) for e in (old, new))).effects
    return change


def effect(estimate, error=0.1, start=0.0, end=1.0, unit="target", column="a", **more):
    figures = np.array([estimate, estimate - 1.959964 * error, estimate + 1.959964 * error])
    figures = 100 * np.expm1(figures) if unit == "percent" else figures
    return Effect(column, start, end, unit, *figures.tolist(), **{"named": True} | more)


def of_levels(estimate, start, end, **more):
    return effect(estimate, start=start, end=end, column="kind", shape="labels", **more)


ALSO_Q = [Level("q", 90, 21.0, adjusted=Difference("p", "q", 1.0, 0.804, 1.196))]


@pytest.mark.parametrize(
    ("old", "new", "shift", "is_material"),
    [
        (effect(2), effect(2.5), 0.5 / 0.02**0.5, True),
        (effect(2), effect(2.3), 0.3 / 0.02**0.5, False),
        (effect(2, 0.001), effect(2.1, 0.001), 0.1 / 2e-6**0.5, False),
        (effect(2), effect(0, named=False), -2 / 0.02**0.5, True),
        (effect(0.3), effect(0.15, named=False), -0.15 / 0.02**0.5, False),
        (effect(2), effect(4, 0.2, 5.0, 7.0), 0, False),
        (effect(1, unit="percent"), effect(2, 0.2, end=2.0, unit="percent"), 0, False),
        (of_levels(1, "p", "q", unit="percent"), of_levels(-1, "q", "p", unit="percent"), 0, False),
        (of_levels(1, "p", "q"), of_levels(-3, "p", "r", levels=ALSO_Q), 0, False),
    ],
    ids=[
        "moved",
        "chance",
        "trifle",
        "gone",
        "borderline",
        "wider span",
        "ratio",
        "turned round",
        "other level",
    ],
)
def test_effects_are_compared_between_the_same_two_values(old, new, shift, is_material):
    change = effect_change(old, new)
    assert change.standard_errors == pytest.approx(shift, abs=1e-4)
    assert (change.material, change.not_judged) == (is_material, None)
    assert (change.new.end, change.new.start) != (change.old.start, change.old.end)  # never back to front


@pytest.mark.parametrize(
    ("new", "reason", "is_material"),
    [
        (effect(9, start=5.0, end=6.0, shape="curve"), "values", False),
        (effect(9, moves_with=["b"]), "twins", False),
        (effect(9, outcome="r"), "outcome", False),
        (effect(9, 0), "no_error", False),
        (effect(0.5, unit="percent"), "scale", False),
        (effect(-0.5, unit="percent"), "scale", True),
    ],
)
def test_an_effect_that_is_not_like_for_like_says_why(new, reason, is_material):
    change = effect_change(effect(2), new)
    assert (change.standard_errors, change.not_judged, change.material) == (None, reason, is_material)


@pytest.mark.parametrize(("p_value", "is_material"), [(1e-9, True), (0.001, False)])
def test_an_effect_that_only_one_report_has(p_value, is_material):
    assert effect_change(effect(2, p_value=p_value), None).material == is_material
