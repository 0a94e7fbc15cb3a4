import numpy as np
import pandas as pd
import pytest
import shapely

from tests.support.scenes import START, lobe, star
from tests.support.small_runs import helix


def test_spread_is_the_farthest_advance_even_along_an_edge():
    bay = shapely.box(0, 0, 100, 100).difference(shapely.Polygon([(40, 100), (50, 20), (60, 100)]))
    outlines = helix([bay, shapely.box(0, 0, 100, 100), shapely.box(0, 0, 90, 100)]).outlines
    assert outlines.spread_m_s[1] * 3600 == pytest.approx(bay.distance(shapely.Point(50, 100)), rel=0.02)
    assert outlines.spread_m_s[2] == 0 and np.isnan(outlines.spread_az[2])


def test_even_spread_has_no_azimuth_and_a_traveller_no_spread():
    outlines = helix([star(100), star(130)]).outlines
    assert outlines.spread_m_s[1] == pytest.approx(30 / 3600, rel=1e-3) and outlines.spread_az.isna().all()
    assert outlines.heading.isna().all() and outlines.speed_m_s[1] == 0
    assert helix([star(100), star(130, 200)]).outlines.spread_m_s.isna().all()


def test_a_correction_a_second_later_has_no_rates():
    times = START + pd.to_timedelta([0, 86400, 86400.9, 172800], "s")
    helixes = helix([star(1000 + reach * lobe(90)) for reach in (0, 500, 1000, 1500)], times=times)
    assert helixes.outlines.spread_m_s.isna().tolist() == [True, False, True, False]
    assert helixes.prongs.rate_m_s.max() < 0.01 and helixes.nodes.speed_in.max() < 0.01
