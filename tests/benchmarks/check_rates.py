"""How often the checks speak up, on sound synthetic data and with planted faults.

python -m tests.benchmarks.check_rates [RUNS [WORD]]

A tenth as many runs have 20,000 rows. With WORD, only the scenarios whose names hold it are run.
"""

import sys
from collections import Counter

from tests.checks.scenarios import PLANTED, SOUND, verdicts


def false_alarms(runs, word):
    print("| Sound data | Rows | Any problem | Any caution or problem | From |\n|---|--:|--:|--:|---|")
    for name, scenario in ((name, one) for name, one in SOUND.items() if word in name):
        for n, count in ((50, runs), (500, runs), (20_000, max(runs // 10, 1))):
            results = [verdicts(scenario, n, seed) for seed in range(count)]
            for result in results:  # a count of events is a fact, so it cannot be a false alarm
                result.pop("events_per_parameter", None)
            raised = [{k: v for k, v in one.items() if v in ("caution", "problem")} for one in results]
            problems = sum("problem" in one.values() for one in raised) / count
            sources = Counter(check for one in raised for check in one).most_common()
            listed = ", ".join(f"{check} {times / count:.1%}" for check, times in sources)
            print(f"| {name} | {n:,} | {problems:.1%} | {sum(map(bool, raised)) / count:.1%} | {listed} |")


def detections(runs, word):
    print("| Planted in 500 rows | Check | Flagged | As a problem |\n|---|---|--:|--:|")
    for name, (scenario, check) in ((name, one) for name, one in PLANTED.items() if word in name):
        found = Counter(verdicts(scenario, 500, seed, check == "calibration")[check] for seed in range(runs))
        flagged = found["caution"] + found["problem"]
        print(f"| {name} | {check} | {flagged / runs:.1%} | {found['problem'] / runs:.1%} |")


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 400
    false_alarms(runs, word := "".join(sys.argv[2:3]))
    print()
    detections(runs, word)
