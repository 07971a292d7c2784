"""What page one says, for reports altered to have each kind of result."""

import gzip
import re

import pytest
from msgspec.structs import replace

import regreport
from regreport.report.effects import Difference, Effect, Explanation, Level, SetAside, Subgroup
from regreport.report.findings import Finding
from regreport.report.traits import Traits
from tests.commands import ROOT, example
from tests.pages import page_one, parsed, table, words

WEIGHT = Effect("wt", 2.5, 3.5, "target", -3.9, -5.4, -2.5, named=True)
MANUAL = Effect(
    *("am", 0.0, 1.0, "target", 2.9, 0.1, 5.8),
    named=True,
    p_value=0.047,
    raw=Difference(0.0, 1.0, 7.2, 3.6, 10.8),
    levels=[
        Level(0.0, 19, 17.1),
        Level(1.0, 13, 24.3, Difference(0.0, 1.0, 7.2, 3.6, 10.8), Difference(0.0, 1.0, 2.9, 0.1, 5.8)),
    ],
)
POWER = Effect("hp", 96, 180, "target", -1.0, -3.0, 1.0)
JARGON = re.compile(
    r"\b(AIC|BIC|RMSE|AUC|VIF|R²|log loss|kurtosis|skewness|coefficients?|residuals?|p-value|folds?"
    r"|lasso|ridge|standard errors?|predictors?|logit|polynomial|variance|calibration)\b|--[a-z]|\bp [=<]",
    re.IGNORECASE,
)


def cars(*effects, explanation=None, **changes):
    report = example("mtcars", model="backward_aic")
    explanation = Explanation([], "all", "robust", **explanation or {})
    return replace(report, effects=list(effects), explanation=explanation, **changes)


def asked(report, **settings):
    data = replace(report.data, kept=[settings["focus"]] if "focus" in settings else [])
    return replace(report, data=data, settings=replace(report.settings, **settings))


def headline(report):
    return words(parsed(report, sections=("summary",)).find(class_="answer"))


def findings(report):
    return [words(item) for item in parsed(report, sections=("summary",)).select("ul.lead li")]


def cautions(report):
    return [words(item) for item in parsed(report, sections=("summary",)).select("ul:not(.lead) li")]


@pytest.mark.parametrize("name", ["mtcars", "houses", "churn", "iris"])
def test_page_one_has_no_jargon_and_no_options(name):
    assert not JARGON.findall(page_one(example(name)))


def test_only_the_first_three_named_effects_are_worded():
    others = [replace(WEIGHT, column=name) for name in ("disp", "qsec", "drat")]
    report = cars(WEIGHT, replace(POWER, low=-3.0, high=-0.1), *others)
    assert headline(report) == "wt matters most for mpg, then disp and qsec."
    assert [line.split()[1] for line in findings(report)] == ["wt", "disp", "qsec"]
    assert "does not by itself show cause" in page_one(report)


