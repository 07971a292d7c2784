"""Passes on Dask. Only this module and its caller's own objects load it."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, reduce
from itertools import accumulate
from typing import Any

import pandas as pd

from regreport.arrays import Sums, added
from regreport.errors import RegreportError
from regreport.read.formats.frames import fingerprint, read_frame
from regreport.read.long.batches import Batches, Names, Runner, sliced
from regreport.read.table import Table
from regreport.settings import Settings

CONNECT_SECONDS = 10
FAN_IN = 8  # summaries that one task adds up


@contextmanager
def connected(address: str | None) -> Iterator[Runner | None]:
    """What runs passes on the cluster whose scheduler is at `address`, if one is given."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise RegreportError("--scheduler needs Dask. Install it: pip install 'regreport[dask]'") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise RegreportError(
            f'The Dask scheduler at "{address}" cannot be reached ({error}). '
            "Check that it is running and that the address is right, or leave --scheduler out."
        ) from None

    def run(work: Callable[[Any], Sums], parts: Sequence[Any]) -> Sums:
        try:
            return on_dask(work, parts, client)
        except KilledWorker:
            cause = "workers kept dying on the same batch of rows. Give them more memory"
        except ImportError as error:
            cause = f"its workers cannot load regreport ({error}). Install the same version on them"
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError):
                raise
            cause = "the connection to its scheduler was lost. Check that it is still running"
        raise RegreportError(f'The Dask cluster at "{address}" failed: {cause}, and run this again.')

    try:
        yield run
    finally:
        client.close()


def on_dask(work: Callable[[Any], Sums], parts: Sequence[Any], client: Any = None) -> Sums:
    """Without a client, on whatever scheduler the caller has set up. The sums are added in a fixed order."""
    from dask import delayed

    shared = delayed((work,), traverse=False)  # sent once, however many parts there are
    tasks = [delayed(_apply)(shared, delayed(part, traverse=False)) for part in parts]
    while len(tasks) > 1:
        tasks = [delayed(_add_up)(*tasks[start : start + FAN_IN]) for start in range(0, len(tasks), FAN_IN)]
    return tasks[0].compute(scheduler=client, optimize_graph=False)


def open_dask_frame(frame: Any, settings: Settings, run: Runner | None) -> Batches:
    from dask import delayed

    run, partitions = run or on_dask, frame.to_delayed()
    counts, digests = run(partial(_measure, settings), partitions)
    starts = accumulate(counts, initial=0)
    parts = [
        delayed(partial)(delayed(partial(_batches, settings, start, count)), partition)
        for partition, start, count in zip(partitions, starts, counts, strict=False)
        if count
    ]
    digest = hashlib.sha256("".join(digests).encode()).hexdigest()
    return Batches(sum(counts), len(frame.columns), parts, run, "DataFrame", lambda: digest)


def _apply(work: tuple[Callable[[Any], Sums]], part: Any) -> Sums:
    return work[0](part)


def _add_up(*sums: Sums) -> Sums:
    return reduce(added, sums)


def _measure(settings: Settings, partition: pd.DataFrame) -> tuple[list[int], list[str]]:
    return [len(partition)], [fingerprint(read_frame(partition, settings))]


def _batches(
    settings: Settings, start: int, count: int, partition: pd.DataFrame, names: Names
) -> Iterator[Table]:
    if len(partition) != count:
        raise RegreportError(
            "The Dask DataFrame gives other rows each time that it is computed. Persist it, or save it first."
        )
    table = read_frame(partition, settings)
    return sliced(replace(table, rows=table.rows + start))
