"""Rendering in a second process, which loads its libraries while the first one analyses."""

import gc
import multiprocessing
import os
import signal
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from regreport.api import output
from regreport.report.results import Results
from regreport.settings import Presentation

T = TypeVar("T")


class SecondProcess:
    """Enter it before any thread starts, since it may fork. If it dies, BrokenProcessPool is raised."""

    def __init__(self, outputs: Sequence[str], presentation: Presentation) -> None:
        self._endings = {Path(name).suffix.lower() for name in outputs}
        self._presentation = presentation
        self._workers: set[multiprocessing.process.BaseProcess] = set()

    def __enter__(self) -> output.Renderer:
        if self._endings == {".json"}:
            return output.render_all
        others = set(multiprocessing.active_children())
        self._pool = ProcessPoolExecutor(1, initializer=_settle_in)
        # Whatever fails in the warm-up fails again in the work itself, where it is reported.
        self._pool.submit(_warm_up, self._endings, self._presentation)
        self._workers = set(multiprocessing.active_children()) - others
        return self._render_all

    def __exit__(self, *exception: object) -> None:
        for worker in self._workers:
            worker.kill()  # it holds nothing, since only this process writes files
            self._pool.shutdown()

    def _render_all(
        self, report: Results, outputs: Sequence[Path], presentation: Presentation
    ) -> output.Rendered:
        if ".pdf" not in self._endings:
            return self._start(output.render_all, report, outputs, presentation)()
        from regreport.render.pdf import typeset

        # The pages are typeset there, while the plots and the other formats are made here.
        return output.render_all(report, outputs, presentation, self._start(typeset, report, presentation))

    def _start(self, work: Callable[..., T], *arguments: Any) -> Callable[[], T]:
        future = self._pool.submit(_with_warnings, work, *arguments)

        def wait() -> T:
            result, caught = future.result()
            for warning in caught:
                warnings.warn(warning, stacklevel=1)
            return result

        return wait


def _with_warnings(work: Callable[..., T], *arguments: Any) -> tuple[T, list[Warning | str]]:
    with warnings.catch_warnings(record=True) as caught:
        return work(*arguments), [warning.message for warning in caught]


def _settle_in() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the first process's to handle
    gc.disable()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's worker would wait for ever on a parent that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _warm_up(endings: set[str], presentation: Presentation) -> None:
    from regreport.render.environment import environment
    from regreport.render.matplotlib_loader import load_matplotlib
    from regreport.render.pdf_engine import engine

    templates = environment(presentation)
    for name in templates.list_templates(["html", "css"]):
        if not name.startswith(("default/", "review/")):
            templates.get_template(name)
    if ".pdf" in endings:
        import_module("regreport.render.pdf")
        engine()
        return
    load_matplotlib()
    import_module("regreport.render.plots.files")
    if ".docx" in endings:
        import_module("regreport.render.docx")
