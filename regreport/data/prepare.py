"""From a clean table to the Dataset."""

from pathlib import Path

import numpy as np
import pandas as pd

from regreport.data.dataset import Column, Dataset
from regreport.design.formula import parse
from regreport.design.terms import Term
from regreport.records.data import ColumnSpec, Data
from regreport.settings import Family, Settings


def prepare(source: str | Path | pd.DataFrame, settings: Settings) -> tuple[Dataset, list[Term] | None]:
    frame = source if isinstance(source, pd.DataFrame) else pd.read_csv(source, float_precision="round_trip")
    frame = frame.reset_index(drop=True).rename(columns=str)
    formula = parse(settings.formula) if settings.formula else None
    target = settings.target or (formula.target.column if formula and formula.target else frame.columns[-1])
    names = [n for n in settings.predictors or frame.columns if n != target and n not in settings.exclude]
    names = [n for n in names if pd.api.types.is_numeric_dtype(frame[n]) or frame[n].nunique() < 100]
    terms = formula.terms(names) if formula else None
    if terms:
        names = [n for n in names if any(p.column == n for t in terms for p in t.parts)]
    used = frame.dropna(subset=[target, *names] if settings.missing == "drop" else [target])
    columns, specs = {}, {}
    for name in [*names, target]:
        cells = used[name]
        labels = name in settings.categorical or (name == target and cells.nunique() == 2)
        if pd.api.types.is_numeric_dtype(cells) and not labels:
            columns[name] = Column(name, cells.to_numpy(dtype=float))
            specs[name] = ColumnSpec(name, "number", low=float(cells.min()), high=float(cells.max()))
        else:
            codes, levels = pd.factorize(cells.astype(str).fillna("missing"), sort=True)
            columns[name] = Column(name, codes, tuple(levels))
            specs[name] = ColumnSpec(name, "label", list(levels))
    outcome = columns.pop(target)
    classes = list(outcome.levels or ())
    family: Family = "linear" if not classes else "logistic" if len(classes) == 2 else "multinomial"
    name = "DataFrame" if isinstance(source, pd.DataFrame) else Path(source).name
    counts = np.bincount(outcome.values).tolist() if classes else []
    guessed = not settings.target
    data = Data(
        name, "", len(frame), len(used), target, guessed, family, names, {}, specs, [], classes, counts
    )
    return Dataset(outcome, columns, used.index.to_numpy() + 2, data), terms
