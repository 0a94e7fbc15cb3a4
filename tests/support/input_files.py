"""Small files for the tests of reading."""

import json

import numpy as np
import pandas as pd
import rasterio
import shapely
import xarray as xr

from tests.support.scenes import discs, lobe, star, table

UTM = "EPSG:32633"
WEST = 480_000.0
NORTH = 5_000_000.0
PIXEL_M = 1000
PLACE = rasterio.Affine(PIXEL_M, 0, WEST, 0, -PIXEL_M, NORTH)
TIMES = pd.date_range("2024-06-01 12:00", periods=4, freq="5min")
SHAPE = (36, 48)


def cell(count=4, shape=SHAPE):
    """Frames of a cell of 50 on 0 that drifts east and grows a lobe to the north-east, so no flip looks the same."""
    frames = []
    for step in range(count):
        body = (14 + 2 * step, 20, 6)
        north_east_lobe = (16 + 3 * step, 18 - 2 * step, 4)
        frames.append(discs(body, north_east_lobe, shape=shape))
    return np.array(frames)


def write_tiff(path, values, *, crs=UTM, transform=PLACE, driver="GTiff", mask=None, set=None, tags=None, **profile):
    """One band, or a stack of them. ``set`` has attributes of the open file, such as its scales."""
    bands = values.reshape(-1, *values.shape[-2:])
    count, height, width = bands.shape
    profile |= {"count": count, "height": height, "width": width, "dtype": bands.dtype}
    path.parent.mkdir(exist_ok=True)
    with rasterio.open(path, "w", driver=driver, crs=crs, transform=transform, **profile) as file:
        file.write(bands)
        file.update_tags(**(tags or {}))
        if mask is not None:
            file.write_mask(mask)
        for name, value in (set or {}).items():
            setattr(file, name, value)
    return path


def tiffs(folder, frames=None, times=TIMES, **how):
    """A folder with a GeoTIFF for each frame, named by its time. By default the frames are those of `cell`."""
    frames = cell() if frames is None else frames
    for values, time in zip(frames, times, strict=True):
        write_tiff(folder / f"rain_{time:%Y%m%d_%H%M}.tif", values, **how)
    return folder


def lonlat_array(frames=None, west=10.0, north=45.0, size=0.05):
    """Frames as a DataArray called rain, with pixels ``size`` degrees wide."""
    frames = cell() if frames is None else frames
    count, height, width = frames.shape
    coords = {
        "time": TIMES[:count],
        "lat": north - size * (np.arange(height) + 0.5),
        "lon": west + size * (np.arange(width) + 0.5),
    }
    return xr.DataArray(frames, coords, ("time", "lat", "lon"), name="rain")


def lonlat_tiffs(folder, frames=None):
    """The same as `lonlat_array`, by way of GDAL."""
    return tiffs(folder, frames, crs="EPSG:4326", transform=rasterio.Affine(0.05, 0, 10, 0, -0.05, 45))


def write_netcdf(path, data, **how):
    data.to_netcdf(path, engine="netcdf4", **how)
    return path


def fire(count=4, **columns):
    """Outlines that grow to the north-east, an hour apart."""
    shapes = [star(1000 + 500 * step * lobe(45), WEST, NORTH) for step in range(count)]
    return table(shapes, UTM, **columns)


def write_vector(path, frame, **how):
    frame.to_file(path, engine="pyogrio", **how)
    return path


def write_text(path, text, encoding="utf-8"):
    """Line endings are written as they are given."""
    path.write_bytes(text.encode(encoding))
    return path


def write_geojson(path, shapes, properties, ids=None):
    """GeoJSON as it is given. GDAL would correct some of what the tests need to be wrong."""
    features = []
    for shape, own_properties in zip(shapes, properties, strict=True):
        geometry = shape and shapely.geometry.mapping(shape)
        features.append({"type": "Feature", "properties": own_properties, "geometry": geometry})
    if ids is not None:
        for feature, feature_id in zip(features, ids, strict=True):
            feature["id"] = feature_id
    return write_text(path, json.dumps({"type": "FeatureCollection", "features": features}))


def zigzag(count):
    """Longitudes and latitudes of a track whose every fix is a node."""
    steps = np.arange(count)
    lon = 24.5 + 0.0125 * steps
    lat = 60.25 + 0.0125 * (steps % 2)
    return lon, lat


def timed_csv(folder, times, name="time"):
    """A `zigzag` whose times are written as they are given, in a column called ``name``."""
    lons, lats = zigzag(len(times))
    rows = [f'"{time}",{lon},{lat}' for time, lon, lat in zip(times, lons, lats, strict=True)]
    return write_text(folder / "track.csv", "\n".join([f"{name},lon,lat", *rows]))
