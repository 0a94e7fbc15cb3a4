"""Cases of raster frames: their values, their order and their times."""

import gzip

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


def plain(folder, **how):
    return like(tiffs(folder.parent / "plain"), **AT_30, **how)


def plain_lonlat(folder, **how):
    return like(lonlat_tiffs(folder.parent / "plain"), **AT_30, **how)


def with_corner(frames, value):
    frames = frames.copy()
    frames[:, 28:, 36:] = value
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
        tiffs(folder, with_corner(cell(), 77), mask=with_corner(np.ones((1, *SHAPE), bool), False)[0])
    elif variant == "alpha band":
        alpha = with_corner(np.full((4, *SHAPE), 255), 0)
        tiffs(folder, np.stack([with_corner(cell(), 77), alpha], 1).astype("u1"), alpha="YES")
    else:
        tiffs(folder, with_corner(cell(), np.finfo("f4").min), nodata=float(np.finfo("f4").min))
    same = plain(folder)

    def check(helixes):
        same(helixes)
        np.testing.assert_allclose(helixes.outlines[["v_min", "v_mean", "v_max"]], 50)

    return Trial(folder, AT_30, check)


@case("packed", "scale and offset", "unsigned", "valid range", "missing value", "never written")
def netcdf(folder, variant):
    stored, attributes = {
        "scale and offset": (
            with_corner(((cell() - 10) * 100).astype("i2"), 32767),
            {"scale_factor": np.float32(0.01), "add_offset": np.float32(10), "_FillValue": np.int16(32767)},
        ),
        "unsigned": ((cell() * 4).astype("u1").view("i1"), {"_Unsigned": "true", "scale_factor": 0.25}),
        "valid range": (with_corner(cell().astype("i2"), 700), {"valid_range": np.array([0, 100], "i2")}),
        "missing value": (with_corner(cell(), 888), {"missing_value": np.float32(888)}),
        "never written": (with_corner(cell(), 9.969209968386869e36), {}),
    }[variant]
    unfilled = {} if "_FillValue" in attributes else {"encoding": {"rain": {"_FillValue": None}}}
    path = write_netcdf(folder / "rain.nc", lonlat_array(stored).assign_attrs(attributes), **unfilled)
    return Trial(path, AT_30, plain_lonlat(folder))


@case("packed")
def threshold_equal_to_a_packed_value(folder):
    tiffs(folder, (cell() > 0).astype("u1") * 7, set={"scales": [0.1]})
    return Trial(folder, {"threshold": 0.7}, plain(folder))


def speckled(low=0):
    """The cell on a background of many values."""
    return np.maximum(cell(), np.random.default_rng(0).uniform(low, low + 20, (4, *SHAPE))).astype("f4")


@case("undeclared_nodata", "255 round the edge", "9999 inland", "1e20", "-999.9 below", "0 below", "255 in a mask")
def refused(folder, variant):
    frames, options = speckled(), AT_30
    if variant == "255 round the edge":
        frames = frames.astype("u1")
        frames[:, :, 36:] = 255
    elif variant == "255 in a mask":
        frames, options = (cell() > 0).astype("u1"), {"threshold": 1}
        frames[:, 10:30, 34:44] = 255
    elif variant.endswith("below"):
        frames, options = speckled(280), {"threshold": 285, "below": True}
        frames[:, :, 36:] = float(variant.split()[0])
    else:
        frames[:, 10:30, 34:44] = float(variant.split()[0])
    value = variant.split()[0].replace("1e20", r"1e\+20")
    return Trial(tiffs(folder, frames), options, refused=f"the value {value} ", asks="nodata")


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
    data, source = lonlat_array(), folder
    if variant in ("one file a frame", "scalar time"):
        for i, name in enumerate("dbca"):  # the names are in another order than the times
            write_netcdf(folder / f"{name}.nc", data[i] if variant == "scalar time" else data[i : i + 1])
    elif variant == "two files":
        write_netcdf(folder / "b.nc", data[:3]), write_netcdf(folder / "a.nc", data[3:])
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
    return Trial(
        path, AT_30 | ({} if variant == "asked" else {"variable": "hail"}), refused="snow, rain", asks="variable"
    )


@case("netcdf", "asked", "given", "only one")
def levels(folder, variant):
    data = xr.concat([0 * lonlat_array(), lonlat_array()], pd.Index([1000.0, 850.0], name="pressure"))
    data = data.transpose("time", ...)
    path = write_netcdf(folder / "levels.nc", data[:, 1:] if variant == "only one" else data)
    if variant == "asked":
        return Trial(path, AT_30, refused="1000, 850", asks="level")
    return Trial(path, AT_30 | ({"level": "850"} if variant == "given" else {}), plain_lonlat(folder))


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
        return Trial(tiffs(folder, np.stack([0 * cell(), cell()], 1)), AT_30 | {"band": 2}, plain(folder))
    dates = {"descriptions": [f"{time:%Y-%m-%dT%H:%M}" for time in TIMES]} if variant == "dated" else {}
    path = write_tiff(folder / "stack.tif", cell(), set=dates)
    if variant == "asked":
        return Trial(path, AT_30, refused="4 bands", asks="band")
    return Trial(path, AT_30 | ({} if dates else {"start": "2024-06-01T12:00", "step": "5min"}), plain(folder))


