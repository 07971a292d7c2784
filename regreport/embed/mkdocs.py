"""The MkDocs plugin: a fenced block marked `regreport FILE` becomes that file's report."""

import re
from collections import Counter
from html import escape
from pathlib import Path
from typing import Any

from mkdocs.config import Config, config_options
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.livereload import LiveReloadServer
from mkdocs.plugins import BasePlugin, event_priority, get_plugin_logger
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from regreport.api.gate import enforce
from regreport.embed.cache import Cache, with_unique_ids
from regreport.embed.fences import Block, blocks_in, replace_blocks
from regreport.embed.request import read_request
from regreport.embed.unpublished import withhold
from regreport.errors import RegreportError

log = get_plugin_logger("regreport")

# A block is first one word, which Markdown leaves alone, and then an empty element.
WORD = re.compile(r"(?:<p>)?regreportblock(\d+)x(?:</p>)?")
QUOTED = re.compile(r"<pre\b.*?</pre>|<!--.*?-->", re.DOTALL)
PLACE = re.compile(r'<div data-regreport="(\d+)"></div>')


class PluginConfig(Config):
    cache = config_options.Type(str, default=".cache/regreport")  # from the folder of mkdocs.yml


class RegreportPlugin(BasePlugin[PluginConfig]):
    def __init__(self) -> None:
        self.blocks: dict[str, list[Block]] = {}  # by page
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

        def set_aside(block: Block) -> str:
            blocks.append(block)
            return f"regreportblock{len(blocks) - 1}x"

        return replace_blocks(markdown, set_aside)

    def on_page_content(self, html: str, /, *, page: Page, **kwargs: Any) -> str:
        """Only Markdown knows whether an indented block is an example or lies in a list."""
        blocks = self.blocks.get(page.file.src_uri)
        if not blocks:
            return html

        def as_written(word: re.Match[str]) -> str:
            return escape(blocks[int(word[1])].text, quote=False)

        html = QUOTED.sub(lambda quoted: WORD.sub(as_written, quoted[0]), html)
        return WORD.sub(r'<div data-regreport="\1"></div>', html)

    def on_env(self, env: Any, /, *, config: MkDocsConfig, files: Files) -> Any:
        """The last moment before MkDocs copies every file of docs/ into the site."""
        read = [
            _located(written, file, config)
            for file in files
            if file.is_documentation_page()
            # A draft, or a page that a --dirty build skips, was not read; its table is as private.
            for block in self.blocks.get(file.src_uri)
            or blocks_in(file.content_bytes.decode(errors="replace"))
            for written in block.files()
        ]
        withhold(read, files, config)
        return env

    # After the search plugin, which would index the style sheet and lose the text after each report.
    @event_priority(-50)
    def on_page_context(self, context: Any, /, *, page: Page, config: MkDocsConfig, **kwargs: Any) -> Any:
        blocks = self.blocks.pop(page.file.src_uri, None)
        seen: Counter[str] = Counter()
        if blocks and page.content:
            has_heading = "<h1" in page.content

            def filled(place: re.Match[str]) -> str:
                html = with_unique_ids(self.fragment(blocks[int(place[1])], page, config), seen)
                # Material writes the page's title only if it finds no "<h1". Browsers ignore the case.
                return html if has_heading else html.replace("<h1", "<H1")

            page.content = PLACE.sub(filled, page.content)
        return context

    def fragment(self, block: Block, page: Page, config: MkDocsConfig) -> str:
        def locate(written: str) -> Path:
            path = _located(written, page.file, config)
            self.inputs.add(path)
            return path

        def warn(cause: RegreportError | str) -> None:
            log.warning("%s: %s: %s", page.file.src_uri, block.source or "regreport", cause)

        shown = ""
        try:
            request = read_request(block.source, block.options(), locate)
            cache = Cache(Path(config.config_file_path or ".").parent / self.config.cache)
            report = cache.report(request)
            fragment = cache.fragment(request, report)
            shown = fragment.html
            for message in fragment.missing_fonts:
                warn(message)
            enforce(report, request.delivery.fail_on)
        except RegreportError as error:
            warn(error)
        # The message itself stays in the log: it may name folders that a published page should not.
        return shown or f"<pre><code>{escape(block.text)}</code></pre>"


def _located(written: str, file: File, config: MkDocsConfig) -> Path:
    start = Path(config.docs_dir, "" if written.startswith("/") else Path(file.src_uri).parent)
    return (start / written.lstrip("/")).resolve()
