import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import sthelix_geo as sx
from tests.support.scenes import awkward, covers, discs, lobe, stack, star, wedge_areas
from tests.support.small_runs import helix


@given(
    st.integers(0, 10**6),
    st.sampled_from([1, 4, 12]),
    st.sampled_from([2, 10, 40, 150]),
    st.sampled_from([0, 0.3]),
    st.sampled_from(["model", "previous"]),
    st.sampled_from(["full", "band"]),
)
def test_replaying_the_prongs_keeps_the_guarantee(seed, sectors, change, resolution, against, wedge):
    shapes = [awkward(seed + i // 2).buffer(0.2 * (i % 2)) for i in range(6)]
    options = {"sectors": sectors, "change": change, "resolution": resolution, "against": against, "wedge": wedge}
    prongs = helix(shapes, origin="centre", **options).prongs
    centred = [shapely.transform(s, lambda xy, s=s: xy - s.centroid.coords[0]) for s in shapes]
    radii = np.sqrt(np.array([wedge_areas(shape, sectors) for shape in centred]) * sectors / np.pi)
    model, middles = radii[0], (np.arange(sectors) + 0.5) * 360 / sectors
    for hour in range(1, 6):
        before = radii[hour - 1] if against == "previous" else model
        floor, model = np.sqrt(np.mean(before**2)) / 4, before.copy()
        for prong in prongs[prongs.t_s == 3600 * hour].itertuples():
            run = covers(prong, middles)
            model[run] = np.maximum(0, before + prong.r_pct / 100 * np.maximum(before, floor))[run]
            assert prong.dr_m == pytest.approx((model - before)[run].mean(), abs=1e-5)
            assert prong.rate_m_s == pytest.approx((radii[hour] - radii[hour - 1])[run].mean() / 3600, abs=1e-8)
        allowed = np.maximum(change / 100 * np.maximum(model, floor), resolution)
        assert (np.abs(radii[hour] - model) <= allowed + 1e-5).all()
    assert prongs.is_valid.all() and (prongs.geom_type == "Polygon").all() and prongs.has_z.all()


def test_even_growth_is_one_prong_all_round():
    prong = helix([star(100), star(150)]).prongs.iloc[0]
    assert (prong.kind, prong.az_from, prong.az_to) == ("expansion", 0, 360)
    assert (prong.r_pct, prong.area_pct, prong.dr_m, prong.rate_m_s) == pytest.approx(
        (50, 125, 50, 50 / 3600), rel=1e-4
    )
    assert prong.geometry.area == pytest.approx(np.pi * 150**2, rel=2e-3)
    band = helix([star(150), star(100)], wedge="band").prongs.iloc[0]
    assert band.kind == "collapse" and band.geometry.area == pytest.approx(np.pi * (150**2 - 100**2), rel=2e-3)


def test_growth_to_the_north_alone_gives_no_prong_to_the_south():
    helixes = helix([star(100 + 15 * hour * lobe(0)) for hour in range(12)])
    prongs = helixes.prongs
    assert helixes.spines.origin[0] == "fixed" and set(prongs.kind) == {"expansion"}
    assert not any(covers(prongs, azimuth).any() for azimuth in range(55, 306, 5))
    assert (prongs.az_from > prongs.az_to).any()  # north is no border
    np.testing.assert_allclose(helixes.outlines.spread_m_s[1:], 15 / 3600, rtol=1e-3)
    np.testing.assert_allclose((helixes.outlines.spread_az[1:] + 180) % 360, 180, atol=0.5)
    assert covers(helix(helixes.outlines.geometry, origin="centre").prongs, 180).any()


def test_slow_growth_adds_up_against_the_model_only():
    shapes = [star(100 * 1.03**hour) for hour in range(13)]
    prongs = helix(shapes).prongs
    assert (prongs.t_s / 3600).tolist() == [4, 8, 12]
    np.testing.assert_allclose(prongs.r_pct, 100 * (1.03**4 - 1))
    assert helix(shapes, against="previous").prongs.empty


@pytest.mark.parametrize("path", [[0, 50, 100, 150], [0, 80, 160, 80, 0], [0, 3, 6, 9, 12, 15], [0, 0, 0]])
def test_a_rigid_shape_gives_no_prongs(path):
    assert helix([star(100 + 30 * lobe(70), x) for x in path]).prongs.empty


@pytest.mark.parametrize("radius", [2.0, 2.6, 4.3, 12.0])
def test_a_rigid_disc_of_pixels_gives_no_prongs_on_a_round_trip(radius):
    out = 30 + 1.37 * np.r_[0:15, 15:-1:-1]
    helixes = sx.build(stack([discs((x, 40 + 0.21 * x, radius)) for x in out]), threshold=25)
    assert len(helixes) == 1 and helixes.prongs.empty
