"""The memory and CPU time of a build from a folder of Parquet files, as the table grows.

    python -m tests.benchmarks.length FOLDER [MILLIONS ...] [--logistic]

The synthetic table has 20 columns of float64 and is sorted by its target. It takes 160 MB of FOLDER for each
million rows, until its build is over. Not for Windows.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet
from scipy.special import ndtri

import regreport

FILE_ROWS = 1_000_000
SLOPES = np.append([0.5, -0.3, 0.2, 0.1, 0.01], np.zeros(14))


def write(folder, millions, logistic):
    """The target comes first, in order, and the predictors are drawn given it."""
    rng, variance = np.random.default_rng(0), 1 + SLOPES @ SLOPES
    for file in range(millions):
        shares = (file + np.sort(rng.random(FILE_ROWS))) / millions
        x = rng.standard_normal((len(SLOPES), FILE_ROWS))
        if logistic:
            y = (shares > 0.8).astype(float)
            x += SLOPES[:, None] * y
        else:
            y = ndtri(shares) * variance**0.5
            x += SLOPES[:, None] / variance * (y - SLOPES @ x - rng.standard_normal(FILE_ROWS))
        table = pa.table({f"x{place}": column for place, column in enumerate(x)} | {"y": y})
        parquet.write_table(table, folder / f"part-{file}.parquet", use_dictionary=False)


def measure(within, millions, logistic):
    with tempfile.TemporaryDirectory(dir=within) as name:
        table, saved = Path(name, "table"), Path(name, "report.json")
        table.mkdir()
        with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts at its parent's
            pool.submit(write, table, millions, logistic).result()
        command = [
            sys.executable,
            "-m",
            "regreport",
            "build",
            table,
            "-o",
            saved,
            "-o",
            Path(name, "report.pdf"),
        ]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        if status:
            raise SystemExit("The build failed.")
        report = regreport.load(saved)
    worst = max(abs(report.all_in[f"x{place}"].estimate - slope) for place, slope in enumerate(SLOPES))
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    seconds = usage.ru_utime + usage.ru_stime
    print(
        f"{report.data.rows_used:,} rows: {seconds:.0f} s of CPU, {megabytes:,.0f} MB in the "
        f"largest process; slopes within {worst:.1g} of the truth; chose {', '.join(report.model.terms)}",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("millions", type=int, nargs="*", default=[4, 40])
    parser.add_argument("--logistic", action="store_true")
    options = parser.parse_args()
    for count in options.millions:
        measure(options.folder, count, options.logistic)
