"""The Report that Python users hold: the results, and what can be done with them."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import json

from regreport.api import options, output
from regreport.api.rewording import reworded
from regreport.report.results import Results
from regreport.settings import Language, Presentation

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


class Report(Results, frozen=True, dict=True):
    """A regression report: unrounded numbers, plot coordinates and the settings that made them."""

    # The methods import on use: most of what they call is slow to load.

    @property
    def lang(self) -> Language:
        """The language that `build` was asked for. It is not saved: any report can be written in any."""
        return vars(self).get("lang", "en")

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
        lang: Language | None = None,
        label: Mapping[str, str] | None = None,
        unit: Mapping[str, str] | None = None,
        order: Mapping[str, Sequence[str]] | None = None,
        no_points: bool | None = None,
    ) -> None:
        """Write the report. The ending picks the format: .pdf, .html, .json, .docx or .md."""
        given = options.checked(
            {"fragment": fragment, "sections": sections, "templates": templates, "lang": lang or self.lang}
            | {"label": label, "unit": unit, "order": order, "no_points": no_points}
        )
        presentation = options.pick(Presentation, given)
        output.check([Path(path)], presentation)
        output.save(reworded(self, given), [Path(path)], presentation)

    def predict(self, source: "DataFrame | str | os.PathLike[str]", **reading: Any) -> "DataFrame":
        """The rows of a table or file, with `prediction`, its interval or probabilities, and `flags`.

        The keywords are the reading options of `regreport predict`, such as `sheet`.
        A Dask DataFrame gives another, which is scored when it is computed.
        """
        from regreport.predict.score import predict

        return predict(self, source, **options.checked(reading))

    def refit(self, source: "DataFrame | str | os.PathLike[str]") -> Any:
        """The statsmodels results of the model shown, fitted to the table that the report was built from."""
        from regreport.inference.refit import refit

        return refit(self, source)

    def tables(self) -> "dict[str, DataFrame]":
        """The report's tables by name, unrounded."""
        from regreport.api.tables import tables

        return tables(self)

    def figures(self) -> "dict[str, Figure]":
        """The report's plots by name."""
        from regreport.render import plots

        return plots.figures(self, Presentation(lang=self.lang))

    def _repr_html_(self) -> str:
        from regreport.render.html import fragment

        return fragment(self, Presentation(fragment=True, lang=self.lang))

    def __repr__(self) -> str:
        return (
            f"<Report: {self.data.family} regression of {self.data.target!r}: "
            f"{self.data.rows_used:,} rows, model {self.model.name}, signal {self.signal}>"
        )
