"""Adding new frames or outlines to a record: reading, detecting and tracking."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core import progress
from sthelix_geo._core.ragged import group_offsets
from sthelix_geo._core.times import time_text
from sthelix_geo._core.workers import spread
from sthelix_geo.detect.blobs import Blobs, Found, detect
from sthelix_geo.detect.interest import AreaOfInterest
from sthelix_geo.detect.snapshot import Snapshot
from sthelix_geo.errors import InputError, OptionError, counted, warn
from sthelix_geo.ground import Ground
from sthelix_geo.io.rasters.frames import Frame
from sthelix_geo.io.rasters.pixels import UnreadableFrameError
from sthelix_geo.io.tables.polygons import Outlines
from sthelix_geo.options.helixes import BuildOptions, DetectOptions
from sthelix_geo.pipeline.record import Record
from sthelix_geo.schema.outline_table import OBSERVED_COLUMNS, outline_table
from sthelix_geo.track.dormant import Dormant
from sthelix_geo.track.lineage import fold_merged_shares
from sthelix_geo.track.tracker import Tracker

_GAP_STEPS = 10
_BETWEEN_PAUSES = 10_000  # outlines, with large ones and frames counted as several


class _Detector:
    """Finds the objects of a frame, given its number. A worker is sent this once, and reads its own frames."""

    def __init__(self, frames: list[Frame], options: BuildOptions, ground: Ground, area: AreaOfInterest | None) -> None:
        self.frames, self.ground, self.options = frames, ground, DetectOptions.within(options)
        self.masks = {grid: area.pixels(grid) for grid in {frame.grid for frame in frames}} if area else {}

    def __call__(self, number: int) -> Found | UnreadableFrameError:
        frame = self.frames[number]
        try:
            return detect(frame, self.options, self.ground, self.masks.get(frame.grid))
        except UnreadableFrameError as error:
            return error


def add_frames(record: Record, frames: list[Frame], options: BuildOptions) -> Iterator[None]:
    """Pauses now and then with the record up to date, so that the objects that have ended can be taken out of it."""
    if options.threshold is None:
        raise OptionError("Frames need a `threshold`: pixels at or above it are objects. sthelix info suggests one.")
    new = _unseen_times(record, np.array([frame.time for frame in frames]), "frame")
    frames = [frame for frame in frames if frame.time in new]
    detector = _Detector(frames, options, record.ground, _area_of_interest(record, options))
    ranges: list[tuple[float, float] | None] = []

    def snapshots() -> Iterator[Snapshot]:
        detected = progress.steps(spread(detector, range(len(frames)), options.threads), "Tracking frames", len(frames))
        for found, frame in zip(detected, frames, strict=True):
            if isinstance(found, Found):
                ranges.append(found.value_range)
                yield Blobs(frame.time, record.ground, found.columns, frame.grid, found)
            elif options.skip_unreadable:
                warn(f"{found.reason}, and was skipped.")
            else:
                raise found

    yield from _track(record, snapshots(), new, options)
    if frames and not ranges and not len(record.times):
        raise InputError("The input has no frame that can be read.")
    if ranges and None not in ranges:
        warn(_why_nothing(np.array(ranges), options, frames[0].unit))


def add_outlines(record: Record, outlines: Outlines, options: BuildOptions) -> None:
    """The new rows keep the ``row`` of their attributes."""
    table = outline_table(**outlines.table)
    table["geometry"] = record.ground.convert(table["geometry"].to_numpy(), outlines.ground)
    if area := _area_of_interest(record, options):
        table = area.clip(table)
    if not record.tracked:
        _add_identified(record, table)
        return
    new = _unseen_times(record, np.unique(table["time"]), "time")
    table = table[table["time"].isin(new)].sort_values("time", kind="stable")
    columns, time = (
        {name: table[name].to_numpy() for name in (column.name for column in OBSERVED_COLUMNS)},
        table["time"].to_numpy(),
    )
    groups = group_offsets(time)
    snapshots = (
        Snapshot(int(time[first]), record.ground, {name: values[first:end] for name, values in columns.items()})
        for first, end in itertools.pairwise(groups)
    )
    list(_track(record, progress.steps(snapshots, "Tracking outlines", len(groups) - 1), new, options))


def _area_of_interest(record: Record, options: BuildOptions) -> AreaOfInterest | None:
    source: Any = record.aoi if options.aoi is None else options.aoi
    area = None if source is None else AreaOfInterest(source, record.ground)
    if area and len(record.times) and not (record.aoi and area.shape.equals(record.aoi)):
        raise OptionError("`aoi` differs from the earlier result's. Leave it out when appending, or build afresh.")
    record.aoi = area.shape if area else None
    return area


def _unseen_times(record: Record, times: np.ndarray, noun: str) -> set[int]:
    """A feed may offer old frames again, but tracking cannot go back to take in one that it missed."""
    new = np.setdiff1d(times, record.times)
    if len(new) and len(record.times) and new[0] < record.times[-1]:
        raise InputError(
            f"The {noun} {time_text(new[0])} is earlier than the result's last, {time_text(record.times[-1])}, and "
            "`append` only goes forward. Leave it out, or build afresh from all the input."
        )
    if len(new) < len(times):
        warn(f"Skipped {counted(len(times) - len(new), noun)} that the result already has.")
    return set(new.tolist())


def _add_identified(record: Record, table: pd.DataFrame) -> None:
    earlier = record.outlines
    if len(earlier) and len(table):
        if (earlier["id"].dtype.kind == "i") != (table["id"].dtype.kind == "i"):
            raise InputError("The new ids are not of the kind, numbers or text, of the earlier result's. Build afresh.")
        again = pd.MultiIndex.from_frame(table[["id", "time"]]).isin(pd.MultiIndex.from_frame(earlier[["id", "time"]]))
        if again.any():
            warn(f"Skipped {counted(again.sum(), 'outline')} that the result already has.")
        table = table[~again]
    record.outlines = _joined(earlier, table)
    record.times = np.union1d(record.times, table["time"])


def _joined(earlier: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    if not len(earlier) or not len(new):
        return earlier if len(earlier) else new
    return pd.concat([earlier, new], ignore_index=True)


def _track(record: Record, snapshots: Iterable[Snapshot], times: set[int], options: BuildOptions) -> Iterator[None]:
    steps = np.diff(np.union1d(record.times, np.array(list(times), np.int64))) / 1e6
    max_gap_s = (
        options.max_gap.seconds if options.max_gap else _GAP_STEPS * float(np.median(steps)) if len(steps) else 0
    )
    nesting = record.source == "outlines"
    tracker = Tracker(
        record.ground,
        options.max_speed,
        max_gap_s,
        nesting,
        record.tracks,
        Dormant(record.dormant, record.ground),
        record.next_id,
    )
    seen, waiting = [], 0
    for snapshot in snapshots:
        tracker.add(snapshot)
        seen.append(snapshot.time)
        waiting += 10 + len(snapshot) + shapely.get_num_coordinates(snapshot.columns["geometry"]).sum() // 200
        if waiting > _BETWEEN_PAUSES and not nesting:  # outlines are all in memory anyway
            _take_in(record, tracker, seen)
            seen, waiting = [], 0
            yield
    if seen:
        _take_in(record, tracker, seen)


def _take_in(record: Record, tracker: Tracker, times: list[int]) -> None:
    outlines, events = tracker.flush()
    record.outlines, record.events = fold_merged_shares(
        _joined(record.outlines, outlines), _joined(record.events, events)
    )
    record.tracks, record.dormant, record.next_id = tracker.tracks, tracker.dormant.everything(), tracker.next_id
    record.times = np.append(record.times, times)


def _why_nothing(ranges: np.ndarray, options: BuildOptions, unit: str) -> str:
    if np.isnan(ranges).all():
        return "Every pixel of every frame is nodata, so there are no objects. Check `nodata`, `band` and `aoi`."
    low, high = np.nanmin(ranges), np.nanmax(ranges)
    values = f"The values run from {low:.6g} to {high:.6g}{' ' + unit if unit else ''}"
    if (ranges[:, 1] < options.threshold if options.below else ranges[:, 0] > options.threshold).any():
        return f"{values}, and whole frames pass `threshold` {options.threshold:g}. Choose one within that range."
    for name in ("threshold", "core"):
        limit = getattr(options, name)
        if limit is not None and (limit < low if options.below else limit > high):
            return f"{values}, so none reaches `{name}` {limit:g}. Choose one within that range."
    return f"{values}, but nothing that passes `threshold` {options.threshold:g} is large enough. Lower `min_area`."
