import random

import pytest

from regreport.design.formula import parse
from regreport.design.terms import Part
from regreport.errors import RegreportError


def names(text):
    return " ".join(term.name for term in parse(text).terms(["a", "b", "c"]))


# As R's attr(terms(formula), "term.labels") has them, with "." standing for a, b and c.
@pytest.mark.parametrize(
    ("right", "terms"),
    [
        ("a + b", "a b"),
        ("a*b*c", "a b c a:b a:c b:c a:b:c"),
        ("a:b + c", "c a:b"),
        ("a:b + b:a + a:a", "a a:b"),
        ("a*b - b:a", "a b"),
        ("(a + b):c", "a:c b:c"),
        ("(a + b + c)^2", "a b c a:b a:c b:c"),
        (".^2 - a:c", "a b c a:b b:c"),
        (". - b + log(b)", "a c log(b)"),
        ("a - a + b + a", "b a"),
        ("a + b - (a + c)", "b"),
        ("1 + a", "a"),
        ("a*b:c", "a b:c a:b:c"),
    ],
)
def test_terms_are_rs(right, terms):
    assert names(f"y ~ {right}") == terms


@pytest.mark.parametrize(
    ("right", "terms"),
    [
        *((power, "I(x**2)") for power in ("I(x**2)", "I(x^2)", "x**2", "x ^ 2", "I(x^2) + x**2")),
        ("I(x**3) + I(x**2) + x", "x I(x**2) I(x**3)"),
        ("x:I(x**2)", "I(x**3)"),
        ("I(log(x)**2) + sqrt(x)", "sqrt(x) I(log(x)**2)"),
    ],
)
def test_powers_and_transforms(right, terms):
    assert names(f"y ~ {right}") == terms


@pytest.mark.parametrize("name", ["Solar.R", "1B", "µg", "房價", "कीमत", "log", "I", "C", "__import__", ".x"])
def test_bare_names(name):
    assert parse(f"y ~ {name}").named == (name,)


@pytest.mark.parametrize("name", ["a b", "x-y", "1", ".", "(", "~", "log(x)", "a`b", "$a$"])
def test_quoted_names(name):
    assert parse("y ~ `{}`".format(name.replace("`", "``"))).named == (name,)


def test_the_target():
    assert parse("log(`my y`) ~ a").target == Part("my y", "log")
    assert parse("~ a").target is None


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a + b", "no ~"),
        ("y ~", "at its end"),
        ("y + z ~ a", "Left of ~"),
        ("y ~ a b", '"b" (character 7)'),
        ("y ~ __import__('os').getcwd()", "function is not allowed"),
        ("y ~ C(a)", "--categorical"),
        ("y ~ a - 1", "intercept"),
        ("y ~ 0 + a", "intercept"),
        ("y ~ a / b", '"/"'),
        ("y ~ I(a*b)", "a:b"),
        ("y ~ log(a + 1)", "one column"),
        ("y ~ log(log(a))", "not allowed"),
        ("y ~ a**0.5", "whole number"),
        ("y ~ a**99999999999", "whole number"),
        ("y ~ I(a**6)**2", "above the power 10"),
        ("y ~ `a", "name is needed"),
        ("y ~ (a", "A ) is needed"),
        pytest.param("y ~ " + "(" * 5000 + "a" + ")" * 5000, "nested", id="deep"),
        pytest.param("y ~ " + "*".join(f"x{n}" for n in range(40)), "more than 6", id="crossed"),
        pytest.param("y ~ (" + "+".join(f"x{n}" for n in range(900)) + ")^2", "too large", id="squared"),
        pytest.param("y ~ a" + " + a" * 50_000, "longer than", id="long"),
    ],
)
def test_refusals(text, words):
    with pytest.raises(RegreportError) as caught:
        parse(text)
    assert words in str(caught.value)


def test_random_text_gives_terms_or_a_clear_error():
    rng, parsed = random.Random(1), 0
    pieces = [*"ab.1+-:*^()`~ 2\0'", "**", "log(", "I(", "sqrt(", "a+", "b*", "(a+b)", "é", "\ud800"]
    for _ in range(10_000):
        text = rng.choice(["y~", "y~", "~", ""]) + "".join(rng.choices(pieces, k=rng.randint(0, 7)))
        try:
            terms = parse(text).terms(["a", "b"])
        except RegreportError:
            continue
        parsed += 1
        assert [term.degree for term in terms] == sorted(term.degree for term in terms)
        assert len({frozenset(term.parts) for term in terms}) == len(terms)
    assert parsed > 300
