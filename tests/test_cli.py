import gzip
import subprocess
import sys
import warnings
from pathlib import Path

import pandas as pd
import pytest
from msgspec.structs import replace

import regreport
from regreport.report.checks import Check
from tests.commands import CARS, EXAMPLES, example, refused, run

SMALL = ("--predictors", "wt,hp")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def analysis_does(monkeypatch, action):
    monkeypatch.setattr(
        "regreport.analysis.analyse", lambda source, settings, progress, **_: action(progress)
    )


@pytest.mark.parametrize(
    ("arguments", "status"),
    [(["--help"], 0), (["--version"], 0), (["build", "--help"], 0), (["build", "x.csv", "--seed", "x"], 2)],
)
def test_help_and_usage_errors_import_nothing_heavy(arguments, status):
    command = [sys.executable, "-X", "importtime", "-m", "regreport", *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.returncode == status
    assert "click" in imported
    assert not imported & {"numpy", "pandas", "jinja2", "matplotlib"}


def test_the_default_output_is_a_pdf_in_the_current_folder():
    Path("data").mkdir()
    Path("data/cars.csv.gz").write_bytes(gzip.compress(CARS.read_bytes()))
    result = run("build", "data/cars.csv.gz", *SMALL, "--sections", "summary")
    assert result.stdout.endswith("Wrote cars-report.pdf\n")
    assert Path("cars-report.pdf").read_bytes().startswith(b"%PDF")


def test_html_from_the_json_is_the_html_of_the_run():
    assert run("build", CARS, *SMALL, "-o", "run.html", "-o", "run.json").exit_code == 0
    assert run("render", "run.json", "-o", "again.html", "-o", "again.json").exit_code == 0
    assert Path("again.html").read_bytes() == Path("run.html").read_bytes()
    assert Path("again.json").read_bytes() == Path("run.json").read_bytes()


def test_render_can_retitle():
    example("mtcars").save("a.json")
    run("render", "a.json", "--title", "Fuel", "-o", "b.json")
    assert regreport.load("b.json").settings.title == "Fuel"


def test_the_summary(monkeypatch):
    report = example("houses")
    analysis_does(monkeypatch, lambda _: report)
    result = run("build", EXAMPLES / "houses.csv", "-o", "out.json")
    assert "price" in result.stderr
    assert "--target" in result.stderr
    text = " ".join(result.stdout.split())
    assert f"{round(report.validation.headline['median_miss'], -2):,.0f}" in text
    assert all(part in text for part in ("area", "Recommended", "Checks"))


def test_notices_of_the_encoding_and_the_family():
    cars = pd.read_csv(CARS)[["car", "wt", "gear"]].rename(columns={"wt": "durée à côté"})
    cars.to_csv("cars.csv", index=False, encoding="cp1252")
    notices = run("build", "cars.csv", "--target", "gear", "-o", "out.json").stderr
    assert "--encoding" in notices
    assert "--family" in notices
    assert "--target" not in notices


def test_names_reach_the_terminal_as_harmless_text():
    cars = pd.read_csv(CARS)[["wt", "mpg"]].set_axis(["<b>w&t\x1b[2J", "m\x07pg\u202e"], axis=1)
    cars.to_csv("cars.csv", index=False)
    output = run("build", "cars.csv", "-o", "out.json", color=True).output
    assert "<b>w&t" in output
    assert not set(output) & set("\x1b\x07\u202e")


def test_a_column_with_a_comma_in_its_name():
    pd.read_csv(CARS)[["wt", "hp", "mpg"]].rename(columns={"wt": "Weight, t"}).to_csv("cars.csv", index=False)
    for spelling in ('"Weight, t"', "Weight, t"):
        assert run("build", "cars.csv", "--exclude", spelling, "-o", "out.json").exit_code == 0
        assert regreport.load("out.json").data.predictors == ["hp"]


@pytest.mark.parametrize(
    ("verdict", "level", "status"),
    [
        ("ok", "caution", 0),
        ("not_judged", "caution", 0),
        ("caution", "caution", 1),
        ("caution", "problem", 0),
        ("problem", "caution", 1),
        ("problem", "problem", 1),
    ],
)
def test_the_gate_trips_after_the_report_is_written(verdict, level, status):
    replace(example("mtcars"), checks={"normality": Check(verdict)}).save("in.json")
    result = run("render", "in.json", "--fail-on", level, "-o", "out.json")
    assert result.exit_code == status
    assert ("normality" in result.stderr) == bool(status)
    assert Path("out.json").exists()


def test_the_gate_of_build_in_both_forms():
    table = pd.read_csv(CARS)[["wt", "mpg"]]
    table.loc[0] = [15, 90]
    table.to_csv("outlier.csv", index=False)
    assert (
        run("build", "outlier.csv", "--model", "all_in", "--fail-on", "problem", "-o", "out.json").exit_code
        == 1
    )
    with pytest.raises(regreport.ChecksFailed, match="influence") as failure:
        regreport.build("outlier.csv", model="all_in", fail_on="problem")
    assert failure.value.report == regreport.load("out.json")


def test_a_missing_input():
    assert "absent.csv" in refused("build", "absent.csv")
    assert "absent.json" in refused("render", "absent.json", "-o", "out.html")
    assert not list(Path().iterdir())


@pytest.mark.parametrize(("failure", "status"), [(KeyboardInterrupt, 130), (MemoryError, 2), (KeyError, 3)])
def test_other_endings_are_not_mistaken_for_a_gate(failure, status, monkeypatch):
    def fail(_):
        raise failure

    analysis_does(monkeypatch, fail)
    result = run("build", CARS)
    assert result.exit_code == status
    assert ("Traceback" in result.stderr) == (status == 3)
    assert not list(Path().iterdir())


def test_a_warning_is_one_line_said_once(monkeypatch):
    report = example("mtcars", target="mpg")

    def warn(_):
        warnings.simplefilter("always")
        for _ in range(2):
            warnings.warn("No font.\n  Install one.", stacklevel=1)
        return report

    analysis_does(monkeypatch, warn)
    lines = run("build", CARS, "-o", "out.json").stderr.splitlines()
    assert [line for line in lines if "font" in line] == ["Warning: No font. Install one."]


def test_ctrl_c_while_the_program_loads():
    program = (
        "import sys\n"
        "class Interrupt:\n"
        "    def find_spec(name, *where):\n"
        "        if name == 'regreport.cli.commands':\n"
        "            raise KeyboardInterrupt\n"
        "sys.meta_path.insert(0, Interrupt)\n"
        "from regreport.__main__ import run\n"
        "run()"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (130, "Interrupted.\n")
