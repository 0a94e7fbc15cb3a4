"""Prongs as arrows."""

import numpy as np
import pandas as pd
import pytest

from sthelix_geo.plot.arrows import prong_arrows, strongest_prongs
from tests.support.uses_trials import disc, seen


def test_arrows_point_out_for_expansion_and_in_for_collapse():
    helixes = seen([disc(0, 0, radius) for radius in (100, 200, 150)])
    arrows = prong_arrows(helixes.prongs, helixes.ground)
    assert np.hypot(arrows["tail_x"], arrows["tail_y"]).tolist() == pytest.approx([0] * 4 + [200] * 4, abs=1)
    assert np.hypot(arrows["tip_x"], arrows["tip_y"]).tolist() == pytest.approx([200] * 4 + [50] * 4, abs=1)


def test_the_prongs_that_changed_most_ground_are_kept_in_their_order():
    prongs = pd.DataFrame({"id": [1, 1, 1, 2], "t_s": [1, 2, 3, 1], "dr_m": [20, 10, 30, 5]})
    prongs = prongs.assign(r_pct=10, az_from=0, az_to=90)
    assert strongest_prongs(prongs, limit=2)["dr_m"].tolist() == [20, 30]
    assert strongest_prongs(prongs, per_object=1)["dr_m"].tolist() == [30, 5]
