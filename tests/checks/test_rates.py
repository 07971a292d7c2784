"""A quick version of tests/benchmarks/check_rates.py."""

import pytest

from tests.checks.scenarios import PLANTED, SOUND, verdicts

RUNS = 6


@pytest.mark.parametrize(("rows", "runs"), [(50, 8), (500, 4), (20_000, 1)])
def test_sound_data_rarely_alarms(rows, runs):
    names = [name for name in SOUND if rows == 500 or not name.startswith(("sampling", "panel"))]
    results = [verdicts(SOUND[name], rows, seed, validate=seed < 2) for name in names for seed in range(runs)]
    found = [{v for name, v in one.items() if name != "events_per_parameter"} for one in results]
    assert sum("problem" in one for one in found) <= 0.05 * len(found)
    assert sum("caution" in one for one in found) <= 0.15 * len(found)


@pytest.mark.parametrize("name", PLANTED)
def test_planted_faults_are_flagged(name):
    scenario, check = PLANTED[name]
    found = [verdicts(scenario, 500, seed, check == "calibration")[check] for seed in range(RUNS)]
    assert sum(verdict in ("caution", "problem") for verdict in found) >= RUNS - 1
