"""Cases of raster frames: their values, their order and their times."""

import gzip
import re

import numpy as np
import pandas as pd
import rasterio
import rasterio.shutil
import xarray as xr

from tests.support.input_cases import Trial, case, holds, like
from tests.support.input_files import (
    SHAPE,
    TIMES,
    cell,
    lonlat_array,
    lonlat_tiffs,
    tiffs,
    write_netcdf,
    write_text,
    write_tiff,
)
from tests.support.scenes import discs

AT_30 = {"threshold": 30}
START_AND_STEP = {"start": "2024-06-01T12:00", "step": "5min"}
SHUFFLED_NAMES = "dbca"  # for the four frames, so that their names are in another order than their times
FRAME_NUMBERS = (2, 9, 10, 100)  # in another order as text than as numbers


def plain(folder, **how):
    """A check that the result is that of `cell` in plain GeoTIFFs."""
    return like(tiffs(folder.parent / "plain"), **AT_30, **how)


def plain_lonlat(folder, **how):
    """As `plain`, on the grid of `lonlat_array`."""
    return like(lonlat_tiffs(folder.parent / "plain"), **AT_30, **how)


def with_corner(frames, value):
    """A copy with a value in the south-east corner, where the cell never comes."""
    frames = frames.copy()
    frames[..., 28:, 36:] = value
    return frames


@case("packed", "scale and offset", "negative scale", "NaN", "mask band", "alpha band", "lowest float")
def geotiff(folder, variant):
    if variant == "scale and offset":  # the fill would be 3,176.7 if it were scaled before it is masked
        stored = with_corner(((cell() + 100) * 10).astype("i2"), 32767)
        tiffs(folder, stored, nodata=32767, set={"scales": [0.1], "offsets": [-100]})
    elif variant == "negative scale":
        tiffs(folder, (200 - 2 * cell()).astype("u1"), set={"scales": [-0.5], "offsets": [100]})
    elif variant == "NaN":
        tiffs(folder, with_corner(cell(), np.nan))
    elif variant == "mask band":
        mask = with_corner(np.ones(SHAPE, bool), False)
        tiffs(folder, with_corner(cell(), 77), mask=mask)
    elif variant == "alpha band":
        alpha = with_corner(np.full((4, *SHAPE), 255), 0)
        bands = np.stack([with_corner(cell(), 77), alpha], axis=1)
        tiffs(folder, bands.astype("u1"), alpha="YES")
    else:
        lowest = float(np.finfo("f4").min)
        tiffs(folder, with_corner(cell(), lowest), nodata=lowest)
    same = plain(folder)

    def check(helixes):
        same(helixes)
        np.testing.assert_allclose(helixes.outlines[["v_min", "v_mean", "v_max"]], 50)

    return Trial(folder, AT_30, check)


@case("packed", "scale and offset", "unsigned", "valid range", "missing value", "never written")
def netcdf(folder, variant):
    if variant == "scale and offset":
        stored = with_corner(((cell() - 10) * 100).astype("i2"), 32767)
        attributes = {"scale_factor": np.float32(0.01), "add_offset": np.float32(10), "_FillValue": np.int16(32767)}
    elif variant == "unsigned":
        stored = (cell() * 4).astype("u1").view("i1")
        attributes = {"_Unsigned": "true", "scale_factor": 0.25}
    elif variant == "valid range":
        stored = with_corner(cell().astype("i2"), 700)
        attributes = {"valid_range": np.array([0, 100], "i2")}
    elif variant == "missing value":
        stored = with_corner(cell(), 888)
        attributes = {"missing_value": np.float32(888)}
    else:
        stored = with_corner(cell(), 9.969209968386869e36)  # NetCDF's default fill for floats
        attributes = {}
    encoding = {} if "_FillValue" in attributes else {"rain": {"_FillValue": None}}  # else xarray would add one
    path = write_netcdf(folder / "rain.nc", lonlat_array(stored).assign_attrs(attributes), encoding=encoding)
    return Trial(path, AT_30, plain_lonlat(folder))


@case("packed")
def threshold_equal_to_a_packed_value(folder):
    tiffs(folder, (cell() > 0).astype("u1") * 7, set={"scales": [0.1]})
    return Trial(folder, {"threshold": 0.7}, plain(folder))


def speckled(low=0):
    """The cell on a background of many values."""
    background = np.random.default_rng(0).uniform(low, low + 20, (4, *SHAPE))
    return np.maximum(cell(), background).astype("f4")


