"""Adding new frames or outlines to a record: reading, detecting and tracking."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from sthelix_geo._core import progress
from sthelix_geo._core.ragged import group_offsets
from sthelix_geo._core.times import time_text
from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo._core.workers import spread
from sthelix_geo.detect.blobs import Blobs, Detection, detect
from sthelix_geo.detect.detector import Detector, ValueRange
from sthelix_geo.detect.interest import AreaOfInterest
from sthelix_geo.detect.registry import detector_for
from sthelix_geo.detect.snapshot import Snapshot
from sthelix_geo.errors import InputError, OptionError, counted, warn
from sthelix_geo.ground import Ground
from sthelix_geo.io.rasters.pixels import Frame, UnreadableFrameError
from sthelix_geo.io.tables.polygons import Outlines
from sthelix_geo.options.helixes import BuildOptions
from sthelix_geo.pipeline.record import Record, outline_weight
from sthelix_geo.schema.outline_table import OBSERVED_COLUMNS, outline_table
from sthelix_geo.track.dormant import Dormant
from sthelix_geo.track.lineage import fold_merged_shares
from sthelix_geo.track.tracker import Tracker

_DEFAULT_GAP_STEPS = 10  # median time steps: this bridges a few missed scans, and not a day's outage
_WEIGHT_BETWEEN_PAUSES = 10_000  # outlines: fewer would save memory, at the cost of more time in pandas
_FRAME_WEIGHT = 10  # outlines: so that a long series of empty frames pauses too


class _FrameReader:
    """Finds the objects of a frame, given its number. A worker is sent this once, and reads its own frames."""

    def __init__(self, frames: list[Frame], detector: Detector, ground: Ground, area: AreaOfInterest | None) -> None:
        self.frames = frames
        self.detector = detector
        self.ground = ground
        grids = {frame.grid for frame in frames}
        self.inside = {grid: area.pixels(grid) for grid in grids} if area else {}

    def __call__(self, number: int) -> Detection | UnreadableFrameError:
        frame = self.frames[number]
        try:
            return detect(frame, self.detector, self.ground, self.inside.get(frame.grid))
        except UnreadableFrameError as error:  # returned and not raised, since the run may go on without the frame
            return error


def add_frames(record: Record, frames: list[Frame], options: BuildOptions) -> Iterator[None]:
    """Track the frames that the record has not seen.

    It pauses now and then with the record up to date, so that the objects that have ended can be taken out of it.
    """
    detector = detector_for(options)
    new_times = _new_times(record, np.array([frame.time for frame in frames]), "frame")
    frames = [frame for frame in frames if frame.time in new_times]
    reader = _FrameReader(frames, detector, record.ground, _area_of_interest(record, options))
    value_ranges: list[ValueRange | None] = []

    def snapshots() -> Iterator[Snapshot]:
        detections = spread(reader, range(len(frames)), options.threads)
        for detection, frame in zip(progress.steps(detections, "Tracking frames", len(frames)), frames, strict=True):
            if isinstance(detection, Detection):
                value_ranges.append(detection.value_range)
                yield Blobs(frame.time, record.ground, detection.columns, frame.grid, detection)
            elif options.skip_unreadable:
                warn(f"{detection.reason}, and was skipped.")
            else:
                raise detection

    yield from _track_with_pauses(record, _tracker(record, new_times, options), snapshots())
    if frames and not value_ranges and not len(record.times):
        raise InputError("The input has no frame that can be read.")
    suspect = [value_range for value_range in value_ranges if value_range is not None]
    if suspect and len(suspect) == len(value_ranges):
        warn(_why_nothing(suspect, detector, frames[0].unit))


def add_outlines(record: Record, outlines: Outlines, options: BuildOptions) -> None:
    """Add the outlines that the record has not seen. The new rows keep the ``row`` of their attributes."""
    table = outline_table(**outlines.table)
    table["geometry"] = record.ground.convert(table["geometry"].to_numpy(), outlines.ground)
    area = _area_of_interest(record, options)
    if area:
        table = area.clip(table)
    if record.tracked:
        _track_outlines(record, table, options)
    else:
        _add_identified(record, table)


def _area_of_interest(record: Record, options: BuildOptions) -> AreaOfInterest | None:
    """The area that the options give, or else the one that the record keeps."""
    source = record.aoi if options.aoi is None else options.aoi
    if source is None:
        return None
    area = AreaOfInterest(source, record.ground)
    is_unchanged = record.aoi is not None and area.shape.equals(record.aoi)
    if len(record.times) and not is_unchanged:
        raise OptionError("`aoi` differs from the earlier result's. Leave it out when appending, or build afresh.")
    record.aoi = area.shape
    return area


def _new_times(record: Record, times: np.ndarray, noun: str) -> set[int]:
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
    """Add outlines whose ids the input gave."""
    earlier = record.outlines
    if len(earlier) and len(table):
        if pd.api.types.is_integer_dtype(earlier["id"]) != pd.api.types.is_integer_dtype(table["id"]):
            raise InputError("The new ids are not of the kind, numbers or text, of the earlier result's. Build afresh.")
        known = pd.MultiIndex.from_frame(earlier[["id", "time"]])
        is_known = pd.MultiIndex.from_frame(table[["id", "time"]]).isin(known)
        if is_known.any():
            warn(f"Skipped {counted(is_known.sum(), 'outline')} that the result already has.")
        table = table[~is_known]
    record.outlines = _concat(earlier, table)
    record.times = np.union1d(record.times, table["time"])


def _track_outlines(record: Record, table: pd.DataFrame, options: BuildOptions) -> None:
    """Track outlines without ids. They are all in memory anyway, so there is no pause."""
    new_times = _new_times(record, np.unique(table["time"]), "time")
    table = table[table["time"].isin(new_times)].sort_values("time", kind="stable")
    time = table["time"].to_numpy()
    columns = {column.name: table[column.name].to_numpy() for column in OBSERVED_COLUMNS}
    offsets = group_offsets(time)
    tracker = _tracker(record, new_times, options)
    for first, end in progress.steps(itertools.pairwise(offsets), "Tracking outlines", len(offsets) - 1):
        seen = {name: values[first:end] for name, values in columns.items()}
        tracker.add(Snapshot(int(time[first]), record.ground, seen))
    _update_record(record, tracker, sorted(new_times))


def _tracker(record: Record, new_times: set[int], options: BuildOptions) -> Tracker:
    """A tracker that goes on from where the record stands."""
    if options.max_gap:
        max_gap_s = options.max_gap.seconds
    else:
        all_times = np.union1d(record.times, np.array(list(new_times), np.int64))
        steps_s = np.diff(all_times) / MICROS_PER_S
        max_gap_s = _DEFAULT_GAP_STEPS * float(np.median(steps_s)) if len(steps_s) else 0
    return Tracker(
        ground=record.ground,
        max_speed=options.max_speed,
        max_gap_s=max_gap_s,
        nesting=record.source == "outlines",
        tracks=record.tracks,
        dormant=Dormant(record.dormant, record.ground),
        next_id=record.next_id,
    )


def _track_with_pauses(record: Record, tracker: Tracker, snapshots: Iterable[Snapshot]) -> Iterator[None]:
    times = []
    weight = 0
    for snapshot in snapshots:
        tracker.add(snapshot)
        times.append(snapshot.time)
        weight += _FRAME_WEIGHT + outline_weight(snapshot.columns["geometry"])
        if weight > _WEIGHT_BETWEEN_PAUSES:
            _update_record(record, tracker, times)
            times = []
            weight = 0
            yield
    _update_record(record, tracker, times)


def _update_record(record: Record, tracker: Tracker, times: list[int]) -> None:
    """Move into the record what the tracker has found at these ``times``, and its state."""
    if not times:
        return
    outlines, events = tracker.flush()
    outlines = _concat(record.outlines, outlines)
    events = _concat(record.events, events)
    record.outlines, record.events = fold_merged_shares(outlines, events)
    record.tracks = tracker.tracks
    record.dormant = tracker.dormant.everything()
    record.next_id = tracker.next_id
    record.times = np.append(record.times, times)


def _concat(earlier: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """An empty table is left out, so that it has no say in the types of the columns."""
    if not len(earlier):
        return new
    if not len(new):
        return earlier
    return pd.concat([earlier, new], ignore_index=True)


def _why_nothing(ranges: list[ValueRange], detector: Detector, unit: str) -> str:
    if np.isnan(ranges).all():
        return "Every pixel of every frame is nodata, so there are no objects. Check `nodata`, `aoi` and the band."
    extent = f"{np.nanmin(ranges):.6g} to {np.nanmax(ranges):.6g} {unit}".strip()
    return f"The values run from {extent}, {detector.why_nothing(ranges)}"
