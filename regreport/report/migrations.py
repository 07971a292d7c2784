"""Reports of earlier formats, brought up to the next one as plain JSON values. Nothing is refitted."""

from collections.abc import Callable
from typing import Any

Saved = dict[str, Any]

LEAST_STABILITY = 1 / 3  # format 1 made no claim for a term that resampling picked less often
TRAITS = {
    "linear": {"predicts": "number", "metric": "rmse", "unit": "target"},
    "logistic": {"predicts": "event", "metric": "log_loss", "unit": "points", "ratio": "odds"},
    "multinomial": {"predicts": "class", "metric": "log_loss", "unit": "points", "ratio": "odds"},
}


def from_format_1(saved: Saved) -> Saved:
    """Its effects were those of the model that the search chose, and say so in `explanation`."""
    settings, data = saved["settings"], saved["data"]
    explained = saved["companion"] or saved["model"]
    panels = {panel["name"]: panel for panel in explained["effect_panels"]}
    effects = [_effect(old, saved, explained, panels.get(old["column"])) for old in explained["effects"]]
    errors = "clustered" if settings["group"] else "autoregressive" if settings["time"] else "classical"
    kept = [name for name in settings["keep"] if name in data["predictors"]]
    return saved | {
        "schema_version": 2,
        "data": data | {"group": settings["group"], "time": settings["time"], "kept": kept},
        "traits": TRAITS[data["family"]],
        "effects": effects,
        "explanation": {
            "terms": explained["terms"],
            "adjustment": "selected",
            "errors": errors,
            "typical": explained["log_target"],
        },
        "model": _without(saved["model"], "effects", "effect_panels"),
        "companion": saved["companion"] and _without(explained, "effects", "effect_panels"),
    }


def _effect(old: Saved, saved: Saved, explained: Saved, panel: Saved | None) -> Saved:
    """`depends_on` needs no place: it listed the other columns of the products in `terms`."""
    column, terms = old["column"], old["terms"]
    known = None not in (old["estimate"], old["low"], old["high"])
    stable = max(saved["stability"].get(term, 0.0) for term in [column, *terms]) >= LEAST_STABILITY
    firm = known and (old["low"] > 0 or old["high"] < 0) and (stable or explained["name"] == "all_in")
    straight = "labels" if saved["data"]["specs"][column]["levels"] else "line"
    test = explained["term_tests"].get(terms[0], {}) if len(terms) == 1 else {}
    return _without(old, "curved", "turns", "depends_on") | {
        "named": firm and saved["signal"] == "found",
        "p_value": test.get("p_value"),
        "shape": "turn" if old["turns"] else "curve" if old["curved"] else straight,
        "panel": panel,
    }


def _without(record: Saved, *keys: str) -> Saved:
    return {key: value for key, value in record.items() if key not in keys}


STEPS: dict[int, Callable[[Saved], Saved]] = {1: from_format_1}  # by the format that each starts from
