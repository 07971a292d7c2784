"""The `regreport` program, and `python -m regreport`."""

import gc
import os
import sys


def run() -> None:
    """Tunes the process for one short job, which only a program that owns it may do."""
    # The analysis keeps BLAS to one thread; starting its pool would only cost time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000, 50, 50)  # imports make many objects and little garbage

    try:
        from regreport.cli.commands import main

        main(prog_name="regreport")
    except KeyboardInterrupt:  # before a command is there to catch it
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
    finally:
        gc.freeze()  # nor is it worth collecting on the way out


if __name__ == "__main__":
    run()
