"""What page one says, for reports altered to have each kind of result."""

import re

from msgspec.structs import replace

from regreport.report.findings import Finding
from regreport.report.model import Effect
from tests.commands import example
from tests.pages import page_one, parsed, words


def cars(**changes):
    return replace(example("mtcars", model="backward_aic"), **changes)


def with_effects(report, *effects):
    return replace(report, model=replace(report.model, effects=list(effects)), companion=None)


def test_no_signal_comes_first_and_claims_nothing():
    report = cars(signal="none", noise_test=replace(cars().noise_test, p_value=0.4))
    soup = parsed(report, sections=("summary",))
    leads = soup("p", class_="lead")
    assert words(leads[0]).startswith("Nothing in this table predicts mpg")
    assert {name.text for lead in leads for name in lead("var")} == {"mpg"}
    assert not soup("img")
    assert "nothing below is evidence about any predictor" in words(parsed(report, sections=("model",)))


def test_a_pattern_that_does_not_predict_is_not_called_chance():
    text = page_one(cars(signal="none", noise_test=replace(cars().noise_test, p_value=0.002)))
    assert "No model built from this table predicts mpg" in text and "than chance would" not in text


def test_an_effect_in_a_product_is_called_an_average():
    report = example("mtcars", formula="mpg ~ wt * hp", model="all_in")
    assert re.search(r"The link with (wt|hp) depends on (hp|wt); this is its average", page_one(report))


def test_an_effect_is_an_association_in_the_datas_units():
    text = page_one(with_effects(cars(), Effect("wt", 2.5, 3.5, "target", -3.9, -5.4, -2.5)))
    assert "mpg is 3.9 lower (95% interval 2.5 to 5.4) where wt is 3.5 rather than 2.5." in text
    assert "does not show cause" in text


def test_an_effect_whose_interval_holds_zero_is_not_claimed():
    text = page_one(with_effects(cars(), Effect("wt", 2.5, 3.5, "target", -1.0, -3.0, 1.0)))
    assert "no single one stands out" in text and "where wt" not in text


def test_a_term_that_resampling_seldom_picks_is_not_claimed():
    effects = (
        Effect("qsec", 17, 19, "target", 5.0, 4.0, 6.0),
        Effect("wt", 2.5, 3.5, "target", -3.9, -5.4, -2.5),
    )
    text = page_one(with_effects(cars(stability={"qsec": 0.1, "wt": 0.9}), *effects))
    assert "mpg goes most clearly with wt." in text and "where qsec" not in text


def test_a_log_target_is_in_percent_and_a_curve_is_named():
    text = page_one(with_effects(cars(), Effect("wt", 2.5, 3.5, "percent", -18, -24, -12, curved=True)))
    assert "18% lower" in text and "The link with wt is curved" in text


def test_the_headline_error_is_set_against_guessing():
    validation = replace(cars().validation, headline={"rmse": 3.0}, baseline={"rmse": 6.0})
    assert "off by 3, against 6 for always guessing the mean: 50% less." in page_one(
        cars(validation=validation)
    )
    unclear = replace(validation, clearly_beats_baseline=False)
    assert "not clearly more than chance" in page_one(cars(validation=unclear))


def test_the_held_out_error_is_not_vouched_for_when_rows_are_related():
    for verdict, vouched in (("ok", True), ("caution", False), ("problem", False)):
        verdicts = {"normality": "problem", "independence": verdict}
        checks = {name: replace(cars().checks[name], verdict=new) for name, new in verdicts.items()}
        assert ("still holds" in page_one(cars(checks=checks))) == vouched


def test_a_shrinkage_model_is_set_against_its_companion():
    report = example("mtcars", model="ridge")
    errors = {"ridge": 3.0, report.companion.name: 4.0}
    changed = {name: replace(report.candidates[name], cv={"rmse": rmse}) for name, rmse in errors.items()}
    text = page_one(replace(report, recommended="ridge", candidates=report.candidates | changed))
    assert "25% below that of the best plain model" in text


def test_another_model_than_the_recommended_one_is_announced():
    assert "shows another model: Backward by AIC" in page_one(cars(recommended="forward_bic"))
    assert "shows another model" not in page_one(cars(recommended="backward_aic"))


def test_a_leak_leads_and_a_fourth_caution_moves_to_the_model_section():
    findings = [
        Finding("aliased", ["gear", "am"]),
        Finding("few_rows", values={"per_parameter": 3.2}),
        Finding("unstable", ["qsec"]),
        Finding("possible_leak", ["disp"], {"share": 0.995, "rmse": 4.25}),
    ]
    soup = parsed(cars(findings=findings))
    cautions = [words(item) for item in soup.find(id="summary")("li")]
    assert len(cautions) == 3
    assert re.match(r"Possible leak. disp alone explains 99.5% .* off by 4.25\.", cautions[0])
    assert words(soup.find("p", class_="lead")).startswith("disp all but reproduces mpg")
    assert "Repeated information. gear" in words(soup.find(id="model"))


def test_a_guessed_target_and_few_values_are_announced():
    data = cars().data
    text = page_one(cars(data=replace(data, target_guessed=True, few_target_values=4)))
    assert "The target was guessed" in text and "--family" in text
    assert "guessed" not in page_one(cars(data=replace(data, target_guessed=False)))


def test_the_event_is_named_and_a_rare_one_gets_no_accuracy():
    report = example("churn")
    assert "The event is churned = yes" in page_one(report)
    for rare in (False, True):
        text = page_one(replace(report, classification=replace(report.classification, rare=rare)))
        assert ("names the right class" in text) != rare
        assert ("of the events" in text) == rare


def test_separation_is_named_and_its_estimates_labelled():
    soup = parsed(example("iris", model="forward_bic"))
    assert "Separation." in words(soup.find(id="summary"))
    assert "Firth estimates" in words(soup.find(id="model"))


def test_p_values_are_called_optimistic_only_after_a_search():
    assert "too optimistic" in words(parsed(cars(), sections=("model",)))
    assert "too optimistic" not in words(parsed(example("mtcars", model="all_in"), sections=("model",)))
