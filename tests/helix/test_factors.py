import numpy as np
import pytest

from sthelix_geo.helix.factors import Changes, allowed_factors, longest_run, opening_sector


def changes(sign, low, high):
    return Changes(np.array(sign), np.array(low, float), np.array(high, float))


def test_the_allowed_factors_keep_the_guarantee_by_the_old_model_and_by_the_new():
    # By the old model, 200 allows 190 to 210. By the new, it allows 182 to 222.
    assert allowed_factors(200.0, 100.0, 25.0, 0.1, 0.0) == pytest.approx((0.9, 1.1))
    # By the old model, 45 allows 35 to 55. By the new, it allows 45 / 1.1 to 45 / 0.9.
    assert allowed_factors(45.0, 100.0, 25.0, 0.1, 0.0) == pytest.approx((45 / 110 - 1, -0.5))


def test_a_run_crosses_north_and_ends_where_no_factor_can_be_shared():
    found = changes([1, 1, 0, 1], low=[2, 5, 0, 1], high=[4, 6, 0, 3])
    assert longest_run(found, 3, 4) == (3, 2, 2, 3)


def test_going_round_begins_at_the_longest_run_if_every_sector_has_grown():
    assert opening_sector(changes([1, 1, 1, 1], low=[1, 5, 1, 1], high=[2, 6, 2, 2])) == 2
