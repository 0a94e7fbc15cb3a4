"""Clips from pictures, raster files and xarray objects.

They come in two layouts. In a *series*, such as NetCDF or GRIB, each band of a file may be a frame, and they are read
as `build` reads them. In *pictures*, each file is one frame, and its bands are the channels.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sthelix_geo._core import progress
from sthelix_geo.errors import InputError
from sthelix_geo.ground.grid import Grid
from sthelix_geo.ground.locate import resample
from sthelix_geo.io.formats import NETCDF, Content, format_of, refuse_foreign_options
from sthelix_geo.io.rasters.frames import open_frames
from sthelix_geo.io.rasters.frametimes import frame_times, times_from_names
from sthelix_geo.io.rasters.gdal import open_raster, raster_frames, read_band
from sthelix_geo.io.rasters.pixels import Frame, GridCache, Pixels, UnreadableFrameError
from sthelix_geo.options import Duration
from sthelix_geo.options.video import ClipOptions
from sthelix_geo.video.clips.channels import chosen_bands, stack_bands
from sthelix_geo.video.clips.clip import Clip, loader_of
from sthelix_geo.video.clips.plain_clips import undated_times
from sthelix_geo.video.clips.stretch import RGB_CHANNELS, is_grey_or_rgb

_COLOUR_NAMES = ("red", "green", "blue")
_ALPHA = 3  # the column of a palette that follows its colour


class _Header(NamedTuple):
    """What the first file says about itself."""

    driver: str
    band_meanings: list[str]
    """GDAL's colour interpretation of each band."""
    georeferenced: bool
    eight_bit: bool

    @property
    def has_colours(self) -> bool:
        return all(name in self.band_meanings for name in _COLOUR_NAMES)

    @property
    def default_bands(self) -> list[int]:
        """Its red, green and blue, or else every band but alpha."""
        if self.has_colours:
            return [self.band_meanings.index(name) + 1 for name in _COLOUR_NAMES]
        return [band for band, meaning in enumerate(self.band_meanings, 1) if meaning != "alpha"]


def xarray_clip(source: Any, options: ClipOptions) -> Clip:
    """A DataArray or Dataset, whose axis ``band``, if it has one, holds the channels."""
    band_count = source.sizes.get("band", 0)
    if not band_count:
        options.refuse_chosen(["bands"], "an array without an axis called band")
        return _series_clip([open_frames(source, options)])
    bands = chosen_bands(options, band_count, "The array")
    return _series_clip([open_frames(source, replace(options, band=band)) for band in bands])


def raster_clip(files: list[Path], options: ClipOptions) -> Clip:
    """Pictures, or raster files of any format."""
    formats = [format_of(file, Content.FRAMES) for file in files]
    refuse_foreign_options(options, formats)
    if formats[0] is NETCDF:
        options.refuse_chosen(["bands"], NETCDF.name)
        return _series_clip([open_frames(files, options)], files)
    if options.variable:
        options.refuse_chosen(["bands"], "a single `variable`")
        return _series_clip([open_frames(files, options)], files)

    header = _read_header(files[0])
    if header.driver == "GRIB":
        options.refuse_chosen(["bands"], "GRIB")
    if not header.georeferenced and not options.input_crs:
        options = replace(options, input_crs="local")
    if _is_series(header, files, options):
        clip = _series_clip([open_frames(files, options)], files)
        return replace(clip, georeferenced=header.georeferenced)
    return _pictures_clip(files, header, options)


def _read_header(path: Path) -> _Header:
    try:
        with open_raster(path) as file:
            return _Header(
                driver=file.driver,
                band_meanings=[meaning.name for meaning in file.colorinterp],
                georeferenced=not file.transform.is_identity,
                eight_bit=set(file.dtypes) == {"uint8"} and file.scales[0] == 1,
            )
    except OSError as error:
        raise _unreadable(path, error) from None


def _is_series(header: _Header, files: list[Path], options: ClipOptions) -> bool:
    if header.driver == "GRIB":
        return True
    if not header.default_bands:
        return True  # the reader of series refuses such a file, and says what to do
    # The bands of a lone file are its frames, unless the file or the user says that they are colours.
    are_colours = header.has_colours or bool(options.bands)
    return len(files) == 1 and len(header.default_bands) > 1 and not are_colours


def _series_clip(channels: list[list[Frame]], files: Sequence[Path] = ()) -> Clip:
    """A clip from one series of single-valued frames for each channel."""
    first_frame = channels[0][0]
    grid = first_frame.grid
    times = np.array([frame.time for frame in channels[0]])
    readers = [partial(_read_series_frame, frames, grid) for frames in zip(*channels, strict=True)]
    eight_bit = len(channels) == RGB_CHANNELS and first_frame.read().raw.dtype == np.uint8
    return Clip.whole(grid, times, loader_of(readers), eight_bit=eight_bit, georeferenced=True, files=files)


