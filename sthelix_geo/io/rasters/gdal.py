"""Frames in any format that GDAL reads: GeoTIFF, GRIB and the rest."""

import functools
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from sthelix_geo.errors import InputError, listed, need
from sthelix_geo.ground import Ground
from sthelix_geo.ground.grid import Grid
from sthelix_geo.io.rasters.frametimes import times_from_names
from sthelix_geo.io.rasters.pixels import Frame, Pixels, SharedFile, UnreadableFrameError
from sthelix_geo.io.sources import gdal_name
from sthelix_geo.options.inputs import FrameOptions

_TIME_TAG = re.compile(r"(?i)(valid_|acquisition_?|observation_)?(date_?time|time(stamp)?|date)|TIFFTAG_DATETIME")


def raster_frames(path: Path, options: FrameOptions, grids: dict[Any, Grid], alone: bool) -> list[Frame]:
    """The frames of one file. ``grids`` holds those met so far, and ``alone`` says that this is the only file."""
    try:
        with open_raster(path) as file:
            bands, grid = _bands(file, path, options), _grid(file, path, options, grids)
            names = [path.name if len(bands) == 1 else f"{path.name}, band {band}" for band in bands]
            times = _band_times(file, bands, options)
            tag = next((value for key, value in sorted(file.tags().items()) if _TIME_TAG.fullmatch(key)), None)
            unit = file.units[bands[0] - 1] or file.tags(bands[0]).get("GRIB_UNIT", "").strip("[]")
            variable = file.tags(bands[0]).get("GRIB_ELEMENT", "")
    except OSError as error:
        raise UnreadableFrameError(path.name, error) from None
    if len(bands) > 1 and None in times and not (alone and options.step):
        series = ", or `step` and `start` if each band is a frame" if alone else ""
        raise InputError(
            f"{path.name} has {len(bands)} bands without times. Give the `band` to read{series}.",
            asks=("step", ["1h"]) if alone else ("band", bands),
        )
    shared = SharedFile(functools.partial(open_raster, path), len(bands))
    return [
        Frame(name, grid, functools.partial(shared.use, read_band, band), time, tag, unit, variable)
        for name, band, time in zip(names, bands, times, strict=True)
    ]


def open_raster(path: Path) -> Any:
    rasterio = need("rasterio", "Reading rasters")
    warnings.filterwarnings("ignore", category=rasterio.errors.NotGeoreferencedWarning, module="rasterio")
    return rasterio.open(gdal_name(path))


def read_band(file: Any, band: int) -> Pixels:
    flags = {flag.name for flag in file.mask_flag_enums[band - 1]}
    mask = None if flags in ({"all_valid"}, {"nodata"}) else file.read_masks(band) > 0
    nodata, scale, raw = file.nodatavals[band - 1], file.scales[band - 1] or 1.0, file.read(band)
    packed = raw.dtype.kind in "iu"
    return Pixels(raw, scale, file.offsets[band - 1], () if nodata is None else (nodata,), mask, abs(scale) * packed)


def _bands(file: Any, path: Path, options: FrameOptions) -> list[int]:
    if options.band:
        if options.band > file.count:
            raise InputError(f"{path.name} has no `band` {options.band}: it has {file.count}.")
        return [options.band]
    bands = [band for band, meaning in zip(file.indexes, file.colorinterp, strict=True) if meaning.name != "alpha"]
    if not bands:
        raise InputError(f"{path.name} has no band of its own. Export the data set that you need as GeoTIFF or NetCDF.")
    if file.driver == "GRIB":
        bands = _chosen(file, bands, "GRIB_ELEMENT", options.variable, "variable", path)
        return _chosen(file, bands, "GRIB_SHORT_NAME", options.level, "level", path)
    if options.variable:
        bands = [band for band in bands if file.descriptions[band - 1] == options.variable]
        if not bands:
            raise InputError(f"{path.name} has no band described as `variable` {options.variable}. Give its `band`.")
    return bands


def _chosen(file: Any, bands: list[int], key: str, wanted: object, option: str, path: Path) -> list[int]:
    """The GRIB messages of one element or level. A level such as 85000-ISBL may be given as 85000."""
    values = {band: file.tags(band).get(key, "") for band in bands}
    if wanted is not None:
        bands = [band for band in bands if str(wanted).lower() in (values[band].lower(), values[band].split("-")[0])]
    if len({values[band] for band in bands}) != 1:
        raise InputError(
            f"{path.name} holds {listed(sorted(set(values.values())), 40)}. Give one of them as `{option}`.",
            asks=(option, list(dict.fromkeys(values.values()))),
        )
    return bands


def _band_times(file: Any, bands: list[int], options: FrameOptions) -> list[int | None]:
    tags = [file.tags(band) for band in bands]
    if all("GRIB_VALID_TIME" in tag for tag in tags):
        return [int(tag["GRIB_VALID_TIME"].split()[0]) * 10**6 for tag in tags]
    tagged = [next((value for key, value in tag.items() if _TIME_TAG.fullmatch(key)), "") for tag in tags]
    for labels in (tagged, [file.descriptions[band - 1] or "" for band in bands]) if file.count > 1 else ():
        if all(labels) and (times := times_from_names(labels, options)) is not None:
            return times.tolist()
    return [None] * len(bands)


def _grid(file: Any, path: Path, options: FrameOptions, grids: dict[Any, Grid]) -> Grid:
    # WKT 1 drops what some CRSs need.
    wkt, affine = file.crs.to_wkt(version="WKT2_2019") if file.crs else None, tuple(np.array(file.transform)[:6])
    key = wkt, affine, file.shape
    if key not in grids:
        local = options.input_crs is not None and Ground(options.input_crs).local
        if file.transform.is_identity and not local:
            remedy = "Warp it to a CRS first" if file.gcps[0] or file.rpcs else "Georeference it"
            raise InputError(
                f"{path.name} has no georeferencing. {remedy}, or give `input_crs` local for pixels of a metre.",
                asks=("input_crs", ["local"]),
            )
        if file.transform.is_identity:
            affine = 1.0, 0.0, 0.0, 0.0, -1.0, float(file.height)
        same = next((grid.ground for other, grid in grids.items() if other[0] == wkt), None)
        grids[key] = Grid.regular(same or Ground.of_input(wkt, options.input_crs, path.name), file.shape, affine)
    return grids[key]
