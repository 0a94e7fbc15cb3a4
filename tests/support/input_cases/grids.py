"""Cases of where pixels lie: seams, poles, odd axes and curved grids."""

import numpy as np
import pyproj
import xarray as xr
from rasterio import Affine
from rasterio.control import GroundControlPoint

from tests.support.input_cases import Trial, case, holds, like
from tests.support.input_cases.frames import AT_30, plain, plain_lonlat, with_corner
from tests.support.input_files import (
    NORTH,
    PLACE,
    SHAPE,
    TIMES,
    UTM,
    WEST,
    cell,
    lonlat_array,
    tiffs,
    write_netcdf,
    write_tiff,
)
from tests.support.scenes import GEOD

CAP_RADII_M = 1.2e6 + 1.5e5 * np.arange(4)


def world(lon, lat, first_lon=-180.0, step=3.0):
    """A global grid, with a cap that goes 1° east and grows by 150 km a step."""
    lons, lats = np.meshgrid(first_lon + np.arange(step / 2, 360, step), np.arange(90 - step / 2, -90, -step))
    frames = []
    for east, radius_m in enumerate(CAP_RADII_M):
        *_, distance_m = GEOD.inv(lons, lats, np.full(lons.shape, lon + east), np.full(lons.shape, lat))
        frames.append(distance_m < radius_m)
    return lonlat_array(50 * np.array(frames, "f4"), west=first_lon, north=90, size=step)


@case("seams", "180 on -180..180", "0 on 0..360", "180 on 0..360", "repeated column", "GeoTIFF of 0..360")
def global_grid(folder, variant):
    lon = 180 if variant.startswith("180") else 0
    first_lon = -180 if variant.endswith("-180..180") else 0
    data = world(lon, 20, first_lon)
    check = like(world(60, 20), east=lon - 60, rtol=1e-4, **AT_30)
    if variant == "GeoTIFF of 0..360":
        tiffs(folder, data.values, crs="EPSG:4326", transform=Affine(3, 0, 0, 0, -3, 90))
        return Trial(folder, AT_30, check)
    if variant == "repeated column":
        first_column_again = data[..., :1].assign_coords(lon=[361.5])
        data = xr.concat([data, first_column_again], "lon")
    return Trial(write_netcdf(folder / "world.nc", data), AT_30, check)


@case("seams", 86, -86)
def over_a_pole(folder, variant):
    same = like(world(0, variant), east=180, rtol=1e-4, **AT_30)

    def check(helixes):
        same(helixes)
        assert len(helixes) == 1
        assert not helixes.outlines.at_edge.any()
        np.testing.assert_allclose(helixes.outlines.area_m2, np.pi * CAP_RADII_M**2, rtol=0.06)

    return Trial(write_netcdf(folder / "world.nc", world(180, variant)), AT_30, check)


@case("seams", "at 180", "at 360")
def longitudes_jump(folder, variant):
    west = 179 if variant == "at 180" else 359
    data = lonlat_array(west=west)
    data["lon"] = (data.lon + 180) % 360 - 180 if variant == "at 180" else data.lon % 360
    return Trial(write_netcdf(folder / "rain.nc", data), AT_30, plain_lonlat(folder, east=west - 10))


@case("grids", "south-up", "east to west", "turned", "non-square")
def geotiff(folder, variant):
    height, width = SHAPE
    frames = cell()
    if variant == "south-up":
        frames = frames[:, ::-1]
        to_plain_pixels = Affine(1, 0, 0, 0, -1, height)
    elif variant == "east to west":
        frames = frames[..., ::-1]
        to_plain_pixels = Affine(-1, 0, width, 0, 1, 0)
    elif variant == "turned":
        frames = np.rot90(frames, axes=(1, 2))
        to_plain_pixels = Affine(0, -1, width, 1, 0, 0)
    else:
        frames = frames.repeat(2, axis=2)
        to_plain_pixels = Affine.scale(0.5, 1)
    transform = PLACE * to_plain_pixels
    return Trial(tiffs(folder, frames, transform=transform), AT_30, plain(folder, rtol=1e-5))


@case("grids")
def rotated_by_30_degrees(folder):
    """The same pixels, turned about the grid's corner, in a CRS that is turned back."""
    crs = "+proj=omerc +lat_0=45 +lonc=15 +alpha=10 +gamma={} +datum=WGS84"
    upright = tiffs(folder.parent / "plain", crs=crs.format(10), transform=Affine.scale(1000, -1000))
    tiffs(folder, crs=crs.format(40), transform=Affine.rotation(-30) * Affine.scale(1000, -1000))
    return Trial(folder, AT_30, like(upright, rtol=1e-5, **AT_30))


