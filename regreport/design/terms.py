"""Terms: the things that a search adds and drops whole."""

from collections.abc import Iterable
from dataclasses import dataclass

from regreport.design.bases import BASES
from regreport.design.bases.basis import Shape
from regreport.report.factor import BasisName, Factor, Season, Transform

SEASONS: dict[BasisName, Season] = {"month": "month", "wave": "month", "weekday": "weekday", "hour": "hour"}


@dataclass(frozen=True, order=True)
class Part:
    """A column in one basis. "value" is the column as it is: a number, or a set of levels."""

    column: str
    transform: Transform = "none"
    power: int = 1
    basis: BasisName = "value"
    knots: tuple[float, ...] = ()  # a spline's or ramps' knots; the place of a step or hinge; waves a year

    @property
    def template(self) -> Factor:
        """What a basis names and learns from."""
        return Factor(self.column, self.basis, transform=self.transform, power=self.power, knots=self.knots)

    @property
    def name(self) -> str:
        return BASES[self.basis].name(self.template)

    @property
    def shape(self) -> Shape:
        """A plain column is a "line", also if it holds labels."""
        bent = self.basis == "value" and (self.power > 1 or self.transform != "none")
        return "curve" if bent else BASES[self.basis].shape

    @property
    def season(self) -> Season | None:
        return SEASONS.get(self.basis)

    @property
    def line(self) -> "Part":
        return Part(self.column, self.transform)

    def divides(self, other: "Part") -> bool:
        if self.basis != "value":
            return self == other
        holds = other.basis == "value" or BASES[other.basis].needs_line
        return holds and self.line == other.line and self.power <= other.power


@dataclass(frozen=True)
class Term:
    """One part, or the product of several."""

    parts: tuple[Part, ...]

    @property
    def name(self) -> str:
        return ":".join(part.name for part in self.parts)

    @property
    def degree(self) -> int:
        """Any basis but a power counts as a square."""
        return sum(part.power if part.basis == "value" else 2 for part in self.parts)

    def needs(self, lower: "Term") -> bool:
        """Whether `lower` divides this term, and so must be in any model that holds it."""
        return lower.degree < self.degree and all(
            any(part.divides(own) for own in self.parts) for part in lower.parts
        )


def merged(*groups: Iterable[Term]) -> list[Term]:
    """Each term once, in order, less the straight line of a number that is there as labels."""
    terms = dict.fromkeys(term for group in groups for term in group)
    alone = (term.parts[0] for term in terms if len(term.parts) == 1)
    held = {Term((part.line,)) for part in alone if BASES[part.basis].holds_line}
    return [term for term in terms if term not in held]
