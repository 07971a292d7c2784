"""Terms: the things that a search adds and drops whole."""

from dataclasses import dataclass

from regreport.report.factor import Transform


@dataclass(frozen=True, order=True)
class Part:
    """A column, perhaps transformed and raised to a whole power."""

    column: str
    transform: Transform = "none"
    power: int = 1

    @property
    def name(self) -> str:
        inner = self.column if self.transform == "none" else f"{self.transform}({self.column})"
        return inner if self.power == 1 else f"I({inner}**{self.power})"


@dataclass(frozen=True)
class Term:
    """One part, or the product of several."""

    parts: tuple[Part, ...]

    @property
    def name(self) -> str:
        return ":".join(part.name for part in self.parts)

    @property
    def powers(self) -> dict[tuple[str, Transform], int]:
        return {(part.column, part.transform): part.power for part in self.parts}

    @property
    def degree(self) -> int:
        return sum(part.power for part in self.parts)

    def needs(self, lower: "Term") -> bool:
        """Whether `lower` divides this term, and so must be in any model that holds it."""
        own = self.powers
        return lower.degree < self.degree and all(own.get(key, 0) >= n for key, n in lower.powers.items())
