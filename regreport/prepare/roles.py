"""What the options ask of each column."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from regreport.design.formula import Formula, parse
from regreport.design.terms import Part
from regreport.errors import RegreportError
from regreport.read.names import clean_name, find, quoted, resolve
from regreport.settings import Settings


@dataclass(frozen=True)
class Roles:
    target: Part
    target_guessed: bool
    candidates: list[str]  # the predictors before screening, in the table's order
    insisted: set[str]  # named by the user, and so never set aside on a guess
    left_out: dict[str, str]  # column: reason code
    categorical: set[str]
    as_written: set[str]
    group: str | None
    time: str | None
    formula: Formula | None
    dot: list[str]  # the candidates that a formula's "." may stand for


def assign(names: Sequence[str], settings: Settings, remarks: Collection[str]) -> Roles:
    """The `remarks` are notes beside the table, used only if an option names them."""
    known = dict.fromkeys(names)
    formula = parse(settings.formula) if settings.formula is not None else None
    predictors = resolve(settings.predictors, known, "--predictors")
    exclude = resolve(settings.exclude, known, "--exclude")
    categorical = resolve(settings.categorical, known, "--categorical")
    as_written = resolve(settings.as_written, known, "--as-written")
    group = None if settings.group is None else find(settings.group, known, "--group")
    time = None if settings.time is None else find(settings.time, known, "--time")
    mentioned = {find(name, known, "The formula") for name in formula.mentioned} if formula else set()
    keep = _kept(settings, known, formula)
    named = set(formula.named) if formula else set()
    chosen = predictors | keep | named

    target = _named_target(settings, known, formula)
    guessed = target is None
    if target is None:
        taken = chosen | exclude | mentioned | {group, time, *remarks}
        free = [name for name in names if name not in taken]
        if not free:
            raise RegreportError("No column is left to be the target. Name it with --target.")
        target = Part(free[-1])
    if target.column in chosen | exclude | {group, time}:
        raise RegreportError(
            f"{quoted(target.column)} is the target, so it cannot also be a predictor, be excluded, or set "
            "the folds. Remove it from the other option."
        )
    if both := sorted(chosen & exclude):
        raise RegreportError(f"{quoted(both[0])} is both asked for and excluded. Remove it from one option.")

    aside: dict[str | None, str] = dict.fromkeys(remarks, "margin_note")
    aside |= {time: "time", group: "group"} | dict.fromkeys(exclude, "excluded")
    left_out, dot = {}, []
    for name in names:
        role = aside.get(name)
        if name == target.column:
            continue
        if name not in predictors | keep and (role or predictors):
            reason = role or "not_chosen"
        elif formula and (formula.dotted is None or name in formula.dotted):
            reason = "not_in_formula"
        else:
            dot.append(name)
            continue
        if name not in named:
            left_out[name] = reason
    if absent := sorted(keep & left_out.keys()):
        raise RegreportError(f"--keep names {quoted(absent[0])}, which is not in the formula. Add it there.")
    candidates = [name for name in names if name != target.column and name not in left_out]
    insisted = chosen | categorical | as_written
    return Roles(
        target, guessed, candidates, insisted, left_out, categorical, as_written, group, time, formula, dot
    )


def _kept(settings: Settings, names: Collection[str], formula: Formula | None) -> set[str]:
    """--keep may also name a term of the formula, such as a:b."""
    terms = {term.name for term in formula.terms()} if formula else set()
    return resolve([name for name in settings.keep if name not in terms or name in names], names, "--keep")


def _named_target(settings: Settings, names: Collection[str], formula: Formula | None) -> Part | None:
    if formula is None or formula.target is None:
        return None if settings.target is None else Part(find(settings.target, names, "--target"))
    target = formula.target
    find(target.column, names, "The formula")
    if settings.target is not None and clean_name(settings.target) not in (target.column, target.name):
        raise RegreportError(
            f"--target is {quoted(settings.target)}, but the formula explains {quoted(target.name)}. "
            "Leave --target out."
        )
    return target
