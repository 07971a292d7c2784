import warnings

import pytest

from regreport.render import fonts, plots
from regreport.render.plots import lettering
from tests.plotted import PLAIN, renamed, synthetic


@pytest.fixture(autouse=True)
def forget_fonts():
    yield
    for cached in (fonts._search, fonts._warn_once, lettering.shape):
        cached.cache_clear()


def test_fallbacks_are_used_only_when_needed():
    assert fonts.fallbacks("durée µg R² − → Δ Москва") == ((), frozenset())
    assert [path.name for path in fonts.fallbacks("♞")[0]] == ["DejaVuSans.ttf"]
    assert fonts.fallback_css("♞") == ""


@pytest.mark.filterwarnings("error")
def test_cjk_names_get_their_own_glyphs():
    with warnings.catch_warnings(action="ignore"):
        if fonts.fallbacks("房價面積")[1]:
            pytest.skip("no CJK font is installed")
    assert len({key for key, _, _ in lettering.shape("房價面積").glyphs}) == 4
    assert lettering.width("房價面積", 10) == pytest.approx(40, abs=1.5)  # each is one em wide
    figure = plots.figure(renamed(synthetic("linear"), "x0", "房價面積"), "effects", PLAIN)
    figure.canvas.draw()  # a missing glyph would warn
    assert "房價面積" in [text.get_text() for text in figure.texts]


def test_without_a_font_one_warning_says_how_to_get_one(monkeypatch):
    monkeypatch.setattr(fonts, "_installed", list)
    fonts._warn_once.cache_clear()
    report = renamed(renamed(synthetic("linear"), "x0", "가격"), "x1", "ねだん")
    with warnings.catch_warnings(record=True, action="always") as caught:
        for name in ("effects", "columns"):
            plots.image(report, name, PLAIN, "png")
            plots.figure(report, name, PLAIN).canvas.draw()
    (message,) = [str(warning.message) for warning in caught]
    assert "cjk extra" in message
