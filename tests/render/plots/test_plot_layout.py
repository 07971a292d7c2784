"""Every plot draws, with all its text on the sheet and none of it overlapping."""

import re
from itertools import combinations

import pytest

from regreport.errors import RegreportError
from regreport.render import plots
from regreport.render.plots.axis import span
from regreport.render.plots.catalogue import DRAWN_BY, all_sizes, phone_size
from regreport.render.plots.text import shorten, width
from tests.plotted import KINDS, PLAIN, changed, renamed, synthetic, texts


def assert_legible(report):
    sheets = {name: plots.drawing(report, name, PLAIN) for name in all_sizes(report)}
    if first := plots.page_one(report):
        sheets["phone"] = plots.drawing(report, first, PLAIN, phone_size(report))
    for name, sheet in sheets.items():
        labels = sheet.all_labels()
        assert [label.text for label in labels if not sheet.box.holds(label.box)] == [], name
        assert [(a.text, b.text) for a, b in combinations(labels, 2) if a.box.meets(b.box)] == [], name
        assert not {"nan", "None", "inf"} & {word for label in labels for word in label.text.split()}, name
        assert all(chart.box.width > 30 for chart in sheet.charts), name


@pytest.mark.parametrize("kind", KINDS)
def test_no_text_is_clipped_or_overlaps(kind):
    assert_legible(synthetic(kind))


def test_the_reports_between_them_have_every_plot():
    assert {name for kind in KINDS for name in all_sizes(synthetic(kind))} == set(DRAWN_BY)


OPTIONAL = {
    *("held_out", "held_out_se", "training", "explained", "missed", "false_alarms", "loss", "middle"),
    *(
        "low",
        "high",
        "x",
        "y",
        "estimate",
        "standardized_low",
        "cv_se",
        "rmse",
        "log_loss",
        "aic",
        "auc",
        "r2",
    ),
}


def blank(part, every):
    for key, value in part.items() if isinstance(part, dict) else enumerate(part):
        if key in ("boundary", "discriminant", "season_panel", "specs", "equation"):
            continue
        if key in OPTIONAL and isinstance(value, float):
            part[key] = None if every == 1 or hash(value) % every == 0 else value
        elif key in OPTIONAL and isinstance(value, list):
            value[::every] = [None] * len(value[::every])
        elif isinstance(value, dict | list):
            blank(value, every)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("every", [1, 3])
@pytest.mark.parametrize("kind", ["linear", "logistic"])
def test_undefined_values_are_left_out(kind, every):
    report = changed(synthetic(kind), lambda saved: blank(saved, every))
    assert_legible(report)
    for name in ("columns", "coefficients", "candidates"):
        assert not re.search(rb"\bnan\b", plots.image(report, name, PLAIN, "svg"))


def test_noise_has_no_effects_plot():
    assert synthetic("noise").signal == "none"
    with pytest.raises(RegreportError, match="no plot named 'effects'.*candidates"):
        plots.figure(synthetic("noise"), "effects", PLAIN)


def test_page_ones_figure_is_short():
    assert texts(synthetic("awkward"), "effects").count("From → to") == 1
    assert plots.sizes(synthetic("awkward"))["effects"][1] <= 2.3


def test_long_names_keep_their_distinguishing_ends():
    first, second = (shorten("How satisfied were you with our service in " + y, 70) for y in ("2023", "2024"))
    assert first.endswith("2023") and second.endswith("2024")
    assert width(first) <= 70


@pytest.mark.parametrize("name", ["effects", "columns", "coefficients", "correlations", "effect_panels"])
def test_names_that_differ_in_the_middle_keep_that_part(name):
    question = "How satisfied were you with the {} of your most recent order (1 to 10)"
    report = renamed(
        renamed(synthetic("linear"), "x0", question.format("delivery")), "x1", question.format("packaging")
    )
    written = " ".join(texts(report, name))
    assert "deliv" in written and "packa" in written


def with_levels(names, order=()):
    def widen(saved):
        saved["data"]["specs"]["region"] |= {"levels": names, "order": list(order)}
        (column,) = [column for column in saved["profile"]["columns"] if column["name"] == "region"]
        heights = [1e5 * (7 * i % 11) for i in range(len(names))]
        column["panel"]["groups"] = {
            "levels": names,
            "counts": [5] * len(names),
            "middle": heights,
            "low": [],
            "high": [],
        }

    return changed(synthetic("linear"), widen)


@pytest.mark.parametrize("count", [4, 7, 12, 46])
def test_every_level_is_named_or_the_panel_counts_them(count):
    report = with_levels([f"District {i}" for i in range(count)])
    sheet = plots.drawing(report, "columns", PLAIN)
    (on,) = [chart for chart in sheet.charts if chart.x.style == "levels"]
    assert len(set(on.x.ticks.values())) == len(on.layers[-1].x) == min(count, 16)
    assert (f"16 of {count} shown" in texts(report, "columns")) == (count > 16)
    assert not any(a.box.meets(b.box) for a, b in combinations(sheet.all_labels(), 2))


def test_levels_keep_their_natural_order():
    days = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
    assert [text for text in texts(with_levels(sorted(days), days), "columns") if text in days] == days


@pytest.mark.parametrize(
    ("ends", "style", "expected"),
    [
        ((0, 3e6), "number", ["0", "1,000,000", "2,000,000", "3,000,000"]),
        ((1e9, 1e9 + 2), "whole", ["1,000,000,000", "1,000,000,001", "1,000,000,002"]),
        ((-0.1, 0.2), "number", ["−0.1", "0", "0.1", "0.2"]),
        ((1980, 2010), "number", ["1980", "1990", "2000", "2010"]),
        ((0, 2e14), "number", ["0", "1\u00a0×\u00a010¹⁴", "2\u00a0×\u00a010¹⁴"]),
        ((0, 2e-8), "number", ["0", "1\u00a0×\u00a010⁻⁸", "2\u00a0×\u00a010⁻⁸"]),
        ((0, 0.075), "percent", ["0%", "2%", "4%", "6%"]),
        ((2021.0, 2021.8), "date", ["2021-01", "2021-04", "2021-07", "2021-10"]),
        ((2021.0, 2021 + 2 / 365), "date", ["2021-01-01", "2021-01-02", "2021-01-03"]),
        ((2000, 2030), "date", ["2000", "2010", "2020", "2030"]),
        ((1e14, 1.8e14), "number", [f"{m}\u00a0×\u00a010¹⁴" for m in (1, 1.25, 1.5, 1.75)]),
        ((0.01, 10), "log", ["0.01", "0.1", "1", "10"]),
    ],
)
def test_ticks_read_in_full(ends, style, expected):
    axis = span(ends, style=style)
    axis.choose_ticks(75, 7.5, across=False)
    assert list(axis.ticks.values()) == expected
