"""Parse a model formula into terms. The text is only ever matched against this grammar, never run.

formula = [variable] "~" sum
sum     = ["-"] product {("+" | "-") product}
product = cross {"*" cross}
cross   = power {":" power}
power   = atom [("**" | "^") whole number]
atom    = "." | "1" | "(" sum ")" | "I(" variable [("**" | "^") whole number] ")" | variable
variable = name | ("log" | "sqrt") "(" name ["/" name] ")"

A ratio, name "/" name, may also stand in I() and left of "~". It is a column of its own, called a/b.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NoReturn

from regreport.design.terms import Part, Term
from regreport.errors import RegreportError
from regreport.read.names import clean_name, quoted

MAX_LENGTH = 100_000
MAX_TERMS = 5000
MAX_PRODUCTS = 200_000  # of two terms, over the whole formula
MAX_DEPTH = 20
MAX_POWER = 10
MAX_PARTS = 6

# A bare name holds anything but spaces and ASCII punctuation, so that every script's letters and marks pass.
_TOKEN = re.compile(
    r"`(?P<quoted>(?:[^`]|``)+)`|(?P<bare>(?:[\w.]|[^\s\x00-\x7f])+)|(?P<sign>\*\*|\S)",
)
_GRAMMAR = (
    "A formula may hold column names (in `back quotes` if they have spaces or signs), "
    "., +, -, :, *, parentheses, powers such as I(x**2), ratios such as I(a/b), log() and sqrt()."
)
_HINTS = {
    "C": "To treat a column as labels, use --categorical.",
    "factor": "To treat a column as labels, use --categorical.",
    "poly": "Write the powers out, as in x + I(x**2), or use --degree.",
}
_ANY_COLUMN = ""  # stands for "." until the usable columns are known; no column has this name


@dataclass(frozen=True)
class Formula:
    text: str
    target: Part | None
    mentioned: tuple[str, ...]  # every column on the right, subtracted or not
    named: tuple[str, ...]  # those that end up in a term
    dotted: tuple[str, ...] | None  # with a ".", the columns that are subtracted from it
    ratios: dict[str, tuple[str, str]]  # each ratio's name, and the two columns that it is made of

    def terms(self, dot: Sequence[str] = ()) -> list[Term]:
        """The terms, lowest degree first, with "." standing for the columns `dot`."""
        return _Parser(self.text, dot).formula()[1]


def parse(text: str) -> Formula:
    parser = _Parser(text, [_ANY_COLUMN])
    target, terms = parser.formula()
    mentioned = tuple(dict.fromkeys(parser.mentioned))
    used = {part.column for term in terms for part in term.parts}
    named = tuple(name for name in mentioned if name in used)
    if _ANY_COLUMN not in used:
        return Formula(text, target, mentioned, named, None, parser.ratios)
    left = {part.column for term in _Parser(text, mentioned).formula()[1] for part in term.parts}
    dotted = tuple(name for name in mentioned if name not in left)
    return Formula(text, target, mentioned, named, dotted, parser.ratios)


@dataclass(frozen=True)
class _Token:
    kind: Literal["quoted", "bare", "sign", "end"]
    text: str
    position: int


class _Parser:
    def __init__(self, text: str, dot: Sequence[str]) -> None:
        if len(text) > MAX_LENGTH:
            raise RegreportError(
                f"The formula is longer than {MAX_LENGTH:,} characters. Use . for all columns."
            )
        self.tokens = [_Token("end", "", len(text)), *reversed([_token(m) for m in _TOKEN.finditer(text)])]
        self.dot = [Term((Part(name),)) for name in dot]
        self.mentioned: list[str] = []
        self.ratios: dict[str, tuple[str, str]] = {}
        self.products = 0

    def formula(self) -> tuple[Part | None, list[Term]]:
        if not any(token.kind == "sign" and token.text == "~" for token in self.tokens):
            raise RegreportError("The formula has no ~. Write it as target ~ terms, such as y ~ a + b.")
        target = None
        if not self.take("~"):
            advice = "Left of ~ goes one column or ratio, alone or in log() or sqrt()."
            is_wrapped = self.call("I")
            target = self.variable(may_divide=True)
            if is_wrapped:
                self.expect(")", advice)
            self.expect("~", advice)
        self.mentioned.clear()
        terms = self.sum(0)
        if self.tokens[-1].kind != "end":
            self.refuse(_GRAMMAR)
        return target, sorted((term for term in terms if term.parts), key=lambda term: term.degree)

    def sum(self, depth: int) -> list[Term]:
        if depth > MAX_DEPTH:
            self.refuse(f"Parentheses may be nested {MAX_DEPTH} deep.")
        terms: dict[frozenset[Part], Term] = {}
        sign = self.take("-", "+") or "+"
        while sign:
            for term in self.product(depth):
                if sign == "+":
                    terms.setdefault(frozenset(term.parts), term)
                elif term.parts:
                    terms.pop(frozenset(term.parts), None)
                else:
                    raise RegreportError("Every model has an intercept. Remove the - 1 from the formula.")
            sign = self.take("+", "-")
        return _distinct(terms.values())

    def product(self, depth: int) -> list[Term]:
        terms = self.cross(depth)
        while self.take("*"):
            right = self.cross(depth)
            terms = _distinct([*terms, *right, *self.multiply(terms, right)])
        return terms

    def cross(self, depth: int) -> list[Term]:
        terms = self.power(depth)
        while self.take(":"):
            terms = self.multiply(terms, self.power(depth))
        return terms

    def power(self, depth: int) -> list[Term]:
        is_group = self.tokens[-1].kind != "quoted" and self.tokens[-1].text in ("(", ".")
        terms = self.atom(depth)
        exponent = self.exponent()
        if exponent > 1 and not is_group and terms[0].parts:
            return [Term((self.raised(terms[0].parts[0], exponent),))]
        crossed = terms
        for _ in range(exponent - 1):
            crossed = _distinct([*crossed, *self.multiply(crossed, terms)])
        return crossed

    def atom(self, depth: int) -> list[Term]:
        if self.take("."):
            return self.dot
        if self.take("1"):
            return [Term(())]
        if self.take("0"):
            raise RegreportError("Every model has an intercept. Remove the 0 from the formula.")
        if self.take("("):
            terms = self.sum(depth + 1)
            self.expect(")", _GRAMMAR)
            return terms
        if self.call("I"):
            part = self.variable(may_divide=True)
            if part.column not in self.ratios or part.transform != "none":  # a/b**2 is not (a/b)**2
                part = self.raised(part, self.exponent())
            self.expect(")", "I() holds a power, I(x**2), or a ratio, I(a/b). Write a product as a:b.")
            return [Term((part,))]
        return [Term((self.variable(),))]

    def variable(self, may_divide: bool = False) -> Part:
        for transform in ("log", "sqrt"):
            if self.call(transform):
                part = Part(self.ratio(), transform)
                self.expect(")", f"{transform}() holds one column or the ratio of two, and nothing else.")
                return part
        return Part(self.ratio() if may_divide else self.name())

    def ratio(self) -> str:
        """A column's name, or that of the ratio of two."""
        above = self.name()
        if not self.take("/"):
            return above
        below = self.name()
        name = f"{above}/{below}"
        self.ratios[name] = (above, below)
        self.mentioned[-2:] = [name]
        return name

    def name(self) -> str:
        token = self.tokens[-1]
        is_bare_name = token.kind == "bare" and not re.fullmatch(r"[0-9.]+", token.text)
        if not (is_bare_name or token.kind == "quoted" and clean_name(token.text)):
            self.refuse(f"A column's name is needed there. {_GRAMMAR}")
        if is_bare_name and self.tokens[-2].text == "(":
            self.refuse(_HINTS.get(token.text, f"That function is not allowed there. {_GRAMMAR}"))
        self.mentioned.append(clean_name(self.tokens.pop().text))
        return self.mentioned[-1]

    def exponent(self) -> int:
        if not self.take("**", "^"):
            return 1
        digits = self.take(*map(str, range(1, MAX_POWER + 1)))
        if not digits:
            self.refuse(f"A power is a whole number from 1 to {MAX_POWER}; for a half, use sqrt().")
        return int(digits)

    def raised(self, part: Part, exponent: int) -> Part:
        return _with_power(part, part.power * exponent)

    def multiply(self, left: Sequence[Term], right: Sequence[Term]) -> list[Term]:
        self.products += len(left) * len(right)
        if self.products > MAX_PRODUCTS:
            _refuse_size()
        return _distinct(_times(first, second) for first in left for second in right)

    def take(self, *texts: str) -> str:
        token = self.tokens[-1]
        return self.tokens.pop().text if token.kind != "quoted" and token.text in texts else ""

    def call(self, function: str) -> bool:
        """A column may be called `log` or `I`; only a parenthesis makes it a function."""
        opens = len(self.tokens) > 1 and self.tokens[-2].kind == "sign" and self.tokens[-2].text == "("
        return bool(opens and self.take(function) and self.take("("))

    def expect(self, sign: str, advice: str) -> None:
        if not self.take(sign):
            self.refuse(f"A {sign} is needed there. {advice}")

    def refuse(self, advice: str) -> NoReturn:
        token = self.tokens[-1]
        place = "its end" if token.kind == "end" else f"{quoted(token.text)} (character {token.position + 1})"
        raise RegreportError(f"The formula cannot be read at {place}. {advice}")


