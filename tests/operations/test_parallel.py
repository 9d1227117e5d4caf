import threading
import time

import pytest

from models.parallel import cores, run_each


def test_nested_calls_keep_their_order_and_never_outnumber_the_cores():
    lock, running, counts = threading.Lock(), set(), []

    def leaf(outer, inner):
        with lock:
            running.add((outer, inner))
            counts.append(len(running))
        time.sleep(0.002 * (inner % 3))
        with lock:
            running.remove((outer, inner))
        return outer, inner, cores()

    def branch(outer):
        return list(run_each(leaf, ((outer, inner) for inner in range(7))))

    results = list(run_each(branch, ((outer,) for outer in range(5))))
    assert results == [[(outer, inner, 1) for inner in range(7)] for outer in range(5)]
    assert min(2, cores()) <= max(counts) <= cores()


def test_a_failure_reaches_the_caller_and_leaves_the_pool_usable():
    with pytest.raises(ZeroDivisionError):
        list(run_each(divmod, [(1, n) for n in range(50)]))
    assert list(run_each(pow, [(2, n) for n in range(4)])) == [1, 2, 4, 8]
