"""Data flows one way: what computes draws nothing, and what renders sees only the Report."""

import gc
import subprocess
import sys
import tracemalloc

import regreport
from tests.workbench import ROOT, normal_table

ANALYSIS = ("analysis", "read", "design", "search", "solvers", "models", "sampling", "inference", "checks")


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
