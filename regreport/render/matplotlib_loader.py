"""matplotlib, imported whatever MPLBACKEND says."""

import os
import sys
import threading
from contextlib import suppress

_importing = threading.Lock()


def load_matplotlib() -> None:
    """A notebook hands its backend down to programs that may lack it, and then the import fails.

    A report needs no backend. One that works is still set, for the host's own plots.
    """
    with _importing:
        if "matplotlib" in sys.modules or not (backend := os.environ.pop("MPLBACKEND", None)):
            return
        try:
            import matplotlib
        finally:
            os.environ["MPLBACKEND"] = backend
        with suppress(ValueError):
            matplotlib.rcParams["backend"] = backend
