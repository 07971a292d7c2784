"""The natural order of levels, and the event of two classes."""

import numpy as np
import pytest

from regreport.prepare.scales import natural_order
from tests.read.files import read, sales


@pytest.mark.parametrize(
    "scale",
    [
        "Low|Medium|High",
        "very_low|low|moderate|high|very_high",
        "Strongly disagree|Disagree|Neither agree nor disagree|Somewhat agree|Agree|Strongly agree",
        "Very dissatisfied|Dissatisfied|Neutral|Satisfied|Very satisfied",
        "Not at all important|Not very important|Somewhat important|Very important",
        "Not too happy|Pretty happy|Very happy",
        "Poor|Fair|Good|Very Good|Excellent",
        "1 - Poor|2 - Fair|3 - Good",
        "Never|Rarely|Sometimes|Often|Always",
        "None|Mild|Moderate|Severe",
        "XS|S|M|L|XL",
        "<25|25-29|30-35|>35",
        "<1l|1-1.5l|1.5-2l|>2l",
        "Under $5,000|$5,000 to $19,999|$20k-50k|$50k+",
        "0|1|2|3+",
        "(-5,0]|(0,5]|(5,10]|(10,20]",
        "18歲以下|18-30歲|30歲以上",
        "很低|低|中|高|很高",
        "非常不滿意|不滿意|普通|滿意|非常滿意",
        "非常不同意|不太同意|一般|比较同意|非常同意",
    ],
)
def test_scales_run_from_least_to_most(scale):
    steps = scale.split("|")
    assert natural_order(steps[::-1]) == (steps, True)


@pytest.mark.parametrize(
    "labels",
    ["Mon|Tue|Fri|Sun", "January|April|May", "週一|週三|週日", "day 2|day 10", "low|high|Don't know"],
)
def test_other_orders_are_only_for_display(labels):
    assert natural_order(sorted(labels.split("|"))) == (labels.split("|"), False)


@pytest.mark.parametrize("labels", ["red|green|blue", "low|high|blue", "F|M", "under review|open|closed"])
def test_labels_without_an_order(labels):
    assert natural_order(labels.split("|")) == ([], False)


def test_a_natural_order_leaves_the_reference_alone():
    spec = read(sales().assign(region=["Low", "Medium", "High"] * 10)).summary.specs["region"]
    assert (spec.levels, spec.order) == (["High", "Low", "Medium"], ["Low", "Medium", "High"])


@pytest.mark.parametrize(
    "pair",
    [
        "Not churned|Churned",
        "nein|ja",
        "control|case",
        "留存|流失",
        "未購買|已購買",
        "否|是",
        "unemployed|employed",
        "non-smoker|Smoker",
        "Did not buy|Bought",
        "low|high",
    ],
)
@pytest.mark.parametrize("codes", [[0, 0, 1], [0, 1, 1]])
def test_the_event_is_the_label_that_the_other_negates(pair, codes):
    labels = pair.split("|")
    assert read(sales().assign(price=np.array(labels)[codes * 10])).summary.classes == labels


def test_otherwise_the_event_is_a_clearly_rarer_class():
    assert read(sales().assign(price=["ant", "bee", "bee"] * 10)).summary.classes == ["bee", "ant"]
    assert read(sales().assign(price=["ant", "bee"] * 15)).summary.classes == ["ant", "bee"]
    assert read(sales().assign(price=[1, 2, 2] * 10)).summary.classes == ["1", "2"]
