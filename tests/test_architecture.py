"""Data flows one way: what computes draws nothing, and what renders sees only the Report."""

import ast
import gc
import re
import subprocess
import sys
import tracemalloc

import regreport
from regreport.families import FAMILIES
from tests.workbench import ROOT, normal_table

ANALYSIS = ("analysis", "read", "design", "search", "solvers", "models", "sampling", "inference", "checks")

# Each may import only from those before it, so there can be no circle.
LAYERS = """errors arrays confidence settings parallel report read design families prepare solvers search
sampling models describe validation inference explain checks analysis render changes predict
api embed cli""".split()  # noqa: SIM905
SOURCE = sorted((ROOT / "regreport").rglob("*.py"))
FAMILY_NAMES = "|".join(FAMILIES)
# Comparing a family or its name with a particular one, or asking whether it is of a particular class.
QUESTION = re.compile(
    rf"""(family|\.name)\b[^\n]{{0,12}}(==|!=|\bin\b|\bis\b)\s*[(\[{{]?["']({FAMILY_NAMES})["']"""
    rf"""|["']({FAMILY_NAMES})["']\s*(==|!=)|isinstance\([\w.]*family\b|match [\w.]*family\b"""
)


def layer_of(path):
    return path.relative_to(ROOT / "regreport").parts[0].removesuffix(".py")


def imports_of(path):
    """The layers that a file imports from, also inside functions and for types alone."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [(prefix + alias.name).split(".") for alias in node.names]
            yield from (name[1] for name in names if name[0] == "regreport" and len(name) > 1)


def test_folders_import_only_from_earlier_layers():
    upward = [
        f"{path.relative_to(ROOT)} imports {layer}"
        for path in SOURCE
        if not layer_of(path).startswith("__")
        for layer in set(imports_of(path)) - {"templates"}
        if LAYERS.index(layer) > LAYERS.index(layer_of(path))
    ]
    assert not upward


def test_only_the_families_ask_which_family_it_is():
    assert QUESTION.search('if data.family == "linear":') and QUESTION.search("family.name in ('gamma',)")
    files = [path for path in SOURCE if layer_of(path) != "families"] + sorted(
        (ROOT / "templates").rglob("*.html")
    )
    asked = [
        f"{path.relative_to(ROOT)}: {found[0]}"
        for path in files
        for found in QUESTION.finditer(path.read_text("utf-8"))
    ]
    assert not asked


def imported_by(program):
    listing = f"import sys\n{program}\nprint(*sys.modules)"
    return set(
        subprocess.run(
            [sys.executable, "-c", listing], capture_output=True, text=True, check=True
        ).stdout.split()
    )


def test_the_analysis_imports_nothing_that_presents():
    modules = imported_by(
        "from regreport.analysis import analyse\nfrom regreport.settings import Settings\n"
        f"analyse({str(ROOT / 'examples/mtcars.csv')!r}, Settings())"
    )
    assert "regreport.search.stepwise" in modules
    assert not modules & {"matplotlib", "jinja2", "click", "weasyprint"}


def test_rendering_imports_nothing_that_computes(tmp_path):
    regreport.build(ROOT / "examples/mtcars.csv").save(tmp_path / "report.json")
    modules = imported_by(
        f"import regreport\nreport = regreport.load({str(tmp_path / 'report.json')!r})\n"
        f"report.save({str(tmp_path / 'report.html')!r})"
    )
    assert "regreport.render.html" in modules
    assert not modules & {"pandas", "statsmodels", *(f"regreport.{name}" for name in ANALYSIS)}


def test_a_long_table_is_never_copied_whole():
    """The command collects garbage rarely, so a reference cycle that held a block would hold them all."""
    table = normal_table(0, 400_000, 20, [1, 0.5])
    regreport.build(table[:100])
    gc.disable()
    tracemalloc.start()
    try:
        regreport.build(table)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        gc.enable()
    assert peak < 3 * table.memory_usage().sum()  # the design, with its powers, is three times the table
