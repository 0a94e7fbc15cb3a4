"""Clips from sources that have neither a place nor dates: videos and plain arrays."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.errors import InputError
from sthelix_geo.ground import Ground
from sthelix_geo.ground.grid import Grid
from sthelix_geo.io.rasters.frametimes import frame_times
from sthelix_geo.io.timestamps import parse_time
from sthelix_geo.options.video import ClipOptions
from sthelix_geo.video.clips.channels import chosen_bands, pick_channels
from sthelix_geo.video.clips.clip import Clip, loader_of
from sthelix_geo.video.clips.movie import Movie
from sthelix_geo.video.clips.stretch import RGB_CHANNELS, is_grey_or_rgb

_NEED_METADATA = ("variable", "level", "time_field", "time_format", "time_unit")
"""The options that choose or read something which only a raster format holds."""

_PICTURE_AXES = 3  # frame, row and column; an axis of channels may follow


def movie_clip(path: Path, options: ClipOptions, max_frames: int) -> Clip:
    """The first ``max_frames`` frames of a video."""
    options.refuse_chosen(_NEED_METADATA, "a video")
    movie = Movie(path, max_frames)
    bands = chosen_bands(options, RGB_CHANNELS, path.name)
    times = undated_times(movie.seconds, options)
    grid = _pixel_grid(movie.shape, options, path.name)

    def load(indexes: np.ndarray) -> Iterator[np.ndarray]:
        return (pick_channels(picture, bands, options.nodata) for picture in movie.read(indexes))

    return Clip.whole(grid, times, load, eight_bit=is_grey_or_rgb(len(bands)), georeferenced=False, files=[path])


def array_clip(array: np.ndarray, options: ClipOptions) -> Clip:
    """An array of (frame, row, column), or with channels last. Its frames are a second apart."""
    options.refuse_chosen(_NEED_METADATA, "a plain array")
    pictures = _with_channels(array)
    frame_count, height, width, band_count = pictures.shape
    bands = chosen_bands(options, band_count, "The array")
    grid = _pixel_grid((height, width), options, "The array")
    times = undated_times(np.arange(frame_count), options)
    readers = [partial(pick_channels, picture, bands, options.nodata) for picture in pictures]
    eight_bit = pictures.dtype == np.uint8 and is_grey_or_rgb(len(bands))
    return Clip.whole(grid, times, loader_of(readers), eight_bit=eight_bit, georeferenced=False)


def undated_times(seconds: np.ndarray, options: ClipOptions) -> np.ndarray:
    """Times for frames that have no date, from ``start`` or else from 1970. ``step`` replaces their ``seconds``."""
    if options.step:
        no_names = [""] * len(seconds)
        all_at_zero = [0] * len(seconds)
        return frame_times(no_names, all_at_zero, [], options)
    start = 0 if options.start is None else parse_time(options.start, options, "start")
    return start + np.round(seconds * MICROS_PER_S).astype(np.int64)


def upright_grid(ground: Ground, shape: tuple[int, int], *, top: float) -> Grid:
    """A grid on which a pixel is a metre and y runs up, with its left edge at x = 0 and its top edge at y = ``top``."""
    return Grid.regular(ground, shape, (1.0, 0.0, 0.0, 0.0, -1.0, top))


def _pixel_grid(shape: tuple[int, int], options: ClipOptions, source_name: str) -> Grid:
    """The grid of frames without georeferencing, whose origin is their bottom left corner."""
    if options.input_crs is not None and not Ground(options.input_crs).local:
        raise InputError(
            f"{source_name} has no georeferencing, so `input_crs` {options.input_crs} cannot place it. Leave it out."
        )
    height, _ = shape
    return upright_grid(Ground("local"), shape, top=float(height))


def _with_channels(array: np.ndarray) -> np.ndarray:
    """The array as numbers by frame, row, column and channel, with NaN where it is masked."""
    has_axes = array.ndim in (_PICTURE_AXES, _PICTURE_AXES + 1)
    is_real = array.dtype.kind in "biuf"
    if not (has_axes and is_real and array.size):
        raise InputError(
            f"An array of {array.dtype} with shape {array.shape} is no clip. Give numbers by frame, row and column, "
            "and then by channel if there are several."
        )
    if array.dtype == bool or np.ma.is_masked(array):
        array = np.ma.filled(array.astype(np.float32), np.nan)
    return np.asarray(array).reshape(*array.shape[:_PICTURE_AXES], -1)
