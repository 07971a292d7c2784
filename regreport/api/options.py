"""Options from the command line, a config file or Python, checked in one way."""

import csv
import os
import re
from collections.abc import Callable, Iterable, Mapping, Set
from difflib import get_close_matches
from numbers import Number
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, inspect

from regreport.api.gate import Level
from regreport.errors import RegreportError
from regreport.settings import Presentation, Settings

Group = TypeVar("Group", bound=Struct)


class Delivery(Struct, frozen=True):
    """Where the work runs and what becomes of the report. Never saved in the JSON."""

    output: tuple[str, ...] = ()
    fail_on: Level | None = None
    scheduler: str | None = None


FIELDS: dict[str, inspect.Field] = {
    field.name: field
    for group in inspect.multi_type_info([Settings, Presentation, Delivery])
    if isinstance(group, inspect.StructType)
    for field in group.fields
}
ANNOTATIONS = Settings.__annotations__ | Presentation.__annotations__ | Delivery.__annotations__
TABLES = [name for name, field in FIELDS.items() if isinstance(field.type, inspect.DictType)]  # by column
OPPOSITES = {"interactions": "no_interactions", "group": "no_group", "time": "no_time"}
# The name ends at the first equals sign, unless it is in double quotes: the value may be <=50K.
PAIR = re.compile(r'\s*(?:"(?P<quoted>(?:[^"]|"")*)"\s*|(?P<name>[^=]+))=(?P<value>.*)', re.DOTALL)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def kind_of(name: str) -> inspect.Type:
    """An option's type, apart from its being optional."""
    kind = FIELDS[name].type
    return kind.types[0] if isinstance(kind, inspect.UnionType) else kind


def checked(given: Mapping[str, Any], spell: Callable[[str], str] = str) -> dict[str, Any]:
    """The options as Settings and its kin hold them. `spell` names an option as its user wrote it."""
    options = {}
    for key, value in given.items():
        name = key.replace("-", "_")
        if name not in FIELDS:
            close = get_close_matches(name.lower(), FIELDS, n=1)
            remedy = f"Did you mean {close[0]}?" if close else "`regreport build --help` lists the options."
            raise RegreportError(f"{spell(key)} is not an option. {remedy}")
        if value is None:
            continue
        try:
            plain = _files(value) if name == "output" else _plain(kind_of(name), value)
            options[name] = msgspec.convert(plain, ANNOTATIONS[name], strict=False)
        except (msgspec.ValidationError, ValueError, csv.Error):
            raise RegreportError(f"{spell(key)} must be {_expected(kind_of(name))}, not {value!r}.") from None
    if options.get("interactions") is False:
        options.setdefault("no_interactions", True)
    for name, opposite in OPPOSITES.items():
        if options.get(name) and options.get(opposite):
            raise RegreportError(f"{spell(name)} and {spell(opposite)} contradict each other. Remove one.")
    return options


def overridden(earlier: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """`later` wins, also over its opposite. Tables are joined by column, and an empty value removes one."""
    options = dict(earlier)
    for pair in OPPOSITES.items():
        for name, opposite in (pair, pair[::-1]):
            if later.get(name):
                options.pop(opposite, None)
    options |= later
    for name in TABLES:
        if name in options:
            joined = earlier.get(name, {}) | later.get(name, {})
            options[name] = {column: value for column, value in joined.items() if value}
    return options


def pick(group: type[Group], options: Mapping[str, Any]) -> Group:
    return group(**{name: options[name] for name in group.__struct_fields__ if name in options})


def split_list(text: str) -> list[str]:
    """Split at commas, as a line of CSV: double quotes protect a name that holds one."""
    lines = csv.reader(text.splitlines(), skipinitialspace=True)
    return [item.strip() for line in lines for item in line if item.strip()]


def _files(value: Any) -> list[Any]:
    """A file's name may hold a comma, or bytes that are not text."""
    names = [value] if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable) else value
    return [name if isinstance(name, str) else _text(name) for name in names]


def _plain(kind: inspect.Type, value: Any) -> Any:
    if isinstance(kind, inspect.DictType):
        return {_text(name): _plain(kind.value_type, entry) for name, entry in _pairs(value)}
    if isinstance(kind, inspect.VarTupleType):
        if isinstance(value, str):
            return [_text(item) for item in split_list(value)]
        if isinstance(value, Iterable) and not isinstance(value, Mapping | bytes):
            items = [_text(item) for item in value]
            return sorted(items, key=str) if isinstance(value, Set) else items
        return [_text(value)]
    if hasattr(value, "item") and getattr(value, "ndim", None) == 0:  # a numpy scalar
        value = value.item()
    if isinstance(value, str) and isinstance(kind, inspect.IntType | inspect.FloatType):
        return int(value) if isinstance(kind, inspect.IntType) else float(value)
    return _text(value) if isinstance(kind, inspect.StrType) else value


def _pairs(value: Any) -> Iterable[tuple[Any, Any]]:
    """From a mapping, a list of NAME=VALUE, or text with one of those to a line."""
    if isinstance(value, Mapping):
        return value.items()
    lines = [line for line in value.splitlines() if line.strip()] if isinstance(value, str) else value
    if not isinstance(lines, list | tuple):
        raise ValueError
    pairs = []
    for line in lines:
        if not (pair := PAIR.fullmatch(str(line))):
            raise ValueError
        name = pair["name"].strip() if pair["name"] else pair["quoted"].replace('""', '"')
        pairs.append((name, pair["value"].strip()))
    return pairs


def _text(value: Any) -> Any:
    """A label or a column's name may be given as the number or boolean that it is in the table."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, str | Number):
        return (
            str(value).encode().decode()
        )  # refuses the stray bytes that a shell can pass and JSON cannot hold
    return value


def _expected(kind: inspect.Type) -> str:
    match kind:
        case inspect.LiteralType(values=values):
            return "one of " + ", ".join(map(repr, values))
        case inspect.IntType() | inspect.FloatType():
            limits = {"above": kind.gt, "at least": kind.ge, "below": kind.lt, "at most": kind.le}
            said = " and ".join(f"{word} {limit:,.0f}" for word, limit in limits.items() if limit is not None)
            return f"a {'whole ' if isinstance(kind, inspect.IntType) else ''}number, {said}"
        case inspect.BoolType():
            return "true or false"
        case inspect.VarTupleType():
            return "a list of text"
        case inspect.DictType(value_type=inspect.VarTupleType()):
            return "NAME=a,b,c, or a table from column names to lists of levels"
        case inspect.DictType():
            return "NAME=TEXT, or a table from column names to text"
    return "text"
