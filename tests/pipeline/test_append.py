import numpy as np
import pytest
import shapely

import sthelix_geo as sx
from sthelix_geo import synthetic
from tests.support.scenes import assert_same, discs, stack, star, table, track


@pytest.fixture(scope="module")
def frames():
    """A crossing, a merge that is only known some frames later, a split, a flicker and an exit."""

    def circles(i):
        crossing, merging = [(20 + 4 * i, 20, 8), (120 - 4 * i, 24, 6)], [(min(20 + 4 * i, 62), 75, 7), (70, 75, 11)]
        return [*crossing, *merging, (130, 70, 9), (132 + 2 * i, 72, 6), *[(100, 50, 3)] * (i % 7 < 2)]

    return stack([discs(*circles(i)) for i in range(22)])


@pytest.mark.filterwarnings("ignore:None of the")
@pytest.mark.parametrize("options", [{}, {"min_lifetime": "20min"}])
@pytest.mark.parametrize("size", [1, 5])
def test_appended_frames_give_what_one_run_gives(frames, size, options):
    whole, helixes = sx.build(frames, threshold=25, z_scale=2, **options), False
    assert {"merge", "split"} == set(whole.events.kind)
    for first in range(0, len(frames), size):
        helixes = sx.build(frames[first : first + size], threshold=25, z_scale=2, append=helixes, **options)
    assert_same(whole, helixes)


@pytest.mark.parametrize("crs", [None, 4326])
def test_appending_to_a_file_uses_its_options_and_skips_what_it_has(frames, tmp_path, crs):
    path = tmp_path / "feed.gpkg"
    first = sx.build(frames[:9], threshold=25, sectors=12, crs=crs, output=path, append=True)
    sx.build(frames[9:13], output=path, append=True)
    with pytest.warns(sx.SthelixWarning, match="Skipped 13 frames"):
        sx.build(frames, output=path, append=True)
    whole, stored = (
        sx.build(frames, threshold=25, sectors=12, crs=crs, z_scale=first.meta["z_per_s"]),
        sx.read_file(path),
    )
    if crs is None:
        assert_same(whole, stored)
    assert stored.outlines[["id", "t_s"]].equals(whole.outlines[["id", "t_s"]])
    np.testing.assert_allclose(stored.outlines.area_m2, whole.outlines.area_m2, rtol=1e-5)
    assert stored.outlines.is_valid.all() and len(stored.prongs) == len(whole.prongs)


@pytest.mark.parametrize("id_field", ["name", None])
def test_appended_outlines_give_what_one_run_gives(tmp_path, id_field):
    scene = synthetic.scene().assign(agency="x", shift=lambda rows: rows.time.dt.hour // 18, fid=7)
    for _, part in scene.groupby(scene.time.dt.hour // 3):
        sx.build(part, id_field=id_field, z_scale=1, output=tmp_path / "out.gpkg", append=True)
    whole = sx.build(scene, id_field=id_field, z_scale=1)
    assert {"agency", "in_fid"} <= set(whole.spines) and "shift" not in whole.spines
    assert_same(whole, sx.read_file(tmp_path / "out.gpkg"))


def test_an_area_of_interest_carries_over(frames):
    options = {"threshold": 25, "z_scale": 1, "aoi": shapely.box(-6e4, -4e4, 0, 4e4)}
    assert_same(sx.build(frames, **options), sx.build(frames[8:], append=sx.build(frames[:8], **options)))


@pytest.mark.filterwarnings("ignore:The table holds no raster")
def test_what_would_spoil_the_record_is_refused(frames, tmp_path):
    earlier = sx.build(frames[4:8], threshold=25)
    with pytest.raises(sx.OptionError, match=r"`threshold` is 30\.0 and the earlier result has 25"):
        sx.build(frames[8:], threshold=30, append=earlier)
    with pytest.raises(sx.InputError, match="only goes forward"):
        sx.build(frames, append=earlier)
    with pytest.raises(sx.InputError, match="built from frames"):
        sx.build(table([star(1)], 4326), append=earlier)
    with pytest.raises(sx.OutputError, match="GeoPackage"):
        sx.build(frames, threshold=25, output=tmp_path / "out.shp", append=True)
    points = track([0, 1], [0, 1])
    with pytest.raises(sx.InputError, match="cannot take an `append`"):
        sx.build(points, append=sx.build(points, input_crs="local"))


def test_threads_change_nothing(frames):
    assert_same(sx.build(frames, threshold=25, threads=1), sx.build(frames, threshold=25, threads=4))
