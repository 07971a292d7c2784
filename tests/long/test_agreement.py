"""Memory, batches and a cluster give one answer, and it is the one that every row gives."""

import os
import socket

import pandas as pd
import pytest
import statsmodels.formula.api as smf

import regreport
from regreport.errors import RegreportError
from regreport.prepare import pipeline
from tests.long.tables import ROWS, as_folder, numbers, report_of, selections, sorted_table


def assert_same(report, other):
    assert selections(report) == selections(other)
    assert numbers(report) == pytest.approx(numbers(other), rel=1e-8, abs=1e-10)
    assert report.data.ledger == other.data.ledger


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize("kind", ["linear", "logistic", "negative_binomial"])
def test_batches_give_what_every_row_in_hand_gives(kind, tmp_path, monkeypatch):
    table, options = sorted_table(kind)
    long = report_of(as_folder(table, tmp_path / "table"), **options)
    monkeypatch.setattr(pipeline, "LONG_ROWS", ROWS)
    whole = report_of(table, **options)
    assert (long.data.rows_used, long.data.class_counts) == (ROWS, whole.data.class_counts)
    assert long.data.sample < ROWS / 3 and whole.data.sample is None
    assert long.searches["forward_bic"].terms == whole.searches["forward_bic"].terms == ["x0", "x1", "colour"]
    assert long.searches["backward_aic"].aic == pytest.approx(whole.searches["backward_aic"].aic, abs=1)
    for key, row in whole.all_in.items():
        assert long.all_in[key].estimate == pytest.approx(row.estimate, abs=1e-7)
        assert long.all_in[key].std_error == pytest.approx(row.std_error, rel=1e-5)


@pytest.mark.parametrize("kind", ["groups_and_gaps", "negative_binomial"])
def test_imputations_and_extra_parameters_do_not_depend_on_the_batches(kind, tmp_path):
    table, options = sorted_table(kind)
    report = report_of(table, **options)
    assert report.data.group and report.explanation.imputations or report.model.fit["theta"]
    assert_same(report_of(as_folder(table, tmp_path / "table"), **options), report)


def test_memory_batches_and_a_cluster_agree(cluster, tmp_path):
    table, options = sorted_table("poisson")
    folder, in_memory = as_folder(table, tmp_path / "table"), report_of(table, **options)
    assert_same(report_of(folder, **options), in_memory)
    assert_same(regreport.build(folder, scheduler=cluster.scheduler.address, **options), in_memory)
    assert all(cluster.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_a_dask_frame_and_a_killed_worker_change_nothing(cluster):
    import dask.dataframe as dd

    table, _ = sorted_table("linear")
    frame, victim = dd.from_pandas(table, npartitions=3), min(cluster.run(os.getpid).values())

    def dying(partition):
        if os.getpid() == victim:
            os._exit(1)
        return partition

    report = report_of(frame.map_partitions(dying, meta=frame), cluster.scheduler.address)
    assert victim not in cluster.run(os.getpid).values()
    assert_same(report, report_of(table))
    fitted = smf.ols("y ~ x0 + x1 + x2 + colour", table).fit()
    assert report.all_in["x2"].estimate == pytest.approx(fitted.params["x2"], abs=1e-10)


def test_a_dask_frame_needs_no_cluster_and_is_scored_lazily():
    dd = pytest.importorskip("dask.dataframe")
    table = sorted_table("linear")[0][::20]
    frame = dd.from_pandas(table, npartitions=3)
    report = regreport.build(frame)
    assert_same(report, report_of(table))
    pd.testing.assert_series_equal(report.predict(frame).lower.compute(), report.predict(table).lower)


def test_an_unreachable_scheduler_is_named_and_old_outputs_stay(tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("regreport.read.long.cluster.CONNECT_SECONDS", 0.2)
    old = tmp_path / "report.json"
    old.write_text("old")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(RegreportError, match=f'"{address}" cannot be reached'):
            regreport.build(sorted_table("linear")[0], scheduler=address, output=old)
    assert old.read_text() == "old"
