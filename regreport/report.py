"""The one result of a run. Every format, `diff` and `predict` read only this."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct, json

from regreport.records.checks import Check
from regreport.records.classification import Classification
from regreport.records.comparison import Candidate, NoiseTest, Validation
from regreport.records.data import Data
from regreport.records.findings import CompleteCases, Finding
from regreport.records.model import Coefficient, Model
from regreport.records.profile import Profile
from regreport.records.selection import Resampling, Search, Subset
from regreport.settings import Presentation, Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

SCHEMA_VERSION = 1


class Report(Struct, frozen=True):
    """A regression report: unrounded numbers, plot coordinates and the settings that made them."""

    schema_version: int
    versions: dict[str, str]
    settings: Settings
    data: Data
    profile: Profile
    findings: list[Finding]
    terms: list[str]  # every candidate term of the searches
    searches: dict[str, Search]
    best_by_size: list[Subset]
    best_by_size_exact: bool
    candidates: dict[str, Candidate]
    validation: Validation
    recommended: str
    signal: Literal["found", "none"]
    noise_test: NoiseTest
    stability: dict[str, float]
    resampling: Resampling | None
    model: Model  # the recommended model, or the one named with --model; `predict` uses it
    companion: Model | None  # for a penalised model: the best plain one, which has tests and intervals
    all_in: dict[str, Coefficient]  # the unsearched estimates, on the scale of `explained`; may be empty
    complete_cases: CompleteCases | None
    checks: dict[str, Check]  # of `explained`
    classification: Classification | None
    # Search, candidate or other part: why it did not run. One of more_columns_than_rows, too_few_rows,
    # nothing_to_curve, too_many_columns, formula_given, diverged, numeric_target_only, no_complete_rows.
    not_run: dict[str, str]

    @property
    def explained(self) -> Model:
        """The model whose effects, tests and checks the reader sees."""
        return self.companion or self.model

    # The methods import on use: the modules that they call need this one, and most are slow to load.

    def to_dict(self) -> dict[str, Any]:
        """The report's JSON, as plain Python values."""
        return json.decode(json.encode(self))

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        fragment: bool | None = None,
        sections: str | Sequence[str] | None = None,
        templates: str | os.PathLike[str] | None = None,
    ) -> None:
        """Write the report. The ending picks the format: .pdf, .html, .json, .docx or .md."""
        from regreport import options, output

        given = options.checked({"fragment": fragment, "sections": sections, "templates": templates})
        presentation = Presentation(**given)
        output.check([Path(path)], presentation)
        output.save(self, [Path(path)], presentation)

    def predict(self, source: "DataFrame | str | os.PathLike[str]", **reading: Any) -> "DataFrame":
        """The rows of a table or file, with `prediction`, its interval or probabilities, and `flags`.

        The keywords are the reading options of `regreport predict`, such as `sheet`.
        """
        from regreport.options import checked
        from regreport.review.predict import predict

        return predict(self, source, **checked(reading)).frame

    def tables(self) -> "dict[str, DataFrame]":
        """The report's tables by name, unrounded."""
        from regreport.tables import tables

        return tables(self)

    def figures(self) -> "dict[str, Figure]":
        """The report's plots by name."""
        from regreport.render import plots

        return {name: plots.figure(self, name, Presentation()) for name in plots.sizes(self)}

    def _repr_html_(self) -> str:
        from regreport.render.html import fragment

        return fragment(self, Presentation(fragment=True))

    def __repr__(self) -> str:
        return (
            f"<Report: {self.data.family} regression of {self.data.target!r}: "
            f"{self.data.rows_used:,} rows, model {self.model.name}, signal {self.signal}>"
        )
