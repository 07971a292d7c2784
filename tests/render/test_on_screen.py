"""The HTML file in Chromium: on a phone, and in a column as narrow as a documentation theme's."""

import pytest

from tests.commands import example
from tests.embed.test_in_a_browser import browser  # noqa: F401

NARROWEST_THEME = 688  # Material for MkDocs, beside both its sidebars; furo has 736
TABLES = """() => [...document.querySelectorAll(".scroll")].map(box => ({
  caption: box.querySelector("caption").textContent,
  scrolls: box.scrollWidth > box.clientWidth + 1,
  hints: parseFloat(getComputedStyle(box, "::before").height) > 0,
  focusable: box.getAttribute("tabindex") == "0",
}))"""


@pytest.fixture(scope="module", params=["houses", "churn"])
def page(request, browser, tmp_path_factory):  # noqa: F811
    path = tmp_path_factory.mktemp("screen") / "report.html"
    example(request.param).save(path)
    opened = browser.new_page()
    opened.goto(path.as_uri())
    yield opened
    opened.close()


def test_on_a_phone_the_figure_fits_and_a_table_that_scrolls_says_so(page):
    page.set_viewport_size({"width": 400, "height": 800})
    figure = page.locator(".page-one img").bounding_box()
    assert figure["x"] >= 0 and figure["x"] + figure["width"] <= 400
    scrolling = [table for table in page.evaluate(TABLES) if table["scrolls"]]
    assert scrolling and all(table["hints"] and table["focusable"] for table in scrolling)


def test_every_table_fits_a_themes_column(page):
    page.set_viewport_size({"width": NARROWEST_THEME + 32, "height": 800})
    assert not [table["caption"] for table in page.evaluate(TABLES) if table["scrolls"] or table["hints"]]


def test_a_card_line_leads_to_its_check_below_the_contents(page):
    page.set_viewport_size({"width": 1000, "height": 600})
    page.get_by_role("link", name="Independent rows").click()
    contents, heading = (page.locator(part).bounding_box() for part in ("nav", "#check-independence"))
    assert contents["y"] == 0 and contents["height"] <= heading["y"] < 300
