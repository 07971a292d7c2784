"""The Jinja2 environment that every format's words come from."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from regreport.errors import RegreportError
from regreport.render import numbers
from regreport.settings import Presentation

# Control characters break XML and terminals; direction overrides would reorder the sentence around a name.
UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def environment(presentation: Presentation) -> jinja2.Environment:
    """Templates in the user's folder come first; `default/NAME` always means the one that ships."""
    if presentation.templates is None:
        return _shipped()
    if not Path(presentation.templates).is_dir():
        raise RegreportError(
            f"The templates folder {presentation.templates} does not exist. "
            "Give --templates a folder of files named like those they replace, such as style/theme.css."
        )
    return _create(jinja2.FileSystemLoader(presentation.templates))


@cache
def _shipped() -> jinja2.Environment:
    return _create()


def _create(*overrides: jinja2.BaseLoader) -> jinja2.Environment:
    shipped = jinja2.PackageLoader("regreport.templates", "")
    created = jinja2.Environment(
        loader=jinja2.ChoiceLoader([*overrides, shipped, jinja2.PrefixLoader({"default": shipped})]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for write in (numbers.num, numbers.about, numbers.fixed, numbers.pvalue, numbers.percent, numbers.count):
        created.filters[write.__name__] = write
    return created


def _printable(value: Any) -> Any:
    if isinstance(value, str) and UNPRINTABLE.search(value):
        return type(value)(UNPRINTABLE.sub("", value))  # markup stays markup, and text stays text
    return value
