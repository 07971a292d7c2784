"""The options as the command line shows them. Their types and defaults come from the settings."""

from collections.abc import Container, Mapping
from typing import Any

import click
from msgspec import inspect

from regreport.api.options import FIELDS, OPPOSITES, TABLES, checked, flag, kind_of, split_list
from regreport.render.sections import SECTIONS

# Heading: {option: (what it takes, help)}
HELP: dict[str, dict[str, tuple[str, str]]] = {
    "Output": {
        "output": ("FILE", "Where to write: .pdf, .html, .json, .docx or .md. May repeat."),
        "fragment": ("", "Write HTML for embedding in another page."),
        "sections": ("LIST", f"Only these of: {', '.join(SECTIONS)}."),
        "templates": ("DIR", "A folder whose files override the built-in templates."),
        "lang": ("", "The report's language."),
        "title": ("TEXT", "The report's title."),
        "author": ("TEXT", "The report's author."),
        "notes": ("TEXT", "Your own notes, shown in the report."),
        "label": ("NAME=TEXT", "What the reader sees in place of a column's name. May repeat."),
        "unit": ("NAME=TEXT", "A column's unit, such as price=USD. May repeat."),
        "no_points": ("", "For confidential data: binned plots, and no single row's value in any output."),
        "fail_on": ("", "Write the report, then exit 1 if a check is this bad."),
    },
    "Columns": {
        "target": ("NAME", "The column to explain; otherwise the last one."),
        "focus": ("NAME", "The column that the question is about. It is always kept."),
        "predictors": ("LIST", "Use only these columns."),
        "exclude": ("LIST", "Leave these columns out."),
        "keep": ("LIST", "Never drop these in a search."),
        "categorical": ("LIST", "Treat these columns as labels."),
        "order": ("NAME=a,b,c", "The order of a column's levels; the first is the reference. May repeat."),
        "reference": ("NAME=LEVEL", "The level that a column's others are compared with. May repeat."),
        "formula": ("TEXT", "The model as written: 'y ~ a + log(b) + a:c + I(x**2)'."),
        "family": ("", "The kind of regression; otherwise it follows from the target."),
        "event": (
            "LABEL",
            "The outcome whose probability is modelled; otherwise the report says which it chose.",
        ),
        "missing": ("", "Drop rows with gaps, or fill the gaps; auto drops only if few rows are lost."),
    },
    "How the rows were collected": {
        "group": ("NAME", "Rows that share this column's value belong together; otherwise it is looked for."),
        "no_group": ("", "Treat the rows as independent, though a group was found."),
        "time": ("NAME", "The rows are a series in this column's order; otherwise it is looked for."),
        "no_time": ("", "Treat the rows as unordered, though a time order was found."),
        "keep_copies": ("", "Count rows that repeat earlier rows exactly; otherwise copies count once."),
        "absorb": ("LIST", "Fixed effects: adjusted for, and left out of tables and sentences."),
        "exposure": ("NAME", "The time or size at risk of a count: its log is an offset."),
        "trials": ("NAME", "The target counts successes out of this many."),
        "weights": ("NAME", "Sampling weights."),
        "frequency": ("NAME", "Each row stands for this many rows."),
    },
    "Reading the file (detected unless given)": {
        "sheet": ("NAME", "The sheet of a workbook."),
        "sep": ("CHAR", "The character between cells."),
        "decimal": ("", "The decimal mark."),
        "encoding": ("NAME", "The text encoding, such as utf-8, cp1252 or big5."),
        "na": ("LIST", "More spellings of a missing value, such as -999."),
        "as_written": (
            "LIST",
            "Take these columns' cells as written: no label merged, no code read as a gap.",
        ),
        "date_order": ("", "Whether 01/02/2020 has the day or the month first."),
    },
    "Models": {
        "model": ("NAME", "The search or candidate to show in detail; otherwise the recommended one."),
        "sl_enter": ("P", "The p-value at which a term enters a search."),
        "sl_stay": ("P", "The p-value at which a term stays in a search."),
        "degree": ("N", "The highest power that the polynomial model tries."),
        "interactions": ("", "Let the polynomial model try every product of two columns."),
        "no_interactions": ("", "Let no model try products of columns."),
        "gradient_descent": ("", "Add a fit by gradient descent."),
        "learning_rate": ("RATE", "Its step size; otherwise one that converges."),
        "dropout": ("SHARE", "Its input dropout."),
        "noise": ("SD", "Its input noise, in standard deviations of each column."),
    },
    "Validation": {
        "folds": ("N", "Folds of the cross-validation; otherwise set by the number of rows."),
        "seed": ("N", "The seed of the folds and resamples."),
    },
    "Decisions (two classes)": {
        "threshold": ("P", "Predict the event from this probability up."),
        "cost_ratio": (
            "RATIO",
            "Set the threshold by the cost of a missed event over that of a false alarm.",
        ),
    },
    "Long tables": {
        "scheduler": ("ADDRESS", "Run the passes over the rows on this Dask cluster."),
    },
}


class GroupedCommand(click.Command):
    """Lists its options under the headings of HELP."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [option for option in self.get_params(ctx) if isinstance(option, click.Option)]
        records = {option.name: record for option in options if (record := option.get_help_record(ctx))}
        groups = {title: [records.pop(n) for n in names if n in records] for title, names in HELP.items()}
        for title, rows in (groups | {"Other": list(records.values())}).items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows, col_max=34)


def parameters(names: Container[str] = FIELDS) -> list[click.Parameter]:
    return [
        _option(name, *words) for group in HELP.values() for name, words in group.items() if name in names
    ]


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    """The options that the user typed, checked."""
    typed = {name: value for name, value in values.items() if value not in (None, ())}
    for name, value in typed.items():
        if isinstance(value, tuple) and name not in ("output", *TABLES):
            typed[name] = [item for text in value for item in split_list(text)]
    return checked(typed, flag)


def _option(name: str, metavar: str, text: str) -> click.Option:
    """No option has a default here, so that one left out cannot override the config."""
    kind, default = kind_of(name), FIELDS[name].default
    if isinstance(kind, inspect.BoolType):
        if name in (*OPPOSITES, *OPPOSITES.values()):
            return click.Option([flag(name)], is_flag=True, default=None, help=text)
        undo = name.removeprefix("no_") if name.startswith("no_") else f"no_{name}"
        return click.Option([f"{flag(name)}/{flag(undo)}"], default=None, help=text)
    if isinstance(kind, inspect.LiteralType):
        metavar = "|".join(map(str, kind.values))
        if len(metavar) > 30:
            metavar, text = "NAME", f"{text} One of: {', '.join(map(str, kind.values))}."
    return click.Option(
        ["-o", flag(name)] if name == "output" else [flag(name)],
        metavar=metavar,
        multiple=isinstance(kind, inspect.VarTupleType | inspect.DictType),
        help=f"{text} [default: {default}]" if default and name not in TABLES else text,
    )
