"""The endings that no command sees: signals, standard streams that fail, and libraries that call exit()."""

import ctypes
import errno
import io
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from regreport.cli.status import Stopped, ending

ENDED_BY_LIBRARY = (
    b"Error: A numerical library ended the run, as BLAS does when it is out of memory. "
    b"Free some, or use fewer rows or fewer columns (--predictors).\n"
)


@contextmanager
def owning_the_process() -> Iterator[None]:
    """Always ends in `SystemExit`, with a status that is true."""
    output = _forgiving("stdout")
    _forgiving("stderr")
    _stop_on_signals()
    settle = _catch_exits_from_c()
    status: Any = 0
    try:
        yield
    except SystemExit as error:
        status = error.code or 0
        if isinstance(error.__context__, KeyboardInterrupt):  # click's own status for it is 1
            status = 130
    except BaseException as error:
        status, message = ending(error)
        print(message, file=sys.stderr)
    if output:
        sys.stdout.flush()
        if output.failure:
            print(f"Error: Cannot write to standard output: {output.failure.strerror}.", file=sys.stderr)
            status = max(status, 2)
    settle(status)
    sys.exit(status)


class _Stream(io.FileIO):
    """Drops what cannot be written, so that the work goes on and its status stands.

    A reader that has gone, as in `regreport diff a b | head`, is no failure. Windows calls that EINVAL.
    """

    failure: OSError | None = None

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EINVAL):
                self.failure = error
            return len(data)


def _forgiving(name: str) -> _Stream | None:
    old = getattr(sys, name)
    if old is None or old.isatty():
        return None
    stream = _Stream(old.fileno(), "w", closefd=False)
    new = io.TextIOWrapper(io.BufferedWriter(stream), old.encoding, "backslashreplace", line_buffering=True)
    setattr(sys, name, new)
    return stream


def _stop_on_signals() -> None:
    owner = os.getpid()

    def stop(number: int, _frame: object) -> None:
        if os.getpid() != owner:  # the forked renderer holds no files
            os._exit(128 + number)
        raise Stopped(number)

    for number in signal.Signals:
        # Under nohup a hang-up is ignored, and must stay so.
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, stop)


@ctypes.CFUNCTYPE(None, ctypes.c_void_p)
def _ended_by_library(_: object) -> None:
    try:
        os.write(2, ENDED_BY_LIBRARY)
        from multiprocessing import active_children

        for child in active_children():
            child.kill()
    finally:
        os._exit(2)


def _catch_exits_from_c() -> Callable[[int], object]:
    """OpenBLAS calls exit(1) when it cannot allocate, and only one of C's exit handlers can change that.

    Such a handler cannot be removed, but the newest runs first. The function returned adds one that ends
    the process with the status that Python has settled on.
    """
    if os.name != "posix":
        return lambda status: None
    libc = ctypes.CDLL(None)
    at_exit = libc["__cxa_atexit"]  # glibc does not export plain atexit
    at_exit(_ended_by_library, None, None)
    return lambda status: at_exit(libc["_exit"], ctypes.c_void_p(status), None)
