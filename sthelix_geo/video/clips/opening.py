"""A video, pictures, rasters of any number of bands, or an array, as a `Clip`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sthelix_geo.errors import InputError, LimitError, OptionError
from sthelix_geo.io.sources import expand, items_of
from sthelix_geo.options.video import ClipOptions
from sthelix_geo.video.clips.clip import Clip
from sthelix_geo.video.clips.movie import VIDEO_ENDINGS
from sthelix_geo.video.clips.plain_clips import array_clip, movie_clip
from sthelix_geo.video.clips.raster_clips import raster_clip, xarray_clip

MOST_FRAMES = 50_000
MOST_PIXELS = 150_000_000

_SMALLEST_SIDE_PIXELS = 8  # also catches a single picture, whose three colours would be taken for its columns


def open_clip(source: Any, options: ClipOptions) -> Clip:
    """The frames of a source that ``first``, ``last`` and ``stride`` choose."""
    whole = _whole_clip(source, options)
    if options.first > len(whole):
        raise OptionError(f"`first` is {options.first:,}, but the clip has {len(whole):,} frames. Lower it.")
    chosen = slice(options.first - 1, options.last, options.stride)
    clip = replace(whole, times=whole.times[chosen], numbers=whole.numbers[chosen])
    _check_size(clip)
    return clip


def _check_size(clip: Clip) -> None:
    if len(clip) > MOST_FRAMES:
        raise LimitError(f"The clip is past the limit of {MOST_FRAMES:,} frames. Give `stride`, `first` or `last`.")
    height, width = clip.grid.shape
    if height * width > MOST_PIXELS:
        raise LimitError(f"Frames of {width:,} × {height:,} are past the limit of {MOST_PIXELS:,} pixels. Crop them.")
    if min(height, width) < _SMALLEST_SIDE_PIXELS:
        raise InputError(
            f"Frames of {width} × {height} pixels show too little: each side needs at least {_SMALLEST_SIDE_PIXELS}."
        )


def _whole_clip(source: Any, options: ClipOptions) -> Clip:
    if isinstance(source, np.ndarray):
        return array_clip(source, options)
    if hasattr(source, "dims"):
        return xarray_clip(source, options)
    items = items_of(source)
    if items and all(isinstance(item, np.ndarray) for item in items):
        return array_clip(_stack_frames(items), options)

    files = _videos_in_folder(items) or expand(source, frames=True)
    video = _only_video(files)
    if video is None:
        return raster_clip(files, options)
    return movie_clip(video, options, _frames_to_count(options))


def _stack_frames(frames: list[np.ndarray] | tuple[np.ndarray, ...]) -> np.ndarray:
    shapes = {frame.shape for frame in frames}
    if len(shapes) > 1:
        raise InputError("The arrays differ in shape. Give frames of one size.")
    return np.stack(frames)


def _videos_in_folder(items: list[Any] | tuple[Any, ...]) -> list[Path]:
    """The files of a source that is one folder with nothing but videos in it. For any other source, none."""
    if len(items) != 1:
        return []
    folder = items[0]
    if not isinstance(folder, str | os.PathLike):
        return []
    if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        return []
    visible = [entry for entry in Path(folder).iterdir() if not entry.name.startswith(".")]
    files = sorted(entry for entry in visible if entry.is_file())
    return files if all(_is_video(file) for file in files) else []


def _only_video(files: list[Path]) -> Path | None:
    """The video that the files consist of, or None if they are pictures or rasters."""
    if len(files) == 1:
        file = files[0]
        is_animation = file.suffix.lower() == ".gif"  # among others, a GIF is one picture
        return file if _is_video(file) or is_animation else None
    for file in files:
        if _is_video(file):
            raise InputError(f"{file.name} is a video, among {len(files)} inputs. Give one video at a time.")
    return None


def _is_video(file: Path) -> bool:
    return file.suffix.lower() in VIDEO_ENDINGS


def _frames_to_count(options: ClipOptions) -> int:
    """How far a video must be decoded: to ``last``, or far enough to show that the clip is past the limit."""
    past_the_limit = options.first + options.stride * MOST_FRAMES
    return min(past_the_limit, options.last or past_the_limit)
