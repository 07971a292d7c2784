"""The `regreport` program, and `python -m regreport`."""

import gc
import os


def run() -> None:
    """Tunes the process for one short job, which only a program that owns it may do."""
    # The analysis keeps BLAS to one thread; starting its pool would only cost time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(2_000_000, 50, 50)  # imports make many objects and little garbage

    from regreport.cli.process import owning_the_process

    try:
        with owning_the_process():
            from regreport.cli.commands import main

            # On Windows click would expand wildcards, and turn --na "*" into the names of files.
            main(prog_name="regreport", windows_expand_args=False)
    finally:
        gc.freeze()  # nor is it worth collecting on the way out


if __name__ == "__main__":
    run()
