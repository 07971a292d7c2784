"""Time regreport beside its peers, in one run. docs/speed.md has the results.

    uv run --group benchmark python -m tests.benchmarks.speed FOLDER [CASE ...]

FOLDER holds what public_tables.py writes, and keeps the synthetic tables between runs. A unit is the time
that peers/report.py takes on Hitters. A case with a target in units is stopped at three times that.
"""

import argparse
import shutil
import sys
import time
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

import regreport
from regreport.parallel import one_blas_thread
from regreport.validation.stability import repeat
from tests.benchmarks import subsets, tables, timing
from tests.benchmarks.tables import bands, counts, labelled, letters, neighbours
from tests.benchmarks.timing import Timing
from tests.workbench import bench_for

PEERS = Path(__file__).parent / "peers"
RSCRIPT = shutil.which("Rscript")
# Each table's target in units, and how to make it unless it is a public one.
HARD = {
    "mpg": (1.5, None),
    "hpc": (2, None),
    "diamonds": (3, None),
    "loans": (6, None),
    "letters": (6, partial(letters, 20_000, 16)),
    "digits": (6, None),
    "wide3000": (3, partial(neighbours, 200, 3000)),
    "wide5000": (3, partial(neighbours, 200, 5000)),
    "wide_logistic": (3, partial(bands, 100, 2000, 2)),
    "levels": (4, partial(labelled, 200_000, 4, site=900, item=900, maker=900, route=900)),
}
DEFAULT = ["hitters", "medium", *HARD, "million", "poisson", "absorbed"]
OTHERS = ["beside_r", "ames", "subsets", "resampling", "rest"]


class Benchmark:
    def __init__(self, folder, repeats, limit):
        self.folder, self.repeats, self.limit = folder, repeats, limit
        self.small = folder / "hitters.csv"

    def timed(self, *command, limit=None):
        runs = [timing.run(command, limit or self.limit)]
        while len(runs) < self.repeats and runs[0].seconds < 20:
            runs.append(timing.run(command, limit or self.limit))
        return replace(max(runs, key=lambda run: run.megabytes), seconds=median(run.seconds for run in runs))

    def ours(self, *arguments, limit=None):
        return self.timed(sys.executable, "-m", "regreport", *arguments, limit=limit)

    def build(self, table, *options, ending="pdf", limit=None):
        return self.ours("build", table, "-o", self.folder / f"out.{ending}", *options, limit=limit)

    def report_py(self, table):
        return self.timed(sys.executable, PEERS / "report.py", table, self.folder / "peer.pdf")

    def table(self, name, make, *shape, **options):
        return tables.write(self.folder / name, make, *shape, **options)

    @cached_property
    def unit(self):
        return self.report_py(self.small)

    def hard(self, name):
        units, make = HARD[name]
        ours = self.build(self.table(f"{name}.csv", make), limit=3 * units * self.unit.seconds)
        say(f"{name}, {ours.seconds / self.unit.seconds:.1f} units (target {units})", ours)

    def hitters(self):
        say("Hitters (target 2x faster)", self.build(self.small), "report.py, one unit", self.unit)

    def medium(self):
        table = self.table("10k.csv", neighbours, 10_000, 30)
        say("10,000 x 30 (target 5x faster)", self.build(table), "report.py", self.report_py(table))

    def beside_one_fit(self, kind, target, table, *options):
        peer = self.timed(sys.executable, PEERS / "one_fit.py", table, kind)
        ours = self.build(table, *options)
        say(f"1,000,000 rows, {kind} (target {target}x the time)", ours, "one_fit.py", peer)

    def million(self):
        self.beside_one_fit("linear", 1.5, self.table("1m.csv", neighbours, 1_000_000, 30))

    def poisson(self):
        table = self.table("1m_counts.csv", counts, 1_000_000, 30)
        self.beside_one_fit("poisson", 1.5, table, "--family", "poisson", "--exposure", "exposure")

    def absorbed(self):
        table = self.table("1m_panel.csv", labelled, 1_000_000, 30, store=5000, week=200)
        self.beside_one_fit("absorbed", 2, table, "--absorb", "store,week", "--group", "store")

    def beside_r(self):
        for table in (self.small, self.table("10k.csv", neighbours, 10_000, 30)):
            peer = self.timed(RSCRIPT, PEERS / "report.R", table, self.folder / "peer.html")
            say(f"{table.name} to HTML", self.build(table, ending="html"), "report.R", peer)

    def ames(self):
        raw, cleaned = pd.read_csv(self.folder / "ames.csv"), self.folder / "ames_cleaned.csv"
        raw = raw.drop(columns=["Order", "PID"])
        raw.fillna(raw.median(numeric_only=True)).fillna("none").to_csv(cleaned, index=False)
        ours = self.build(self.folder / "ames.csv")
        say("Raw Ames", ours, "report.py on a cleaned copy", self.report_py(cleaned))

    def subsets(self):
        for row in subsets.compare(RSCRIPT, limit=20):
            work = f"best subset, {row['columns']} columns, {row['criterion']}, seed {row['seed']}"
            if row["same_model"] is False:
                raise SystemExit(f"{work}: the models differ")
            peer = Timing(row["peer_seconds"], stopped=row["stopped"]) if row["ratio"] else None
            say(work, Timing(row["seconds"]), "lmSelect", peer)

    def resampling(self):
        for table in (self.small, self.table("753_logistic.csv", bands, 753, 7, 2)):
            full, start_up = (self.timed(RSCRIPT, PEERS / "resample.R", table, draws) for draws in (201, 1))
            ours, peer = Timing(resampled_searches(table)), Timing(full.seconds - start_up.seconds)
            say(f"200 resampled BIC searches, {table.name}", ours, "resample.R", peer)

    def rest(self):
        say("--help", self.ours("--help"))
        say("3,000 x 1,000", self.build(self.table("3000.csv", neighbours, 3000, 1000)))
        say("100,000 x 30 logistic", self.build(self.table("100k_logistic.csv", bands, 100_000, 30, 2)))
        say("10,000 x 30 Excel", self.build(self.table("10k.xlsx", neighbours, 10_000, 30)))
        table, saved = self.table("10k.csv", neighbours, 10_000, 30), self.folder / "saved.json"
        regreport.build(table).save(saved)
        for ending in ("pdf", "html", "docx"):
            say(f"render to {ending}", self.ours("render", saved, "-o", self.folder / f"out.{ending}"))
        new = self.table("1m.csv", neighbours, 1_000_000, 30)
        say("predict 1,000,000 x 30", self.ours("predict", saved, new, "-o", self.folder / "out.csv"))
        say("diff", self.ours("diff", saved, saved))
        frame, start = pd.read_csv(self.small), time.perf_counter()
        regreport.build(frame)
        say("regreport.build on Hitters, warm", Timing(time.perf_counter() - start))


