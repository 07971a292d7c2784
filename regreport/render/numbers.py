"""Numbers as a reader should see them. Each function returns plain text."""

from math import floor, isfinite, log10

DASH = "–"
MINUS = "−"
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# Outside these powers of ten, counting zeros is harder than reading an exponent.
SMALLEST_PLAIN, LARGEST_PLAIN = -4, 8


def num(value: float | None, digits: int = 3) -> str:
    """`digits` significant digits, but every digit before the decimal point: 0.0123, 12.3, 12,345."""
    if value is None or not isfinite(value):
        return DASH
    if value == 0:
        return "0"
    mantissa, _, power = f"{value:.{digits - 1}e}".partition("e")
    exponent = int(power)
    if SMALLEST_PLAIN <= exponent <= max(LARGEST_PLAIN, digits - 1):
        return fixed(value, max(0, digits - 1 - exponent))
    return f"{mantissa.replace('-', MINUS)}\u00a0×\u00a010{str(exponent).translate(SUPERSCRIPTS)}"


def about(value: float | None, digits: int = 3) -> str:
    """For sentences: rounded to `digits` significant digits, without trailing zeros: 12,300 and 0.5."""
    if value is None or not isfinite(value):
        return DASH
    figure, space, power = num(float(f"{value:.{digits - 1}e}"), digits).partition("\u00a0")
    return (figure.rstrip("0").rstrip(".") if "." in figure else figure) + space + power


def fixed(value: float | None, decimals: int = 1) -> str:
    """For measures whose differences matter more than their size, such as AIC."""
    if value is None or not isfinite(value):
        return DASH
    return f"{value:z,.{decimals}f}".replace("-", MINUS)


def like(value: float | None, reference: float | None) -> str:
    """A difference, to the last decimal that `reference` has when it is written with four digits."""
    written = num(reference, 4)
    if not reference or "×" in written:
        return num(value, 2)
    return fixed(value, len(written.partition(".")[2]))


def ratio(value: float | None) -> str:
    """An odds ratio. Near 1 it gets the digits that show how far from 1 it is: 1.0058."""
    if value is None or not 0 < abs(value - 1) < 0.1:
        return num(value)
    return fixed(value, min(8, 1 - floor(log10(abs(value - 1)))))


def pvalue(value: float | None) -> str:
    if value is None or not isfinite(value):
        return DASH
    return "<\u00a00.001" if value < 0.001 else f"{value:.3f}"


def percent(share: float | None, decimals: int | None = None) -> str:
    """A share as a percentage. It never rounds to 0% or 100% unless it is exactly that."""
    if share is None or not isfinite(share):
        return DASH
    if decimals is None:
        decimals = 1 if 0 < abs(share) < 0.095 or 0.99 < share < 1 else 0
    step = 10.0**-decimals
    if 0 < 100 * share < step / 2:
        return f"<\u00a0{fixed(step, decimals)}%"
    if 100 - step / 2 <= 100 * share < 100:
        return f">\u00a0{fixed(100 - step, decimals)}%"
    return fixed(100 * share, decimals).removesuffix(".0") + "%"


def count(value: float | None) -> str:
    return fixed(value, 0)
