"""The wall time and peak memory of a command, with all of its processes."""

import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil


@dataclass
class Timing:
    seconds: float
    megabytes: float = 0
    stopped: bool = False
    failure: str = ""

    def __str__(self):
        memory = f", {self.megabytes:,.0f} MB" if self.megabytes else ""
        return self.failure or f"{'over ' if self.stopped else ''}{self.seconds:.3g} s{memory}"


def run(command, limit):
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as errors:
        process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors)
        while True:
            family = [process]
            with suppress(psutil.Error):
                family += process.children(recursive=True)
                peak = max(peak, sum(each.memory_info().rss for each in family))
            with suppress(psutil.TimeoutExpired):
                status = process.wait(0.05)
                break
            if time.perf_counter() - start > limit:
                for each in family:
                    with suppress(psutil.NoSuchProcess):
                        each.kill()
                return Timing(limit, peak / 1e6, stopped=True)
        seconds = time.perf_counter() - start
        errors.seek(0)
        failure = f"FAILED with status {status}: {errors.read()[-300:].strip()}" if status else ""
    return Timing(seconds, peak / 1e6, failure=failure)
