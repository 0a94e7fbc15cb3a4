from tests.support.small_runs import tracked


def test_a_new_object_borrows_its_neighbours_motion():
    def frame(i):
        return [(10 + 7 * i, y, 9) for y in (12, 36, 85)] + [(x + 7 * i, 62, 2) for x in (10, 19, 28) if i > 2]

    helixes = tracked([frame(i) for i in range(8)])
    assert helixes.spines.n_obs.tolist() == [8, 8, 8, 5, 5, 5]
