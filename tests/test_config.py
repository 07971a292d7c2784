from pathlib import Path

import pandas as pd
import pytest

import regreport
from regreport.api.config import with_config
from tests.commands import CARS, EXAMPLES, example, refused, run


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_config_in_the_folder_is_announced_and_the_command_line_wins():
    Path("regreport.toml").write_text(
        'target = "qsec"\npredictors = ["wt", "hp"]\nsl-enter = 0.2\nseed = 5\ninteractions = true\n'
        'output = "out.json"\n'
    )
    result = run("build", CARS, "--seed", 1, "--no-interactions")
    assert "regreport.toml" in result.stderr
    settings = regreport.load("out.json").settings
    assert (settings.target, settings.predictors, settings.sl_enter) == ("qsec", ("wt", "hp"), 0.2)
    assert (settings.seed, settings.interactions) == (1, False)


def test_the_config_can_be_ignored():
    Path("regreport.toml").write_text("nonsense")
    assert run("build", CARS, "--no-config", "--predictors", "wt", "-o", "out.json").exit_code == 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('traget = "mpg"', "traget in c.toml is not an option. Did you mean target?"),
        ("seed = 1.5", "seed in c.toml must be a whole number"),
        ("exclude = [[1]]", "exclude in c.toml must be a list of text"),
        ("target = mpg", "c.toml is not valid TOML"),
        ("[build]\nseed = 1", "section [build]"),
    ],
)
def test_a_bad_config(text, expected):
    Path("c.toml").write_text(text)
    assert expected in refused("build", CARS, "--config", "c.toml")


def test_a_missing_config():
    assert "Cannot read the config c.toml" in refused("build", CARS, "--config", "c.toml")


def test_paths_start_at_the_config():
    Path("project").mkdir()
    Path("project/c.toml").write_text('output = ["a.pdf"]\ntemplates = "look"')
    options = with_config(Path("project/c.toml"), {})
    assert (Path(options["output"][0]), Path(options["templates"])) == (
        Path("project/a.pdf"),
        Path("project/look"),
    )


def test_a_report_pins_what_it_guessed_and_may_be_built_over():
    table = pd.read_csv(EXAMPLES / "churn.csv")[["tenure", "fee", "churned"]].head(120)
    regreport.build(table, seed=9, output="report.json")
    table.assign(extra=table.fee % 3).to_csv("next.csv", index=False)
    assert run("build", "next.csv", "--config", "report.json", "-o", "report.json").exit_code == 0
    report = regreport.load("report.json")
    assert report.data.source == "next.csv"
    settings = report.settings
    assert (settings.target, settings.family, settings.event, settings.seed) == (
        "churned",
        "logistic",
        "yes",
        9,
    )


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"target": "churned"}, ("churned", "logistic", "yes")),
        ({"formula": "churned ~ fee"}, ("churned", "logistic", "yes")),
        ({"target": "fee"}, ("fee", None, None)),
        ({"formula": "fee ~ age"}, (None, None, None)),
        ({"family": "linear"}, ("churned", "linear", None)),
    ],
)
def test_pins_give_way_with_the_choice_that_they_followed_from(given, expected):
    example("churn").save("old.json")
    options = with_config(Path("old.json"), given)
    assert (options["target"], options["family"], options["event"]) == expected


def test_a_report_of_a_transformed_target_is_a_config():
    first = regreport.build(CARS, formula="log(mpg) ~ wt + hp", output="old.json")
    again = regreport.build(CARS, config="old.json")
    assert (again.data.target, again.data.logged, again.model) == ("mpg", True, first.model)