@case("netcdf")
def an_axis_that_is_not_called_time(folder):
    path = write_netcdf(folder / "members.nc", lonlat_array().drop_vars("time").rename(time="member"))
    return Trial(path, AT_30, refused="axis member", asks="level")


@case("netcdf")
def files_in_other_units(folder):
    write_netcdf(folder / "a.nc", lonlat_array()[:2].assign_attrs(units="mm"))
    write_netcdf(folder / "b.nc", lonlat_array()[2:].assign_attrs(units="in"))
    return Trial(folder, AT_30, holds(n_obs=[4]), note="rain in mm.* rain in in")


def write_grib(path, values, time, number):
    """One message of the meteorological category 1, appended to the file."""
    tiff = lonlat_tiffs(path.parent.parent / "grib", [values] * 4) / "rain_20240601_1200.tif"
    ids = f"CENTER=7 SIGNF_REF_TIME=1 REF_TIME={time:%Y-%m-%dT%H:%M:%SZ}"
    template = f"1 {number} 2 0 96 0 0 1 0 1 0 0 255 0 0"
    how = {"DISCIPLINE": 0, "IDS": ids, "PDS_PDTN": 0, "PDS_TEMPLATE_ASSEMBLED_VALUES": template}
    rasterio.shutil.copy(tiff, tiff.with_suffix(".grib2"), driver="GRIB", **how)
    with path.open("ab") as file:
        file.write(tiff.with_suffix(".grib2").read_bytes())


@case("netcdf", "one file", "many", "gzipped", "element asked", "element given")
def grib(folder, variant):
    for values, time, name in zip(cell(), TIMES, "dbca", strict=True):
        path = folder / f"{name if variant in ('many', 'gzipped') else 'all'}.grib2"
        write_grib(path, values, time, 7)
        if variant.startswith("element"):
            write_grib(path, 50 - values, time, 1)
        if variant == "gzipped":
            path.with_suffix(".grib2.gz").write_bytes(gzip.compress(path.read_bytes()))
            path.unlink()
    if variant == "element asked":
        return Trial(folder, AT_30, refused="PRATE, RH", asks="variable")
    return Trial(folder, AT_30 | ({"variable": "PRATE"} if "given" in variant else {}), plain_lonlat(folder, rtol=1e-4))


@case("mixed_frames")
def cloud_optimised(folder):
    return Trial(tiffs(folder, driver="COG", blocksize=16), AT_30, plain(folder))


@case("mixed_frames", "folder", "pattern", "list")
def numbered_with_sidecars(folder, variant):
    for values, number in zip(cell(), (2, 9, 10, 100), strict=True):
        write_tiff(folder / f"frame{number}.tif", values)
        write_text(folder / f"frame{number}.tif.aux.xml", "<PAMDataset/>")
    write_text(folder / "._frame2.tif", "what macOS leaves")
    source = {"folder": folder, "pattern": str(folder / "frame*"), "list": sorted(folder.glob("f*.tif"))}[variant]
    return Trial(source, AT_30 | {"start": "2024-06-01T12:00", "step": "5min"}, plain(folder))


@case("mixed_frames")
def numbered_without_times(folder):
    for values, number in zip(cell(), (2, 9, 10, 100), strict=True):
        write_tiff(folder / f"frame{number}.tif", values)
    return Trial(folder, AT_30, asks="step")


@case("mixed_frames", "r_%Y%m%d%H%M", "66_%Y-%m-%dT%H-%M-%SZ_v2", "G16_s%Y%j%H%M%S0_c2025", "%d.%m.%Y_%H%M", "tag")
def times_in_names(folder, variant):
    for values, time, name in zip(cell(), TIMES, "dbca", strict=True):
        tags = {"TIFFTAG_DATETIME": f"{time:%Y:%m:%d %H:%M:%S}"} if variant == "tag" else {}
        write_tiff(folder / f"{name if tags else time.strftime(variant)}.tif", values, tags=tags)
    return Trial(folder, AT_30 | ({"time_format": variant} if variant.startswith("%d") else {}), plain(folder))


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
    radius, columns = {
        "a few pixels wide": (2.2, 6 + 1.37 * np.arange(12)),
        "leaves the raster": (7, 28 + 2.5 * np.arange(12)),
        "goes out and comes back": (7, 48 - 3.3 * np.abs(np.arange(13) - 6)),
    }[variant]
    frames = [discs((column, 17.3, radius), shape=SHAPE) for column in columns]
    times = pd.date_range(TIMES[0], periods=len(frames), freq="5min")
    return Trial(tiffs(folder, frames, times), AT_30, holds(spines=1, prongs=0))
