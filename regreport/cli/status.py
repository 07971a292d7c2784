"""The status and the message for each way of failing. Status 1 is kept for a gate or a material change."""

import errno
import signal
import traceback
from concurrent.futures import BrokenExecutor

from regreport.errors import RegreportError

NO_MEMORY = "Error: Out of memory. Free some, or use fewer rows or fewer columns (--predictors)."
# How the system's refusal reads when it comes through the loader or the thread library.
NO_MEMORY_SIGNS = ("failed to map segment", "Cannot allocate memory", "can't start new thread")
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Stopped(BaseException):
    """A signal asked the program to end. As an exception, it lets unfinished files be removed."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.signal = signal.Signals(number)


def ending(error: BaseException) -> tuple[int, str]:
    if isinstance(error, KeyboardInterrupt):
        return 130, "Interrupted."
    if isinstance(error, Stopped):
        return 128 + error.signal, f"Stopped by {error.signal.name}."
    if isinstance(error, RegreportError):
        return 2, f"Error: {error}"
    if message := _shortage(error):
        return 2, message
    return 3, f"{''.join(traceback.format_exception(error))}This is a fault in regreport. Please report it."


def _shortage(error: BaseException | None) -> str | None:
    """What the machine lacked, if that is the cause. Libraries wrap such errors in their own."""
    if error is None:
        return None
    from_system = isinstance(error, OSError | ImportError | RuntimeError)
    if isinstance(error, MemoryError) or (from_system and any(s in str(error) for s in NO_MEMORY_SIGNS)):
        return NO_MEMORY
    if isinstance(error, OSError) and (error.errno in NO_ROOM or "No usable temporary" in str(error)):
        return (
            f"Error: Cannot write a temporary file: {error.strerror}. "
            "Free some room, or set TMPDIR to a folder on another disk."
        )
    if isinstance(error, BrokenExecutor):
        return (
            "Error: The process that renders the report died, perhaps killed for want of memory. "
            "No output was changed. Free some memory and try again."
        )
    return _shortage(error.__cause__)
