from tests.support.small_runs import both_kinds, tracked


@both_kinds
def test_small_fast_objects_are_linked_within_max_speed_only(kind):
    circles = [[(10 + 18 * i, 20, 3), (150 - 16 * i, 80, 4)] for i in range(8)]
    assert tracked(circles, kind, max_speed=70).spines.n_obs.tolist() == [8, 8]
    assert len(tracked(circles, kind, max_speed=40)) == 16


@both_kinds
def test_a_fast_object_is_followed_round_sharp_turns(kind):
    assert len(tracked([[(20 + 12 * (5 - abs(i - 5)), 50, 5)] for i in range(11)], kind)) == 1
