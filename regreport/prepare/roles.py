"""What the options ask of each column."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from regreport.design.formula import Formula, parse
from regreport.design.terms import Part
from regreport.errors import RegreportError
from regreport.read.names import clean_name, find, quoted, resolve
from regreport.settings import Settings

SIZES = ("exposure", "trials")
AMOUNTS = (*SIZES, "weights", "frequency")


@dataclass(frozen=True)
class Roles:
    target: Part
    target_guessed: bool
    candidates: list[str]  # the predictors before screening, in the table's order, then a formula's ratios
    insisted: set[str]  # named by the user, and so never set aside on a guess
    kept: list[str]  # the focus first
    left_out: dict[str, str]  # column: reason code
    categorical: set[str]
    as_written: set[str]
    order: dict[str, tuple[str, ...]]
    reference: dict[str, str]
    group: str | None
    time: str | None
    amounts: dict[str, str]  # one of AMOUNTS: its column
    absorbed: list[str]
    formula: Formula | None
    ratios: dict[str, tuple[str, str]]  # see Formula
    dot: list[str]  # the candidates that a formula's "." may stand for


def assign(names: Sequence[str], settings: Settings, remarks: Collection[str]) -> Roles:
    """The `remarks` are notes beside the table, used as predictors or target only if an option names them."""
    formula = parse(settings.formula) if settings.formula is not None else None
    ratios = formula.ratios if formula else {}
    in_file = dict.fromkeys(names)
    divided = {find(name, in_file, "The formula") for pair in ratios.values() for name in pair}
    if twice := sorted(ratios.keys() & in_file):
        raise RegreportError(f"The table has a column {quoted(twice[0])}. Write it in `back quotes`.")
    known = in_file | dict.fromkeys(ratios)

    def one(option: str) -> str | None:
        name = getattr(settings, option)
        return None if name is None else find(name, in_file, f"--{option}")

    predictors = resolve(settings.predictors, known, "--predictors")
    exclude = resolve(settings.exclude, in_file, "--exclude")
    as_written = resolve(settings.as_written, in_file, "--as-written")
    order = {find(name, in_file, "--order"): levels for name, levels in settings.order.items()}
    reference = {find(name, in_file, "--reference"): level for name, level in settings.reference.items()}
    categorical = resolve(settings.categorical, in_file, "--categorical")
    for option, texts in (("--label", settings.label), ("--unit", settings.unit)):
        for column in texts:
            find(column, known, option)
    absorb = resolve(settings.absorb, in_file, "--absorb")
    group, time = one("group"), one("time")
    amounts = {option: name for option in AMOUNTS if (name := one(option))}
    mentioned = {find(name, known, "The formula") for name in formula.mentioned} if formula else set()
    kept = _kept(settings, known, formula)
    named = set(formula.named) if formula else set()
    chosen = predictors | set(kept) | named
    serving = absorb | set(amounts.values())

    target = _named_target(settings, known, formula)
    guessed = target is None
    if target is None:
        taken = chosen | exclude | mentioned | divided | serving | {group, time, *remarks}
        free = [name for name in names if name not in taken]
        if not free:
            raise RegreportError("No column is left to be the target. Name it with --target.")
        target = Part(free[-1])
    if target.column in chosen | exclude | serving | {group, time}:
        raise RegreportError(
            f"{quoted(target.column)} is the target, so it cannot also be a predictor, be excluded, or have "
            "another role. Remove it from the other option."
        )
    _check_conflicts(chosen, exclude, absorb, amounts)

    aside: dict[str | None, str] = dict.fromkeys(remarks, "margin_note")
    aside |= dict.fromkeys(ratios.get(target.column, ())[:1], "not_in_formula")
    aside |= {group: "group"} | dict.fromkeys(exclude, "excluded")
    left_out, dot = {}, []
    for name in names:
        if name == target.column or name in serving - chosen:
            continue
        if name not in predictors and name not in kept and (name in aside or predictors):
            reason = aside.get(name, "not_chosen")
        elif formula and (formula.dotted is None or name in formula.dotted):
            reason = "not_in_formula"
        else:
            dot.append(name)
            continue
        if name not in named and name not in divided:
            left_out[name] = reason
    if absent := [name for name in kept if name in left_out]:
        option = "--focus" if settings.focus is not None and absent[0] == kept[0] else "--keep"
        raise RegreportError(
            f"{option} names {quoted(absent[0])}, which is not in the formula. Add it there."
        )
    usable = {*dot, *named}
    labelled = categorical | order.keys() | reference.keys()
    return Roles(
        target=target,
        target_guessed=guessed,
        candidates=[name for name in known if name in usable],
        insisted=chosen | labelled | as_written | set(filter(None, [time])),
        kept=kept,
        left_out=left_out,
        categorical=labelled,
        as_written=as_written,
        order=order,
        reference=reference,
        group=group,
        time=time,
        amounts=amounts,
        absorbed=[name for name in names if name in absorb],
        formula=formula,
        ratios=ratios,
        dot=dot,
    )


def _check_conflicts(chosen: set[str], exclude: set[str], absorb: set[str], amounts: dict[str, str]) -> None:
    if both := sorted(chosen & exclude):
        raise RegreportError(f"{quoted(both[0])} is both asked for and excluded. Remove it from one option.")
    if both := sorted(chosen & absorb):
        raise RegreportError(
            f"{quoted(both[0])} is absorbed, so it cannot also be a predictor. Remove it from one option."
        )
    for option, name in amounts.items():
        if others := [other for other in amounts if other != option and amounts[other] == name]:
            raise RegreportError(f"--{option} and --{others[0]} both name {quoted(name)}. Leave one out.")


def _kept(settings: Settings, names: Collection[str], formula: Formula | None) -> list[str]:
    """The kept columns. --keep may also name a term of the formula, such as a:b."""
    terms = {term.name for term in formula.terms()} if formula else set()
    keep = resolve([name for name in settings.keep if name not in terms or name in names], names, "--keep")
    focus = [] if settings.focus is None else [find(settings.focus, names, "--focus")]
    kept = [*focus, *(name for name in names if name in keep)]
    if formula:  # a question about price is one about price/cpi, where only that is in the formula
        ratio_of = {above: name for name, (above, _) in formula.ratios.items() if name in formula.named}
        kept = [name if name in formula.named else ratio_of.get(name, name) for name in kept]
    return list(dict.fromkeys(kept))


def _named_target(settings: Settings, names: Collection[str], formula: Formula | None) -> Part | None:
    if formula is None or formula.target is None:
        return None if settings.target is None else Part(find(settings.target, names, "--target"))
    target = formula.target
    find(target.column, names, "The formula")
    spellings = (target.column, target.name, *formula.ratios.get(target.column, ())[:1])
    if settings.target is not None and clean_name(settings.target) not in spellings:
        raise RegreportError(
            f"--target is {quoted(settings.target)}, but the formula explains {quoted(target.name)}. "
            "Leave --target out."
        )
    return target