@pytest.mark.parametrize(
    ("changes", "sentence"),
    [
        ({}, "Where wt is 3.5 rather than 2.5, mpg is about 3.9 lower (likely 2.5 to 5.4)."),
        (
            {"unit": "percent", "estimate": -18, "low": -24, "high": -12},
            "about 18% lower (likely 12% to 24%).",
        ),
        (
            {"unit": "percent", "estimate": 480, "low": 450, "high": 510},
            "5.8 times as high (likely 5.5 to 6.1).",
        ),
        ({"unit": "percent", "elasticity": -0.84}, "about −0.84% for each 1% more wt."),
        (
            {"moves_with": ["disp", "cyl"]},
            "This includes disp and cyl, which the data cannot separate from wt.",
        ),
        ({"shape": "step", "step_at": 3.0}, "comes as a step, when wt reaches 3."),
        (
            {"unit": "points", "estimate": 16, "low": 0.654, "high": 31.46},
            "points higher (likely 0.7 to 31).",
        ),
        (
            {"by": [Subgroup("am", 0.0, -2, -3, -1), Subgroup("am", 1.0, -6, -8, -4)]},
            "(likely 2.5 to 5.4). The gap is 2 where am is 0 and 6 where am is 1.",
        ),
        (
            {"by": [Subgroup("am", 0.0, -1, -3, 1), Subgroup("am", 1.0, -4, -5, -3)]},
            "about 3.9 lower (likely 2.5 to 5.4). The link depends on am; this is its average.",
        ),
        (
            {"by": [Subgroup("am", 0.0, 0, -1, 1), Subgroup("am", 1.0, -8, -9, -7)]},
            "Where am is 0, there is no clear difference (likely −1 to +1).",
        ),
        (
            {"by": [Subgroup("am", 0.0, 2, 1, 3), Subgroup("am", 1.0, -4, -5, -3)]},
            "Where am is 0, mpg is about 2 higher (likely 1 to 3).",
        ),
        (
            {"step_at": 3.0, "by": [Subgroup("am", 0.0, 2, 1, 3), Subgroup("am", 1.0, -6, -8, -4)]},
            "when wt reaches 3. The link depends on am; this is its average.",
        ),
        (
            {"unit": "percent", "estimate": -97.02, "low": -97.3, "high": -96.8},
            "97% lower (likely 96.8% to 97.3%)",
        ),
        (
            {"unit": "percent", "estimate": -99.6, "low": -99.8, "high": -99.1},
            "99.6% lower (likely 99.1% to 99.8%)",
        ),
        (
            {"unit": "percent", "estimate": 481, "low": 479, "high": 483},
            "5.81 times as high (likely 5.79 to 5.83)",
        ),
        ({"estimate": 12012, "low": 12003, "high": 12021}, "12,010 higher (likely 12,000 to 12,020)"),
        ({"shape": "curve"}, "The link is curved."),
        ({"high": 1.0}, "wt is linked with mpg, but not as one steady rise or fall."),
        (
            {"turning_point": 4.0, "arms": [Difference(2, 4, -9, -11, -7), Difference(4, 5, 2, 1, 3)]},
            "As wt goes from 2 to about 4, mpg falls by about 9; from there to 5 it rises by about 2.",
        ),
        (
            {"season": "month", "peak": Difference(11, 7, 6, 5, 7)},
            "highest in July and lowest in November; the difference is about 6 (likely 5 to 7).",
        ),
        (
            {"season": "weekday", "peak": Difference(1, 7, 6, 5, 7)},
            "highest on Sunday and lowest on Monday",
        ),
        (
            {
                "by": [
                    Subgroup("am", 0.0, 3, 1, 5),
                    Subgroup("am", 1.0, -4, -6, -2),
                    Subgroup("am", 2.0, 0, -1, 2),
                ]
            },
            "Where am is 0, mpg is about 3 higher (likely 1 to 5). "
            "Where am is 1, mpg is about 4 lower (likely 2 to 6). "
            "Where am is 2, there is no clear difference (likely −1 to +2).",
        ),
    ],
)
def test_each_shape_has_its_sentence(changes, sentence):
    assert sentence in findings(cars(replace(WEIGHT, **changes), POWER))[0]


def test_the_readers_names_and_units_are_used():
    report = asked(cars(WEIGHT, POWER), label={"wt": "weight", "mpg": "cost"}, unit={"wt": "m²", "mpg": "$"})
    assert findings(report) == [
        "Where weight is 3.5 m² rather than 2.5 m², cost is about $3.9 lower (likely $2.5 to $5.4)."
    ]


def test_what_moves_follows_the_kind_of_target():
    assert "typical mpg is" in findings(cars(WEIGHT, explanation={"typical": True}))[0]
    exposed = cars(WEIGHT, data=replace(cars().data, exposure="hp"))
    assert "the rate of mpg per unit of hp is" in findings(exposed)[0]
    effect = Effect("Petal.Width", 1.0, 2.0, "points", 31, 20, 42, named=True, outcome="versicolor")
    ranked = replace(example("iris"), effects=[effect], traits=Traits("rank", "log_loss", "points", "odds"))
    assert "of “versicolor” or higher for Species is about 31 percentage points higher" in findings(ranked)[0]


