"""The level of every interval in a report."""

from scipy.special import ndtri, stdtrit

ALPHA = 0.05
TAILS = (ALPHA / 2, 1 - ALPHA / 2)
Z95 = float(ndtri(TAILS[1]))


def critical(df: float | None) -> float:
    """Half an interval, in standard errors. Without degrees of freedom, the variance is known."""
    return Z95 if df is None else float(stdtrit(df, TAILS[1]))
