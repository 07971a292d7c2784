"""The three forms of a plot, and its words."""

import io
import os
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import msgspec
import numpy as np
import pytest
from PIL import Image, ImageFilter

from regreport.errors import RegreportError
from regreport.render import plots
from regreport.render.plots.artists import own_style
from regreport.settings import Presentation
from tests.plotted import PLAIN, synthetic, texts

ODD_STYLE = {"text.usetex": True, "font.size": 30, "axes.facecolor": "black", "path.sketch": (9, 9, 9)}


def saved(figure):
    figure.savefig(file := io.BytesIO(), format="png", dpi=200)
    return file.getvalue()


def blurred(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("L").filter(ImageFilter.BoxBlur(12)), float)


@pytest.mark.parametrize("name", ["effects", "columns", "leverage", "lasso_path", "candidates"])
def test_a_figure_looks_like_the_reports_image(name):
    report = synthetic("awkward")
    image, figure = plots.image(report, name, PLAIN, "png"), saved(plots.figure(report, name, PLAIN))
    assert blurred(image).min() < 215
    rows = len(blurred(image)) - 1  # matplotlib 3.10 may round a figure's height down
    assert np.abs(blurred(image)[:rows] - blurred(figure)[:rows]).max() < 50


@pytest.mark.parametrize("name", ["effects", "coefficients", "candidates", "correlations", "lasso_path"])
def test_a_figures_text_stays_inside_it(name):
    figure = plots.figure(synthetic("awkward"), name, PLAIN)
    figure.set_dpi(100)
    with own_style():
        drawn = figure.get_tightbbox()
    assert min(drawn.x0, drawn.y0) >= 0
    assert drawn.x1 <= figure.get_figwidth() and drawn.y1 <= figure.get_figheight()


def test_the_users_style_is_neither_changed_nor_used():
    report = synthetic("linear")

    def drawn():
        return [plots.image(report, "qq", PLAIN, form) for form in ("svg", "png")], plots.figure(
            report, "qq", PLAIN
        )

    images, figure = drawn()
    with matplotlib.rc_context(ODD_STYLE):
        before = dict.copy(matplotlib.rcParams)
        styled_images, styled_figure = drawn()
        assert dict.copy(matplotlib.rcParams) == before
    assert styled_images == images
    assert saved(styled_figure) == saved(figure)


def test_a_new_process_gives_the_same_bytes_whatever_its_backend():
    script = """
import os, sys, msgspec
from regreport.render import plots
from regreport import Report
from regreport.settings import Presentation
report = msgspec.json.decode(sys.stdin.buffer.read(), type=Report)
assert "qq" in plots.sizes(report) and "matplotlib" not in sys.modules
for form in ("svg", "png"):
    sys.stdout.buffer.write(plots.image(report, "qq", Presentation(), form))
plots.figure(report, "qq", Presentation())._repr_png_()
assert os.environ["MPLBACKEND"] == "inline_elsewhere"
assert "matplotlib.pyplot" not in sys.modules
"""
    report = synthetic("linear")
    run = subprocess.run(
        [sys.executable, "-c", script],
        input=msgspec.json.encode(report),
        capture_output=True,
        env=os.environ | {"MPLBACKEND": "inline_elsewhere"},
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout == b"".join(plots.image(report, "qq", PLAIN, form) for form in ("svg", "png"))


def test_a_png_is_opaque_and_of_the_stated_size():
    report = synthetic("logistic")
    for name, (width, height) in list(plots.sizes(report).items())[:4]:
        image = Image.open(io.BytesIO(plots.image(report, name, PLAIN, "png")))
        assert image.size == pytest.approx((200 * width, 200 * height), abs=1)
        assert image.getpixel((0, 0)) == (255, 255, 255, 255)


def test_an_svg_holds_only_shapes_and_needs_no_font():
    report = synthetic("awkward")
    for name in ("effects", "columns", "leverage"):
        elements = list(ElementTree.fromstring(plots.image(report, name, PLAIN, "svg")).iter())
        tags = {element.tag.partition("}")[2] for element in elements}
        assert {"use", "path"} <= tags <= {"svg", "defs", "style", "clipPath", "rect", "g", "path", "use"}
        defined = {f"#{element.get('id')}" for element in elements}
        links = {link for element in elements for key, link in element.items() if key.endswith("href")}
        assert links and links <= defined


def test_figures_show_in_a_notebook_that_has_not_loaded_pyplot():
    figures = plots.figures(synthetic("noise"), PLAIN)
    assert Image.open(io.BytesIO(figures["target"]._repr_png_()[0])).width > 300
    two = type(figures)({name: figures[name] for name in ("target", "candidates")})
    assert two._repr_html_().count("data:image/png") == 2


def test_names_stay_plain_text():
    report = synthetic("awkward")
    wanted = {"cost_$ per_$", "_x", "<b>a & b</b>", "{0}"}
    figure = plots.figure(report, "effects", PLAIN)
    assert wanted <= {text.get_text() for text in figure.texts}
    assert figure.axes[0].get_xlabel().startswith("Difference in <i>price</i>")
    assert all(text.get_text().isprintable() and not text.get_parse_math() for text in figure.texts)


def translated(folder, phrase):
    (folder / "words").mkdir()
    (folder / "words" / "plots.html").write_text(f'{{% set words = {{"fitted": "{phrase}"}} %}}', "utf-8")
    return texts(synthetic("linear"), "residuals_fitted", Presentation(templates=str(folder)))


def test_a_phrase_can_be_translated_alone(tmp_path):
    assert {"y ajusté", "Residual"} <= set(translated(tmp_path, "{target} ajusté"))


def test_a_mistyped_blank_is_named(tmp_path):
    with pytest.raises(RegreportError, match=r'"fitted".*cible.*\{target\}'):
        translated(tmp_path, "{cible} ajusté")
