"""The fenced `regreport` blocks of a Markdown page."""

import re
from collections.abc import Callable
from contextlib import suppress
from textwrap import dedent
from typing import Any, NamedTuple

import yaml

from regreport.errors import RegreportError

# Every fenced block, so that one that quotes ours is passed over whole; or else the opening of one of ours.
# It may be indented, lie in a quotation, or start an item of a list.
FENCED = re.compile(
    r"^(?P<margin>[ \t>]*+)(?P<item>(?:[-*+:]|\d+[.)])[ \t]+)?"
    r"(?P<fence>(?P<mark>[`~])(?P=mark){2,}+)(?P<info>[^`\n]*)"
    r"(?:\n(?P<body>.*?)^(?P=margin)(?(item)[ \t]*| {0,3})(?P=fence)(?P=mark)*[ \t]*)?$",
    re.MULTILINE | re.DOTALL,
)
CONFIG = re.compile(r"^config *: *[\"']?(.+?)[\"']?\s*$", re.MULTILINE)


class Block(NamedTuple):
    fence: str
    source: str
    body: str | None  # None if the block is never closed

    @property
    def text(self) -> str:
        opening = f"{self.fence}regreport {self.source}".rstrip()
        return opening if self.body is None else f"{opening}\n{self.body}{self.fence}"

    def files(self) -> list[str]:
        """The table or report and the config, as written. They are known even if the options are faulty."""
        configs = CONFIG.findall(self.body or "")
        with suppress(RegreportError):
            configs.append(str(self.options().get("config", "")))
        return [name for name in (self.source, *configs) if name]

    def options(self) -> dict[str, Any]:
        if not self.source:
            raise RegreportError("The block names no file. Start it with: ```regreport data.csv")
        if self.body is None:
            raise RegreportError(f"The block is not closed. End it with {self.fence} at the same margin.")
        remedy = "Write one option to a line, such as `target: price`, and quote a value that holds `: `."
        try:
            # This loader leaves every value as text: the label `yes` and the column `007` stay as written.
            options = yaml.load(self.body, yaml.BaseLoader) or {}
        except yaml.YAMLError as error:
            cause = " ".join(str(error).split())
            raise RegreportError(f"The options are not YAML: {cause}. {remedy}") from None
        if not isinstance(options, dict):
            raise RegreportError(f"The options are not names with values. {remedy}")
        if options and len(yaml.compose(self.body, yaml.BaseLoader).value) > len(options):
            raise RegreportError(
                "An option is given twice, and YAML keeps only the last. Give it once, with a list or "
                "a table: `label: {wt: Weight, hp: Power}`."
            )
        return options


def replace_blocks(markdown: str, replacement: Callable[[Block], str]) -> str:
    def replaced(found: re.Match[str]) -> str:
        block = _block(found)
        return found["margin"] + (found["item"] or "") + replacement(block) if block else found[0]

    return FENCED.sub(replaced, markdown)


def blocks_in(markdown: str) -> list[Block]:
    return list(filter(None, map(_block, FENCED.finditer(markdown.replace("\r\n", "\n").lstrip("\ufeff")))))


def _block(found: re.Match[str]) -> Block | None:
    if found["info"].split()[:1] != ["regreport"]:
        return None
    body, quotes = found["body"], found["margin"].count(">")
    if body is not None:
        body = dedent(re.sub(rf"(?m)^(?:[ \t]*>){{0,{quotes}}}", "", body))
    return Block(found["fence"], found["info"].strip().removeprefix("regreport").strip(), body)
