"""Rendering in a second process, which loads its libraries while the first one analyses."""

import gc
import multiprocessing
import signal
import traceback
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path

from regreport.api import output
from regreport.errors import RegreportError
from regreport.report.results import Results
from regreport.settings import Presentation


class SecondProcess:
    """Enter it before any thread starts, since it may fork."""

    def __init__(self, outputs: Sequence[str], presentation: Presentation) -> None:
        self._endings = {Path(name).suffix.lower() for name in outputs}
        self._pipe, self._far_end = multiprocessing.Pipe()
        arguments = (self._far_end, self._pipe, self._endings, presentation)
        self._process = multiprocessing.Process(target=_serve, args=arguments, daemon=True)

    def __enter__(self) -> output.Renderer:
        if self._endings == {".json"}:
            return output.render_all
        self._process.start()
        self._far_end.close()
        return self._render_all

    def __exit__(self, *exception: object) -> None:
        if self._process.pid:
            self._process.kill()  # it holds nothing: only this process writes files

    def _render_all(
        self, report: Results, outputs: Sequence[Path], presentation: Presentation
    ) -> output.Rendered:
        self._pipe.send((report, outputs))
        if ".pdf" in self._endings:  # the plots are drawn here while the pages are laid out there
            from regreport.render import pdf, plots

            self._pipe.send({name: pdf.draw(report, name, presentation) for name in plots.sizes(report)})
        result, messages = self._pipe.recv()
        for message in messages:
            warnings.warn(message, stacklevel=1)
        if isinstance(result, Exception):
            raise result
        return result


def _serve(pipe: Connection, far_end: Connection, endings: set[str], presentation: Presentation) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the first process's to handle
    far_end.close()
    gc.disable()
    with suppress(Exception):  # whatever fails here fails again below, where it is reported
        _warm_up(endings, presentation)
    with suppress(EOFError, BrokenPipeError), warnings.catch_warnings(record=True) as caught:
        report, outputs = pipe.recv()
        plots = cache(pipe.recv)
        result: output.Rendered | Exception
        try:
            result = output.render_all(report, outputs, presentation, plots)
        except (RegreportError, MemoryError) as error:
            result = error
        except Exception:
            result = RuntimeError(traceback.format_exc())
        if ".pdf" in endings:
            plots()  # or both processes could wait to send
        pipe.send((result, [str(warning.message) for warning in caught]))


def _warm_up(endings: set[str], presentation: Presentation) -> None:
    from regreport.render.environment import environment
    from regreport.render.pdf_engine import engine

    templates = environment(presentation)
    for name in templates.list_templates(["html", "css"]):
        if not name.startswith(("default/", "review/")):
            templates.get_template(name)
    if endings - {".pdf", ".json"}:
        import_module("regreport.render.plots.to_svg")
    if ".docx" in endings:
        import_module("regreport.render.docx")
    if ".pdf" in endings:
        import_module("regreport.render.pdf")
        engine()
