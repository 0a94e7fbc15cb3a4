"""Small files for the tests of reading."""

import json

import numpy as np
import pandas as pd
import rasterio
import shapely
import xarray as xr

from tests.support.scenes import discs, lobe, star, table

UTM = "EPSG:32633"
WEST, NORTH = 480_000.0, 5_000_000.0
PLACE = rasterio.Affine(1000, 0, WEST, 0, -1000, NORTH)
TIMES = pd.date_range("2024-06-01 12:00", periods=4, freq="5min")
SHAPE = (36, 48)


def cell(count=4, shape=SHAPE):
    """Frames of a cell of 50 on 0 that drifts east and grows a lobe to the north-east, so no flip looks the same."""
    return np.array([discs((14 + 2 * i, 20, 6), (16 + 3 * i, 18 - 2 * i, 4), shape=shape) for i in range(count)])


def write_tiff(path, values, *, crs=UTM, transform=PLACE, driver="GTiff", mask=None, set=None, tags=None, **profile):
    """``set`` has attributes of the open file, such as its scales."""
    bands = values.reshape(-1, *values.shape[-2:])
    count, height, width = bands.shape
    path.parent.mkdir(exist_ok=True)
    with rasterio.open(path, "w", driver, width, height, count, crs, transform, bands.dtype, **profile) as file:
        file.write(bands)
        file.update_tags(**(tags or {}))
        if mask is not None:
            file.write_mask(mask)
        for name, value in (set or {}).items():
            setattr(file, name, value)
    return path


def tiffs(folder, frames=None, times=TIMES, **how):
    for values, time in zip(cell() if frames is None else frames, times, strict=True):
        write_tiff(folder / f"rain_{time:%Y%m%d_%H%M}.tif", values, **how)
    return folder


def lonlat_array(frames=None, west=10.0, north=45.0, size=0.05):
    frames = cell() if frames is None else frames
    lon, lat = west + size * (np.arange(frames.shape[2]) + 0.5), north - size * (np.arange(frames.shape[1]) + 0.5)
    coords = {"time": TIMES[: len(frames)], "lat": lat, "lon": lon}
    return xr.DataArray(frames, coords, ("time", "lat", "lon"), name="rain")


def lonlat_tiffs(folder, frames=None):
    """The same as `lonlat_array`, by way of GDAL."""
    return tiffs(folder, frames, crs="EPSG:4326", transform=rasterio.Affine(0.05, 0, 10, 0, -0.05, 45))


def write_netcdf(path, data, **how):
    data.to_netcdf(path, engine="netcdf4", **how)
    return path


def fire(count=4, **columns):
    """Outlines that grow to the north-east, an hour apart."""
    shapes = [star(1000 + 500 * i * lobe(45), WEST, NORTH) for i in range(count)]
    return table(shapes, UTM, **columns)


def write_vector(path, frame, **how):
    frame.to_file(path, engine="pyogrio", **how)
    return path


def write_text(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def write_geojson(path, shapes, properties, ids=None):
    features = [
        {"type": "Feature", "properties": own, "geometry": shape and shapely.geometry.mapping(shape)}
        | ({} if ids is None else {"id": ids[i]})
        for i, (shape, own) in enumerate(zip(shapes, properties, strict=True))
    ]
    return write_text(path, json.dumps({"type": "FeatureCollection", "features": features}))


def zigzag(count):
    """Longitudes and latitudes of a track whose every fix is a node."""
    return 24.5 + 0.0125 * np.arange(count), 60.25 + 0.0125 * (np.arange(count) % 2)


def timed_csv(folder, times, name="time"):
    rows = [f'"{time}",{lon},{lat}' for time, lon, lat in zip(times, *zigzag(len(times)), strict=True)]
    return write_text(folder / "track.csv", "\n".join([f"{name},lon,lat", *rows]))