@case("undeclared_nodata", "255 round the edge", "9999 inland", "1e20", "-999.9 below", "0 below", "255 in a mask")
def refused(folder, variant):
    fill = float(variant.split()[0])
    along_the_edge = np.s_[:, :, 36:]
    inland = np.s_[:, 10:30, 34:44]
    options = AT_30
    if variant == "255 round the edge":
        frames = speckled().astype("u1")
        frames[along_the_edge] = fill
    elif variant == "255 in a mask":
        frames = (cell() > 0).astype("u1")
        frames[inland] = fill
        options = {"threshold": 1}
    elif variant.endswith("below"):
        frames = speckled(280)
        frames[along_the_edge] = fill
        options = {"threshold": 285, "below": True}
    else:
        frames = speckled()
        frames[inland] = fill
    return Trial(tiffs(folder, frames), options, refused=re.escape(f"the value {fill:g} "), asks="nodata")


@case("undeclared_nodata", 255, -999.9)
def given(folder, variant):
    frames = with_corner(cell().astype("u1" if variant == 255 else "f4"), variant)
    return Trial(tiffs(folder, frames), AT_30 | {"nodata": variant}, plain(folder))


@case("undeclared_nodata", "a mask of 255", "a saturated core")
def is_data(folder, variant):
    row, col = np.indices(SHAPE)
    glow = np.clip(600 - 40 * np.hypot(row - 18, col - 24), 0, 255)
    frames = (cell() > 0) * 255 if variant == "a mask of 255" else np.array([glow] * 4)
    return Trial(tiffs(folder, frames.astype("u1")), AT_30, holds(n_obs=[4]))


@case("nothing_passes")
def all_nodata(folder):
    tiffs(folder, np.full((4, *SHAPE), 255, "u1"), nodata=255)
    return Trial(folder, AT_30, holds(spines=0, outlines=0), note="Every pixel .* is nodata")


@case("nothing_passes", "above", "below")
def threshold_out_of_range(folder, variant):
    options = {"threshold": 300} if variant == "above" else {"threshold": -5, "below": True}
    return Trial(tiffs(folder), options, holds(spines=0), note="from 0 to 50")


@case("nothing_passes", "above", "below")
def everything_passes(folder, variant):
    options = {"threshold": -5} if variant == "above" else {"threshold": 300, "below": True}
    return Trial(tiffs(folder), options, holds(spines=1), note="from 0 to 50")


@case("netcdf", "classic", "one file a frame", "two files", "lon before lat", "time last", "scalar time", "in a group")
def layout(folder, variant):
    data = lonlat_array()
    source = folder
    if variant in ("one file a frame", "scalar time"):
        for step, name in enumerate(SHUFFLED_NAMES):
            frame = data.isel(time=step if variant == "scalar time" else [step])
            write_netcdf(folder / f"{name}.nc", frame)
    elif variant == "two files":
        write_netcdf(folder / "b.nc", data[:3])
        write_netcdf(folder / "a.nc", data[3:])
    elif variant == "classic":
        source = write_netcdf(folder / "rain.nc", data, format="NETCDF3_CLASSIC")
    elif variant == "in a group":
        source = write_netcdf(folder / "rain.nc", data, group="Grid")
    else:
        order = ("time", "lon", "lat") if variant == "lon before lat" else ("lat", "lon", "time")
        source = write_netcdf(folder / "rain.nc", data.transpose(*order))
    return Trial(source, AT_30, plain_lonlat(folder))


@case("netcdf", "asked", "given", "unknown")
def several_variables(folder, variant):
    path = write_netcdf(folder / "both.nc", xr.Dataset({"snow": 50 - lonlat_array(), "rain": lonlat_array()}))
    if variant == "given":
        return Trial(path, AT_30 | {"variable": "rain"}, plain_lonlat(folder))
    options = AT_30 if variant == "asked" else AT_30 | {"variable": "hail"}
    return Trial(path, options, refused="snow, rain", asks="variable")


@case("netcdf", "asked", "given", "only one")
def levels(folder, variant):
    data = xr.concat([0 * lonlat_array(), lonlat_array()], pd.Index([1000.0, 850.0], name="pressure"))
    data = data.transpose("time", ...)
    path = write_netcdf(folder / "levels.nc", data[:, 1:] if variant == "only one" else data)
    if variant == "asked":
        return Trial(path, AT_30, refused="1000, 850", asks="level")
    options = AT_30 | {"level": "850"} if variant == "given" else AT_30
    return Trial(path, options, plain_lonlat(folder))


