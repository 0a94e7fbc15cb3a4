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
    """Times an hour apart."""
    return START + pd.to_timedelta(np.arange(count), "h")


def star(radii, x=0.0, y=0.0):
    """A polygon with these radii at even azimuths from north."""
    if np.isscalar(radii):
        radii = np.full(AZIMUTHS.shape, radii)
    radii = np.asarray(radii)
    angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    east = radii * np.sin(angles)
    north = radii * np.cos(angles)
    return shapely.Polygon(np.column_stack([x + east, y + north]))


def lobe(azimuth, width=25):
    """1 at an azimuth, falling to exactly 0 at twice the width from it."""
    away = np.abs((AZIMUTHS - azimuth + 180) % 360 - 180)
    bump = np.cos(np.radians(away * 45 / width)) ** 2
    return np.where(away < 2 * width, bump, 0)


def table(shapes, crs=None, times=None, **columns):
    """A table of outlines, an hour apart unless told."""
    if times is None:
        times = hours(len(shapes))
    return gpd.GeoDataFrame({"time": times, **columns}, geometry=list(shapes), crs=crs)


def on_the_ellipsoid(lon, lat, radii):
    """A star of geodesic radii, in longitude and latitude. It jumps at 180°, as such data do."""
    count = len(AZIMUTHS)
    lons, lats, _ = GEOD.fwd(np.full(count, lon), np.full(count, lat), AZIMUTHS, np.broadcast_to(radii, count))
    return shapely.Polygon(np.column_stack([lons, lats]))


def track(x, y, seconds=None, **columns):
    """A table of fixes, a second apart unless told."""
    if seconds is None:
        seconds = np.arange(len(x))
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
    count, height, width = frames.shape
    if minutes is None:
        minutes = 5 * np.arange(count)
    coords = {
        "time": START.tz_localize(None) + pd.to_timedelta(minutes, "min"),
        "y": -pixel * (np.arange(height) - height // 2),
        "x": pixel * (np.arange(width) - width // 2),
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
        mine = shapely.normalize(layer.geometry.to_numpy())
        theirs = shapely.normalize(other.geometry.to_numpy())
        assert shapely.equals_exact(mine, theirs, tolerance=rtol * 1e3).all(), name


def awkward(seed):
    """Several parts and holes, often with vertices on the origin and on sector borders."""
    random = np.random.default_rng(seed)
    centres = shapely.points(random.normal(0, 3, (6, 2)))
    blobs = shapely.buffer(centres, random.uniform(1, 4, 6), quad_segs=2)
    holes = shapely.union_all(shapely.buffer(blobs[4:], -0.9))
    shape = shapely.union_all(blobs[:4]).difference(holes)
    if seed % 2:  # snap to whole numbers, and go through WKB so that the shape forgets that precision
        shape = shapely.from_wkb(shapely.set_precision(shape, 1).wkb)
    return shapely.box(0, 0, 1, 1) if shape.is_empty else shape


def wedge_areas(shape, sectors):
    """The area of a shape in each sector about the origin, by GEOS."""
    if sectors == 1:
        return [shape.area]
    edges_per_arc = 8
    angles = np.linspace(0, 2 * np.pi, edges_per_arc * sectors + 1)
    rim = 1000 * np.column_stack([np.sin(angles), np.cos(angles)])
    wedges = []
    for first in range(0, edges_per_arc * sectors, edges_per_arc):
        arc = rim[first : first + edges_per_arc + 1]
        wedges.append(shapely.Polygon([(0, 0), *arc]))
    return shapely.area(shapely.intersection(shape, wedges))
