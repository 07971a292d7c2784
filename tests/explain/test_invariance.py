"""The claims depend on what the rows say, and not on how the table is laid out or held."""

import dataclasses
import pickle
from functools import reduce

import numpy as np
import pytest
from msgspec.structs import replace

from regreport.design.dataset import added
from regreport.explain import explain
from tests.explain.running import explained, planned
from tests.explain.scenarios import blanked, event, noise, persistent


def mixed(rows=300, gaps=False):
    rng = np.random.default_rng(1)
    table = noise(rng, rows, 4).assign(kind=rng.choice(list("abc"), rows, p=[0.5, 0.3, 0.2]))
    table["twin"] = table.z0 + 0.1 * rng.normal(size=rows)
    table["y"] = table.z0 + 0.4 * table.z1 + (table.kind == "c") + rng.normal(size=rows)
    return blanked(rng, blanked(rng, table, "z1", 0.2), "kind", 0.1) if gaps else table


def in_groups():
    table = mixed().assign(site=np.arange(300) % 20)
    return table.assign(y=table.y + np.sin(table.site))[["site", *mixed()]]


def in_time():
    table = mixed(150).assign(day=np.arange(150))
    return table.assign(y=table.y + persistent(np.random.default_rng(2), 150, 0.8))[["day", *mixed()]]


TABLES = {
    "plain": (mixed(), {}),
    "gaps": (mixed(gaps=True), {}),
    "few rows": (mixed(45), {}),
    "logistic": (mixed().assign(y=lambda table: event(np.random.default_rng(3), table.y)), {}),
    "groups": (in_groups(), {"group": "site"}),
    "series": (in_time(), {"time": "day"}),
}


def figures(effects, unit=1.0):
    return np.array([[e.p_value, e.estimate / unit, e.low / unit, e.high / unit, e.named] for e in effects])


@pytest.mark.parametrize("name", TABLES)
def test_units_names_and_order_change_nothing(name):
    table, options = TABLES[name]
    unit = 1e-6 if table.y.dtype == float else 1.0
    other = table.assign(
        z0=table.z0 * 1e12, z1=table.z1 * 1e-7 + 1e-3, kind=table.kind.map({"a": "r", "b": "q", "c": "p"})
    )
    other = other.assign(y=other.y * unit) if unit != 1 else other
    other = other.sample(frac=1, random_state=0)[[*table.columns[-2::-1], "y"]].rename(columns={"z0": "a:b"})
    before, after = explained(table, **options).effects, explained(other, **options).effects
    assert [e.column.replace("a:b", "z0") for e in after] == [e.column for e in before]
    assert figures(after, unit) == pytest.approx(figures(before), rel=1e-5, abs=1e-9)


@pytest.mark.parametrize("family", ["linear", "logistic"])
def test_frequencies_give_what_the_expanded_table_would(family):
    rng = np.random.default_rng(4)
    table = mixed(120).drop(columns="twin")
    table = table.assign(y=event(rng, table.y)) if family == "logistic" else table
    times = rng.integers(1, 5, 120)
    (plan, settings), rows = planned(table), np.repeat(np.arange(120), times)
    counts = np.bincount(plan.data.target.values, times).astype(int).tolist() if family == "logistic" else []
    summary = replace(plan.data.summary, rows_used=len(rows), class_counts=counts)
    expanded = dataclasses.replace(plan.data.take(rows), summary=summary)
    summary = replace(summary, rows_used=120, cases=len(rows), frequency="times")
    weighted = dataclasses.replace(plan.data, weights=times * 1.0, summary=summary)
    counted, long = (explain(data, plan.plain, (), False, settings)[0] for data in (weighted, expanded))
    assert figures(counted) == pytest.approx(figures(long), rel=1e-5, abs=1e-12)
    assert [[level.rows for level in e.levels] for e in counted] == [[v.rows for v in e.levels] for e in long]


@dataclasses.dataclass
class Elsewhere:
    """Rows that only a pickled function can reach."""

    data: object

    def total(self, summarise, reads=None):
        summarise = pickle.loads(pickle.dumps(summarise))
        starts = range(0, len(self.data), 700)
        return reduce(added, (summarise(self.data.take(slice(start, start + 700))) for start in starts))


@pytest.mark.parametrize("name", ["plain", "gaps", "logistic", "groups"])
def test_a_long_table_is_estimated_on_all_its_rows(name):
    table = mixed(2000, gaps=name == "gaps").drop(columns="twin")
    table = table.assign(y=event(np.random.default_rng(5), table.y)) if name == "logistic" else table
    options = {"group": "site"} if name == "groups" else {}
    plan, settings = planned(
        table.assign(site=np.arange(2000) % 41)[[*options.values(), *table]], keep=("kind",), **options
    )
    sample = dataclasses.replace(plan.data.take(np.arange(0, 2000, 2)), rows=Elsewhere(plan.data))
    held, streamed = (
        next(e for e in explain(data, plan.plain, (), False, settings)[0] if e.column == "kind")
        for data in (plan.data, sample)
    )
    half = held.high - held.estimate
    assert [level.rows for level in streamed.levels] == [level.rows for level in held.levels]
    assert streamed.estimate == pytest.approx(
        held.estimate, abs={"gaps": 0.4, "logistic": 0.1}.get(name, 1e-9) * half
    )
    assert streamed.high - streamed.estimate == pytest.approx(half, rel=0.25 if name == "gaps" else 0.03)
