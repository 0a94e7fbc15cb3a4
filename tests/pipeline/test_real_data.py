import geopandas as gpd
import numpy as np
import pytest
import shapely
import xarray as xr

import sthelix_geo as sx
from sthelix_geo.commands.cli import main
from tests.support.scenes import assert_same

pytestmark = pytest.mark.filterwarnings("ignore::sthelix_geo.SthelixWarning")
ACRE_M2 = 4046.8564224
SETS = {
    "outline-katrina/katrina.shp": {},
    "outline-fire-crooks": {"time_field": "poly_DateCurrent"},
    "outline-fire-black": {"time_field": "poly_DateCurrent"},
    "outline-pinebeetle": {"time_field": "TGROUP", "time_unit": "year", "start": "1995", "input_crs": "EPSG:3005"},
    "radar-mrms": {"threshold": 10},
    "radar-mrms-grib": {"threshold": 30},
    "radar-bom-brisbane": {"threshold": 2},
    "radar-fmi-large": {"threshold": 124, "nodata": 255, "min_area": 1e7},
    "grid-oisst-tasman": {"threshold": 2, "variable": "sst_anom"},
    "grid-ostia-pacific": {"threshold": 302},
    "storm-tracks": {"id_field": "storm_id"},
}


@pytest.mark.parametrize("name", SETS)
def test_the_command_line_on_all_cores_gives_what_python_gives_on_one(data, tmp_path, name):
    flags = [f"--{option.replace('_', '-')}={value}" for option, value in SETS[name].items()]
    assert main(["build", str(data / name), "-o", str(tmp_path / "out.gpkg"), *flags]) == 0
    helixes = sx.build(data / name, threads=1, **SETS[name])
    assert_same(helixes, sx.read_file(tmp_path / "out.gpkg"))
    assert len(helixes) and all(layer.is_valid.all() for layer in helixes.layers.values())
    assert (helixes.spines.max_err_m <= helixes.spines.tol_m).all()
    assert not helixes.outlines.duplicated(["id", "t_s"]).any()


def test_katrina_is_one_helix_that_crosses_the_gulf(data):
    helixes = sx.build(data / "outline-katrina/katrina.shp")
    assert helixes.spines[["n_obs", "origin"]].to_numpy().tolist() == [[33, "centre"]]
    every_fourth = gpd.read_file(data / "outline-katrina/katrina.shp")
    assert [len(sx.build(every_fourth[first::4])) for first in range(4)] == [1] * 4
    assert 200 < helixes.nodes.heading.iloc[0] < 290 and (helixes.nodes.heading.iloc[-1] + 45) % 360 < 90


@pytest.mark.parametrize("name", ["crooks", "black"])
def test_a_fire_is_one_helix_with_the_published_areas(data, name):
    path = data / f"outline-fire-{name}/{name}_perimeters.geojson"
    helixes = sx.build(path, time_field="poly_DateCurrent")
    assert helixes.spines[["origin", "poly_IncidentName"]].to_numpy().tolist() == [["fixed", name.title()]]
    acres = gpd.read_file(path).sort_values("poly_DateCurrent").poly_Acres_AutoCalc.to_numpy()
    assert np.median(np.abs(helixes.outlines.area_m2 / ACRE_M2 / acres - 1)) < 1e-3
    assert helixes.outlines.spread_m_s.max() < 2


@pytest.mark.parametrize("columns", [100, 216])
def test_the_warm_pool_is_the_same_wherever_the_seam_lies(data, columns):
    with xr.open_dataset(data / "grid-ostia-pacific/ostia_monthly.nc") as file:
        field = file.surface_temperature.load()
    plain = sx.build(field, threshold=302)
    assert_same(plain, sx.build(field.roll(longitude=columns, roll_coords=True), threshold=302), rtol=1e-6)
    # Turning the world itself moves the pool off 180°, where its outline is cut in two.
    turned = sx.build(field.roll(longitude=columns, roll_coords=False), threshold=302)
    for first, second in zip(*(h.outlines.groupby("t_s").area_m2 for h in (plain, turned)), strict=True):
        np.testing.assert_allclose(sorted(first[1]), sorted(second[1]), rtol=1e-4)
    assert sorted(turned.spines.n_obs) == sorted(plain.spines.n_obs)


def test_appended_radar_gives_what_one_run_gives(data, tmp_path):
    files = sorted((data / "radar-bom-brisbane").iterdir())
    for first in range(0, 60, 13):
        sx.build(files[first : first + 13], threshold=2, z_scale=1, output=tmp_path / "feed.gpkg", append=True)
    whole = sx.build(files, threshold=2, z_scale=1)
    assert_same(whole, sx.read_file(tmp_path / "feed.gpkg"))
    moving = whole.outlines.dropna(subset="heading")
    assert 100 < moving.heading.median() < 140 and shapely.is_valid(moving.geometry).all()
