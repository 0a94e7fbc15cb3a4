"""A GeoTIFF holds what it was given, or the writer says that it does not."""

import numpy as np
import pytest

from sthelix_geo import OutputError
from sthelix_geo.io.rasters.geotiff import check_geotiff_target, write_geotiff

rasterio = pytest.importorskip("rasterio")
PLACE = {"crs": "EPSG:32611", "transform": (30, 0, 500_000, 0, -30, 4_000_000)}


def noise(count):
    return np.random.default_rng(0).integers(0, 1000, (count, 70, 90), np.uint16)


@pytest.mark.parametrize("count", [1, 3])
def test_bands_come_back_with_their_place_and_descriptions(count, tmp_path):
    path = tmp_path / "out.tif"
    descriptions = tuple("abc"[:count])
    write_geotiff(path, iter(noise(count)), count=count, nodata=0, descriptions=descriptions, unit="mm", **PLACE)
    with rasterio.open(path) as raster:
        np.testing.assert_array_equal(raster.read(), noise(count), strict=True)
        assert raster.crs == PLACE["crs"]
        assert raster.transform[:6] == PLACE["transform"]
        assert (raster.nodata, raster.descriptions, raster.units) == (0, descriptions, ("mm",) * count)


@pytest.mark.parametrize("count", [1, 3])
def test_a_full_disk_is_an_error(count, tmp_path):
    resource = pytest.importorskip("resource")
    path = tmp_path / "out.tif"
    write_geotiff(path, noise(count), count=count, **PLACE)
    whole = path.stat().st_size
    usual, most = resource.getrlimit(resource.RLIMIT_FSIZE)
    for size in (whole // 2, whole - 100):
        path.unlink()
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, most))
        try:
            with pytest.raises(OSError):
                write_geotiff(path, noise(count), count=count, **PLACE)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, (usual, most))


def test_a_target_is_refused_for_its_ending_or_for_a_loss(tmp_path):
    path = tmp_path / "out.TIFF"
    check_geotiff_target(path, overwrite=False)
    with pytest.raises(OutputError, match=r"must end in \.tif"):
        check_geotiff_target(tmp_path / "out.png", overwrite=True)
    with pytest.raises(OutputError, match="`labels` cannot be True"):
        check_geotiff_target(True, overwrite=True, option="labels")
    path.touch()
    with pytest.raises(OutputError, match="exists"):
        check_geotiff_target(path, overwrite=False)
    with pytest.raises(OutputError, match="is an input"):
        check_geotiff_target(path, overwrite=True, inputs=[path])
