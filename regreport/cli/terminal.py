"""What the commands say when they are done, from templates/terminal/."""

from textwrap import fill
from typing import Any

from markupsafe import Markup

from regreport.cli.console import say
from regreport.render.text import plain, unspaced
from regreport.settings import Language, Presentation

WIDTH = 100


def tell(template: str, presentation: Presentation, **context: Any) -> None:
    """A template's `notices` go to standard error, and its `summary` to standard output.

    Each `<p>` in them is a paragraph. They are markup so that they can share the report's sentences.
    """
    from regreport.render.environment import environment, explaining_faults

    with explaining_faults(presentation):
        words = environment(presentation).get_template(f"terminal/{template}.html").make_module(context)
        parts = {part: getattr(words, part)() for part in ("notices", "summary")}
    for part, markup in parts.items():
        for paragraph in str(markup).split("<p>"):
            if text := plain(Markup(paragraph)):
                say(_lines(text, presentation.lang), err=part == "notices")


def _lines(text: str, lang: Language) -> str:
    """Chinese may break between any two characters, which the terminal does by itself."""
    if lang != "en":
        return unspaced(text, lang)
    return fill(text, WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
