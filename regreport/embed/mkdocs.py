"""The MkDocs plugin: a fenced block marked `regreport FILE` becomes that file's report."""

import re
from collections import Counter
from html import escape
from pathlib import Path
from textwrap import dedent
from typing import Any

import yaml
from mkdocs.config import Config, config_options
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.livereload import LiveReloadServer
from mkdocs.plugins import BasePlugin, event_priority, get_plugin_logger
from mkdocs.structure.pages import Page

from regreport.api.gate import enforce
from regreport.embed.cache import Cache, with_unique_ids
from regreport.embed.request import read_request
from regreport.errors import RegreportError

log = get_plugin_logger("regreport")

# Every fenced block, so that one that quotes ours is passed over whole.
FENCED = re.compile(
    r"^(?P<indent>[ \t]*)(?P<block>(?P<fence>(?P<mark>[`~])(?P=mark){2,}+)(?P<info>[^`\n]*)\n"
    r"(?P<body>.*?)^(?P=indent) {0,3}(?P=fence)(?P=mark)*)[ \t]*$",
    re.MULTILINE | re.DOTALL,
)
# A block is first one word, which Markdown leaves alone, and then an empty element.
WORD = re.compile(r"(?:<p>)?regreportblock(\d+)x(?:</p>)?")
QUOTED = re.compile(r"<pre\b.*?</pre>|<!--.*?-->", re.DOTALL)
PLACE = re.compile(r'<div data-regreport="(\d+)"></div>')


class PluginConfig(Config):
    cache = config_options.Type(str, default=".cache/regreport")  # from the folder of mkdocs.yml


class RegreportPlugin(BasePlugin[PluginConfig]):
    def __init__(self) -> None:
        self.blocks: dict[str, list[re.Match[str]]] = {}  # by page
        self.inputs: set[Path] = set()
        self.server: LiveReloadServer | None = None

    def on_startup(self, **kwargs: Any) -> None:
        """Having this method makes `mkdocs serve` keep the plugin, and so its server, between builds."""

    def on_pre_build(self, **kwargs: Any) -> None:
        self.inputs.clear()

    def on_serve(self, server: LiveReloadServer, /, **kwargs: Any) -> LiveReloadServer:
        self.server = server
        self.on_post_build()
        return server

    def on_post_build(self, **kwargs: Any) -> None:
        for path in self.inputs:
            if self.server and path.exists():
                self.server.watch(str(path))

    def on_page_markdown(self, markdown: str, /, *, page: Page, **kwargs: Any) -> str:
        blocks = self.blocks[page.file.src_uri] = []

        def set_aside(block: re.Match[str]) -> str:
            if block["info"].split()[:1] != ["regreport"]:
                return block[0]
            blocks.append(block)
            return f"{block['indent']}regreportblock{len(blocks) - 1}x"

        return FENCED.sub(set_aside, markdown)

    def on_page_content(self, html: str, /, *, page: Page, **kwargs: Any) -> str:
        """Only Markdown knows whether an indented block is an example or lies in a list."""
        blocks = self.blocks.get(page.file.src_uri)
        if not blocks:
            return html

        def as_written(word: re.Match[str]) -> str:
            block = blocks[int(word[1])]
            return escape(dedent(block[0]), quote=False)

        html = QUOTED.sub(lambda quoted: WORD.sub(as_written, quoted[0]), html)
        return WORD.sub(r'<div data-regreport="\1"></div>', html)

    # After the search plugin, which would index the style sheet and lose the text after each report.
    @event_priority(-50)
    def on_page_context(self, context: Any, /, *, page: Page, config: MkDocsConfig, **kwargs: Any) -> Any:
        blocks = self.blocks.pop(page.file.src_uri, None)
        seen: Counter[str] = Counter()
        if blocks and page.content:
            page.content = PLACE.sub(
                lambda place: with_unique_ids(self.fragment(blocks[int(place[1])], page, config), seen),
                page.content,
            )
        return context

    def fragment(self, block: re.Match[str], page: Page, config: MkDocsConfig) -> str:
        def locate(written: str) -> Path:
            start = Path(config.docs_dir, "" if written.startswith("/") else Path(page.file.src_uri).parent)
            path = (start / written.lstrip("/")).resolve()
            self.inputs.add(path)
            return path

        source = block["info"].strip().removeprefix("regreport").strip()
        shown = ""
        try:
            if not source:
                raise RegreportError("The block names no file. Start it with: ```regreport data.csv")
            request = read_request(source, _options(block["body"]), locate)
            cache = Cache(Path(config.config_file_path or ".").parent / self.config.cache)
            report = cache.report(request)
            shown = cache.fragment(request, report)
            enforce(report, request.delivery.fail_on)
        except RegreportError as error:
            log.warning("%s: %s: %s", page.file.src_uri, source or "regreport", error)
        # The message itself stays in the log: it may name folders that a published page should not.
        return shown or f"<pre><code>{escape(dedent(block[0]))}</code></pre>"


def _options(body: str) -> dict[str, Any]:
    remedy = "Write one option to a line, such as `target: price`, and quote a value that holds `: `."
    try:
        # This loader leaves every value as text: the label `yes` and the column `007` stay as written.
        options = yaml.load(dedent(body), yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        raise RegreportError(f"The options are not YAML: {' '.join(str(error).split())}. {remedy}") from None
    if not isinstance(options, dict):
        raise RegreportError(f"The options are not names with values. {remedy}")
    return options
