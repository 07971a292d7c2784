"""The plots' words, from templates/words/."""

from functools import lru_cache
from typing import Any

from jinja2 import Environment

from regreport.errors import RegreportError
from regreport.render.environment import environment
from regreport.render.plots.lettering import shorten
from regreport.report.data import Data
from regreport.settings import Presentation

LONGEST_NAME = 110  # points; a name gives way before the phrase around it does


class Words:
    def __init__(self, templates: Environment) -> None:
        def read(file: str, name: str) -> dict[str, str]:
            # A user's file need only hold the phrases that it changes.
            shipped, own = (templates.get_template(f"{root}words/{file}").module for root in ("default/", ""))
            return getattr(shipped, name) | getattr(own, name, {})

        self._phrases = read("plots.html", "words")
        self._candidates = read("names.html", "candidates")

    def __call__(self, key: str, **names: Any) -> str:
        """The phrase with its blanks filled. Names never pass through Jinja, so nothing escapes them."""
        try:
            return self._phrases[key].format_map(
                {blank: shorten(str(name), LONGEST_NAME) for blank, name in names.items()}
            )
        except (KeyError, ValueError) as error:
            blanks = ", ".join(f"{{{blank}}}" for blank in names) or "none"
            raise RegreportError(
                f'The phrase "{key}" in words/plots.html has a blank that cannot be filled ({error}). '
                f"Blanks that it may use: {blanks}."
            ) from error

    def outcome(self, data: Data, label: str | None = None) -> str:
        """A class, by default the event. "yes" or "1" means nothing without the target's name."""
        label = label or data.classes[1]
        return self("outcome", target=data.target, outcome=label) if len(label) <= 5 else label

    def candidate(self, name: str) -> str:
        return self._candidates.get(name, name)


@lru_cache(maxsize=1)
def _read(templates: Environment) -> Words:
    return Words(templates)


def words_of(presentation: Presentation) -> Words:
    return _read(environment(presentation))
