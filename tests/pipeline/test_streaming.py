import pytest

import sthelix_geo as sx
from sthelix_geo import synthetic
from sthelix_geo.pipeline import derive, observe
from sthelix_geo.pipeline import layer_spool as spool
from sthelix_geo.pipeline.append import record_of
from tests.support.scenes import assert_same


@pytest.fixture(scope="module")
def radar(tmp_path_factory):
    return synthetic.radar(tmp_path_factory.mktemp("radar"), 120, cells=14, size=128, seed=3)


@pytest.fixture
def small_parts(monkeypatch):
    """The sizes of the parts that went to disk, with a part every few frames."""
    sizes, add = [], spool.LayerSpool.add
    monkeypatch.setattr(observe, "_WEIGHT_BETWEEN_PAUSES", 60)
    monkeypatch.setattr(derive, "_LEAST_PART_WEIGHT", 5)
    monkeypatch.setattr(
        spool.LayerSpool, "add", lambda self, layers: sizes.append(len(layers["outlines"])) or add(self, layers)
    )
    return sizes


@pytest.mark.parametrize(
    ("suffix", "options"), [(".gpkg", {}), (".gpkg", {"min_lifetime": "40min"}), (".shp", {}), (".parquet", {})]
)
def test_a_result_written_in_parts_equals_one_made_at_once(radar, tmp_path, request, suffix, options):
    whole = sx.build(radar, threshold=10, z_scale=1, **options)
    sizes, path = request.getfixturevalue("small_parts"), tmp_path / f"out{suffix}"
    summary = sx.build_file(radar, path, threshold=10, z_scale=1, **options)
    assert len(sizes) > 5 and sum(sizes) > len(whole.outlines) / 2 and len(whole.events) > 5
    assert summary == whole.summary()
    assert_same(whole, sx.read_file(path), rtol=1e-9 * (suffix == ".shp"))
    assert_same(whole, sx.build(radar, threshold=10, z_scale=1, **options))


def test_parts_share_one_z_scale_and_can_be_appended_to(radar, tmp_path, small_parts):
    sx.build_file(radar[:90], tmp_path / "out.gpkg", threshold=10)
    first = sx.read_file(tmp_path / "out.gpkg")
    assert_same(first, sx.build(radar[:90], threshold=10))
    assert first.spines.z_per_s.nunique() == 1 and 90e3 < first.nodes.geometry.z.max() < 190e3
    assert len(record_of(first).outlines) < len(first.outlines) / 2  # only what can still change
    sx.build_file(radar[90:], tmp_path / "out.gpkg", append=True)
    assert_same(sx.build(radar, threshold=10, z_scale=first.meta["z_per_s"]), sx.read_file(tmp_path / "out.gpkg"))
