"""Any raster source as frames in time order, none of them read yet."""

from dataclasses import replace
from typing import Any

from sthelix_geo._core import progress
from sthelix_geo.errors import InputError, warn
from sthelix_geo.ground.grid import Grid
from sthelix_geo.io.rasters.cf import netcdf_frames, xarray_frames
from sthelix_geo.io.rasters.frametimes import frame_times
from sthelix_geo.io.rasters.gdal import raster_frames
from sthelix_geo.io.rasters.pixels import Frame, Pixels, UnreadableFrameError
from sthelix_geo.io.sources import NETCDF, expand, suffix_of
from sthelix_geo.options.inputs import FrameOptions

__all__ = ["Frame", "Pixels", "open_frames"]


def open_frames(
    source: Any, options: FrameOptions, *, skip_unreadable: bool = False, calendar_shift: int | None = None
) -> list[Frame]:
    """List the frames of paths or of an xarray object.

    A model's calendar has days that never were. Its frames keep their true spacing, and the first its date; or, to
    carry on an earlier run, all are moved by that run's ``calendar_shift``.
    """
    listing = xarray_frames(source, options) if hasattr(source, "dims") else _listing(source, options, skip_unreadable)
    frames = [frame for frame in listing if frame]
    if not frames:
        raise InputError("The input has no frame that can be read.")
    if other := next((f for f in frames if (f.variable, f.unit) != (frames[0].variable, frames[0].unit)), None):
        first, second = (
            f"{f.name} holds {f.variable or 'values'} in {f.unit or 'no unit'}" for f in (frames[0], other)
        )
        warn(f"{first}, and {second}. One `threshold` is applied to both as they are.")
    if frames[0].calendar and not options.step:
        frames = _on_the_real_calendar(frames, calendar_shift)
    if options.step and options.start is not None:  # a damaged file keeps its place in the series
        times = frame_times([""] * len(listing), [], [], options)[[frame is not None for frame in listing]]
    else:
        times = frame_times([f.name for f in frames], [f.time for f in frames], [f.tag for f in frames], options)
    frames = [replace(frame, time=int(time), nodata=options.nodata) for frame, time in zip(frames, times, strict=True)]
    return sorted(frames, key=lambda frame: frame.time)


def _listing(source: Any, options: FrameOptions, skip_unreadable: bool) -> list[Frame | None]:
    files, grids = expand(source, frames=True), dict[Any, Grid]()
    frames: list[Frame | None] = []
    for file in progress.steps(files, "Listing frames", len(files)):
        read = netcdf_frames if suffix_of(file) in NETCDF else raster_frames
        try:
            frames += read(file, options, grids, len(files) == 1)
        except UnreadableFrameError as error:
            if not skip_unreadable:
                raise
            warn(f"{error.reason}, and was skipped.")
            frames.append(None)
    return frames


def _on_the_real_calendar(frames: list[Frame], shift: int | None) -> list[Frame]:
    first = min(frames, key=lambda frame: frame.time)
    name, date = first.calendar or ("", 0)
    if any(not frame.calendar or frame.calendar[0] != name for frame in frames):
        raise InputError(
            f"{first.name} has the {name} calendar, and other frames have not. Give frames of one calendar."
        )
    shift = date - first.time if shift is None else shift
    drift = max(abs(frame.time + shift - frame.calendar[1]) for frame in frames if frame.calendar)
    if drift:
        warn(f"The {name} calendar keeps its elapsed times, so its dates drift by up to {drift / 864e8:.0f} d.")
    return [replace(frame, time=frame.time + shift, calendar=(name, shift)) for frame in frames]
