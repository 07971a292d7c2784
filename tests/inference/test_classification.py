import numpy as np
import pytest

import regreport
from regreport.families.classes import auc
from tests.workbench import example, normal_table


def test_auc_counts_ties_as_half():
    assert auc(np.array([True, True, False, False]), np.array([0.9, 0.4, 0.4, 0.1])) == 3.5 / 4


def test_a_cost_ratio_sets_the_threshold_and_the_confusion_table_follows():
    result = regreport.build(example("churn")[:300], cost_ratio=4).classification
    assert result.threshold == pytest.approx(0.2)
    (quiet, false_alarms), (missed, caught) = result.confusion
    at = result.tradeoff.thresholds.index(result.threshold)
    assert result.tradeoff.missed[at] == pytest.approx(missed / (missed + caught))
    assert result.tradeoff.false_alarms[at] == pytest.approx(false_alarms / (false_alarms + quiet))


def test_the_top_tenth_holds_every_event_of_a_rare_and_separate_class():
    table = normal_table(0, 400, 2).assign(y=lambda table: table.x0 > table.x0.quantile(0.95))
    assert regreport.build(table).classification.top_tenth == 1
