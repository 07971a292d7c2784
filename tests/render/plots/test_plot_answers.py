"""Page one's figure shows the answer, and a caption mentions only what is drawn."""

import numpy as np
import pytest
from bs4 import BeautifulSoup
from matplotlib.textpath import TextPath

from regreport.render import html, plots
from regreport.render.plots import text
from regreport.render.plots.drawn import drawn
from tests.plotted import PLAIN, axes, changed, has_line, renamed, synthetic, texts


def caption(report, name):
    page = BeautifulSoup(html.body(report, PLAIN, str), "html.parser")
    return page.find("img", src=name).find_next("figcaption").text


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        *(("linear", "effects"), ("one_predictor", "line"), ("trial", "groups"), ("turn", "curve")),
        *(("step", "curve"), ("pair", "effects"), ("monthly", "series"), ("noise", None)),
    ],
)
def test_page_one_has_the_figure_for_its_answer(kind, name):
    assert plots.page_one(synthetic(kind)) == name


def test_two_groups_are_drawn_as_two_groups_in_the_readers_names():
    report = synthetic("trial")
    bars, differences = axes(report, "groups")
    control, new = report.effects[0].levels
    assert [bar.get_path().vertices[:, 0].max() for bar in bars.patches] == [control.mean, new.mean]
    assert has_line(differences, [new.raw.estimate], [0]) and has_line(
        differences, [new.adjusted.estimate], [1]
    )
    assert {"control", "new", "Average Spending ($), by arm"} <= set(texts(report, "groups"))


def test_a_figure_and_its_sentence_round_alike():
    report = synthetic("trial")
    size = [label for label in texts(report, "groups") if label.startswith("+$")][-1]
    assert size[1:] in BeautifulSoup(html.body(report, PLAIN, str), "html.parser").find(class_="answer").text


def test_a_column_of_two_numbers_has_two_named_places():
    def flag(saved):
        saved["profile"]["columns"][0]["panel"]["x"] = [0, 1] * 75

    report = changed(synthetic("log"), flag)
    (on,) = [chart for chart in plots.drawing(report, "columns", PLAIN).charts if chart.x.title == "x0"]
    assert (on.x.style, on.x.ticks) == ("levels", {0: "0", 1: "1"})


def test_a_step_is_upright_at_its_place():
    report = synthetic("step")
    x, y = axes(report, "curve")[0].lines[0].get_xydata().T
    jump = np.argmax(np.diff(y))
    assert x[jump] == x[jump + 1] == pytest.approx(4, abs=0.2)
    assert y[jump + 1] - y[jump] == pytest.approx(6, abs=1)


def test_a_turn_a_season_and_subgroups_are_named():
    (turn,) = [label for label in texts(synthetic("turn"), "curve") if label.startswith("Turns at about")]
    assert float(turn.split()[-1]) == pytest.approx(4, abs=0.2)
    assert {"Highest: Jul", "Lowest: Jan"} <= set(texts(synthetic("monthly"), "seasons"))
    assert {"arm = control", "arm = new"} <= set(texts(synthetic("pair"), "subgroups"))


def test_halving_and_doubling_are_equally_far_from_no_change():
    def ratios(saved):
        for effect, percent in zip(saved["effects"], (100, -50, 0), strict=True):
            effect |= {"unit": "percent", "estimate": percent, "low": percent - 5, "high": percent + 5}

    (on,) = plots.drawing(changed(synthetic("log"), ratios), "effects", PLAIN).charts
    double, half, same = (layer.x[0] for layer in on.placed_layers() if layer.kind == "dots")
    assert double - same == pytest.approx(same - half)
    assert on.x.ticks[1] == "0" and on.x.ticks[0.5] == "−50%" and on.x.ticks[2] == "+100%"


def test_one_far_point_does_not_flatten_a_panel():
    def stray(saved):
        saved["profile"]["columns"][0]["panel"]["y"][0] = 1e12

    plain = synthetic("linear")
    report = changed(plain, stray)
    assert axes(report, "columns")[0].get_ylim()[1] < 2 * axes(plain, "columns")[0].get_ylim()[1]
    assert [line.get_marker() for on in axes(report, "columns") for line in on.lines].count("^") == 1
    assert "triangle" in caption(report, "columns") and "triangle" not in caption(plain, "columns")


@pytest.mark.parametrize("leverage", [0.01, 0.6])
def test_a_caption_mentions_contours_only_if_they_are_drawn(leverage):
    def move(saved):
        panel = saved["checks"]["influence"]["plots"]["leverage"]
        panel |= {"x": [0.001] * (len(panel["x"]) - 1) + [leverage], "marks": []}

    report = changed(synthetic("linear"), move)
    assert ("Cook’s 0.5" in texts(report, "leverage")) == (leverage > 0.5)
    assert ("dashed curves" in caption(report, "leverage")) == (leverage > 0.5)
    assert not drawn("leverage", report).marks and "row numbers" not in caption(report, "leverage")


def test_an_arrow_between_right_to_left_names_starts_at_the_first():
    def hebrew(saved):
        saved["effects"][0] |= {"start": "ל", "end": "ק"}  # one reaches above the line, the other below it

    (label,) = [
        label
        for label in texts(changed(renamed(synthetic("linear"), "x0", "גיל"), hebrew), "effects")
        if "ל\u200e" in label and "ק" in label
    ]
    line = text.plain(label)
    x, y = np.vstack(TextPath((0, 0), line, prop=text.font(line, 10, False)).to_polygons()).T
    assert x[np.argmax(y)] < x[np.argmin(y)]
