"""The Jinja2 environment that every format's words come from."""

import re
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import jinja2

from regreport.errors import RegreportError
from regreport.render import arrange, labels, numbers
from regreport.render.catalogues import translations
from regreport.render.direction import isolated, isolated_term
from regreport.render.plots.drawn import drawn
from regreport.report.expected_error import promise
from regreport.settings import Language, Presentation

# Control characters break XML and terminals; direction overrides would reorder the sentence around a name.
UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
FILTERS = (
    *(numbers.num, numbers.about, numbers.fixed, numbers.pvalue, numbers.percent, numbers.count),
    *(numbers.like, numbers.ratio, labels.term, labels.amount, labels.reading, labels.effect_size),
    *(labels.interval, labels.multiples, labels.extra_digits, labels.roughly, labels.columns_of),
    *(labels.described, labels.level_order, labels.calendar_name, arrange.one, promise),
)
# The filters that write users' names, each with what keeps a right-to-left name from reordering its sentence.
NAME_FILTERS: dict[Callable[..., str], Callable[[str], str]] = {
    labels.shorten: isolated,
    labels.shown: isolated,
    labels.shown_value: isolated,
    labels.shown_term: isolated_term,
}


def environment(presentation: Presentation) -> jinja2.Environment:
    """Templates in the user's folder come first; `default/NAME` always means the one that ships."""
    if presentation.templates is None:
        return _create(presentation.lang, None, ())
    if not Path(presentation.templates).is_dir():
        raise RegreportError(
            f"The templates folder {presentation.templates} does not exist. "
            "Give --templates a folder of files named like those they replace, such as style/custom.css."
        )
    own = jinja2.FileSystemLoader(presentation.templates)
    return _create(
        presentation.lang, str(Path(presentation.templates).resolve()), tuple(own.list_templates())
    )


@contextmanager
def explaining_faults(presentation: Presentation) -> Iterator[None]:
    """A fault in one of the user's templates is bad input, and names its file and line."""
    try:
        yield
    except RegreportError:
        raise
    except Exception as error:
        if presentation.templates is None:
            raise
        folder = Path(presentation.templates).resolve()
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).resolve().is_relative_to(folder)]
        if not own and not isinstance(error, jinja2.TemplateError | UnicodeError):
            raise
        place = f"{own[-1].filename}, line {own[-1].lineno}" if own else f"A template in {folder}"
        raise RegreportError(
            f"{place}: {type(error).__name__}: {error}. Correct it, or leave out --templates."
        ) from error


@lru_cache(maxsize=8)
def _create(lang: Language, folder: str | None, _files: tuple[str, ...]) -> jinja2.Environment:
    """Jinja notices a changed file, but not a new override; so the folder's listing is part of the key."""
    overrides = [jinja2.FileSystemLoader(folder)] if folder else []
    shipped = jinja2.PackageLoader("regreport.templates", "")
    created = jinja2.Environment(
        loader=jinja2.ChoiceLoader([*overrides, shipped, jinja2.PrefixLoader({"default": shipped})]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=["jinja2.ext.do", "jinja2.ext.i18n"],
        # Compiling the templates takes ten times as long as filling them, so it is done once per machine.
        bytecode_cache=jinja2.FileSystemBytecodeCache(pattern="regreport-%s.cache"),
        optimized=False,
    )
    created.install_gettext_translations(translations(lang), newstyle=True)  # type: ignore[attr-defined]
    created.policies["ext.i18n.trimmed"] = True
    created.globals.update(lang=lang, arrange=arrange, drawn=drawn)
    created.tests.update(clear=arrange.clear, switch=arrange.is_switch)
    created.filters.update({write.__name__: write for write in FILTERS})
    created.filters.update({write.__name__: _then(write, keep) for write, keep in NAME_FILTERS.items()})
    return created


def _then(write: Callable[..., str], finish: Callable[[str], str]) -> Callable[..., str]:
    return lambda *values, **options: finish(write(*values, **options))


def _printable(value: Any) -> Any:
    if isinstance(value, str) and UNPRINTABLE.search(value):
        value = type(value)(UNPRINTABLE.sub("", value))  # markup stays markup, and text stays text
    return isolated(value) if type(value) is str else value
