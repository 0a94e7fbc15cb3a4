"""Scenes whose answers can be worked out by hand."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import shapely
import xarray as xr

GEOD = pyproj.Geod(ellps="WGS84")
START = pd.Timestamp("2024-06-01", tz="UTC")
AZIMUTHS = np.arange(0, 360, 1.0)


def hours(count):
    return START + pd.to_timedelta(np.arange(count), "h")


def star(radii, x=0.0, y=0.0):
    """A polygon with these radii at even azimuths from north."""
    radii = np.broadcast_to(radii, AZIMUTHS.shape) if np.isscalar(radii) else np.asarray(radii)
    angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    return shapely.Polygon(np.column_stack([x + radii * np.sin(angles), y + radii * np.cos(angles)]))


def lobe(azimuth, width=25):
    """1 at an azimuth, falling to exactly 0 at twice the width from it."""
    off = np.abs((AZIMUTHS - azimuth + 180) % 360 - 180)
    return np.where(off < 2 * width, np.cos(np.radians(off * 45 / width)) ** 2, 0)


def table(shapes, crs=None, times=None, **columns):
    times = hours(len(shapes)) if times is None else times
    return gpd.GeoDataFrame({"time": times, **columns}, geometry=list(shapes), crs=crs)


def on_the_ellipsoid(lon, lat, radii):
    """A star of geodesic radii, in longitude and latitude. It jumps at 180°, as such data do."""
    count = len(AZIMUTHS)
    lons, lats, _ = GEOD.fwd(np.full(count, lon), np.full(count, lat), AZIMUTHS, np.broadcast_to(radii, count))
    return shapely.Polygon(np.column_stack([lons, lats]))


def track(x, y, seconds=None, **columns):
    seconds = np.arange(len(x)) if seconds is None else seconds
    return pd.DataFrame({"x": x, "y": y, "time": START + pd.to_timedelta(seconds, "s"), **columns})


def discs(*circles, shape=(100, 160)):
    """A frame of 50 inside each (column, row, radius), and 0 elsewhere."""
    row, col = np.indices(shape)
    frame = np.zeros(shape, "f4")
    for x, y, radius in circles:
        frame[np.hypot(col - x, row - y) <= radius] = 50
    return frame


def stack(frames, minutes=None, pixel=1000.0):
    """Frames as a DataArray in a Lambert equal-area projection, five minutes apart unless told."""
    frames = np.array(frames)
    minutes = 5 * np.arange(len(frames)) if minutes is None else minutes
    coords = {
        "time": START.tz_localize(None) + pd.to_timedelta(minutes, "min"),
        "y": -pixel * (np.arange(frames.shape[1]) - frames.shape[1] // 2),
        "x": pixel * (np.arange(frames.shape[2]) - frames.shape[2] // 2),
    }
    return xr.DataArray(frames, coords, ("time", "y", "x"), attrs={"crs": "+proj=laea +lat_0=5 +lon_0=8 +datum=WGS84"})


def covers(prongs, azimuth):
    """Which prongs span an azimuth."""
    span = (prongs.az_to - prongs.az_from - 1e-9) % 360
    return (azimuth - prongs.az_from) % 360 <= span


def assert_same(first, second, rtol=0.0):
    """Two sets of helixes agree in every field and geometry."""
    for name, layer in first.layers.items():
        other = second.layers[name]
        fields = [column for column in layer if column != "geometry"]
        assert list(other) == list(layer), name
        pd.testing.assert_frame_equal(
            pd.DataFrame(layer[fields]),
            pd.DataFrame(other[fields]),
            check_exact=not rtol,
            rtol=rtol,
            atol=rtol,
            obj=name,
        )
        mine, theirs = (shapely.normalize(frame.geometry.to_numpy()) for frame in (layer, other))
        assert shapely.equals_exact(mine, theirs, tolerance=rtol * 1e3).all(), name


def awkward(seed):
    """Several parts and holes, often with vertices on the origin and on sector borders."""
    random = np.random.default_rng(seed)
    blobs = shapely.buffer(shapely.points(random.normal(0, 3, (6, 2))), random.uniform(1, 4, 6), quad_segs=2)
    shape = shapely.union_all(blobs[:4]).difference(shapely.union_all(shapely.buffer(blobs[4:], -0.9)))
    shape = shapely.from_wkb(shapely.set_precision(shape, 1).wkb) if seed % 2 else shape
    return shape if not shape.is_empty else shapely.box(0, 0, 1, 1)


def wedge_areas(shape, sectors):
    arcs = np.linspace(0, 2 * np.pi, 8 * sectors + 1)
    rim = 1000 * np.column_stack([np.sin(arcs), np.cos(arcs)])
    wedges = [shapely.Polygon([(0, 0), *rim[8 * i : 8 * i + 9]]) for i in range(sectors)]
    return [shape.area] if sectors == 1 else shapely.area(shapely.intersection(shape, wedges))