@case("netcdf", "360_day", "noleap", "julian", "standard")
def calendars(folder, variant):
    """Days 57 to 60 of 2024 run through the end of February, which each calendar dates differently."""
    clock = xr.Variable("time", [57.0, 58, 59, 60], {"units": "days since 2024-01-01", "calendar": variant})
    path = write_netcdf(folder / "model.nc", lonlat_array().assign_coords(time=clock))
    first = "2024-02-28" if variant == "360_day" else "2024-02-27"
    return Trial(path, AT_30, holds(n_obs=[4], times=pd.date_range(first, periods=4)))


@case("netcdf", "hours since 2024-06-01 02:00 +02:00", "months since 2024-06-01", "days since 1-1-1 00:00:0.0")
def time_units(folder, variant):
    unit = variant.split()[0]
    # On CF's mixed calendar, 1 January of the year 1 is two days before the Gregorian one.
    first = pd.Timestamp("2024-06-01").toordinal() + 1 if unit == "days" else 0
    clock = xr.Variable("time", first + np.arange(4.0), {"units": variant})
    path = write_netcdf(folder / "rain.nc", lonlat_array().assign_coords(time=clock))
    times = pd.date_range("2024-06-01", periods=4, freq={"hours": "h", "months": "MS", "days": "D"}[unit])
    return Trial(path, AT_30, holds(times=times))


@case("netcdf", "asked", "as frames", "chosen", "dated")
def bands(folder, variant):
    if variant == "chosen":
        tiffs(folder, np.stack([0 * cell(), cell()], axis=1))
        return Trial(folder, AT_30 | {"band": 2}, plain(folder))
    if variant == "dated":
        descriptions = [f"{time:%Y-%m-%dT%H:%M}" for time in TIMES]
        path = write_tiff(folder / "stack.tif", cell(), set={"descriptions": descriptions})
        return Trial(path, AT_30, plain(folder))
    path = write_tiff(folder / "stack.tif", cell())
    if variant == "asked":
        return Trial(path, AT_30, refused="4 bands", asks="band")
    return Trial(path, AT_30 | START_AND_STEP, plain(folder))


@case("netcdf")
def an_axis_that_is_not_called_time(folder):
    path = write_netcdf(folder / "members.nc", lonlat_array().drop_vars("time").rename(time="member"))
    return Trial(path, AT_30, refused="axis member", asks="level")


@case("netcdf")
def files_in_other_units(folder):
    write_netcdf(folder / "a.nc", lonlat_array()[:2].assign_attrs(units="mm"))
    write_netcdf(folder / "b.nc", lonlat_array()[2:].assign_attrs(units="in"))
    return Trial(folder, AT_30, holds(n_obs=[4]), note="rain in mm.* rain in in")


# Parameters of GRIB 2's category 1, which is moisture.
RELATIVE_HUMIDITY = 1
PRECIPITATION_RATE = 7


def write_grib(path, values, time, parameter):
    """Append one message to a file."""
    tiff = lonlat_tiffs(path.parent.parent / "grib", [values] * 4) / "rain_20240601_1200.tif"
    message = tiff.with_suffix(".grib2")
    rasterio.shutil.copy(
        tiff,
        message,
        driver="GRIB",
        DISCIPLINE=0,
        IDS=f"CENTER=7 SIGNF_REF_TIME=1 REF_TIME={time:%Y-%m-%dT%H:%M:%SZ}",
        PDS_PDTN=0,
        PDS_TEMPLATE_ASSEMBLED_VALUES=f"1 {parameter} 2 0 96 0 0 1 0 1 0 0 255 0 0",
    )
    with path.open("ab") as file:
        file.write(message.read_bytes())


@case("netcdf", "one file", "many", "gzipped", "element asked", "element given")
def grib(folder, variant):
    names = SHUFFLED_NAMES if variant in ("many", "gzipped") else ["all"] * 4
    for values, time, name in zip(cell(), TIMES, names, strict=True):
        path = folder / f"{name}.grib2"
        write_grib(path, values, time, PRECIPITATION_RATE)
        if variant.startswith("element"):
            write_grib(path, 50 - values, time, RELATIVE_HUMIDITY)
        if variant == "gzipped":
            path.with_suffix(".grib2.gz").write_bytes(gzip.compress(path.read_bytes()))
            path.unlink()
    if variant == "element asked":
        return Trial(folder, AT_30, refused="PRATE, RH", asks="variable")
    options = AT_30 | {"variable": "PRATE"} if variant == "element given" else AT_30
    return Trial(folder, options, plain_lonlat(folder, rtol=1e-4))


@case("mixed_frames")
def cloud_optimised(folder):
    return Trial(tiffs(folder, driver="COG", blocksize=16), AT_30, plain(folder))


