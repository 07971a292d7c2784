"""The `regreport` directive. Add "regreport.embed.sphinx" to `extensions` in conf.py."""

from collections import Counter
from pathlib import Path
from typing import Any
from zlib import crc32

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective
from sphinx.util.typing import ExtensionMetadata

from regreport.api.gate import enforce
from regreport.api.options import FIELDS
from regreport.embed import page_inputs
from regreport.embed.cache import VERSION, Cache, missing_fonts, with_unique_ids
from regreport.embed.request import OPTIONS, read_request
from regreport.errors import RegreportError

logger = logging.getLogger(__name__)


class EmbeddedReport(nodes.General, nodes.Element):
    """Holds a report's place until the builder is known, since builders share what they have read."""


class RegreportDirective(SphinxDirective):
    required_arguments = 1
    final_argument_whitespace = True
    option_spec = {
        spelling: lambda text: text for name in OPTIONS for spelling in (name, name.replace("_", "-"))
    }

    def run(self) -> list[nodes.Node]:
        node = EmbeddedReport()
        self.set_source_info(node)
        shown: list[nodes.Node] = []
        try:
            given = {name: _value(name, text) for name, text in self.options.items()}
            request = node["request"] = read_request(self.arguments[0], given, self.locate)
            if request.presentation.templates:  # which a config may have named
                page_inputs.note(self.env, Path(request.presentation.templates))
            cache = _cache(self.env)
            report = cache.report(request)
            fragment = cache.fragment(request, report)
            node["html"] = fragment.html
            shown.append(node)
            for message in fragment.missing_fonts:
                self.warn(message, node)
            enforce(report, request.delivery.fail_on)
        except RegreportError as error:
            self.warn(error, node)
        return shown

    def warn(self, cause: RegreportError | str, node: EmbeddedReport) -> None:
        _warn(cause, node)
        self.env.note_reread()  # or the next build would skip this page, and pass

    def locate(self, written: str) -> Path:
        path = Path(self.env.relfn2path(written)[1])
        page_inputs.note(self.env, path)
        return path


class AsFragments(SphinxPostTransform):
    default_priority = 100

    def run(self, **kwargs: Any) -> None:
        seen: Counter[str] = Counter()
        for node in list(self.document.findall(EmbeddedReport)):
            node.replace_self(nodes.raw("", with_unique_ids(node["html"], seen), format="html"))


class AsNodes(SphinxPostTransform):
    default_priority = 100  # before Sphinx turns data: images into files

    def run(self, **kwargs: Any) -> None:
        from regreport.embed.doctree import doctree

        for node in list(self.document.findall(EmbeddedReport)):
            try:
                report = _cache(self.env).report(node["request"])
                with missing_fonts():  # said when the page was read
                    node.replace_self(doctree(report, node["request"].presentation))
            except RegreportError as error:
                _warn(error, node)
                node.replace_self([])


def _choose_form(app: Sphinx) -> None:
    takes_html = app.builder.format == "html" and app.builder.name != "epub"  # an EPUB must be XML
    app.add_post_transform(AsFragments if takes_html else AsNodes)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_node(EmbeddedReport)
    app.add_directive("regreport", RegreportDirective)
    app.connect("builder-inited", _choose_form)
    page_inputs.connect(app)
    return {
        "version": VERSION,
        "env_version": crc32(VERSION.encode()),  # another version reads every page again
        "parallel_read_safe": True,
        "parallel_write_safe": True,
    }


def _value(name: str, text: str | None) -> str:
    """A switch such as `:interactions:` needs no value."""
    field = FIELDS.get(name.replace("-", "_"))
    if text or (field and field.default is False):
        return text or "true"
    raise RegreportError(f":{name}: has no value. Give it one, or remove it.")


def _cache(env: BuildEnvironment) -> Cache:
    return Cache(Path(env.doctreedir) / "regreport")


def _warn(cause: RegreportError | str, node: EmbeddedReport) -> None:
    logger.warning("%s", cause, location=node, type="regreport")
