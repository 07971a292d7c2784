"""The plots' words, from templates/words/, and the reader's names for the data."""

from typing import Any

from regreport.errors import RegreportError
from regreport.render import fonts, labels
from regreport.render.direction import isolated
from regreport.render.environment import environment, explaining_faults
from regreport.render.plots.text import shorten
from regreport.render.text import unspaced
from regreport.report.effects import Subgroup
from regreport.report.results import Results
from regreport.settings import Presentation

LONGEST_NAME = 110  # points; a name gives way before the phrase around it does


class Words:
    def __init__(self, report: Results, presentation: Presentation) -> None:
        templates = environment(presentation)

        def read(file: str, name: str) -> dict[str, str]:
            # A user's file need only hold the phrases that it changes.
            shipped, own = (templates.get_template(f"{root}words/{file}").module for root in ("default/", ""))
            return getattr(shipped, name) | getattr(own, name, {})

        with explaining_faults(presentation):
            self._phrases = read("plots.html", "words")
            self._candidates = read("names.html", "candidates")
        self._report = report
        self.lang = presentation.lang
        self.region = fonts.region_of(report, presentation.lang)
        self.names = [self.column(column) for column in report.data.specs]

    def __call__(self, key: str, **names: Any) -> str:
        """The phrase with its blanks filled by names and numbers, which are cut if they are long."""
        return self.phrase(key, **{blank: self.short(str(name)) for blank, name in names.items()})

    def phrase(self, key: str, **parts: str) -> str:
        """The blanks are filled here and not by Jinja, so nothing escapes them."""
        try:
            filled = str(self._phrases[key]).format_map(
                {blank: isolated(part) for blank, part in parts.items()}
            )
        except (KeyError, ValueError) as error:
            blanks = ", ".join(f"{{{blank}}}" for blank in parts) or "none"
            raise RegreportError(
                f'The phrase "{key}" in words/plots.html has a blank that cannot be filled ({error}). '
                f"Blanks that it may use: {blanks}."
            ) from error
        return unspaced(filled, self.lang)

    def short(self, name: str) -> str:
        return shorten(name, LONGEST_NAME, among=self.names)

    def column(self, column: str) -> str:
        return labels.shown(column, self._report)

    def term(self, label: str) -> str:
        return labels.shown_term(label, self._report)

    def reading(self, value: float | str | None, column: str, most: int = 48) -> str:
        return labels.shown_value(value, column, self._report, most)

    def subgroup(self, group: Subgroup) -> str:
        return self(
            "outcome", target=self.column(group.column), outcome=self.reading(group.value, group.column)
        )

    def title(self, column: str) -> str:
        """A column's name and unit, for an axis."""
        return self._with_unit(self.term(column), column)

    def of_target(self, key: str) -> str:
        """A phrase about the target, for an axis in its units."""
        target = self._report.data.target
        return self._with_unit(self(key, target=self.column(target)), target)

    def _with_unit(self, text: str, column: str) -> str:
        unit = labels.described(column, self._report).unit if column in self._report.data.specs else ""
        return self.phrase("with_unit", name=text, unit=unit) if unit and f"({unit})" not in text else text

    def outcome(self, label: str | None = None) -> str:
        """A class, by default the event. "yes" or "1" means nothing without the target's name."""
        data = self._report.data
        label = label or data.classes[-1]
        return self("outcome", target=self.column(data.target), outcome=label) if len(label) <= 5 else label

    def candidate(self, name: str) -> str:
        return str(self._candidates.get(name, name))