def _read_series_frame(channels: tuple[Frame, ...], clip_grid: Grid) -> np.ndarray:
    values = stack_bands([channel.read() for channel in channels])
    return _on_grid(values.astype(np.float32), channels[0].grid, clip_grid)


def _pictures_clip(files: list[Path], header: _Header, options: ClipOptions) -> Clip:
    """A clip with a frame from each file, in order of time, on the grid of the earliest."""
    bands = chosen_bands(options, len(header.band_meanings), files[0].name, header.default_bands)
    # Listing the highest band checks that every file has them all.
    frames = _list_pictures(files, replace(options, band=max(bands)), header.georeferenced)
    times = _picture_times(frames, options, header.georeferenced)
    order = np.argsort(times, kind="stable")
    grid = frames[order[0]].grid
    readers = [partial(_read_picture, files[index], bands, options.nodata, frames[index].grid, grid) for index in order]
    has_palette = header.band_meanings[0] == "palette"
    return Clip.whole(
        grid,
        times[order],
        loader_of(readers),
        eight_bit=has_palette or (header.eight_bit and is_grey_or_rgb(len(bands))),
        georeferenced=header.georeferenced,
        files=files,
    )


def _list_pictures(files: list[Path], options: ClipOptions, georeferenced: bool) -> list[Frame]:
    """The name, grid and stated time of each file."""
    frames: list[Frame] = []
    known_grids: GridCache = {}
    for path in progress.steps(files, "Listing frames", len(files)):
        try:
            frames += raster_frames(path, options, known_grids, alone=False)
        except UnreadableFrameError as error:
            raise InputError(f"{error.reason}. Replace it, or leave it out.") from None
        # Only georeferencing could say how frames of different sizes lie on each other.
        if not georeferenced and frames[-1].grid is not frames[0].grid:
            raise InputError(f"{path.name} differs from {files[0].name} in size or georeferencing. Make them alike.")
    return frames


def _picture_times(frames: list[Frame], options: ClipOptions, georeferenced: bool) -> np.ndarray:
    """The times that the files or their names give. Files that give none are a second apart."""
    names = [frame.name for frame in frames]
    if not georeferenced and not options.time_format:
        # A picture called 2001.png has a frame number, not a year. So here only a whole date counts.
        dates = times_from_names(names, options, sure=True)
        if dates is None:
            return undated_times(np.arange(len(frames)), options)

    stated_times = [frame.time for frame in frames]
    tags = [frame.tag for frame in frames]
    try:
        times = frame_times(names, stated_times, tags, options)
    except InputError:
        if options.time_format or options.step or _any_has_date(names, options):
            raise
        return frame_times(names, stated_times, tags, replace(options, step=Duration(1.0)))
    if not options.step:
        options.refuse_chosen(["start"], "frames that have their own times, without `step`")
    return times


def _any_has_date(names: list[str], options: ClipOptions) -> bool:
    return any(times_from_names([name], options) is not None for name in names)


def _read_picture(path: Path, bands: list[int], nodata: float | None, own_grid: Grid, clip_grid: Grid) -> np.ndarray:
    try:
        with open_raster(path) as file:
            channels = [read_band(file, band).with_fill(nodata) for band in bands]
            palette = file.colormap(1) if file.colorinterp[0].name == "palette" else None
    except OSError as error:
        raise _unreadable(path, error) from None
    if palette:
        channels = _painted(channels[0], palette)
    values = stack_bands(channels)
    if own_grid.columns is not None:  # the grid takes the file's columns in another order
        values = values[:, own_grid.columns]
    return _on_grid(values, own_grid, clip_grid)


def _painted(entries: Pixels, palette: dict[int, tuple[int, ...]]) -> list[Pixels]:
    """The red, green and blue of a band of palette entries. A transparent entry is unseen."""
    colours = np.array([palette[entry] for entry in range(len(palette))], np.uint8)
    rgba = colours[np.minimum(entries.raw, len(colours) - 1)]
    seen = entries.seen() & (rgba[..., _ALPHA] > 0)
    return [Pixels(rgba[..., channel], mask=seen) for channel in range(RGB_CHANNELS)]


def _on_grid(values: np.ndarray, own_grid: Grid, clip_grid: Grid) -> np.ndarray:
    return values if own_grid is clip_grid else resample(values, own_grid, clip_grid)


def _unreadable(path: Path, error: Exception) -> InputError:
    cause = error.__cause__ or error
    return InputError(f"{path.name} cannot be read as a picture ({cause}). Replace it, or leave it out.")
