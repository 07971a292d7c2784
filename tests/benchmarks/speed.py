"""Time regreport beside its peers, in one run. docs/speed.md has the results.

    uv run --group benchmark python -m tests.benchmarks.speed --peers FOLDER [PART ...]

FOLDER holds baselines/ (report.py, report.R, one_fit.py, resample.R) and data/ (hitters.csv, ames.csv).
R's peers run if Rscript is on the path. Commands are timed whole, as the median of --repeats runs;
one that takes over 20 seconds runs once. Memory is the peak of all of a command's processes together.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import psutil
from threadpoolctl import threadpool_limits

import regreport
from regreport.validation.stability import repeat
from tests.benchmarks import subsets, tables
from tests.workbench import bench_for

RSCRIPT = shutil.which("Rscript")
PEER_LIMIT = 150


@dataclass
class Timing:
    seconds: float
    megabytes: float = 0
    stopped: bool = False

    def __str__(self):
        memory = f", {self.megabytes:,.0f} MB" if self.megabytes else ""
        return f"{'over ' if self.stopped else ''}{self.seconds:.3g} s{memory}"


def run_once(command):
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while True:
        with suppress(psutil.Error):
            peak = max(
                peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
            )
        try:
            status = process.wait(0.05)
        except psutil.TimeoutExpired:
            if time.perf_counter() - start < PEER_LIMIT:
                continue
            process.kill()
            return Timing(PEER_LIMIT, peak / 1e6, stopped=True)
        if status:
            raise SystemExit(f"Exit status {status}: {' '.join(map(str, command))}")
        return Timing(time.perf_counter() - start, peak / 1e6)


class Benchmark:
    def __init__(self, peers, folder, repeats):
        self.baselines, self.data, self.folder, self.repeats = (
            peers / "baselines",
            peers / "data",
            folder,
            repeats,
        )

    def timed(self, *command):
        runs = [run_once(command)]
        while len(runs) < self.repeats and runs[0].seconds < 20:
            runs.append(run_once(command))
        return replace(max(runs, key=lambda run: run.megabytes), seconds=median(run.seconds for run in runs))

    def ours(self, *arguments):
        return self.timed(sys.executable, "-m", "regreport", *arguments)

    def build(self, table, ending="pdf", *options):
        return self.ours("build", table, "-o", self.folder / f"out.{ending}", *options)

    def beside_reports(self, work, ours, table, ending):
        script = self.baselines / "report.py"
        say(
            work, ours, "report.py", self.timed(sys.executable, script, table, self.folder / f"peer.{ending}")
        )
        if RSCRIPT:  # which writes only HTML
            say(
                work,
                ours,
                "report.R",
                self.timed(RSCRIPT, self.baselines / "report.R", table, self.folder / "r.html"),
            )

    def table(self, *arguments, **options):
        return tables.write(self.folder, *arguments, **options)

    def small(self):
        for ending in ("pdf", "html"):
            table = self.data / "hitters.csv"
            self.beside_reports(f"hitters to {ending}", self.build(table, ending), table, ending)

    def medium(self):
        table = self.table("10k.csv", 10_000, 30)
        self.beside_reports("10,000 x 30 to pdf", self.build(table), table, "pdf")

    def large(self):
        table = self.table("1m.csv", 1_000_000, 30)
        million = self.build(table)
        say(
            "1,000,000 x 30 to pdf",
            million,
            "one_fit.py",
            self.timed(sys.executable, self.baselines / "one_fit.py", table),
        )
        ten = self.build(self.table("10m.parquet", 10_000_000, 30))
        say("10,000,000 x 30 Parquet (2,480 MB of numbers)", ten, "our million rows", million)

    def ames(self):
        raw = pd.read_csv(self.data / "ames.csv").drop(columns=["Order", "PID"])
        filled = raw.fillna(raw.median(numeric_only=True)).fillna("none")
        filled[[*filled.columns.drop("price"), "price"]].to_csv(
            cleaned := self.folder / "ames.csv", index=False
        )
        ours = self.build(self.data / "ames.csv", "pdf", "--target", "price")
        self.beside_reports("ames to pdf (peers get a cleaned copy)", ours, cleaned, "pdf")

    def subsets(self):
        for row in subsets.compare(RSCRIPT, limit=20):
            work = f"best subset, {row['columns']} columns, {row['criterion']}, seed {row['seed']}"
            if row["same_model"] is False:
                raise SystemExit(f"{work}: the models differ")
            peer = Timing(row["peer_seconds"], stopped=row["stopped"]) if row["ratio"] else None
            say(work, Timing(row["seconds"]), "lmSelect", peer)

    def resampling(self):
        logistic = self.table("753.csv", 753, 7, classes=2)
        for work, table in (("hitters", self.data / "hitters.csv"), ("753 x 7 logistic", logistic)):
            peer = None
            if RSCRIPT:  # less a run of one search, which is R's start-up
                full, start_up = (
                    self.timed(RSCRIPT, self.baselines / "resample.R", table, b) for b in (201, 1)
                )
                peer = Timing(full.seconds - start_up.seconds)
            ours = median(resampled_searches(table) for _ in range(self.repeats))
            say(f"200 resampled BIC searches, {work}", Timing(ours), "resample.R", peer)

    def logistic(self):
        linear = self.build(self.table("100k.csv", 100_000, 30))
        say(
            "100,000 x 30 logistic",
            self.build(self.table("100k2.csv", 100_000, 30, classes=2)),
            "our linear run",
            linear,
        )

    def rest(self):
        say("--help", self.ours("--help"))
        say("3,000 x 1,000", self.build(self.table("wide.csv", 3000, 1000)))
        say(
            "20,000 rows with a 500-level factor",
            self.build(self.table("levels.csv", 20_000, 10, levels=500)),
        )
        for rows in (2000, 20_000):
            say(f"{rows:,} x 20, three classes", self.build(self.table(f"{rows}c.csv", rows, 20, classes=3)))
        say("10,000 x 30 Excel", self.build(self.table("10k.xlsx", 10_000, 30)))
        table, saved = self.table("10k.csv", 10_000, 30), self.folder / "saved.json"
        regreport.build(table).save(saved)
        for ending in ("pdf", "html", "docx"):
            say(f"render to {ending}", self.ours("render", saved, "-o", self.folder / f"out.{ending}"))
        for rows, name in ((100_000, "100k.csv"), (1_000_000, "1m.csv")):
            new = self.table(name, rows, 30)
            say(f"predict {rows:,} x 30", self.ours("predict", saved, new, "-o", self.folder / "out.csv"))
        say("diff", self.ours("diff", saved, saved))
        for work, frame in (
            ("hitters", pd.read_csv(self.data / "hitters.csv")),
            ("10,000 x 30", pd.read_csv(table)),
        ):
            start = time.perf_counter()
            regreport.build(frame)
            say(f"regreport.build on {work}, warm", Timing(time.perf_counter() - start))


def resampled_searches(table):
    """From the prepared table to the 200 models, including their cross-products."""
    whole = replace(bench_for(table).samples, whole_table_first=False)
    units = len(whole.table.units)
    with threadpool_limits(1):
        start = time.perf_counter()
        draws = np.random.default_rng(1).multinomial(units, np.full(units, 1 / units), 200).astype(float)
        models = np.concatenate([inside for _, inside in repeat(whole, draws, "bidirectional_bic")])
        assert len(models) == 200
        return time.perf_counter() - start


def say(work, ours, name=None, peer=None):
    if peer is None:
        print(f"{work}: {ours}", flush=True)
        return
    ratio = peer.seconds / ours.seconds
    verdict = (
        f"{'over ' if peer.stopped else ''}{ratio:.1f}x faster"
        if ratio >= 1
        else f"{1 / ratio:.1f}x the time"
    )
    print(f"{work}: {ours}; {name}: {peer}; {verdict}", flush=True)


def main():
    parts = ["small", "medium", "large", "ames", "subsets", "resampling", "logistic", "rest"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=parts, help=", ".join(parts))
    parser.add_argument("--peers", type=Path, required=True)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--tables", type=Path, help="keep the synthetic tables (3 GB) here between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(options.peers.resolve(), options.tables or Path(scratch), options.repeats)
        for part in options.parts:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
