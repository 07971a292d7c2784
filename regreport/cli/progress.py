"""Long work shows its stage: on a terminal beside a bar that keeps moving, and elsewhere as a line each."""

import os
import sys
import threading
from contextlib import suppress
from itertools import count
from time import monotonic

import click

QUIET_SECONDS = 2.0  # work that ends sooner shows no progress
TICK_SECONDS = 0.1
TRACK, SLIDER = 20, "===="
STAGES = {
    "reading": "Reading the table",
    "preparing": "Preparing the columns",
    "searching": "Searching for models",
    "validating": "Validating on held-out rows",
    "resampling": "Resampling",
    "explaining": "Estimating the effects",
    "checking": "Checking the assumptions",
    "scoring": "Reading and scoring the rows",
    "writing": "Writing",
}
_bar = ""  # what stands on the terminal's last line


class Progress:
    """A thread draws, so the bar moves within one long stage. How much is left is unknown, and not shown."""

    def __init__(self, stage: str = "reading") -> None:
        self._stage = stage
        self._logged: str | None = None
        self._done = threading.Event()
        self._on_terminal = bool(sys.stderr and sys.stderr.isatty()) and os.environ.get("TERM") != "dumb"
        self._thread = threading.Thread(target=self._show, daemon=True)

    def __enter__(self) -> "Progress":
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()
        self._thread.join()
        erase_bar()

    def __call__(self, stage: str) -> None:
        self._stage = stage
        if self._logged:
            self._log()

    def _show(self) -> None:
        start = monotonic()
        for tick in count():
            if self._done.wait(TICK_SECONDS if tick else QUIET_SECONDS):
                return
            if not self._on_terminal:
                self._log()
                return
            room = TRACK - len(SLIDER)
            track = (" " * (room - abs(tick % (2 * room) - room)) + SLIDER).ljust(TRACK)
            minutes, seconds = divmod(int(monotonic() - start), 60)
            _draw(f"[{track}] {minutes}:{seconds:02} {STAGES.get(self._stage, self._stage)}")

    def _log(self) -> None:
        if self._logged != self._stage:
            self._logged = self._stage
            click.echo(f"{STAGES.get(self._logged, self._logged)}...", err=True)


def erase_bar() -> None:
    """Before anything else is printed. The next tick draws it again, below."""
    if _bar:
        _draw("")


def _draw(line: str) -> None:
    """Straight to the descriptor: a process forked at this moment must not inherit a stream's lock."""
    global _bar
    with suppress(OSError):  # the terminal has gone
        terminal = sys.stderr.fileno()
        line = line[: (os.get_terminal_size(terminal).columns or 80) - 1]  # a wrapped line would scroll
        os.write(terminal, f"\r{line.ljust(len(_bar))}\r".encode())
        _bar = line
