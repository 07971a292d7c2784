"""Colours and type sizes. Lengths are in points."""

ACCENT = "#1b5e8c"
SECOND = "#d55e00"
INK = "#1d2733"
MUTED = "#5d6b7a"
PALE = "#9aa7b4"
FRAME = "#b9c2cc"
GRID = "#eaeef2"
WHITE = "#ffffff"
# Okabe and Ito's colour-blind-safe set, with the yellow darkened to show on white.
OKABE_ITO = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#a89c00")

TEXT = 8.0
SMALL = 7.5
TINY = 7.0
DASHED = (3.0, 2.0)


def class_colour(position: int) -> str:
    """Classes past the palette share grey, since a repeated colour would claim that two are one."""
    return OKABE_ITO[position] if position < len(OKABE_ITO) else PALE


def tint(colour: str, strength: float) -> str:
    """The colour mixed with white."""
    return "#" + bytes(round(255 - (255 - part) * strength) for part in bytes.fromhex(colour[1:])).hex()
