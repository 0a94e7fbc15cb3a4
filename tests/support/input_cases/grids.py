"""Cases of where pixels lie: seams, poles, odd axes and curved grids."""

import numpy as np
import pyproj
import rasterio
import xarray as xr
from rasterio import Affine

from tests.support.input_cases import Trial, case, holds, like
from tests.support.input_cases.frames import AT_30, plain, plain_lonlat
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


def world(lon, lat, first_lon=-180.0, step=3.0):
    """A global grid, with a cap that goes 1° east and grows by 150 km a step."""
    lons, lats = np.meshgrid(first_lon + np.arange(step / 2, 360, step), np.arange(90 - step / 2, -90, -step))
    frames = [
        GEOD.inv(lons, lats, np.full(lons.shape, lon + i), np.full(lons.shape, lat))[2] < 1.2e6 + 1.5e5 * i
        for i in range(4)
    ]
    return lonlat_array(50 * np.array(frames, "f4"), first_lon, 90, step)


@case("seams", "180 on -180..180", "0 on 0..360", "180 on 0..360", "repeated column", "GeoTIFF of 0..360")
def global_grid(folder, variant):
    lon, first = {"180 on -180..180": (180, -180), "180 on 0..360": (180, 0)}.get(variant, (0, 0))
    data, check = world(lon, 20, first), like(world(60, 20), east=lon - 60, rtol=1e-4, **AT_30)
    if variant == "GeoTIFF of 0..360":
        return Trial(tiffs(folder, data.values, crs="EPSG:4326", transform=Affine(3, 0, 0, 0, -3, 90)), AT_30, check)
    if variant == "repeated column":
        data = xr.concat([data, data[..., :1].assign_coords(lon=[361.5])], "lon")
    return Trial(write_netcdf(folder / "world.nc", data), AT_30, check)


@case("seams", 86, -86)
def over_a_pole(folder, variant):
    same = like(world(0, variant), east=180, rtol=1e-4, **AT_30)

    def check(helixes):
        same(helixes)
        assert len(helixes) == 1 and not helixes.outlines.at_edge.any()
        np.testing.assert_allclose(helixes.outlines.area_m2, np.pi * (1.2e6 + 1.5e5 * np.arange(4)) ** 2, rtol=0.06)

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
    frames, transform = {
        "south-up": (cell()[:, ::-1], PLACE * Affine(1, 0, 0, 0, -1, height)),
        "east to west": (cell()[..., ::-1], PLACE * Affine(-1, 0, width, 0, 1, 0)),
        "turned": (np.rot90(cell(), axes=(1, 2)), PLACE * Affine(0, -1, width, 1, 0, 0)),
        "non-square": (cell().repeat(2, axis=2), PLACE * Affine.scale(0.5, 1)),
    }[variant]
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
    crs, feet = "+proj=utm +zone=33 +datum=WGS84 +units=us-ft", Affine.scale(3937 / 1200)
    return Trial(tiffs(folder, crs=crs, transform=feet * PLACE), AT_30, plain(folder, rtol=1e-5))


def centres():
    return WEST + 1000 * (np.arange(SHAPE[1]) + 0.5), NORTH - 1000 * (np.arange(SHAPE[0]) + 0.5)


def projected(unit="m", mapping=None):
    x, y = (axis / (1000 if unit == "km" else 1) for axis in centres())
    coords = {"time": TIMES, "y": ("y", y, {"units": unit}), "x": ("x", x, {"units": unit})}
    rain = xr.DataArray(cell(), coords, ("time", "y", "x"), attrs={"grid_mapping": "crs"} if mapping else {})
    return xr.Dataset({"rain": rain} | ({"crs": ((), 0, mapping)} if mapping else {}))


@case("grids", "m", "km", "km with WKT", "km with input_crs", "latitude ascends", "float32 axes")
def netcdf(folder, variant):
    mapping, options = pyproj.CRS(UTM).to_cf(), AT_30
    if variant in ("latitude ascends", "float32 axes"):
        data = lonlat_array()[:, ::-1]
        data = data.assign_coords(lon=data.lon.astype("f4"), lat=data.lat.astype("f4")) if "32" in variant else data
        return Trial(write_netcdf(folder / "rain.nc", data), options, plain_lonlat(folder, rtol=1e-4))
    if "input_crs" in variant:
        mapping, options = None, AT_30 | {"input_crs": UTM}
    elif "WKT" not in variant:
        del mapping["crs_wkt"]
        mapping["false_easting"] /= 1000 if variant == "km" else 1
    path = write_netcdf(folder / "rain.nc", projected(variant.split()[0], mapping))
    return Trial(path, options, plain(folder, rtol=1e-5))


