import warnings

import pytest

from regreport.render import fonts, plots
from regreport.render.plots import text
from regreport.settings import Presentation
from tests.plotted import PLAIN, renamed, synthetic


@pytest.fixture
def no_system_fonts(monkeypatch):
    monkeypatch.setattr(fonts, "_installed", lambda region: [])
    fonts._search.cache_clear()
    yield
    fonts._search.cache_clear()
    text._width.cache_clear()


@pytest.fixture
def noto():
    if not any("Noto Sans CJK" in face.family for face in fonts.fallbacks("骨")[0]):
        pytest.skip("Noto Sans CJK is not installed")


def test_fallbacks_are_used_only_when_needed():
    assert fonts.fallbacks("durée µg R² − → Δ Москва") == ((), frozenset())
    assert [face.family for face in fonts.fallbacks("♞")[0]] == ["DejaVu Sans"]


def test_the_typeface_has_the_symbols_that_are_not_looked_up():
    symbols = frozenset("χ–—‘’“”…⁰⁴⁹⁻−→√≈≤≥▲○●✓✗")
    assert all(map(fonts.OWN_SYMBOLS.match, symbols)) and not fonts._lacking(fonts.REGULAR, symbols)


@pytest.mark.filterwarnings("error")
def test_each_region_gets_its_own_glyph_forms(noto):
    report = renamed(synthetic("linear"), "x0", "骨直")  # both are written differently in the two regions
    assert text.width("骨直骨直", 10) == pytest.approx(40, abs=2)  # each is one em wide
    faces = {lang: fonts.fallbacks("骨直", lang)[0][0].family for lang in ("zh-TW", "zh-CN")}
    assert faces == {"zh-TW": "Noto Sans CJK TC", "zh-CN": "Noto Sans CJK SC"}
    for lang, family in faces.items():
        figure = plots.figure(report, "effects", Presentation(lang=lang))
        figure.canvas.draw()  # a missing glyph would warn
        (name,) = [label for label in figure.texts if label.get_text() == "骨直"]
        wanted = text.font("骨直", name.get_size(), True, lang)
        assert name.get_fontproperties() == wanted != text.font("骨直", name.get_size(), True, "ja"), family


@pytest.mark.parametrize(
    ("name", "region"), [("房價面積", "zh-TW"), ("房价面积", "zh-CN"), ("家の価格", "ja"), ("가격", "ko")]
)
def test_an_english_report_takes_the_region_from_its_names(name, region):
    assert fonts.region_of(renamed(synthetic("linear"), "x0", name), "en") == region


def test_without_a_font_a_warning_names_the_one_to_install(no_system_fonts):
    report = renamed(renamed(synthetic("linear"), "x0", "가격"), "x1", "น้ำหนัก")
    for _ in range(2):  # a strict build must hear of it every time
        with warnings.catch_warnings(record=True, action="always") as caught:
            plots.image(report, "effects", PLAIN, "svg")
        korean, thai = (str(warning.message) for warning in caught)
        assert "Noto Sans CJK" in korean and "Noto Sans Thai" in thai


def test_the_signature_changes_when_a_font_goes(noto, request):
    before = fonts.signature("房價", "en")
    assert fonts.signature("price", "en") == "" and before != fonts.signature("房價", "zh-CN")
    request.getfixturevalue("no_system_fonts")
    assert fonts.signature("房價", "en") != before
