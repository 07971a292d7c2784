"""A report as JSON, and back."""

import os
import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from regreport.errors import RegreportError
from regreport.report.consistency import first_disagreement
from regreport.report.migrations import STEPS
from regreport.report.results import SCHEMA_VERSION, Results

# A string cannot hold a raw newline, so this matches only real arrays.
NUMBER_ARRAY = re.compile(rb"\[\n[-+.,\deEnul \n]*\]")
R = TypeVar("R", bound=Results)


class _Stamp(msgspec.Struct):
    schema_version: int


def to_json(value: Any) -> bytes:
    """Indented for a code review, with each array of numbers on one line."""
    indented = msgspec.json.format(msgspec.json.encode(value), indent=2)
    return NUMBER_ARRAY.sub(lambda array: b"".join(array[0].split()), indented) + b"\n"


def as_saved(report: Results, kind: type[R]) -> R:
    """The report as `load` would give it back, so that a run and its JSON render alike."""
    saved = msgspec.json.encode(report, enc_hook=lambda numpy_value: numpy_value.tolist())
    return msgspec.json.decode(saved, type=kind)


def load(path: str | os.PathLike[str], kind: type[R]) -> R:
    """Read a report that was saved as JSON."""
    remedy = "`regreport build DATA -o REPORT.json` writes one."
    try:
        raw = Path(path).read_bytes().removeprefix(b"\xef\xbb\xbf")
        version = msgspec.json.decode(raw, type=_Stamp).schema_version
    except OSError as error:
        raise RegreportError(f"Cannot read the report {path}: {error.strerror}. {remedy}") from None
    except (msgspec.ValidationError, UnicodeError, RecursionError):
        raise RegreportError(
            f"{path} is not a regreport report: it has no schema_version. {remedy}"
        ) from None
    except msgspec.DecodeError as error:
        cause = "is cut short or damaged" if raw.lstrip().startswith(b"{") else "is not a report's JSON"
        raise RegreportError(f"{path} {cause} ({error}). {remedy}") from None
    if version > SCHEMA_VERSION:
        raise RegreportError(
            f"{path} has schema_version {version}, newer than the {SCHEMA_VERSION} that this version reads. "
            "Upgrade regreport."
        )
    try:
        report = msgspec.json.decode(_migrated(raw, version), type=kind)
        if part := first_disagreement(report):
            raise msgspec.ValidationError(f"`{part}` does not agree with the rest")
    except (msgspec.DecodeError, UnicodeError) as error:
        raise RegreportError(f"{path} is not a valid report: {error}. {remedy}") from None
    if version == 1:  # its points are exact and in the rows' order, from which the table can be rebuilt
        from regreport.report.privacy import protect

        return protect(report)
    return report


def _migrated(raw: bytes, version: int) -> bytes:
    while version in STEPS:
        try:
            raw = msgspec.json.encode(STEPS[version](msgspec.json.decode(raw)))
        except (LookupError, TypeError, AttributeError) as error:  # a step reads values that nothing checked
            raise msgspec.ValidationError(f"a part is missing or of the wrong type ({error})") from None
        version += 1
    return raw


def schema() -> bytes:
    """The JSON Schema of a saved report."""
    return to_json({"$schema": "https://json-schema.org/draft/2020-12/schema"} | msgspec.json.schema(Results))
