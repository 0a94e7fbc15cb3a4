"""A video, pictures, rasters of any number of bands, or an array, as a `Clip`."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sthelix_geo._core import progress
from sthelix_geo.errors import InputError, LimitError, OptionError
from sthelix_geo.ground import Ground
from sthelix_geo.ground.grid import Grid
from sthelix_geo.ground.locate import resample
from sthelix_geo.io.rasters.frames import Frame, open_frames
from sthelix_geo.io.rasters.frametimes import frame_times, times_from_names
from sthelix_geo.io.rasters.gdal import open_raster, raster_frames, read_band
from sthelix_geo.io.rasters.pixels import Pixels, UnreadableFrameError
from sthelix_geo.io.sources import NETCDF, expand
from sthelix_geo.io.timestamps import parse_time
from sthelix_geo.options import Duration
from sthelix_geo.options.video import ClipOptions
from sthelix_geo.video.clips import movie
from sthelix_geo.video.clips.clip import Clip

MOST_FRAMES = 50_000
MOST_PIXELS = 150_000_000
Reader = Callable[[], np.ndarray]


def open_clip(source: Any, options: ClipOptions) -> Clip:
    """The frames that ``first``, ``last`` and ``stride`` choose."""
    clip = _whole_clip(source, options)
    chosen = slice(options.first - 1, options.last, options.stride)
    if options.first > len(clip):
        raise OptionError(f"`first` is {options.first:,}, but the clip has {len(clip):,} frames. Lower it.")
    clip = replace(clip, times=clip.times[chosen], numbers=clip.numbers[chosen])
    if len(clip) > MOST_FRAMES:
        raise LimitError(f"The clip is past the limit of {MOST_FRAMES:,} frames. Give `stride`, `first` or `last`.")
    height, width = clip.grid.shape
    if height * width > MOST_PIXELS:
        raise LimitError(f"Frames of {width:,} × {height:,} are past the limit of {MOST_PIXELS:,} pixels. Crop them.")
    if min(height, width) < 8:
        raise InputError(f"Frames of {width} × {height} pixels show too little: each side needs at least 8.")
    return clip


def _whole_clip(source: Any, options: ClipOptions) -> Clip:
    if isinstance(source, list | tuple) and source and all(isinstance(item, np.ndarray) for item in source):
        if len({item.shape for item in source}) > 1:
            raise InputError("The arrays differ in shape. Give frames of one size.")
        source = np.stack(source)
    if isinstance(source, np.ndarray):
        return _from_array(source, options)
    if hasattr(source, "dims"):
        count = source.sizes.get("band", 0)
        bands = (
            [replace(options, band=band) for band in _bands(options, [*range(1, count + 1)], "The array")]
            if count
            else []
        )
        return _from_series([open_frames(source, one) for one in bands or [options]], ())
    files = _videos_in(source) or expand(source, frames=True)
    videos = [file for file in files if file.suffix.lower() in movie.SUFFIXES - ({".gif"} if files[1:] else set())]
    if videos and len(files) > 1:
        raise InputError(f"{videos[0].name} is a video, among {len(files)} inputs. Give one video at a time.")
    return _from_movie(videos[0], options) if videos else _from_rasters(files, options)


def _videos_in(source: Any) -> list[Path]:
    """The videos in a folder that holds nothing else."""
    (folder, *others) = source if isinstance(source, list | tuple) and source else [source]
    if others or not isinstance(folder, str | os.PathLike) or not os.path.isdir(folder):  # noqa: PTH112
        return []
    files = sorted(file for file in Path(folder).iterdir() if file.is_file() and not file.name.startswith("."))
    return files if all(file.suffix.lower() in movie.SUFFIXES - {".gif"} for file in files) else []


def _pixel_grid(shape: tuple[int, int], options: ClipOptions, name: str) -> Grid:
    if options.input_crs is not None and not Ground(options.input_crs).local:
        raise InputError(
            f"{name} has no georeferencing, so `input_crs` {options.input_crs} cannot place it. Leave it out."
        )
    return Grid.regular(Ground("local"), shape, (1.0, 0.0, 0.0, 0.0, -1.0, float(shape[0])))


def _clock(seconds: np.ndarray, options: ClipOptions) -> np.ndarray:
    """Times for frames that have no date: ``step`` apart if that is given, and from ``start`` or else 1970."""
    if options.step:
        return frame_times([""] * len(seconds), [0] * len(seconds), [], options)
    start = 0 if options.start is None else parse_time(options.start, options, "start")
    return start + np.round(seconds * 1e6).astype(np.int64)


def _bands(options: ClipOptions, usual: list[int], name: str, count: int | None = None) -> list[int]:
    """The bands to read, from 1."""
    text = str(options.bands or options.band or "").strip("[]() ")
    if not text:
        return usual
    count = count or len(usual)
    bands = [int(word) for word in re.split(r"[,\s]+", text)] if re.fullmatch(r"\d{1,6}([,\s]+\d{1,6})*", text) else [0]
    if not 1 <= min(bands) <= max(bands) <= count:
        option = "`bands`" if options.bands else "`band`"
        raise OptionError(f"{option} cannot be {text}: {name} has bands 1 to {count}. Give numbers such as 3,2,1.")
    return bands


def _stacked(bands: list[Pixels]) -> np.ndarray:
    """Bands as channels. A pixel that lacks one is unseen, except in 8 bits, where pure red is nodata 0 in two."""
    raw = np.dstack([band.raw for band in bands])
    seen = np.any([band.seen() for band in bands], axis=0)
    if raw.dtype == np.uint8 and all((band.scale, band.offset) == (1, 0) for band in bands):
        return raw if seen.all() else np.where(seen[..., None], raw, np.float32(np.nan))
    with np.errstate(over="ignore"):
        values = np.dstack([band.physical().astype(np.float32) for band in bands])
    values[~np.isfinite(values).all(axis=2)] = np.nan
    return values


def _unscaled(values: np.ndarray, bands: list[int], nodata: float | None) -> np.ndarray:
    if values.dtype == np.uint8 and nodata is None and bands == list(range(1, values.shape[2] + 1)):
        return values
    return _stacked([Pixels(values[..., band - 1], fills=() if nodata is None else (nodata,)) for band in bands])


def _from_array(array: np.ndarray, options: ClipOptions) -> Clip:
    if array.ndim not in (3, 4) or array.dtype.kind not in "biuf" or not array.size:
        raise InputError(
            f"An array of {array.dtype} with shape {array.shape} is no clip. Give numbers by frame, row and column, "
            "and then by channel if there are several."
        )
    if array.dtype.kind == "b" or np.ma.is_masked(array):
        array = np.ma.filled(array.astype(np.float32), np.nan)
    frames = np.asarray(array).reshape(*array.shape[:3], -1)
    bands = _bands(options, list(range(1, frames.shape[3] + 1)), "The array")
    return _of_readers(
        _pixel_grid(frames.shape[1:3], options, "The array"),
        _clock(np.arange(len(frames)), options),
        [partial(_unscaled, frame, bands, options.nodata) for frame in frames],
        eight_bit=frames.dtype == np.uint8 and len(bands) in (1, 3),
        georeferenced=False,
    )


def _from_movie(path: Path, options: ClipOptions) -> Clip:
    most = options.first + options.stride * MOST_FRAMES
    video, bands = movie.Movie(path, min(most, options.last or most)), _bands(options, [1, 2, 3], path.name)

    def load(numbers: np.ndarray) -> Iterator[np.ndarray]:
        return (_unscaled(frame, bands, options.nodata) for frame in video.read(numbers))

    times, grid = _clock(video.seconds, options), _pixel_grid(video.shape, options, path.name)
    return Clip(grid, times, np.arange(len(times)), load, len(bands) in (1, 3), False, (path,))


def _from_series(bands: list[list[Frame]], files: tuple[Path, ...]) -> Clip:
    """From one series of single-valued frames for each channel."""
    grid = bands[0][0].grid

    def read(frames: tuple[Frame, ...]) -> np.ndarray:
        return _on_grid(_stacked([frame.read() for frame in frames]).astype(np.float32), frames[0].grid, grid)

    readers: list[Reader] = [partial(read, frames) for frames in zip(*bands, strict=True)]
    eight_bit = len(bands) == 3 and bands[0][0].read().raw.dtype == np.uint8
    times = np.array([frame.time for frame in bands[0]])
    return _of_readers(grid, times, readers, eight_bit=eight_bit, georeferenced=True, files=files)


def _from_rasters(files: list[Path], options: ClipOptions) -> Clip:
    if files[0].suffix.lower() in NETCDF or options.variable:
        return _from_series([open_frames(files, options)], tuple(files))
    try:
        with open_raster(files[0]) as file:
            meanings, driver = [meaning.name for meaning in file.colorinterp], file.driver
            placed, eight_bit = not file.transform.is_identity, set(file.dtypes) == {"uint8"} and file.scales[0] == 1
    except OSError as error:
        raise _unreadable(files[0], error) from None
    coloured = {"red", "green", "blue"} <= set(meanings)
    usual = [meanings.index(name) + 1 for name in ("red", "green", "blue")] if coloured else []
    usual = usual or [band for band, meaning in enumerate(meanings, 1) if meaning != "alpha"]
    listing = options if placed or options.input_crs else replace(options, input_crs="local")
    if driver == "GRIB" or not usual or (len(files) == 1 and usual[1:] and not (coloured or options.bands)):
        return replace(_from_series([open_frames(files, listing)], tuple(files)), georeferenced=placed)
    bands = _bands(options, usual, files[0].name, len(meanings))
    frames, grids = [], dict[Any, Grid]()
    for path in progress.steps(files, "Listing frames", len(files)):
        try:
            frames += raster_frames(path, replace(listing, band=max(bands)), grids, False)
        except UnreadableFrameError as error:
            raise InputError(f"{error.reason}. Replace it, or leave it out.") from None
        if not placed and frames[-1].grid is not frames[0].grid:
            raise InputError(f"{path.name} differs from {files[0].name} in size or georeferencing. Make them alike.")
    times = _raster_times(frames, options, placed)
    order = np.argsort(times, kind="stable")
    grid = frames[order[0]].grid
    readers: list[Reader] = [
        partial(_read_raster, files[i], bands, options.nodata, frames[i].grid, grid) for i in order
    ]
    eight_bit = meanings[0] == "palette" or (eight_bit and len(bands) in (1, 3))
    return _of_readers(grid, times[order], readers, eight_bit=eight_bit, georeferenced=placed, files=tuple(files))


def _raster_times(frames: list[Frame], options: ClipOptions, placed: bool) -> np.ndarray:
    names, stated, tags = [f.name for f in frames], [f.time for f in frames], [f.tag for f in frames]
    # A picture called 2001.png is a frame number, not a year.
    if not (placed or options.time_format or times_from_names(names, options, sure=True) is not None):
        return _clock(np.arange(len(frames)), options)
    try:
        return frame_times(names, stated, tags, options)
    except InputError:
        if options.time_format or options.step or any(times_from_names([name], options) is not None for name in names):
            raise
        return frame_times(names, stated, tags, replace(options, step=Duration(1.0)))


def _read_raster(path: Path, bands: list[int], nodata: float | None, own: Grid, grid: Grid) -> np.ndarray:
    try:
        with open_raster(path) as file:
            read = [read_band(file, band) for band in bands]
            palette = file.colormap(1) if file.colorinterp[0].name == "palette" else None
    except OSError as error:
        raise _unreadable(path, error) from None
    read = [replace(band, fills=band.fills + (() if nodata is None else (nodata,))) for band in read]
    if palette:
        colours = np.array([palette[entry] for entry in range(len(palette))], np.uint8)
        painted = colours[np.minimum(read[0].raw, len(colours) - 1)]
        read = [Pixels(painted[..., k], mask=read[0].seen() & (painted[..., 3] > 0)) for k in range(3)]
    values = _stacked(read)
    return _on_grid(values if own.columns is None else values[:, own.columns], own, grid)


def _unreadable(path: Path, error: Exception) -> InputError:
    return InputError(
        f"{path.name} cannot be read as a picture ({error.__cause__ or error}). Replace it, or leave it out."
    )


def _on_grid(values: np.ndarray, own: Grid, grid: Grid) -> np.ndarray:
    return values if own is grid else resample(values, own, grid)


def _of_readers(grid: Grid, times: np.ndarray, readers: list[Reader], **details: Any) -> Clip:
    return Clip(grid, times, np.arange(len(times)), lambda numbers: (readers[i]() for i in numbers), **details)
