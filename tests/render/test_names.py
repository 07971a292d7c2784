"""Two names never look the same, and a right-to-left name leaves its sentence in order."""

import re

from msgspec.structs import replace

from regreport.render.direction import MARK
from regreport.render.docx_text import run
from regreport.render.labels import columns_of, level_order, shorten, shown, shown_term
from tests.commands import example
from tests.pages import parsed

QUESTIONS = [
    f"How satisfied were you overall with the {part} of your most recent order (1 to 10)"
    for part in ("delivery", "packaging", "delivery time")
]


def labelled(name="houses", **settings):
    report = example(name)
    return replace(report, settings=replace(report.settings, **settings))


def test_a_cut_name_keeps_the_part_that_differs():
    for most in (24, 48):
        cut = [shorten(question, most, QUESTIONS) for question in QUESTIONS]
        assert len(set(cut)) == 3 and "packag" in cut[1] and max(map(len, cut)) <= most + 4


def test_columns_with_one_label_are_told_apart():
    report = labelled(label={"age": "years", "month": "years"})
    assert [shown(name, report) for name in ("age", "month", "area")] == [
        "years (age)",
        "years (month)",
        "area",
    ]


def test_a_term_takes_its_columns_labels_but_not_its_levels():
    report = labelled(label={"age": "years old", "garage": "parking"})
    assert shown_term("I(age**2):garage[age]", report) == "years old²:parking[age]"
    assert shown_term("log(age)", report) == "log(years old)"
    assert columns_of(["hinge(area, 3):district[age]", "I(area**2)"], report) == ["area", "district"]


def test_levels_follow_the_order_asked_for():
    report = labelled(order={"district": ("Hills", "Centre")})
    assert level_order(["Centre", "Harbour", "Hills"], "district", report) == ["Hills", "Centre", "Harbour"]


def test_every_right_to_left_name_is_isolated():
    soup = parsed(labelled(label={"age": "גיל", "district": "עיר", "price": "שכר"}))
    assert MARK not in soup.pre.extract().text  # the command is for pasting
    text = soup.get_text()
    runs = re.findall("(.)[א-ת]+²?(.)", text, re.DOTALL)
    assert len(runs) > 20 and set(runs) == {(MARK, MARK)}


def test_word_gets_a_run_of_its_own_for_it():
    xml = run(f"at {MARK}גיל האם{MARK} 3")
    assert re.findall(r"<w:rtl/></w:rPr><w:t[^>]*>([^<]*)", xml) == ["גיל האם"]