def test_a_focus_leads_with_its_groups_whatever_the_noise_test_says():
    report = asked(cars(WEIGHT, MANUAL, signal="none"), focus="am")
    assert (
        headline(report)
        == "Like for like: With am, mpg is about 2.9 higher than without (likely 0.1 to 5.8)."
    )
    groups, weight = findings(report)
    assert "is 24.3 in the 13 rows with am, and 17.1 in the 19 without" in groups
    assert "the difference is +7.2 (likely +3.6 to +10.8)" in groups and weight.startswith("Where wt")


@pytest.mark.parametrize(
    ("weak", "start"), [(False, "The data show no clear link"), (True, "There is only weak")]
)
def test_a_focus_that_is_not_named_still_has_its_interval(weak, start):
    report = asked(cars(WEIGHT, replace(POWER, weak=weak)), focus="hp")
    assert headline(report).startswith(start)
    assert "mpg differs by −1 (likely −3 to +1)" in findings(report)[0]


def test_a_raw_gap_that_adjusting_removes_is_in_the_headline():
    report = asked(cars(WEIGHT, replace(MANUAL, named=False, low=-0.1)), focus="am")
    assert headline(report) == "mpg does differ with am, but like for like there is no clear link."
    assert "holds the other columns equal (wt)" in page_one(report)


@pytest.mark.parametrize(
    ("low", "high", "trust"),
    [(-4.4, -3.4, "well measured"), (-5.9, -1.9, "firm, but its size is rough"), (-7.6, -0.2, "probable")],
)
def test_the_trust_line_follows_the_intervals_width(low, high, trust):
    report = cars(replace(WEIGHT, low=low, high=high), findings=[], checks={})
    assert trust in page_one(report) and "No check puts that in doubt" in page_one(report)
    assert "A warning below" in page_one(replace(report, findings=[Finding("not_converged")]))


def test_a_fault_that_the_findings_allow_for_is_shown_as_handled():
    uneven = replace(cars().checks["homoscedasticity"], verdict="problem", reason="rising")
    report = cars(WEIGHT, checks={"homoscedasticity": uneven})
    assert "Handled" in page_one(report) and "Problem" not in page_one(report)
    assert "Problem" in page_one(replace(report, explanation=replace(report.explanation, errors="classical")))


def test_two_ranked_levels_read_from_low_to_high():
    spec = replace(
        cars().data.specs["am"], kind="label", levels=["High", "Low"], order=["Low", "High"], ranked=True
    )
    data = replace(cars().data, specs=cars().data.specs | {"am": spec})
    report = cars(Effect("am", "High", "Low", "percent", -20, -37.5, -10, named=True), data=data)
    assert "High rather than Low, mpg is about 25% higher (likely 11% to 60%)" in findings(report)[0]


def test_a_kept_column_is_stated_after_three_findings():
    named = [replace(WEIGHT, column=name) for name in ("wt", "disp", "qsec", "drat")]
    lines = findings(cars(*named, POWER, data=replace(cars().data, kept=["hp"])))
    assert len(lines) == 4 and "Where hp is 180" in lines[3] and "could be chance" in lines[3]


def test_with_nothing_named_it_says_what_could_have_been_missed():
    missable = {"missable": Difference(96, 180, -1.0, -3.0, 1.0), "missable_column": "hp"}
    report = cars(POWER, explanation=missable, signal="none")
    assert headline(report) == "Nothing in this table is clearly linked with mpg."
    assert "could have missed a difference in mpg of up to about 3" in findings(report)[0]
    assert "only weak evidence" in headline(replace(report, effects=[replace(POWER, weak=True)]))
    assert "no single one stands out" in headline(replace(report, signal="found"))


