"""The reader of frames in any format that GDAL opens: GeoTIFF, GRIB and the rest."""

import re
import warnings
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sthelix_geo._core.units import WHOLE_MICROS_PER_S
from sthelix_geo.errors import InputError, listed, need
from sthelix_geo.ground import Ground
from sthelix_geo.ground.grid import Grid
from sthelix_geo.io.filenames import gdal_name
from sthelix_geo.io.rasters.frametimes import ASK_FOR_STEP, times_from_names
from sthelix_geo.io.rasters.pixels import Frame, GridCache, Pixels, SharedFile, UnreadableFrameError
from sthelix_geo.io.rasters.unplaced import ASK_FOR_LOCAL, is_local, metre_pixels
from sthelix_geo.options.inputs import FrameOptions

_TIME_TAG = re.compile(r"(?i)(valid_|acquisition_?|observation_)?(date_?time|time(stamp)?|date)|TIFFTAG_DATETIME")
_GRIB_TAG_OF_OPTION = {"variable": "GRIB_ELEMENT", "level": "GRIB_SHORT_NAME"}
_VALUES_LISTED = 40  # in a message
_AFFINE_TERMS = 6  # the last row of rasterio's matrix is constant


class _GridKey(NamedTuple):
    wkt: str | None
    affine: tuple[float, ...]
    shape: tuple[int, int]


def raster_frames(path: Path, options: FrameOptions, grids: GridCache, alone: bool) -> list[Frame]:
    """A frame for each chosen band of one file. ``alone`` says that this is the only file."""
    try:
        with open_raster(path) as file:
            bands = _chosen_bands(file, path, options)
            grid = _grid(file, path, options, grids)
            times = _band_times(file, bands, options)
            tag = _time_tag(sorted(file.tags().items()))
            band_tags = file.tags(bands[0])
            unit = file.units[bands[0] - 1] or band_tags.get("GRIB_UNIT", "").strip("[]")
    except OSError as error:
        raise UnreadableFrameError(path.name, error) from None
    is_timed_by_step = alone and options.step
    if len(bands) > 1 and None in times and not is_timed_by_step:
        raise _untimed_bands_error(path, bands, options, alone)
    shared = SharedFile(partial(open_raster, path), len(bands))
    return [
        Frame(
            name=path.name if len(bands) == 1 else f"{path.name}, band {band}",
            grid=grid,
            load=partial(shared.use, read_band, band),
            time=time,
            tag=tag,
            unit=unit,
            variable=band_tags.get("GRIB_ELEMENT", ""),
        )
        for band, time in zip(bands, times, strict=True)
    ]


def open_raster(path: Path) -> Any:
    """Open a file with rasterio, which is kept from warning that it has no georeferencing."""
    rasterio = need("rasterio", "Reading rasters")
    warnings.filterwarnings("ignore", category=rasterio.errors.NotGeoreferencedWarning, module="rasterio")
    return rasterio.open(gdal_name(path))


def read_band(file: Any, band: int) -> Pixels:
    """One band of an open file. Bands count from 1."""
    index = band - 1
    mask_flags = {flag.name for flag in file.mask_flag_enums[index]}
    has_own_mask = mask_flags not in ({"all_valid"}, {"nodata"})
    mask = file.read_masks(band) > 0 if has_own_mask else None
    raw = file.read(band)
    scale = file.scales[index] or 1.0
    nodata = file.nodatavals[index]
    return Pixels(
        raw=raw,
        scale=scale,
        offset=file.offsets[index],
        fills=() if nodata is None else (nodata,),
        mask=mask,
        quantum=abs(scale) if raw.dtype.kind in "iu" else 0.0,
    )


def _chosen_bands(file: Any, path: Path, options: FrameOptions) -> list[int]:
    is_grib = file.driver == "GRIB"
    if not is_grib:
        options.refuse_chosen(["level"], f"{path.name}, which is not GRIB")
    if "band" in options.chosen:
        options.refuse_chosen(["variable", "level"], "a `band` that is given by its number")
    if options.band:
        if options.band > file.count:
            raise InputError(f"{path.name} has no `band` {options.band}: it has {file.count}.")
        return [options.band]
    meanings = zip(file.indexes, file.colorinterp, strict=True)
    bands = [band for band, meaning in meanings if meaning.name != "alpha"]
    if not bands:
        raise InputError(f"{path.name} has no band of its own. Export the data set that you need as GeoTIFF or NetCDF.")
    if is_grib:
        bands = _grib_messages(file, path, bands, "variable", options.variable)
        return _grib_messages(file, path, bands, "level", options.level)
    if options.variable:
        return _described_as(file, path, bands, options.variable)
    return bands