def resampled_searches(table):
    """From the prepared table to the 200 models, including their cross-products."""
    whole = replace(bench_for(table).samples, whole_table_first=False)
    units = len(whole.table.units)
    with one_blas_thread:
        start = time.perf_counter()
        draws = np.random.default_rng(1).multinomial(units, np.full(units, 1 / units), 200).astype(float)
        models = np.concatenate([inside for _, inside in repeat(whole, draws, "bidirectional_bic")])
        assert len(models) == 200
        return time.perf_counter() - start


def say(work, ours, name=None, peer=None):
    line = f"{work}: {ours}"
    if peer is not None:
        line += f"; {name}: {peer}"
        if not (ours.failure or peer.failure):
            ratio = peer.seconds / ours.seconds
            line += f"; {ratio:.1f}x faster" if ratio >= 1 else f"; {1 / ratio:.1f}x the time"
    print(line, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    listing = f"default: {' '.join(DEFAULT)}\nothers, some of which need R: {' '.join(OTHERS)}"
    parser.add_argument("cases", nargs="*", default=DEFAULT, help=listing)
    parser.add_argument("--repeats", type=int, default=1, help="the median is given; runs over 20 s run once")
    parser.add_argument("--limit", type=float, default=45, help="seconds after which a command is stopped")
    options = parser.parse_args()
    if unknown := set(options.cases) - {*DEFAULT, *OTHERS}:
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    if not (options.folder / "hitters.csv").exists():
        parser.error(f"first run tests/benchmarks/public_tables.py {options.folder}")
    benchmark = Benchmark(options.folder.resolve(), options.repeats, options.limit)
    for case in options.cases:
        benchmark.hard(case) if case in HARD else getattr(benchmark, case)()


if __name__ == "__main__":
    main()