def test_the_usual_miss_is_set_against_guessing():
    ours, guess = {"rmse": 3.0, "mae": 2.5, "r2": 0.75}, {"rmse": 6.0, "mae": 5.0}

    def text(**changes):
        return page_one(cars(recommended="backward_aic", validation=replace(cars().validation, **changes)))

    usual = text(headline=ours | {"median_miss": 2.0}, baseline=guess | {"median_miss": 4.0})
    assert "half of its predictions were within 2, against 4" in usual and "accounts for 75%" in usual
    assert "off by 2.5 on average, against 5" in text(headline=ours, baseline=guess)
    assert "not clearly better than guessing" in text(clearly_beats_baseline=False)


def test_another_model_than_the_recommended_one_is_announced():
    assert "not the recommended one" in page_one(cars(recommended="forward_bic"))
    assert "not the recommended one" not in page_one(cars(recommended="backward_aic"))


def test_a_leak_leads_and_a_fourth_caution_moves_to_the_model_section():
    found = [
        Finding("aliased", ["gear", "am"]),
        Finding("few_rows", values={"per_parameter": 3.2}),
        Finding("possible_leak", ["disp"], {"share": 0.995, "r2": 0.6}),
    ]
    aside = SetAside([21], "wt", Difference(2.5, 3.5, -0.5, -2.0, 1.0))
    report = cars(WEIGHT, findings=found, explanation={"set_aside": aside})
    leak, row, _ = cautions(report)
    assert headline(report).startswith("disp all but reproduces mpg")
    assert "disp alone explains 99.5%" in leak and "the model explains 60%" in leak
    assert "Row 21 would decide" in row and "With it, the difference for wt is −0.5 (likely −2 to +1)" in row
    assert "Repeated information. gear" in words(parsed(report).find(id="model"))


@pytest.mark.parametrize(("rows", "cautioned"), [(1, False), (300, True)])
def test_a_split_in_one_stray_row_is_no_caution(rows, cautioned):
    split = Finding("separation", ["calls"], {"complete": 0, "rows": rows, "in_model": 1})
    assert bool(cautions(replace(example("churn"), findings=[split]))) == cautioned


def test_a_report_of_format_1_says_where_its_findings_come_from(tmp_path):
    saved = tmp_path / "old.json"
    saved.write_bytes(gzip.decompress((ROOT / "tests/released/format1/linear.json.gz").read_bytes()))
    text = page_one(regreport.load(saved))
    assert "model that a search picked" in text and "off by" in text and "like for like:" not in text


def test_a_guessed_target_is_announced():
    for guessed in (False, True):
        assert (
            "the report guessed" in page_one(cars(data=replace(cars().data, target_guessed=guessed)))
        ) == guessed


def test_a_rare_event_gets_no_accuracy():
    report = example("churn")
    report = replace(report, data=replace(report.data, class_counts=[400, 400]))
    for rare in (False, True):
        result = replace(report.classification, rare=rare, accuracy=0.9)
        text = page_one(replace(report, classification=result))
        assert ("gets churned right in 90%" in text) != rare
        assert ("the tenth that it ranks highest" in text) == rare


def test_the_journal_table_sets_unadjusted_beside_adjusted():
    reference, manual, power = table(parsed(cars(MANUAL, POWER)), "Differences in mpg")
    assert list(reference.values()) == ["am ●", "0", "19", "reference", "reference", "0.047"]
    assert list(manual.values()) == ["", "1", "13", "7.2 (3.6 to 10.8)", "2.9 (0.1 to 5.8)", ""]
    assert (power["Column"], power["Compared"], power["Adjusted"]) == (
        "hp",
        "180 against 96",
        "−1 (−3 to 1)",
    )


def test_a_forced_term_is_not_shown_as_chosen():
    soup = parsed(example("mtcars", keep=("drat",), model="backward_aic"))
    for caption in ("can be trusted", "terms of each model"):
        assert {row["Term"]: row["Chosen"] for row in table(soup, caption)}["drat"] == "forced"


def test_p_values_are_called_optimistic_only_after_a_search():
    assert "too optimistic" in words(parsed(cars(), sections=("model",)))
    assert "too optimistic" not in words(parsed(example("mtcars", model="all_in"), sections=("model",)))
