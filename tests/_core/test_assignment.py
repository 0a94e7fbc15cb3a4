import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from sthelix_geo._core.assignment import best_pairs

pytestmark = pytest.mark.usefixtures("kernels")


def taken(*candidates):
    rows, columns, merit = zip(*candidates, strict=True)
    return best_pairs(np.array(rows), np.array(columns), np.array(merit, float)).tolist()


def test_a_row_gives_way_to_a_better_one():
    assert taken((0, 0, 1), (1, 0, 5)) == [1]


def test_one_good_pair_beats_two_poor_ones():
    assert taken((0, 0, 9), (0, 1, 1), (1, 0, 1)) == [0]


def test_a_pair_without_merit_is_never_taken():
    assert taken((0, 0, 0), (1, 1, -1), (4, 2, 1)) == [2]


def test_a_long_chain_of_swaps_is_found_only_with_enough_steps():
    # Each row slightly prefers its own column to the next. The last row wants the first column, so all must move on.
    count = 300
    rows = np.append(np.repeat(np.arange(count), 2), count)
    columns = np.append((np.arange(2 * count) + 1) // 2, 0)
    merit = np.append(np.tile([1000.0, 999], count), 1000)
    assert len(best_pairs(rows, columns, merit)) == count
    assert len(best_pairs(rows, columns, merit, max_steps=len(merit) + 1)) == count + 1


def test_no_candidates_give_no_pairs():
    nothing = np.empty(0, np.int64)
    assert not len(best_pairs(nothing, nothing, np.empty(0)))


@pytest.mark.parametrize("seed", range(8))
def test_the_total_is_that_of_scipy(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(2, 40, 2)
    merit = random.integers(1, 9, shape) * (random.random(shape) < 0.2)
    rows, columns = np.nonzero(merit)
    pairs = best_pairs(rows, columns, merit[rows, columns].astype(float))
    assert len(set(rows[pairs])) == len(set(columns[pairs])) == len(pairs)
    assert merit[rows[pairs], columns[pairs]].sum() == merit[linear_sum_assignment(merit, maximize=True)].sum()
