"""When a change is material. docs/reviewing.md states these; keep the two in step.

A number must pass two bars. Noise alone would flag trifles in a huge table, and size alone would flag
chance in a small one.
"""

NOISE = 3.0  # standard errors of the difference, taking the two samples as independent

ERROR = 0.10  # relative change in held-out error
COEFFICIENT = (
    0.10  # relative change in a slope or effect; for an intercept, a share of the residual deviation
)
SAME_VALUES = 0.15  # how far the two values that a curved effect compares may move, as a share of their span
MEAN = 0.25  # deviations
SPREAD = 1.5  # ratio
SHARE = 0.10  # of the rows, for levels and gaps

STABILITY = 0.5  # change in the share of resamples that select a term
CERTAIN_TERM = 1e-6  # p-value of a term whose stability is not measured in both reports
NO_SIGNAL = 3.0  # "none" is clear when the noise test's p-value is this many times its level
