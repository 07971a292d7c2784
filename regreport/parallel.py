"""A second thread for large jobs, whose array operations release the interpreter.

Work is always split the same way, so results do not depend on whether it runs side by side.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def in_background(work: Callable[[], T], worthwhile: bool) -> Callable[[], T]:
    """Starts `work` and returns what waits for it. If not worthwhile, it runs when it is asked for."""
    if not worthwhile:
        return work
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()  # a daemon, so that Ctrl-C need not wait for it
    return future.result
