import numpy as np
import pytest

import sthelix_geo as sx
from tests.support.scenes import stack
from tests.support.small_runs import both_kinds, tracked


@both_kinds
def test_motion_is_predicted_over_the_real_elapsed_time(kind):
    steps = np.array([0, 1, 2, 3, 7, 8, 9])  # in the gap, each moves to where the next one was
    helixes = tracked([[(10 + 20 * k + 5 * i, 50, 5) for k in range(3)] for i in steps], kind, 5 * steps)
    assert helixes.spines.n_obs.tolist() == [7, 7, 7]
    np.testing.assert_allclose(helixes.outlines.speed_m_s.dropna(), 5000 / 300, rtol=0.01)


def test_an_empty_frame_is_bridged_and_a_long_outage_is_not():
    circles = [[(40 + 2 * i, 50, 8)] if i != 3 else [] for i in range(8)]
    assert tracked(circles).spines.n_obs.tolist() == [7]
    minutes = [0, 5, 10, 15, 20, 2900, 2905, 2910]
    assert tracked(circles, minutes=minutes).spines.n_obs.tolist() == [4, 3]
    assert len(tracked([[(40, 50, 8)]] * 8, minutes=minutes, max_gap="3d")) == 1


def test_short_lived_objects_can_be_left_out():
    circles = [[(40, 50, 8)] + [(120, 50, 8)] * (i in (2, 3)) for i in range(6)]
    assert [len(tracked(circles, min_lifetime=least)) for least in ("5min", "6min")] == [2, 1]


def test_an_object_is_followed_across_the_seam_and_over_a_pole():
    lon, lat = np.arange(0.5, 360), np.arange(89.5, -90, -1)

    def cap(x, y, degrees):
        x, y, lons, lats = np.radians(x), np.radians(y), np.radians(lon), np.radians(lat)[:, None]
        return np.sin(y) * np.sin(lats) + np.cos(y) * np.cos(lats) * np.cos(lons - x) > np.cos(np.radians(degrees))

    frames = stack([cap(160 + 4 * i, 10, 8) + cap(-20 + 4 * i, -30, 8) + cap(30, 70 + 4 * i, 9) for i in range(11)])
    frames = frames.drop_attrs().rename(x="lon", y="lat").assign_coords(lon=lon, lat=lat)
    helixes = sx.build(frames, threshold=1)
    assert helixes.spines.n_obs.tolist() == [11] * 3 and helixes.events.empty and helixes.prongs.empty
    assert not helixes.outlines.at_edge.any()
    assert sorted(helixes.spines.length_m / 111e3) == pytest.approx([34.6, 39.4, 40.2], rel=0.03)