@case("grids")
def us_feet(folder):
    crs = "+proj=utm +zone=33 +datum=WGS84 +units=us-ft"
    to_feet = Affine.scale(3937 / 1200)
    return Trial(tiffs(folder, crs=crs, transform=to_feet * PLACE), AT_30, plain(folder, rtol=1e-5))


def centres(west=WEST, north=NORTH, pixel_m=1000):
    """The x of each column's centre, and the y of each row's."""
    height, width = SHAPE
    x = west + pixel_m * (np.arange(width) + 0.5)
    y = north - pixel_m * (np.arange(height) + 0.5)
    return x, y


def to_lonlat(crs, x, y):
    return pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(x, y)


def projected(unit="m", mapping=None):
    """The cell as a Dataset with x and y in ``unit``, and with a grid mapping if one is given."""
    metres = 1000 if unit == "km" else 1
    x, y = centres()
    coords = {"time": TIMES, "y": ("y", y / metres, {"units": unit}), "x": ("x", x / metres, {"units": unit})}
    rain = xr.DataArray(cell(), coords, ("time", "y", "x"))
    if not mapping:
        return xr.Dataset({"rain": rain})
    return xr.Dataset({"rain": rain.assign_attrs(grid_mapping="crs"), "crs": ((), 0, mapping)})


@case("grids", "m", "km", "km with WKT", "km with input_crs", "latitude ascends", "float32 axes")
def netcdf(folder, variant):
    if variant in ("latitude ascends", "float32 axes"):
        data = lonlat_array()[:, ::-1]
        if variant == "float32 axes":
            data = data.assign_coords(lon=data.lon.astype("f4"), lat=data.lat.astype("f4"))
        return Trial(write_netcdf(folder / "rain.nc", data), AT_30, plain_lonlat(folder, rtol=1e-4))
    mapping = pyproj.CRS(UTM).to_cf()
    options = AT_30
    if variant in ("m", "km"):
        del mapping["crs_wkt"]
    if variant == "km":
        mapping["false_easting"] /= 1000
    if variant == "km with input_crs":
        mapping = None
        options = AT_30 | {"input_crs": UTM}
    unit = variant.split()[0]
    path = write_netcdf(folder / "rain.nc", projected(unit, mapping))
    return Trial(path, options, plain(folder, rtol=1e-5))


@case("grids")
def uneven_latitudes(folder):
    """Rows that are even in Mercator are uneven in latitude."""
    mercator = tiffs(folder.parent / "plain", crs="EPSG:3857", transform=Affine(3e4, 0, 0, 0, -3e4, 9e6))
    x, y = centres(west=0, north=9e6, pixel_m=3e4)
    lon, _ = to_lonlat(3857, x, np.zeros_like(x))
    _, lat = to_lonlat(3857, np.zeros_like(y), y)
    path = write_netcdf(folder / "rain.nc", lonlat_array().assign_coords(lon=lon, lat=lat))
    return Trial(path, AT_30, like(mercator, rtol=1e-3, **AT_30))


def is_the_cell_at_the_pole(helixes):
    scale_at_the_pole = 0.97  # of EPSG:3413, which is true at 70°N
    pixel_m2 = (1000 / scale_at_the_pole) ** 2
    assert helixes.spines.n_obs.tolist() == [4]
    assert (helixes.outlines.lat > 89.9).all()
    np.testing.assert_allclose(helixes.outlines.area_m2, (cell() > 0).sum(axis=(1, 2)) * pixel_m2, rtol=0.02)


