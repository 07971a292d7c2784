"""How the columns' distributions moved between two reports, from their profiles alone."""

from collections.abc import Collection, Iterator
from math import hypot, log, sqrt

from msgspec.structs import replace

from regreport.changes import thresholds
from regreport.changes.records import Drift
from regreport.report.data import ColumnSpec
from regreport.report.profile import ColumnProfile
from regreport.report.results import Results

IQR_NOISE = 1.17  # the standard error of a normal sample's log interquartile range, times sqrt(rows)


def drift(old: Results, new: Results, watched: Collection[str]) -> list[Drift]:
    """Every move past the thresholds. It is material in a `watched` column."""
    before, after = ({c.name: c for c in [r.profile.target, *r.profile.columns]} for r in (old, new))
    rows = old.data.rows_used, new.data.rows_used
    found: list[Drift] = []
    for name, a in before.items():
        b = after.get(name)
        if b is None or a.kind != b.kind:
            continue
        if a.kind == "label":
            found += _levels(
                name, _counts(a, old.data.specs[name], new), _counts(b, new.data.specs[name], old)
            )
        else:
            found += _numbers(a, b, rows[0] - a.gaps, rows[1] - b.gaps)
            shares = a.gaps / rows[0], b.gaps / rows[1]
            if _mix_moved([a.gaps, rows[0] - a.gaps], [b.gaps, rows[1] - b.gaps]):
                found.append(Drift(name, "gaps", *shares, shares[1] - shares[0]))
    # Dates move on with every month's file, which is no news.
    return [replace(d, material=d.column in watched and before[d.column].kind != "date") for d in found]


def _numbers(a: ColumnProfile, b: ColumnProfile, rows_a: int, rows_b: int) -> Iterator[Drift]:
    if a.mean is None or b.mean is None or not a.sd or not b.sd:
        return
    shift = b.mean - a.mean
    noise = hypot(a.sd / sqrt(rows_a), b.sd / sqrt(rows_b))
    if abs(shift) >= max(thresholds.MEAN * a.sd, thresholds.NOISE * noise):
        yield Drift(a.name, "mean", a.mean, b.mean, shift / a.sd)
    # One far row can move the deviation, and one row can move the quartiles of a few-valued column.
    # A real change of spread moves both.
    range_a, range_b = _interquartile(a), _interquartile(b)
    if range_a and range_b:
        ratios = log(b.sd / a.sd), log(range_b / range_a)
        bar = max(log(thresholds.SPREAD), thresholds.NOISE * IQR_NOISE * sqrt(1 / rows_a + 1 / rows_b))
        if min(ratios) >= bar or max(ratios) <= -bar:
            yield Drift(a.name, "spread", a.sd, b.sd, b.sd / a.sd)


def _interquartile(column: ColumnProfile) -> float:
    return (column.quantiles[3] or 0.0) - (column.quantiles[1] or 0.0) if column.quantiles else 0.0


def _counts(column: ColumnProfile, spec: ColumnSpec, other: Results) -> dict[str | None, int]:
    """Rows by level. Levels that either report pooled are counted together, under None."""
    pooled = {spec.other_level, *other.data.specs[spec.name].pooled}
    counts: dict[str | None, int] = {}
    for level, count in zip(spec.levels, column.counts, strict=False):
        key = None if level in pooled else level
        counts[key] = counts.get(key, 0) + count
    return counts


def _levels(name: str, a: dict[str | None, int], b: dict[str | None, int]) -> Iterator[Drift]:
    levels = list(a | b)
    counts_a, counts_b = ([side.get(level, 0) for level in levels] for side in (a, b))
    if moved := _mix_moved(counts_a, counts_b):
        shares = {
            level: (x / sum(counts_a), y / sum(counts_b))
            for level, x, y in zip(levels, counts_a, counts_b, strict=True)
        }
        most = max(levels, key=lambda level: (level is not None, abs(shares[level][1] - shares[level][0])))
        yield Drift(name, "levels", *shares[most], moved, level=most)


def _mix_moved(a: list[int], b: list[int]) -> float:
    """The share of rows that would have to change level, or 0 if that is small or could be chance."""
    rows_a, rows_b = sum(a), sum(b)
    pairs = [(x, y) for x, y in zip(a, b, strict=True) if x + y]
    if len(pairs) < 2 or not rows_a or not rows_b:
        return 0.0
    moved = sum(abs(x / rows_a - y / rows_b) for x, y in pairs) / 2
    chi_square = rows_a * rows_b * sum((x / rows_a - y / rows_b) ** 2 / (x + y) for x, y in pairs)
    df = len(pairs) - 1
    # Wilson and Hilferty's normal score of a chi-square, which spares `diff` the import of scipy.
    score = ((chi_square / df) ** (1 / 3) - 1 + 2 / (9 * df)) / sqrt(2 / (9 * df))
    return moved if moved >= thresholds.SHARE and score >= thresholds.NOISE else 0.0
