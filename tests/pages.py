"""Read a rendered report as its reader would: as text, and as tables with headings."""

import re
from functools import cache

import numpy as np
import pandas as pd
from bs4 import BeautifulSoup

import regreport
from regreport.render.html import body
from regreport.settings import Presentation


def parsed(report, **presentation):
    return BeautifulSoup(body(report, Presentation(**presentation), str), "html.parser")


def words(element):
    return " ".join(element.get_text().split())


def page_one(report):
    return words(parsed(report, sections=("summary",)))


def table(soup, caption):
    """The rows of the one table with these words in its caption, each as {heading: cell}."""
    (found,) = [each for each in soup("table") if each.caption and caption in words(each.caption)]
    head = [words(cell) for cell in found.thead("th")]
    return [dict(zip(head, map(words, row("td")), strict=True)) for row in found.tbody("tr") if row("td")]


@cache
def read_number(text):
    """The value of a cell, and half a unit of its last digit."""
    plain = text.translate(str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ", \u00a0"))
    whole, decimals, power, percent = re.fullmatch(r"(-?\d+)\.?(\d*)(?:×10(-?\d+))?(%?)", plain).groups()
    exponent = int(power or 0) - 2 * bool(percent)
    return float(f"{whole}.{decimals}e{exponent}"), 0.5 * 10.0 ** (exponent - len(decimals))


def shows(cell, value):
    if value is None:
        return cell == "–"
    if cell.startswith(("<", ">")):
        limit = read_number(cell[1:])[0]
        return value < limit if cell[0] == "<" else value > limit
    shown, tolerance = read_number(cell)
    return abs(shown - value) <= tolerance * (1 + 1e-9)


HOSTILE = [
    "<b>",
    "$a$",
    "{{ 7*7 }}",
    "bell\x07s",
    "</style><script>",
    "W" * 150,
    "a very long question " * 12,
]


@cache
def hostile_report():
    """Synthetic: every column matters, so that every name reaches every part of the report."""
    random = np.random.default_rng(1)
    values = random.normal(size=(90, len(HOSTILE)))
    frame = pd.DataFrame(values, columns=[name.strip() for name in HOSTILE])
    frame["<i>y</i>"] = values.sum(axis=1) + random.normal(size=90)
    words = {"title": "</title><script>", "author": '"><script>', "notes": "<u>one</u>\n\n{{ two }}"}
    return regreport.build(frame, model="backward_aic", **words)
