"""What a page of documentation asks to embed: a file, and options checked as the command line's are."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from regreport.api import output
from regreport.api.config import is_report, with_config
from regreport.api.gate import Level
from regreport.api.options import FIELDS, Delivery, checked, pick
from regreport.errors import RegreportError
from regreport.settings import Presentation, Settings

NOT_FOR_A_PAGE = ("output", "fragment")
OPTIONS = ("config", *(name for name in FIELDS if name not in NOT_FOR_A_PAGE))
WORDS = ("title", "author", "notes")  # the settings that need no new analysis

Locate = Callable[[str], Path]  # a path as the page wrote it: the file that it means


class Request(NamedTuple):
    source: Path  # a table, or a saved report
    config: Path | None
    settings: Settings  # without the words
    words: dict[str, str]
    presentation: Presentation
    fail_on: Level | None


def read_request(source: str, given: Mapping[str, Any], locate: Locate) -> Request:
    given = dict(given)
    config = locate(str(given.pop("config"))) if "config" in given else None
    options = checked(given)
    for name in NOT_FOR_A_PAGE:
        if name in options:
            raise RegreportError(f"{name} does not apply to a report inside a page. Remove it.")
    if "templates" in options:
        options["templates"] = str(locate(options["templates"]))
    path = locate(source)
    merged = with_config(config, options)
    if is_report(path):
        if refit := [name for name in options if name in Settings.__struct_fields__ and name not in WORDS]:
            raise RegreportError(
                f"{source} is a saved report, so {refit[0]} cannot change it. "
                "Remove it, or name the data file."
            )
        merged = {name: value for name, value in merged.items() if name not in Settings.__struct_fields__}
        merged |= options
    words = {name: merged.pop(name) for name in WORDS if name in merged}
    presentation = pick(Presentation, merged | {"fragment": True})
    output.check([], presentation)
    return Request(path, config, pick(Settings, merged), words, presentation, pick(Delivery, merged).fail_on)
