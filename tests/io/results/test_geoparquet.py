import geopandas as gpd
import pandas as pd
import pytest
import shapely

import sthelix_geo as sx
from sthelix_geo import synthetic
from tests.support.scenes import assert_same


@pytest.mark.parametrize("crs", [None, 4326])
def test_geoparquet_round_trips_and_opens_in_geopandas(tmp_path, crs):
    scene = synthetic.scene().assign(
        note="=été", issued=pd.Timestamp("2024-01-01", tz="UTC"), crew=pd.array([3] * 17 + [None] * 17)
    )
    helixes = sx.build(scene, id_field="name", time_field="time", crs=crs, output=tmp_path / "out.parquet")
    for name in ("out.parquet", "out_nodes.parquet", "out.parquet.json"):
        assert_same(helixes, sx.read_file(tmp_path / name))
    prongs = gpd.read_parquet(tmp_path / "out_prongs.parquet")
    assert prongs.crs == helixes.crs and prongs.has_z.all() and prongs.cause.isna().all()
    assert (
        (shapely.get_coordinates(prongs.geometry, include_z=True) == helixes.prongs.get_coordinates(include_z=True))
        .all()
        .all()
    )


def test_geoparquet_is_not_overwritten_unasked_and_may_lie_beside_shapefiles(tmp_path):
    storm, fire = sx.build(synthetic.storm()), sx.build(synthetic.fire())
    storm.to_file(tmp_path / "out.parquet")
    fire.to_file(tmp_path / "out.shp")
    with pytest.raises(sx.OutputError, match="exists"):
        fire.to_file(tmp_path / "out.parquet")
    assert_same(storm, sx.read_file(tmp_path / "out.parquet"))
    fire.to_file(tmp_path / "out.parquet", overwrite=True)
    assert_same(fire, sx.read_file(tmp_path / "out.parquet"))
