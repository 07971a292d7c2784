"""What a page of documentation asks to embed: a file, and options checked as the command line's are."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from regreport.api import output
from regreport.api.config import is_report, with_config
from regreport.api.options import FIELDS, Delivery, checked, pick
from regreport.api.rewording import WITHOUT_REFIT, WORDS
from regreport.errors import RegreportError
from regreport.settings import Presentation, Settings

NOT_FOR_A_PAGE = ("output", "fragment")
OPTIONS = ("config", *(name for name in FIELDS if name not in NOT_FOR_A_PAGE))

Locate = Callable[[str], Path]  # a path as the page wrote it: the file that it means


class Request(NamedTuple):
    source: Path  # a table, or a saved report
    config: Path | None
    settings: Settings  # without the words
    words: dict[str, Any]  # what is applied to the finished report
    configured: dict[str, Any]  # for a saved report: its config's options
    presentation: Presentation
    delivery: Delivery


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
    presentation = pick(Presentation, merged | {"fragment": True})
    output.check([], presentation)
    delivery = pick(Delivery, merged)
    if is_report(path):
        words = {name: options.pop(name) for name in WITHOUT_REFIT if name in options}
        if refit := [name for name in options if name in Settings.__struct_fields__]:
            raise RegreportError(
                f"{source} is a saved report, so {refit[0]} cannot change it. "
                "Remove it, or name the data file."
            )
        return Request(path, config, Settings(), words, with_config(config, {}), presentation, delivery)
    words = {name: merged.pop(name) for name in WORDS if name in merged}
    return Request(path, config, pick(Settings, merged), words, {}, presentation, delivery)
