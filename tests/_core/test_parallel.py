import itertools
import threading

import pytest

from sthelix_geo._core.parallel import in_order


def test_results_come_in_order_though_a_later_one_is_done_first():
    second_is_done = threading.Event()

    def work(item):
        if item == 0:
            assert second_is_done.wait(60)
        second_is_done.set()
        return item

    assert list(in_order(work, range(20), threads=2)) == list(range(20))


def test_only_a_few_items_are_taken_ahead():
    items = itertools.count()
    results = in_order(str, items, threads=2)
    assert next(results) == "0"
    results.close()
    assert next(items) < 10


@pytest.mark.parametrize("threads", [1, 2])
def test_an_error_reaches_the_caller(threads):
    with pytest.raises(ValueError, match="two"):
        list(in_order(int, ["1", "two"], threads))
