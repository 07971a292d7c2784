"""A second thread for large jobs, whose array operations release the interpreter, and what threads share.

Work is always split the same way, so results do not depend on whether it runs side by side.
"""

import functools
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack
from importlib import import_module
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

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


class cached_property(functools.cached_property[T]):
    """Computed once even if two threads ask, and without holding up other instances.

    The standard one has no lock from Python 3.12 on, and before that one lock for the whole class.
    """

    def __init__(self, func: Callable[[Any], T]) -> None:
        super().__init__(func)
        self._locks: dict[int, threading.RLock] = {}  # kept off the instances, which may be pickled

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        with self._locks.setdefault(id(instance), threading.RLock()):
            known = vars(instance)
            try:
                if self.attrname not in known:
                    known[self.attrname] = self.func(instance)
            finally:
                self._locks.pop(id(instance), None)
            return known[self.attrname]


class _OneBlasThread:
    """Threaded sums round differently, and a report must not depend on the number of cores.

    The limit is the whole process's, so the first build to start sets it and the last to finish lifts it.
    """

    def __init__(self) -> None:
        self._lock, self._builds, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        import_module("scipy.linalg")  # it has a BLAS of its own, and only a loaded one can be limited
        with self._lock:
            if not self._builds:
                self._limit.enter_context(threadpool_limits(1, "blas"))
            self._builds += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._builds -= 1
            if not self._builds:
                self._limit.close()


one_blas_thread = _OneBlasThread()
