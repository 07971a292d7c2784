"""What threads share."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from regreport.parallel import cached_property, one_blas_thread


@dataclass(frozen=True)
class Lazy:
    work: object

    @cached_property
    def value(self):
        return self.work()


def test_two_threads_compute_a_property_once():
    calls, second_call = [], threading.Event()

    def work():
        calls.append(object())
        if len(calls) > 1:
            second_call.set()
        second_call.wait(0.3)
        return calls[-1]

    lazy = Lazy(work)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda _: lazy.value, range(2))) == calls * 2


def test_one_instance_does_not_hold_up_another():
    both_inside = threading.Barrier(2, timeout=20)
    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(lambda _: Lazy(both_inside.wait).value, range(2))) == {0, 1}


def test_a_failure_is_not_cached_and_no_lock_stays_on_the_instance():
    lazy = Lazy([].pop)
    with pytest.raises(IndexError):
        _ = lazy.value
    lazy.work.__self__.append(7)
    assert lazy.value == pickle.loads(pickle.dumps(lazy)).value == 7


def test_overlapping_builds_give_the_host_its_threads_back():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with one_blas_thread:
        assert threads() == {1}
    with threadpool_limits(2, "blas"):
        one_blas_thread.__enter__()
        one_blas_thread.__enter__()
        one_blas_thread.__exit__()
        during = threads()
        one_blas_thread.__exit__()
        assert (during, threads()) == ({1}, {2})
