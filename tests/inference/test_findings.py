from types import SimpleNamespace

import numpy as np
import pytest

import regreport
from regreport.inference.findings import model_findings
from tests.workbench import normal_table


def found(report, kind):
    return [finding for finding in report.findings if finding.kind == kind]


def with_a_pure_level():
    table = normal_table(0, 400, 2, [1.5]).assign(y=lambda table: table.y > 0)
    table["site"] = np.tile(["a", "b"], 200)
    table.loc[table.index[table.y][:2], "site"] = "c"
    return table


def test_separation_counts_its_rows_and_says_which_model_has_it():
    for model, in_model in (("all_in", 1), ("backward_bic", 0)):
        report = regreport.build(with_a_pure_level(), target="y", model=model)
        (finding,) = found(report, "separation")
        assert (finding.columns, finding.values) == (
            ["site"],
            {"complete": 0, "rows": 2, "in_model": in_model},
        )


def test_complete_separation_covers_every_row():
    table = normal_table(2, 80, 2).assign(y=lambda table: table.x0 + table.x1 > 0)
    (finding,) = found(regreport.build(table, model="all_in"), "separation")
    assert finding.values == {"complete": 1, "rows": 80, "in_model": 1}


@pytest.mark.parametrize(("rows", "kinds"), [(11, []), (40, ["unstable"])])
def test_tiny_halves_show_no_instability(rows, kinds):
    model = SimpleNamespace(name="forward_bic", fit={}, terms=["x"], coefficients=["Intercept", "x"])
    assert [finding.kind for finding in model_findings(model, {"x": 0.2}, rows)] == kinds
