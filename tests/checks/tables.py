"""Synthetic tables for the checks, built without the reader."""

import json
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace as replace_record

from regreport.checks import run_checks
from regreport.design.dataset import Column, Dataset
from regreport.design.encode import encode, main_effects
from regreport.design.terms import Part, Term
from regreport.inference.fitting import fit
from regreport.report.data import ColumnSpec, Data


def column(name, values):
    values = np.asarray(values)
    if values.dtype.kind in "fi":
        return Column(name, values.astype(float, copy=False))
    levels, codes = np.unique(values, return_inverse=True)
    return Column(name, codes, tuple(map(str, levels)))


def dataset(columns, y, row_numbers=None, groups=None, times=None, family=None, **roles):
    """Text and booleans are labels; a label as the target makes it classes.

    `roles` are the values of `weights`, `frequency`, `exposure` or `trials`, and the labels to `absorb`.
    """
    target = column("y", y)
    predictors = {name: column(name, values) for name, values in columns.items()}
    classes = list(target.levels or ())
    family = family or ("linear" if not classes else "logistic" if len(classes) == 2 else "multinomial")
    specs = {
        one.name: ColumnSpec(one.name, "label" if one.levels else "number", list(one.levels or ()))
        for one in [target, *predictors.values()]
    }
    n = len(y)
    summary = Data("synthetic", "", n, n, "y", False, family, list(columns), {}, specs, [], classes)
    numbers = np.arange(2, n + 2) if row_numbers is None else row_numbers
    absorbed = {name: column(name, values.astype(str)) for name, values in roles.pop("absorb", {}).items()}
    summary = replace_record(summary, absorbed=list(absorbed), **{role: role for role in roles})
    summary = replace_record(summary, group=None if groups is None else "site")
    data = Dataset(target, predictors, numbers, summary, groups, times, absorbed=absorbed)
    for role, values in roles.items():
        values = values / (values.mean() if role == "weights" else 1.0)
        data = replace(data, **{"sizes" if role in ("exposure", "trials") else "weights": values})
    return data


def fitted_model(data, terms=None, log_target=False):
    terms = main_effects(data.columns) if terms is None else terms
    return fit(data, encode(terms, data.columns), log_target)


def held_out(fitted, folds=5):
    """Probabilities from refits without each row's fold."""
    n = len(fitted.data)
    chances = np.empty_like(fitted.means)
    for fold in range(folds):
        rows = np.argsort(fitted.response, kind="stable")[np.arange(fold, n, folds)]
        chances[rows] = fit(fitted.data, fitted.design, without=rows).means[rows]
    return chances


def checked(columns, y, terms=None, validate=False, **more):
    fitted = fitted_model(dataset(columns, y, **more), terms)
    return run_checks(fitted, held_out(fitted) if validate else None)


def numbers_in(record):
    value = msgspec.to_builtins(record)
    if isinstance(value, dict | list | tuple):
        return [
            x for part in (value.values() if isinstance(value, dict) else value) for x in numbers_in(part)
        ]
    return [value] if isinstance(value, int | float) else []


def reference():
    """R's answers, from reference.R, and the synthetic columns that they are for."""
    answers = json.loads(Path(__file__).with_name("reference.json").read_text())
    return answers, {name: np.array(values) for name, values in answers["data"].items()}


def term(*parts):
    """term("a", "g") is a:g, and term(("a", 2)) is its square."""
    return Term(tuple(Part(p) if isinstance(p, str) else Part(p[0], power=p[1]) for p in parts))