def _token(match: re.Match[str]) -> _Token:
    if match["quoted"]:
        return _Token("quoted", match["quoted"].replace("``", "`"), match.start())
    return _Token("bare" if match["bare"] else "sign", match[0], match.start())


def _times(first: Term, second: Term) -> Term:
    """As in R, x:x is x, while x:I(x**2) is the cube."""
    parts = {(part.column, part.transform): part for part in first.parts}
    for part in second.parts:
        own = parts.setdefault((part.column, part.transform), part)
        if own != part:
            parts[part.column, part.transform] = _with_power(part, own.power + part.power)
    if len(parts) > MAX_PARTS:
        raise RegreportError(f"A term of the formula multiplies more than {MAX_PARTS} columns. Use fewer.")
    return Term(tuple(parts.values()))


def _with_power(part: Part, power: int) -> Part:
    if power > MAX_POWER:
        raise RegreportError(
            f"The formula raises {quoted(part.column)} above the power {MAX_POWER}. Lower it."
        )
    return replace(part, power=power)


def _distinct(terms: Iterable[Term]) -> list[Term]:
    """The first of each, where a:b equals b:a."""
    found: dict[frozenset[Part], Term] = {}
    for term in terms:
        found.setdefault(frozenset(term.parts), term)
        if len(found) > MAX_TERMS:
            _refuse_size()
    return list(found.values())


def _refuse_size() -> NoReturn:
    raise RegreportError(f"The formula is too large: the limit is {MAX_TERMS:,} terms. Cross fewer columns.")
