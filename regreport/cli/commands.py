"""The command line. Heavy libraries load only once a command has passed its checks."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from regreport.api import functions as api
from regreport.api import output
from regreport.api.config import DEFAULT_CONFIG, with_config
from regreport.api.files import check_outputs, write_files
from regreport.api.gate import enforce
from regreport.api.options import Delivery, pick
from regreport.api.rewording import reconfigured
from regreport.cli.console import guarded, notice, say
from regreport.cli.options import HELP, GroupedCommand, given, parameters
from regreport.cli.progress import Progress
from regreport.cli.second_process import SecondProcess
from regreport.cli.terminal import tell
from regreport.errors import RegreportError
from regreport.render.text import printable
from regreport.report import storage
from regreport.settings import Presentation

COMPRESSED = (".gz", ".bz2", ".xz", ".zip", ".zst")
READING = ("sheet", "sep", "decimal", "encoding", "na", "date_order")
RENDERING = {*HELP["Output"], "order"}
FILE = click.Path(path_type=Path, readable=False)
CONFIG: list[click.Parameter] = [
    click.Option(
        ["--config"],
        type=FILE,
        metavar="FILE",
        help=f"Options in TOML, or an earlier report's JSON; otherwise {DEFAULT_CONFIG}, if it is here.",
    ),
    click.Option(["--no-config"], is_flag=True, help=f"Ignore {DEFAULT_CONFIG}."),
]


@click.group(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Exit status: 0 done; 1 a gate tripped or diff found material changes; 2 bad input or usage, "
    "or too little memory or disk; 3 a fault in regreport.",
)
@click.version_option(package_name="regreport", message="regreport %(version)s")
def main() -> None:
    """Turn a table into a regression report. Start with: regreport build data.csv"""


@main.command(
    cls=GroupedCommand,
    params=parameters() + CONFIG,
    epilog="""A LIST takes commas, or the option may repeat. Put a name that holds a comma in double quotes:
    --exclude '"Weight, kg",id'""",
)
@click.argument("data")
@guarded
def build(data: str, config: Path | None, no_config: bool, **typed: Any) -> None:
    """Analyse a table and write its report.

    DATA is a CSV, TSV, Excel, Parquet, Stata, SPSS or SAS file, a folder of Parquet files, or - for
    standard input.
    Without -o, the report is DATA's stem + "-report.pdf" in the current folder.
    """
    config = _find_config(config, no_config)
    options = with_config(config, given(typed))
    if not options.get("output"):
        options["output"] = (_default_output(data, pick(Presentation, options)),)
    delivery = pick(Delivery, options)
    _check_fragment(typed["fragment"], delivery)
    presentation = pick(Presentation, options)
    with SecondProcess(delivery.output, presentation) as render_all, Progress() as progress:
        report = api.run(data, options, config, progress, render_all)
    tell("build", presentation, report=report)
    _announce(delivery.output)
    enforce(report, delivery.fail_on)


@main.command(cls=GroupedCommand, params=parameters(RENDERING) + CONFIG)
@click.argument("saved", metavar="REPORT.json", type=FILE)
@guarded
def render(saved: Path, config: Path | None, no_config: bool, **typed: Any) -> None:
    """Write a saved report in any format, without refitting.

    Of a config's options, only fragment, sections, templates, lang, label, unit, order and no-points apply.
    --order changes how levels are shown; their reference stays.
    """
    options = given(typed)
    delivery = pick(Delivery, options)
    if not delivery.output:
        raise click.UsageError("Say where to write, such as: -o report.pdf")
    _check_fragment(typed["fragment"], delivery)
    config = _find_config(config, no_config)
    configured = with_config(config, {})
    presentation = pick(Presentation, configured | options)
    outputs, inputs = [Path(name) for name in delivery.output], [saved, config or saved]
    output.check(outputs, presentation, inputs)
    report = api.load(saved)
    report = reconfigured(report, configured, options)
    with SecondProcess(delivery.output, presentation) as render_all, Progress("writing"):
        output.save(report, outputs, presentation, inputs, render_all)
    _announce(delivery.output)
    enforce(report, delivery.fail_on)


@main.command(cls=GroupedCommand, params=parameters(READING))
@click.argument("saved", metavar="REPORT.json", type=FILE)
@click.argument("new")
@click.option("-o", "--output", "out", type=FILE, metavar="FILE", required=True, help="A .csv or .parquet.")
@guarded
def predict(saved: Path, new: str, out: Path, **typed: Any) -> None:
    """Score new rows with a saved report's model.

    NEW is a table in any format that build reads. The output has its rows and columns, and adds the
    prediction, its 95% interval or each class's probability, and flags for doubtful rows.
    """
    reading, inputs = given(typed), [saved, Path(new)]
    check_outputs([out], [".csv", ".parquet"], inputs)
    if (
        Path(new).is_dir()
        and out.suffix.lower() != ".csv"
        and out.resolve().is_relative_to(Path(new).resolve())
    ):
        raise RegreportError(f"The output {out} would become part of the table {new}. Write it elsewhere.")
    report = api.load(saved)

    from regreport.predict.score import Scoring
    from regreport.predict.spreadsheet import to_csv
    from regreport.predict.to_parquet import to_parquet

    scored = Scoring(report)
    with Progress("scoring"):
        batches, is_text = scored.batches(new, **reading), out.suffix.lower() == ".csv"
        write_files(
            {out: to_csv(batch.frame for batch in batches) if is_text else to_parquet(batches)}, inputs
        )
    tell("predict", Presentation(), report=report, scored=scored)
    _announce([out])


@main.command(params=parameters(("templates", "lang")))
@click.argument("old", metavar="OLD.json", type=FILE)
@click.argument("new", metavar="NEW.json", type=FILE)
@click.option(
    "-o", "--output", "outs", type=FILE, metavar="FILE", multiple=True, help="Also write .md, .html or .json."
)
@guarded
def diff(old: Path, new: Path, outs: tuple[Path, ...], **typed: Any) -> None:
    """Say what changed between two saved reports.

    Exits 1 if a change is material: large enough to matter, and more than sampling noise.
    """
    presentation = Presentation(**given(typed))
    check_outputs(outs, [".md", ".html", ".json"], [old, new])
    changes = api.diff(old, new)

    from regreport.changes.show import show

    text = show(changes, "terminal", presentation)
    write_files({out: show(changes, out.suffix.lower(), presentation).encode() for out in outs}, [old, new])
    say(text.rstrip())
    _announce(outs)
    if changes.material:
        sys.exit(1)


@main.command()
def schema() -> None:
    """Print the JSON Schema of a saved report."""
    click.echo(storage.schema(), nl=False)


def _find_config(config: Path | None, no_config: bool) -> Path | None:
    if config is None and not no_config and DEFAULT_CONFIG.is_file():
        notice(f"Using the options in {DEFAULT_CONFIG} (--no-config ignores them).")
        return DEFAULT_CONFIG
    return config


def _check_fragment(typed: bool | None, delivery: Delivery) -> None:
    if typed and not any(name.lower().endswith(".html") for name in delivery.output):
        raise click.UsageError("--fragment needs an output that ends in .html.")


def _default_output(data: str, presentation: Presentation) -> str:
    path = Path("stdin" if data == "-" else os.path.abspath(data))  # noqa: PTH100 (a link keeps its own name)
    stem = Path(path.stem).stem if path.suffix.lower() in COMPRESSED else path.stem
    return f"{stem}-report{'.html' if presentation.fragment else '.pdf'}"


def _announce(outputs: Iterable[str | Path]) -> None:
    for name in outputs:
        say(f"Wrote {printable(click.format_filename(name))}")
