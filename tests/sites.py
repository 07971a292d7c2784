"""Build Sphinx and MkDocs sites in this process, and count the work that they do."""

import shutil
from collections import Counter
from io import StringIO

from bs4 import BeautifulSoup
from mkdocs.commands.build import build
from mkdocs.config import load_config
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace, patch_docutils

from tests.commands import CARS, example


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def add_cars(folder):
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(CARS, folder / "cars.csv")
    example("mtcars").save(folder / "cars.json")


def page(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


def sphinx(source, builder="html", **options):
    """The warnings of a strict build, which is checked to fail if and only if there are any."""
    warnings, built = StringIO(), source / "_build"
    with patch_docutils(source), docutils_namespace():
        folders = (source, source, built / builder, built / "doctrees")
        app = Sphinx(*folders, builder, status=None, warning=warnings, warningiserror=True, **options)
        app.build()
    assert bool(app.statuscode) == bool(warnings.getvalue())
    return warnings.getvalue()


def mkdocs(folder):
    build(load_config(str(folder / "mkdocs.yml"), strict=True))


def assert_ids_are_unique_and_links_stay_in_their_report(soup):
    ids = Counter(each["id"] for each in soup.select("[id]"))
    assert [name for name, times in ids.items() if times > 1] == []
    for report in soup.select("div.regreport"):
        links = {link["href"] for link in report.select("a[href]")}
        assert links
        assert links <= {"#" + each["id"] for each in report.select("[id]")}
