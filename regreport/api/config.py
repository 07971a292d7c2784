"""Options kept in a file: TOML, or an earlier report's JSON."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from regreport.api.options import TABLES, checked, overridden
from regreport.errors import RegreportError
from regreport.report.results import Results
from regreport.report.storage import load

DEFAULT_CONFIG = Path("regreport.toml")


def with_config(path: Path | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """The file's options, overridden by those `given`."""
    if path is None:
        return overridden({}, given)
    return overridden(_from_report(path, given) if is_report(path) else _from_toml(path), given)


def is_report(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _from_toml(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise RegreportError(f"Cannot read the config {path}: {error.strerror}. Check its path.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise RegreportError(
            f'{path} is not valid TOML: {error}. Save it as UTF-8, with lines such as: target = "price"'
        ) from None
    for key, value in table.items():
        if isinstance(value, dict) and key not in TABLES:
            raise RegreportError(
                f"{path} has a section [{key}]. Put every option at the top, in no section; "
                f"only {', '.join(TABLES)} are tables."
            )
    options = checked(table, lambda key: f"{key} in {path}")
    # Paths start at the config, so that it means the same from any folder.
    if "templates" in options:
        options["templates"] = str(path.parent / options["templates"])
    if "output" in options:
        options["output"] = tuple(str(path.parent / output) for output in options["output"])
    return options


def _from_report(path: Path, given: Mapping[str, Any]) -> dict[str, Any]:
    """Its settings, and also what it guessed: next month's file may end in another column."""
    report = load(path, Results)
    data = report.data
    target = data.specs[data.target].source or data.target  # the column behind a formula's log(y)
    options = asdict(report.settings) | {"target": target, "family": data.family}
    if report.traits.predicts == "event" and data.classes:
        options["event"] = data.classes[1]
    # A pinned answer must not outlive the choice that it followed from.
    formula_names_target = given.get("formula", "~").split("~")[0].strip(" `") not in ("", target)
    if formula_names_target or given.get("target", target) != target:
        options |= {"target": None, "family": None, "event": None}
    elif given.get("family", data.family) != data.family:
        options["event"] = None
    elif given.get("exposure") or given.get("trials") or target in given.get("order", ()):
        options |= {"family": report.settings.family, "event": report.settings.event}  # these imply a family
    return options
