from collections import Counter

import pytest

import regreport.analysis
import regreport.render.html
from tests.commands import example


@pytest.fixture
def work(monkeypatch):
    """How often a table was analysed, and a fragment rendered."""
    counts = Counter()

    def count(module, name):
        original = getattr(module, name)

        def counted(*arguments, **keywords):
            counts[name] += 1
            return original(*arguments, **keywords)

        monkeypatch.setattr(module, name, counted)

    example("mtcars")
    count(regreport.analysis, "analyse")
    count(regreport.render.html, "fragment")
    return counts


@pytest.fixture
def no_font():
    """A private-use character, for a label in a plot: no installed font has it."""
    return "\U0010fffd"
