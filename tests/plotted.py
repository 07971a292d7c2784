"""Synthetic reports of every family, and ways to read their plots."""

from functools import cache

import msgspec
import numpy as np
import pandas as pd

import regreport
from regreport import Report
from regreport.render import plots
from regreport.settings import Presentation

PLAIN = Presentation()
STORIES = ["trial", "turn", "step", "pair", "monthly"]
KINDS = ["linear", "log", "one_predictor", "logistic", "multinomial", "noise", "wide", "awkward", *STORIES]
AWKWARD = ["cost_$ per_$", "_x", "<b>a & b</b>", "esc\x1bape", "{0}", "W" * 300]


@cache
def synthetic(kind):
    random = np.random.default_rng(7)
    if kind in STORIES:
        return story(kind, random)
    rows = 15 if kind == "wide" else 150
    count = {"one_predictor": 1, "logistic": 2, "wide": 30, "awkward": len(AWKWARD)}.get(kind, 3)
    x = random.normal(size=(rows, count))
    frame = pd.DataFrame(x, columns=AWKWARD if kind == "awkward" else [f"x{i}" for i in range(count)])
    y = x[:, :6].sum(axis=1) * (kind != "noise") + random.normal(size=rows) / 2
    if kind in ("linear", "awkward"):
        level = random.integers(3, size=rows)
        frame["region"] = np.array(["north", "$south$", "a long way off " * 5])[level]
        y = (y + level) * 1e6
        y[10] += 6e6
    if kind == "log":
        y = np.exp(y)
    if kind in ("logistic", "multinomial"):
        names = np.array(["no", "yes"] if kind == "logistic" else ["a", "$b$", "c" * 80])
        y = names[np.digitize(y + random.normal(size=rows), [0] if kind == "logistic" else [-1, 1])]
    frame["<i>price</i> " * 9 + "in $" if kind == "awkward" else "y"] = y
    options = {"linear": {"gradient_descent": True}, "logistic": {"threshold": 0.3}}.get(kind, {})
    return regreport.build(frame, folds=3, **options)


def story(kind, random):
    """Tables whose answer has a figure of its own."""
    rows = 240
    x, arm, noise = (
        random.uniform(0, 10, rows),
        random.choice(["control", "new"], rows),
        random.normal(size=rows),
    )
    tables = {
        "trial": {"arm": arm, "x": x, "y": 20 + x + 2 * (arm == "new") + noise},
        "turn": {"x": x, "arm": arm, "y": (x - 4) ** 2 - 9 + 2 * noise},
        "step": {"x": x, "arm": arm, "y": 6 * (x >= 4) + noise},
        "pair": {"x": x, "arm": arm, "y": (x - 5) * np.where(arm == "new", 1, -1) + noise},
        "monthly": {
            "date": pd.date_range("2001-01-01", periods=rows, freq="MS"),
            "y": np.arange(rows) / 30 + 4 * np.cos((np.arange(rows) - 6) * np.pi / 6) + noise,
        },
    }
    options = {"focus": "arm", "label": {"y": "Spending"}, "unit": {"y": "$"}} if kind == "trial" else {}
    return regreport.build(pd.DataFrame(tables[kind]), target="y", folds=3, **options)


def changed(report, change):
    """A copy of the report after `change` has edited its JSON."""
    saved = msgspec.json.decode(msgspec.json.encode(report))
    change(saved)
    return msgspec.convert(saved, Report)


def renamed(report, old, new):
    raw = msgspec.json.encode(report).replace(f'"{old}"'.encode(), msgspec.json.encode(new))
    return msgspec.json.decode(raw, type=Report)


def texts(report, name, presentation=PLAIN):
    return [label.text for label in plots.drawing(report, name, presentation).all_labels()]


def axes(report, name):
    return plots.figure(report, name, PLAIN).axes


def has_line(on, x, y):
    """Whether the Axes hold a line or a set of dots at exactly these coordinates."""
    wanted = np.column_stack([np.array(x, float), np.array(y, float)])
    return any(np.array_equal(line.get_xydata(), wanted, equal_nan=True) for line in on.lines)
