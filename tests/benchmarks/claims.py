"""How often page one's claims are right, on synthetic tables whose truth is known.

python -m tests.benchmarks.claims [SCENARIO ...] [--seeds 200] [--quick]

With --quick, no search runs: the effects are estimated in each scenario's true shapes.
"""

import argparse
import sys

import numpy as np
from scipy.stats import binom

from tests.explain.running import explained, reported
from tests.explain.scenarios import SCENARIOS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SCENARIO")
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.names) - SCENARIOS.keys():
        parser.error(f"no scenario is called {', '.join(sorted(unknown))}")
    run, short = explained if options.quick else reported, []
    print("| Scenario | Right | A sound method | |\n|---|--:|--:|---|")
    for name in options.names or SCENARIOS:
        scenario, rate = SCENARIOS[name]
        right = sum(bool(scenario(np.random.default_rng(seed), run)) for seed in range(options.seeds))
        verdict = "short" if right < binom.ppf(0.005, options.seeds, rate) else ""
        short += filter(None, [verdict])
        print(
            f"| {name.replace('_', ' ')} | {right / options.seeds:.1%} | {rate:.0%} | {verdict} |", flush=True
        )
    sys.exit(bool(short))


if __name__ == "__main__":
    main()