@case("curvilinear", UTM, "EPSG:32660", "EPSG:3413", "repeated in time", "latitude transposed", "gaps over land")
def lonlat_arrays(folder, variant):
    """In zone 60 the cell crosses 180°, and in polar stereographic it covers the pole."""
    crs = variant if variant.startswith("EPSG") else UTM
    corners = {UTM: (WEST, NORTH), "EPSG:32660": (718_000, NORTH), "EPSG:3413": (-17_300, 20_200)}
    west, north = corners[crs]
    lon, lat = to_lonlat(crs, *np.meshgrid(*centres(west, north)))
    frames = cell()
    if variant == "gaps over land":
        lon = with_corner(lon, np.nan)
        lat = with_corner(lat, np.nan)
        frames = with_corner(frames, np.nan)
    coords = {"nav_lon": (("j", "i"), lon), "nav_lat": (("j", "i"), lat)}
    if variant == "repeated in time":
        coords = {name: (("time", "j", "i"), [values] * 4) for name, (_, values) in coords.items()}
    if variant == "latitude transposed":
        coords["nav_lat"] = (("i", "j"), lat.T)
    data = xr.DataArray(frames, {"time": TIMES, **coords}, ("time", "j", "i"), name="rain")
    path = write_netcdf(folder / "ocean.nc", data)
    if crs == "EPSG:3413":
        return Trial(path, AT_30, is_the_cell_at_the_pole)
    regular = tiffs(folder.parent / "plain", crs=crs, transform=Affine(1000, 0, west, 0, -1000, north))
    return Trial(path, AT_30, like(regular, rtol=1e-3, **AT_30))


@case("curvilinear")
def rotated_pole(folder):
    """With the pole at 40°N 170°W, the grid's origin is at 50°N 10°E."""
    mapping = {
        "grid_mapping_name": "rotated_latitude_longitude",
        "grid_north_pole_latitude": 40.0,
        "grid_north_pole_longitude": -170.0,
    }
    data = lonlat_array(west=-0.725, north=1.025)  # the origin is at the centre of row 20, column 14
    data = data.rename(lon="rlon", lat="rlat").assign_attrs(grid_mapping="pole")
    data.rlon.attrs = {"standard_name": "grid_longitude", "units": "degrees"}
    data.rlat.attrs = {"standard_name": "grid_latitude", "units": "degrees"}

    def check(helixes):
        first = helixes.outlines.iloc[0]
        rows, columns = np.nonzero(cell()[0])
        north_deg = 0.05 * (20 - rows.mean())
        east_deg = 0.05 * (columns.mean() - 14) / np.cos(np.radians(50))
        assert abs(first.lat - (50 + north_deg)) < 1e-3
        assert abs(first.lon - (10 + east_deg)) < 1e-3

    dataset = xr.Dataset({"rain": data, "pole": ((), 0, mapping)})
    return Trial(write_netcdf(folder / "cordex.nc", dataset), AT_30, check)


@case("mixed_frames", "cropped", "finer", "another CRS")
def one_frame_differs(folder, variant):
    path = tiffs(folder) / "rain_20240601_1210.tif"
    values = cell()[2]
    if variant == "cropped":
        write_tiff(path, values[3:, 5:], transform=PLACE * Affine.translation(5, 3))
    elif variant == "finer":
        write_tiff(path, values.repeat(2, axis=0).repeat(2, axis=1), transform=PLACE * Affine.scale(0.5))
    else:  # the southern zone differs only by its false northing
        write_tiff(path, values, crs="EPSG:32733", transform=Affine.translation(0, 1e7) * PLACE)
    return Trial(folder, AT_30, plain(folder, rtol=1e-3))


@case("unplaced", "no CRS", "CRS given", "no georeferencing", "local", "x and y only", "no axes", "control points")
def frames(folder, variant):
    if variant in ("no CRS", "CRS given"):
        tiffs(folder, crs=None)
        if variant == "CRS given":
            return Trial(folder, AT_30 | {"input_crs": UTM}, plain(folder))
        return Trial(folder, AT_30, refused="no CRS", asks="input_crs")
    if variant == "x and y only":
        return Trial(write_netcdf(folder / "rain.nc", projected()), AT_30, refused="no CRS", asks="input_crs")
    if variant == "no axes":
        path = write_netcdf(folder / "rain.nc", projected().drop_vars(["x", "y"]))
        return Trial(path, AT_30, refused="no georeferencing")
    if variant == "control points":
        pixels = ((0, 0), (9, 0), (0, 9))
        points = [GroundControlPoint(row, column, WEST + column, NORTH - row) for row, column in pixels]
        return Trial(tiffs(folder, transform=None, gcps=points), AT_30, refused="no georeferencing. Warp")
    tiffs(folder, crs=None, transform=None)
    if variant == "local":
        return Trial(folder, AT_30 | {"input_crs": "local"}, holds(n_obs=[4]))
    return Trial(folder, AT_30, refused="no georeferencing")


@case("unplaced")
def pattern_without_files(folder):
    return Trial(str(tiffs(folder) / "*.tiff"), AT_30, refused=r"\*\.tiff matches no file")
