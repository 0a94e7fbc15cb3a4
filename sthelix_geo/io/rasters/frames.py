"""Any raster source as frames in time order, none of them read yet."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sthelix_geo._core import progress
from sthelix_geo._core.units import MICROS_PER_DAY
from sthelix_geo.errors import InputError, warn
from sthelix_geo.io.formats import Content, InputFormat, format_in_memory, format_of, options_for_readers
from sthelix_geo.io.rasters.frametimes import frame_times
from sthelix_geo.io.rasters.pixels import Frame, GridCache, ModelCalendar, UnreadableFrameError
from sthelix_geo.io.sources import expand
from sthelix_geo.options.inputs import FrameOptions


class _Input(NamedTuple):
    source: Any
    """A path, or an object in memory."""
    format: InputFormat


def open_frames(
    source: Any, options: FrameOptions, *, skip_unreadable: bool = False, calendar_shift: int | None = None
) -> list[Frame]:
    """List the frames of paths or of an xarray object. An option that none of their formats takes is refused.

    A model's calendar has days that the real one lacks. Its frames keep their true spacing, and the first its date.
    To carry on an earlier run, all are instead moved by that run's ``calendar_shift``, in microseconds.
    """
    inputs = _inputs(source)
    listing = _list_frames(inputs, options, skip_unreadable)
    frames = [frame for frame in listing if frame is not None]
    if not frames:
        raise InputError("The input has no frame that can be read.")
    _warn_of_mixed_quantities(frames)
    if frames[0].calendar and not options.step:
        frames = _on_the_real_calendar(frames, calendar_shift)
    times = _times(frames, listing, options)
    _refuse_unused_start(options, inputs)
    frames = [replace(frame, time=int(time), nodata=options.nodata) for frame, time in zip(frames, times, strict=True)]
    return sorted(frames, key=lambda frame: frame.time)


def _inputs(source: Any) -> list[_Input]:
    in_memory = format_in_memory(source, Content.FRAMES)
    if in_memory is not None:
        return [_Input(source, in_memory)]
    return [_Input(file, format_of(file, Content.FRAMES)) for file in expand(source, frames=True)]


def _list_frames(inputs: list[_Input], options: FrameOptions, skip_unreadable: bool) -> list[Frame | None]:
    """The frames in the order of their files, with None for each file that was skipped."""
    options = options_for_readers(options, [item.format for item in inputs])
    grids: GridCache = {}
    alone = len(inputs) == 1
    listing: list[Frame | None] = []
    for item in progress.steps(inputs, "Listing frames", len(inputs)):
        try:
            listing += item.format.read(item.source, options, grids, alone)
        except UnreadableFrameError as error:
            if not skip_unreadable:
                raise
            warn(f"{error.reason}, and was skipped.")
            listing.append(None)
    return listing


def _times(frames: list[Frame], listing: list[Frame | None], options: FrameOptions) -> np.ndarray:
    if options.step and options.start is not None:  # a skipped file keeps its place in the series
        all_times = frame_times(names=[""] * len(listing), stated=[], tags=[], options=options)
        return all_times[[frame is not None for frame in listing]]
    return frame_times(
        names=[frame.name for frame in frames],
        stated=[frame.time for frame in frames],
        tags=[frame.tag for frame in frames],
        options=options,
    )


def _refuse_unused_start(options: FrameOptions, inputs: list[_Input]) -> None:
    """Without ``step``, ``start`` is only the zero of numeric times, which a format has if it takes ``time_unit``."""
    if options.step or any("time_unit" in item.format.options for item in inputs):
        return
    options.refuse_chosen(["start"], f"{inputs[0].format.name} without `step`")


def _warn_of_mixed_quantities(frames: list[Frame]) -> None:
    first = frames[0]
    for frame in frames:
        if frame.variable != first.variable or frame.unit != first.unit:
            warn(f"{_quantity(first)}, and {_quantity(frame)}. One `threshold` is applied to both as they are.")
            return


def _quantity(frame: Frame) -> str:
    return f"{frame.name} holds {frame.variable or 'values'} in {frame.unit or 'no unit'}"


def _on_the_real_calendar(frames: list[Frame], shift: int | None) -> list[Frame]:
    """Move all frames by one ``shift``: by default, that which gives the first its nearest real date."""
    first = min(frames, key=lambda frame: frame.time)
    name = first.calendar.name if first.calendar else ""
    offsets = []  # from each frame's time on the model's calendar to its nearest real date
    for frame in frames:
        if frame.calendar is None or frame.calendar.name != name:
            raise InputError(
                f"{first.name} has the {name} calendar, and other frames have not. Give frames of one calendar."
            )
        offsets.append(frame.calendar.micros - frame.time)
        if frame is first and shift is None:
            shift = offsets[-1]
    assert shift is not None
    drift = max(abs(shift - offset) for offset in offsets)
    if drift:
        drift_days = drift / MICROS_PER_DAY
        warn(f"The {name} calendar keeps its elapsed times, so its dates drift by up to {drift_days:.0f} d.")
    return [replace(frame, time=frame.time + shift, calendar=ModelCalendar(name, shift)) for frame in frames]