@case("grids")
def uneven_latitudes(folder):
    """Rows that are even in Mercator are uneven in latitude."""
    mercator = tiffs(folder.parent / "plain", crs="EPSG:3857", transform=Affine(3e4, 0, 0, 0, -3e4, 9e6))
    to_lonlat = pyproj.Transformer.from_crs(3857, 4326, always_xy=True).transform
    lon = to_lonlat(3e4 * (np.arange(SHAPE[1]) + 0.5), np.zeros(SHAPE[1]))[0]
    lat = to_lonlat(np.zeros(SHAPE[0]), 9e6 - 3e4 * (np.arange(SHAPE[0]) + 0.5))[1]
    path = write_netcdf(folder / "rain.nc", lonlat_array().assign_coords(lon=lon, lat=lat))
    return Trial(path, AT_30, like(mercator, rtol=1e-3, **AT_30))


@case("curvilinear", UTM, "EPSG:32660", "EPSG:3413", "repeated in time", "latitude transposed", "gaps over land")
def lonlat_arrays(folder, variant):
    """In zone 60 the cell crosses 180°, and in polar stereographic it covers the pole."""
    crs = variant if variant.startswith("EPSG") else UTM
    corner = {"EPSG:32660": (718_000, NORTH), "EPSG:3413": (-17_300, 20_200)}.get(crs, (WEST, NORTH))
    x, y = centres()
    lon, lat = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(
        *np.meshgrid(x - WEST + corner[0], y - NORTH + corner[1])
    )
    frames = cell()
    if variant == "gaps over land":
        lon[28:, 36:] = lat[28:, 36:] = frames[:, 28:, 36:] = np.nan
    coords = {"nav_lon": (("j", "i"), lon), "nav_lat": (("j", "i"), lat)}
    if variant == "repeated in time":
        coords = {name: (("time", "j", "i"), [values] * 4) for name, (_, values) in coords.items()}
    if variant == "latitude transposed":
        coords["nav_lat"] = ("i", "j"), lat.T
    data = xr.DataArray(frames, {"time": TIMES, **coords}, ("time", "j", "i"), name="rain")
    regular = tiffs(folder.parent / "plain", crs=crs, transform=Affine(1000, 0, corner[0], 0, -1000, corner[1]))
    same = like(regular, rtol=0.02 if crs == "EPSG:3413" else 1e-3, **AT_30)

    def at_the_pole(helixes):
        assert helixes.spines.n_obs.tolist() == [4] and (helixes.outlines.lat > 89.9).all()
        np.testing.assert_allclose(helixes.outlines.area_m2, (cell() > 0).sum((1, 2)) * 1e6 / 0.97**2, rtol=0.02)

    return Trial(write_netcdf(folder / "ocean.nc", data), AT_30, at_the_pole if crs == "EPSG:3413" else same)


@case("curvilinear")
def rotated_pole(folder):
    """With the pole at 40°N 170°W, the grid's origin is at 50°N 10°E."""
    mapping = {"grid_mapping_name": "rotated_latitude_longitude"}
    mapping |= {"grid_north_pole_latitude": 40.0, "grid_north_pole_longitude": -170.0}
    data = lonlat_array(west=-0.725, north=1.025).rename(lon="rlon", lat="rlat").assign_attrs(grid_mapping="pole")
    data.rlon.attrs, data.rlat.attrs = (
        {"standard_name": f"grid_{n}", "units": "degrees"} for n in ("longitude", "latitude")
    )

    def check(helixes):
        first, rows, columns = helixes.outlines.iloc[0], *np.nonzero(cell()[0])
        assert abs(first.lat - (50 + 0.05 * (20 - rows.mean()))) < 1e-3
        assert abs(first.lon - (10 + 0.05 * (columns.mean() - 14) / np.cos(np.radians(50)))) < 1e-3

    return Trial(write_netcdf(folder / "cordex.nc", xr.Dataset({"rain": data, "pole": ((), 0, mapping)})), AT_30, check)


@case("mixed_frames", "cropped", "finer", "another CRS")
def one_frame_differs(folder, variant):
    values, how = {
        "cropped": (cell()[2, 3:, 5:], {"transform": PLACE * Affine.translation(5, 3)}),
        "finer": (cell()[2].repeat(2, 0).repeat(2, 1), {"transform": PLACE * Affine.scale(0.5)}),
        "another CRS": (cell()[2], {"crs": "EPSG:32733", "transform": Affine.translation(0, 1e7) * PLACE}),
    }[variant]
    write_tiff(tiffs(folder) / "rain_20240601_1210.tif", values, **how)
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
        points = [rasterio.control.GroundControlPoint(r, c, WEST + c, NORTH - r) for r, c in ((0, 0), (9, 0), (0, 9))]
        return Trial(tiffs(folder, transform=None, gcps=points), AT_30, refused="no georeferencing. Warp")
    tiffs(folder, crs=None, transform=None)
    if variant == "local":
        return Trial(folder, AT_30 | {"input_crs": "local"}, holds(n_obs=[4]))
    return Trial(folder, AT_30, refused="no georeferencing")


@case("unplaced")
def pattern_without_files(folder):
    return Trial(str(tiffs(folder) / "*.tiff"), AT_30, refused=r"\*\.tiff matches no file")