@case("mixed_frames", "folder", "pattern", "list")
def numbered_with_sidecars(folder, variant):
    for values, number in zip(cell(), FRAME_NUMBERS, strict=True):
        write_tiff(folder / f"frame{number}.tif", values)
        write_text(folder / f"frame{number}.tif.aux.xml", "<PAMDataset/>")
    write_text(folder / "._frame2.tif", "what macOS leaves")
    sources = {"folder": folder, "pattern": str(folder / "frame*"), "list": sorted(folder.glob("f*.tif"))}
    return Trial(sources[variant], AT_30 | START_AND_STEP, plain(folder))


@case("mixed_frames")
def numbered_without_times(folder):
    for values, number in zip(cell(), FRAME_NUMBERS, strict=True):
        write_tiff(folder / f"frame{number}.tif", values)
    return Trial(folder, AT_30, asks="step")


@case("mixed_frames", "r_%Y%m%d%H%M", "66_%Y-%m-%dT%H-%M-%SZ_v2", "G16_s%Y%j%H%M%S0_c2025", "%d.%m.%Y_%H%M", "tag")
def times_in_names(folder, variant):
    for values, time, name in zip(cell(), TIMES, SHUFFLED_NAMES, strict=True):
        if variant == "tag":
            write_tiff(folder / f"{name}.tif", values, tags={"TIFFTAG_DATETIME": f"{time:%Y:%m:%d %H:%M:%S}"})
        else:
            write_tiff(folder / f"{time.strftime(variant)}.tif", values)
    is_day_first = variant.startswith("%d")
    options = AT_30 | {"time_format": variant} if is_day_first else AT_30
    return Trial(folder, options, plain(folder))


@case("mixed_frames")
def two_of_one_day(folder):
    for values, name in zip(cell(), ("20120102", "20120103", "20120104", "20120104_b"), strict=True):
        write_tiff(folder / f"{name}.tif", values)
    return Trial(folder, AT_30, asks="step")


@case("mixed_frames", "named", "skipped")
def truncated(folder, variant):
    damaged = tiffs(folder) / "rain_20240601_1210.tif"
    damaged.write_bytes(damaged.read_bytes()[:2000])
    if variant == "named":
        return Trial(folder, AT_30, refused=damaged.name, asks="skip_unreadable")
    return Trial(folder, AT_30 | {"skip_unreadable": True}, holds(times=TIMES[[0, 1, 3]]), note=damaged.name)


@case("mixed_frames", "NETCDF4", "NETCDF3_CLASSIC", "NETCDF3_64BIT")
def truncated_netcdf(folder, variant):
    """Only the last few values are gone, which the library would read as zeros."""
    for i in range(4):
        damaged = write_netcdf(folder / f"{i}.nc", lonlat_array()[i : i + 1], format=variant)
    damaged.write_bytes(damaged.read_bytes()[:-40])
    return Trial(folder, AT_30, refused="3.nc", asks="skip_unreadable")


def drifting(minutes):
    """A disc that goes east by a pixel in five minutes."""
    frames = [discs((8 + minute // 5 % 32, 18, 3), shape=SHAPE) for minute in minutes]
    return np.array(frames), TIMES[0] + pd.to_timedelta(minutes, "min")


@case("gaps")
def an_empty_frame(folder):
    frames, times = drifting([0, 5, 10, 15, 20])
    frames[2] = 0
    return Trial(tiffs(folder, frames, times), AT_30, holds(n_obs=[4]))


@case("gaps")
def three_scans_missing(folder):
    """Over the gap it goes 12 pixels, twice its own width."""
    times = TIMES[0] + pd.to_timedelta([0, 5, 10, 15, 35, 40], "min")
    frames = [discs((6 + 3 * step, 18, 3), shape=SHAPE) for step in (0, 1, 2, 3, 7, 8)]
    return Trial(tiffs(folder, frames, times), AT_30, holds(n_obs=[6]))


@case("gaps")
def two_days_missing(folder):
    return Trial(tiffs(folder, *drifting([0, 5, 10, 2890, 2895])), AT_30, holds(n_obs=[3, 2]))


@case("rigid", "a few pixels wide", "leaves the raster", "goes out and comes back")
def disc(folder, variant):
    steps = np.arange(12)
    paths = {
        "a few pixels wide": 6 + 1.37 * steps,
        "leaves the raster": 28 + 2.5 * steps,
        "goes out and comes back": 48 - 3.3 * np.abs(np.arange(13) - 6),
    }
    columns = paths[variant]
    radius = 2.2 if variant == "a few pixels wide" else 7
    frames = [discs((column, 17.3, radius), shape=SHAPE) for column in columns]
    times = pd.date_range(TIMES[0], periods=len(frames), freq="5min")
    return Trial(tiffs(folder, frames, times), AT_30, holds(spines=1, prongs=0))