def _described_as(file: Any, path: Path, bands: list[int], variable: str) -> list[int]:
    matching = [band for band in bands if file.descriptions[band - 1] == variable]
    if not matching:
        raise InputError(f"{path.name} has no band described as `variable` {variable}. Give its `band` instead.")
    return matching


def _grib_messages(file: Any, path: Path, bands: list[int], option: str, wanted: object) -> list[int]:
    """The bands of one element, or of one level. A level such as 85000-ISBL may be given as 85000."""
    tag = _GRIB_TAG_OF_OPTION[option]
    values = {band: file.tags(band).get(tag, "") for band in bands}
    if wanted is not None:
        text = str(wanted).lower()
        bands = [band for band, value in values.items() if text in (value.lower(), value.partition("-")[0])]
    if len({values[band] for band in bands}) != 1:
        choices = list(dict.fromkeys(values.values()))
        raise InputError(
            f"{path.name} holds {listed(sorted(choices), _VALUES_LISTED)}. Give one of them as `{option}`.",
            asks=(option, choices),
        )
    return bands


def _untimed_bands_error(path: Path, bands: list[int], options: FrameOptions, alone: bool) -> InputError:
    message = f"{path.name} has {len(bands)} bands without times. Give the `band` to read"
    if options.variable:
        message += " in place of `variable`"
    if alone:
        return InputError(f"{message}, or `step` and `start` if each band is a frame.", asks=ASK_FOR_STEP)
    return InputError(f"{message}.", asks=None if options.variable else ("band", bands))


def _time_tag(tags: Iterable[tuple[str, str]]) -> str | None:
    """The value of the first tag that is named as a time."""
    for key, value in tags:
        if _TIME_TAG.fullmatch(key):
            return value
    return None


def _band_times(file: Any, bands: list[int], options: FrameOptions) -> list[int | None]:
    """Each band's time: from GRIB, or in a file of several bands from their tags or their descriptions."""
    band_tags = [file.tags(band) for band in bands]
    if all("GRIB_VALID_TIME" in tags for tags in band_tags):
        seconds = [int(tags["GRIB_VALID_TIME"].split()[0]) for tags in band_tags]
        return [second * WHOLE_MICROS_PER_S for second in seconds]
    if file.count > 1:
        tagged = [_time_tag(tags.items()) or "" for tags in band_tags]
        described = [file.descriptions[band - 1] or "" for band in bands]
        for labels in (tagged, described):
            times = times_from_names(labels, options) if all(labels) else None
            if times is not None:
                return times.tolist()
    return [None] * len(bands)


def _grid(file: Any, path: Path, options: FrameOptions, grids: GridCache) -> Grid:
    wkt = file.crs.to_wkt(version="WKT2_2019") if file.crs else None  # WKT 1 drops what some CRSs need
    key = _GridKey(wkt, tuple(np.array(file.transform)[:_AFFINE_TERMS]), file.shape)
    if key not in grids:
        affine = _without_georeferencing(file, path, options) if file.transform.is_identity else key.affine
        ground = _known_ground(wkt, grids) or Ground.of_input(wkt, options.input_crs, path.name)
        grids[key] = Grid.regular(ground, file.shape, affine)
    return grids[key]


def _known_ground(wkt: str | None, grids: GridCache) -> Ground | None:
    """The ground of an earlier grid with this CRS. Sharing it saves setting up PROJ again."""
    for key, grid in grids.items():
        if isinstance(key, _GridKey) and key.wkt == wkt:
            return grid.ground
    return None


def _without_georeferencing(file: Any, path: Path, options: FrameOptions) -> tuple[float, ...]:
    """The transform of a file that has none. Only the local plane can do without one."""
    if is_local(options.input_crs):
        return metre_pixels(file.height)
    control_points, _ = file.gcps
    remedy = "Warp it to a CRS first" if control_points or file.rpcs else "Georeference it"
    raise InputError(
        f"{path.name} has no georeferencing. {remedy}, or give `input_crs` local for pixels of a metre.",
        asks=ASK_FOR_LOCAL,
    )
