"""From the size of a departure, and its p-value, to a verdict."""

from typing import NamedTuple

from regreport.report.checks import SEVERITY, Verdict

CAUTION_LEVEL = 0.01
PROBLEM_LEVEL = 0.001


class Limits(NamedTuple):
    """The sizes from which a departure deserves a caution, and from which it is a problem."""

    caution: float
    problem: float

    def grade(self, size: float, p_value: float = 0.0) -> Verdict:
        """Both must speak: many rows make trifles significant, and few rows make accidents large."""
        if size >= self.problem and p_value < PROBLEM_LEVEL:
            return "problem"
        return "caution" if size >= self.caution and p_value < CAUTION_LEVEL else "ok"


VARIANCE_SHARE = Limits(0.02, 0.10)
DEVIANCE_SHARE = Limits(0.01, 0.05)  # a class holds less information than a number
OVERDISPERSION = Limits(1.3, 2.0)  # the variance over the family's


def worst(*verdicts: Verdict) -> Verdict:
    return max(verdicts, key=SEVERITY.__getitem__)


def flagged(verdict: Verdict) -> bool:
    return SEVERITY[verdict] > 0


def among(p_value: float, tests: int) -> float:
    """Bonferroni's allowance for having picked the worst of several tests."""
    return min(1.0, float(p_value) * tests)
