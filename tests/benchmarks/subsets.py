"""Time the exact subset search beside lmSelect, from R's lmSubsets, on synthetic tables of 1,000 rows.

    python -m tests.benchmarks.subsets [--rscript PATH] [--limit SECONDS]

Both start from a matrix in memory, with no starting model and no budget, and are timed in CPU seconds on
one thread: the best of up to seven runs. `lmSelect_fit` is the package's bare search, without lmSelect's
handling of its arguments and result. Where lmSelect is stopped at the limit, the ratio is a lower bound.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from regreport.search.subsets import best_subsets
from tests.search.subset_problems import cross_products, neighbours_table, no_rules

ROWS = 1000
PENALTIES = {"BIC": np.log(ROWS), "AIC": 2}
REPEATS = 7
ENOUGH = 1  # seconds, after which a search is not repeated

PEER = f"""
arguments <- commandArgs(TRUE)
table <- as.matrix(read.csv(arguments[1], header = FALSE))
x <- table[, -ncol(table)]
y <- table[, ncol(table)]
suppressMessages(library(lmSubsets))
timed <- function(search) {{
    times <- c()
    while (length(times) < {REPEATS} && sum(times) < {ENOUGH}) {{
        # R's CPU clock ticks in milliseconds, so fast searches run in groups.
        runs <- if (length(times) && min(times) < 0.02) 10 else 1
        times <- c(times, sum(system.time(for (run in 1:runs) search())[1:2]) / runs)
    }}
    min(times)
}}
whole <- timed(function() fit <<- lmSelect(x, y, penalty = arguments[2]))
bare <- NaN
if (whole < {ENOUGH})
    bare <- timed(function() lmSelect_fit(cbind(1, x), y, penalty = arguments[2], include = 1))
cat(whole, bare, as.integer(unlist(fit$subset[1, -1])))
"""


def ours(x, y, criterion):
    """(seconds, model)"""
    columns, times = x.shape[1], []
    while len(times) < REPEATS and sum(times) < ENOUGH:
        start = time.process_time()
        scale = np.exp(PENALTIES[criterion] * np.arange(columns + 1) / ROWS)[None, None]
        gram, starts = cross_products(x, y)[None], np.zeros((1, 0, columns), bool)
        inside, exact = best_subsets(
            gram, np.arange(columns), *no_rules(columns), scale, 0 * scale, starts, np.inf
        )
        times.append(time.process_time() - start)
    assert exact.all()
    return min(times), inside[0, 0]


def peer(rscript, x, y, criterion, limit):
    """(seconds of lmSelect, seconds of lmSelect_fit, model), or None if it is stopped at the limit."""
    with tempfile.TemporaryDirectory() as folder:
        table, script = Path(folder, "table.csv"), Path(folder, "peer.R")
        np.savetxt(table, np.column_stack([x, y]), delimiter=",")
        script.write_text(PEER)
        try:
            printed = subprocess.check_output(
                [rscript, script, table, criterion],
                timeout=limit + 2,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            )  # two seconds for R to start
        except subprocess.TimeoutExpired:
            return None
    whole, bare, *model = map(float, printed.split())
    return whole, None if np.isnan(bare) else bare, np.array(model, bool)


def has_peer(rscript):
    return (
        bool(rscript)
        and not subprocess.run([rscript, "-e", "library(lmSubsets)"], capture_output=True).returncode
    )


def compare(rscript, widths=(40, 60, 80), seeds=(1, 2, 3), limit=30):
    """One dict for each table and criterion. What needs lmSelect's answer is None without it."""
    rows, available = [], has_peer(rscript)
    for columns, criterion, seed in product(widths, PENALTIES, seeds):
        x, y = neighbours_table(ROWS, columns, seed)
        with threadpool_limits(1):
            seconds, model = ours(x, y, criterion)
        row = {"columns": columns, "criterion": criterion, "seed": seed, "seconds": seconds, "stopped": False}
        row |= dict.fromkeys(["peer_seconds", "bare_seconds", "ratio", "same_model"])
        if available:
            if answer := peer(rscript, x, y, criterion, limit):
                row |= {"peer_seconds": answer[0], "bare_seconds": answer[1]}
                row["same_model"] = bool((model == answer[2]).all())
            else:
                row |= {"peer_seconds": limit, "stopped": True}
            row["ratio"] = row["peer_seconds"] / seconds
        rows.append(row)
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rscript", default=shutil.which("Rscript"))
    parser.add_argument("--limit", type=float, default=30, help="seconds after which lmSelect is stopped")
    parser.add_argument("--columns", type=int, nargs="+", default=[40, 60, 80])
    arguments = parser.parse_args()
    rows = compare(arguments.rscript, arguments.columns, limit=arguments.limit)
    print("columns  criterion  seed  regreport   lmSelect     ratio  same model  lmSelect_fit")
    for row in rows:
        line = f"{row['columns']:7}  {row['criterion']:9}  {row['seed']:4}  {row['seconds']:9.4f}"
        if row["ratio"]:
            mark, same = (
                ">" if row["stopped"] else " ",
                {True: "yes", False: "NO", None: "-"}[row["same_model"]],
            )
            line += f"  {mark}{row['peer_seconds']:8.4f}  {mark}{row['ratio']:7.1f}  {same:10}"
        print(line + (f"  {row['bare_seconds']:12.4f}" if row["bare_seconds"] else ""))
    if any(row["same_model"] is False for row in rows):
        raise SystemExit("The two searches chose different models.")


if __name__ == "__main__":
    main()
