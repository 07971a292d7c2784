"""What is drawn is what the Report holds."""

import numpy as np
import pytest

import regreport
from regreport.render import plots
from regreport.render.arrange import best_few, candidate_rows
from regreport.render.plots.catalogue import check_panels
from regreport.render.plots.ranking import lowest_by_size
from tests.plotted import PLAIN, axes, changed, has_line, synthetic, texts
from tests.workbench import normal_table


@pytest.mark.parametrize("name", ["residuals_fitted", "residuals_order", "scale_location", "qq"])
def test_check_plots_show_points_smooth_and_flagged_rows(name):
    report = synthetic("linear")
    panel, (on,) = check_panels(report)[name], axes(report, name)
    near = [(x, y) for x, y in zip(panel.x, panel.y, strict=True) if y < on.get_ylim()[1]]
    assert len(near) >= len(panel.x) - 1  # the outlier may be shown at the edge
    assert has_line(on, *zip(*near, strict=True)) and has_line(on, panel.curve.x, panel.curve.y)
    assert set(on.patches[0].get_path().vertices[:, 1]) == {*panel.curve.low, *panel.curve.high}
    assert on.get_ylim()[0] < min(panel.y)
    assert "12" in texts(report, name)  # the planted outlier: the eleventh record, under a header


def test_the_criterion_plot_has_the_best_subset_as_its_lowest_point():
    """The closest two-term fit holds a wide factor, which BIC rejects."""
    table = normal_table(0, 200, 2, [1, 0.25]).assign(site=[f"s{row % 12}" for row in range(200)])
    table["y"] += 0.7 * (table.site < "s3")
    report = regreport.build(table, target="y")
    best = report.searches["exhaustive_bic"]
    assert best.terms == ["x0", "x1"] != report.best_by_size[2].terms
    assert min(lowest_by_size(report, "bic").items(), key=lambda point: point[1]) == (
        2,
        pytest.approx(best.bic),
    )
    assert best_few(report, 5)[0].terms == best.terms


def test_each_effect_is_level_with_its_name():
    report = synthetic("linear")
    sheet, (on,) = plots.drawing(report, "effects", PLAIN), axes(report, "effects")
    for row, effect in enumerate(report.effects):
        assert has_line(on, [effect.estimate], [row])
        assert has_line(on, [effect.low, effect.high, None], [row, row, None])
        (label,) = [label for label in sheet.labels if label.text == effect.column]
        assert label.y == sheet.charts[0].at(0, row)[1]


def test_coefficients_are_beside_their_labels_in_their_own_class():
    report = synthetic("multinomial")
    charts = axes(report, "coefficients")
    names = [label.get_text() for label in charts[0].get_yticklabels()]
    for on, outcome in zip(charts, report.data.classes[1:], strict=True):
        drawn = {names[int(row)]: value for value, row in on.lines[-1].get_xydata()}
        own = [c for c in report.explained.coefficients.values() if c.outcome == outcome and c.term]
        assert drawn == {c.label: pytest.approx(np.exp(c.standardized)) for c in own}
        assert on.get_xscale() == "log"


def test_cooks_contours_have_the_distance_they_name():
    report = changed(
        synthetic("linear"),
        lambda saved: saved["checks"]["influence"]["plots"]["leverage"]["x"].__setitem__(0, 0.6),
    )
    parameters = len(report.explained.coefficients)
    contours = [line for line in axes(report, "leverage")[0].lines if line.get_linestyle() == "--"][1:]
    for contour, distance in zip(contours, (0.5, 1), strict=True):
        h, r = contour.get_xydata()[:40].T
        assert r**2 * h / (parameters * (1 - h)) == pytest.approx(distance)
    assert {"Cook’s 0.5", "Cook’s 1"} <= set(texts(report, "leverage"))


def test_every_candidate_is_drawn_at_its_error():
    report = synthetic("linear")
    (on,) = axes(report, "candidates")
    rows = candidate_rows(report)
    assert sorted(name for row in rows for name in row) == sorted(report.candidates)
    for row, names in enumerate(rows):
        error = report.candidates[names[0]].cv["rmse"]
        assert has_line(on, [error], [row])
    assert texts(report, "candidates").count("recommended") == 1


def test_a_wild_candidate_does_not_squash_the_rest():
    def spoil(saved):
        saved["candidates"]["pls"]["cv"]["rmse"] = saved["candidates"]["pls"]["cv_se"] = 2.5e9

    report = changed(synthetic("linear"), spoil)
    assert axes(report, "candidates")[0].get_xlim()[1] < 2 * report.validation.baseline["rmse"]
    assert "2.50\u00a0×\u00a010⁹" in texts(report, "candidates")


def test_explained_variance_follows_the_numbers_of_components_tried():
    def thin(saved):
        saved["candidates"]["pcr"]["tuning"]["values"][-1] = 40.0

    report = changed(synthetic("linear"), thin)
    tuning = report.candidates["pcr"].tuning
    assert has_line(axes(report, "explained_variance")[0], [0, *tuning.values], [0, *tuning.explained])


def test_the_threshold_in_use_is_marked():
    report = synthetic("logistic")
    (on,) = axes(report, "tradeoff")
    errors = report.classification.tradeoff
    assert has_line(on, errors.thresholds, errors.missed) and has_line(on, [0.3, 0.3], on.get_ylim())
    assert "Threshold 30%" in texts(report, "tradeoff")
    recall = report.classification.per_class["yes"].recall
    assert axes(report, "roc")[0].lines[-1].get_ydata() == pytest.approx([recall])


def test_the_boundary_is_where_the_model_gives_the_threshold():
    report = synthetic("logistic")
    edge = axes(report, "boundary")[0].lines[-1].get_xydata()
    x0, x1 = edge[np.isfinite(edge).all(axis=1)].T
    b = {key: coefficient.estimate for key, coefficient in report.model.coefficients.items()}
    assert len(x0) > 10
    assert b["Intercept"] + b["x0"] * x0 + b["x1"] * x1 == pytest.approx(np.log(0.3 / 0.7), abs=0.02)


def test_a_log_targets_residuals_say_so():
    logged = changed(
        synthetic("linear"), lambda saved: (saved["companion"] or saved["model"]).update(log_target=True)
    )
    assert {"Residual (log scale)", "Fitted log(y)"} <= set(texts(logged, "residuals_fitted"))
    assert {"Residual", "Fitted y"} <= set(texts(synthetic("linear"), "residuals_fitted"))
