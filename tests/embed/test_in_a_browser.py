"""The two example sites, in Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.commands import EXAMPLES
from tests.sites import mkdocs, sphinx

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# Each report gives way to an empty box of its size, so that lengths in the host can be compared too.
STYLES_WITH_AND_WITHOUT = """() => {
  const host = [...document.querySelectorAll("html, body, body *")].filter(e => !e.closest("div.regreport"));
  const styles = () => host.map(element => {
    const style = getComputedStyle(element);
    return element.tagName + [...style].map(name => `; ${name}: ${style.getPropertyValue(name)}`).join("");
  });
  const reports = document.querySelectorAll("div.regreport");
  reports.forEach(report => report.style.display = "flow-root");  // inner margins count in its height
  const before = styles();
  for (const report of reports) {
    const box = document.createElement("div");
    box.style.height = `${report.getBoundingClientRect().height}px`;
    box.style.margin = getComputedStyle(report).margin;
    report.replaceWith(box);
  }
  const after = styles();
  return {compared: host.length, changed: before.flatMap((style, i) => {
    const now = new Set(after[i].split("; "));
    return style.split("; ").filter(each => !now.has(each)).map(each => `${host[i].tagName} ${each}`);
  })};
}"""
# A wide table or plot scrolls inside its own box; anything else must lie within the window.
OVERFLOWING = """() => {
  const scrolled = ({parentElement: box}) =>
    box.closest("div.regreport") && (getComputedStyle(box).overflowX == "auto" || scrolled(box));
  const outside = ({left, right}) => left < -0.5 || right > 400.5;
  return [...document.querySelectorAll("div.regreport, div.regreport *")]
    .filter(element => outside(element.getBoundingClientRect()) && !scrolled(element))
    .map(element => element.outerHTML.slice(0, 80));
}"""


@pytest.fixture(scope="module")
def browser():
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=QUIET)


@pytest.fixture(scope="module", params=["sphinx", "mkdocs"])
def site(request, tmp_path_factory):
    examples = tmp_path_factory.mktemp("sites") / "examples"
    shutil.copytree(EXAMPLES, examples, ignore=shutil.ignore_patterns("_build", "site", ".cache"))
    if request.param == "mkdocs":
        mkdocs(examples / "mkdocs")
        return examples / "mkdocs/site"
    assert sphinx(examples / "sphinx") == ""
    return examples / "sphinx/_build/html"


@pytest.fixture
def visit(browser):
    """Open a file on a phone's width; give the page and the addresses asked for. Only local files load."""
    context = browser.new_context(viewport={"width": 400, "height": 800})

    def visit(path):
        page, asked = context.new_page(), []
        page.on("request", lambda request: asked.append(request.url))
        page.route("**/*", lambda to: to.continue_() if to.request.url.startswith("file:") else to.abort())
        page.goto(path.as_uri())
        return page, {address for address in asked if not address.startswith("data:")} - {path.as_uri()}

    yield visit
    context.close()


def test_the_hosts_styles_are_unchanged(site, visit):
    page, _ = visit(site / "index.html")
    assert page.locator("div.regreport").count() == 2
    result = page.evaluate(STYLES_WITH_AND_WITHOUT)
    assert result["compared"] > 20
    assert result["changed"] == []


def test_a_leak_and_an_overflow_would_be_seen(visit, tmp_path):
    leaky = '<p>Host</p><div class="regreport"><style>p {color: red}</style><hr style="width: 500px"></div>'
    (tmp_path / "leaky.html").write_text(leaky)
    page, _ = visit(tmp_path / "leaky.html")
    assert page.evaluate(OVERFLOWING) == ['<hr style="width: 500px">']
    assert "P color: rgb(255, 0, 0)" in page.evaluate(STYLES_WITH_AND_WITHOUT)["changed"]


def test_the_reports_fetch_nothing(site, visit, tmp_path):
    page, asked = visit(site / "index.html")
    assert all(address.startswith(site.as_uri()) for address in asked)
    reports = page.locator("div.regreport").evaluate_all("all => all.map(report => report.outerHTML)")
    (tmp_path / "alone.html").write_text('<meta charset="utf-8">' + "".join(reports), "utf-8")
    alone, asked = visit(tmp_path / "alone.html")
    assert asked == set()
    assert alone.evaluate("document.images.length > 2 && [...document.images].every(i => i.naturalWidth)")
    assert alone.locator("script").count() == 0


@pytest.mark.parametrize("name", ["index.html", "details.html"])
def test_nothing_overflows_at_400_px(site, visit, name):
    page, _ = visit(site / name)
    assert page.locator("div.regreport table").count() > 1
    assert page.evaluate(OVERFLOWING) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


@pytest.mark.parametrize("site", ["mkdocs"], indirect=True)
def test_the_examples_dark_switch_works(site, visit):
    page, _ = visit(site / "index.html")
    colour = "getComputedStyle(document.querySelector('div.regreport p')).color"
    light = page.evaluate(colour)
    page.locator("[data-bs-theme-value=dark]").dispatch_event("click")
    assert page.evaluate("document.documentElement.dataset.bsTheme") == "dark"
    assert page.evaluate(colour) != light
