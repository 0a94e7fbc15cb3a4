"""Any source as the parts of a result: one for a table, and one now and then for a long series of frames."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from sthelix_geo._core.ragged import owners
from sthelix_geo._core.times import time_text
from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.detect.interest import AreaOfInterest
from sthelix_geo.detect.registry import asks_for_detection
from sthelix_geo.errors import InputError, OptionError, counted, warn
from sthelix_geo.ground import Ground
from sthelix_geo.helixset import HelixSet
from sthelix_geo.io.rasters.frames import open_frames
from sthelix_geo.io.sources import holds_frames
from sthelix_geo.io.tables.points import read_points
from sthelix_geo.io.tables.polygons import read_outlines
from sthelix_geo.io.tables.table import Table, read_table
from sthelix_geo.options.helixes import BuildOptions
from sthelix_geo.options.scopes import InputKind
from sthelix_geo.pipeline.append import finished_part, record_of
from sthelix_geo.pipeline.assemble import helixes_from_fixes
from sthelix_geo.pipeline.attributes import attributes_by_object, still_constant
from sthelix_geo.pipeline.derive import Deriver
from sthelix_geo.pipeline.observe import add_frames, add_outlines
from sthelix_geo.pipeline.record import Record, Source
from sthelix_geo.schema.helixes import HELIX_LAYER_NAMES


def build_parts(source: Any, files: list[Path], options: BuildOptions, earlier: HelixSet | None) -> Iterator[HelixSet]:
    """Each object is in one part. If the source adds nothing to an ``earlier`` result, that is the last part."""
    record = None
    if earlier is not None:
        record = record_of(earlier)
        yield finished_part(earlier, record.outlines["id"])
    if holds_frames(source, files, asks_for_detection(options)):
        yield from _from_frames(source, options, record, earlier)
        return
    table = read_table(source, options)
    if not table.holds_points:
        yield _from_outlines(table, options, record, earlier)
    elif earlier is None:
        yield _from_points(table, options)
    else:
        raise InputError("Points cannot take an `append`. Build again from all of them.")


def concat_parts(parts: list[HelixSet]) -> HelixSet:
    """The parts of one result as a whole. The last has the record, and says which attributes are left."""
    if len(parts) == 1:
        return parts[0]
    layers: dict[str, Any] = {}
    for name in HELIX_LAYER_NAMES:
        pieces = [part.layers[name] for part in parts]
        filled = [piece for piece in pieces if len(piece)] or pieces[-1:]  # an empty one may have other types
        layers[name] = pd.concat(filled).sort_values("id", kind="stable", ignore_index=True)
        if name == "spines":
            layers[name] = layers[name][filled[-1].columns]
    return replace(parts[-1], **layers, extras=parts[0].extras)


def _record_for(source: Source, ground: Ground, earlier: Record | None, *, tracked: bool) -> Record:
    """A new record, or the earlier one if this input can carry it on."""
    if earlier is None:
        return Record.new(source, ground, tracked=tracked)
    if earlier.source != source:
        raise InputError(f"The earlier result was built from {earlier.source}, so it cannot `append` {source}.")
    if len(earlier.times) and earlier.tracked and not tracked:
        raise OptionError("The earlier result's ids come from tracking. Leave out `id_field`, or build afresh.")
    return replace(earlier, tracked=tracked)


def _from_frames(
    source: Any, options: BuildOptions, record: Record | None, earlier: HelixSet | None
) -> Iterator[HelixSet]:
    options.refuse_inapplicable(InputKind.FRAMES)
    calendar_shift = record.calendar_shift if record else None
    frames = open_frames(source, options, skip_unreadable=options.skip_unreadable, calendar_shift=calendar_shift)
    record = _record_for("frames", frames[0].grid.ground, record, tracked=True)
    calendar = frames[0].calendar
    record.calendar_shift = calendar.micros if calendar else None
    times_before = len(record.times)
    deriver = Deriver(record, options, earlier)
    for _pause in add_frames(record, frames, options):
        part = deriver.ended(last_time=frames[-1].time)
        if part is not None:
            yield part
    if earlier is not None and len(record.times) == times_before:
        yield earlier
    else:
        yield deriver.rest()


def _from_outlines(table: Table, options: BuildOptions, record: Record | None, earlier: HelixSet | None) -> HelixSet:
    has_ids = bool(options.id_field or options.single)
    options.refuse_inapplicable(InputKind.OUTLINES_WITH_IDS if has_ids else InputKind.OUTLINES)
    record = _record_for("outlines", table.ground, record, tracked=not has_ids)
    size_before = (len(record.outlines), len(record.times))
    outlines = read_outlines(table, options, options.threads)
    add_outlines(record, outlines, options)
    if earlier is not None and (len(record.outlines), len(record.times)) == size_before:
        return earlier

    attributes = attributes_by_object(record.outlines, outlines)
    if earlier is not None and len(earlier):
        if record.times[0] < earlier.meta["epoch_us"]:
            raise InputError(
                f"{time_text(record.times[0])} is before the earlier result begins, and `append` only goes forward."
            )
        attributes = still_constant(earlier.spines, attributes)
    helixes = Deriver(record, options, earlier).rest(attributes)
    return replace(helixes, files=tuple(table.files))


def _from_points(table: Table, options: BuildOptions) -> HelixSet:
    options.refuse_inapplicable(InputKind.POINTS)
    fixes = read_points(table, options)
    if options.aoi is not None:
        area = AreaOfInterest(options.aoi, fixes.ground)
        fixes = fixes.where(area.holds(fixes.x, fixes.y))
    if options.min_lifetime:
        first_time = fixes.time[fixes.offsets[:-1]]
        last_time = fixes.time[fixes.offsets[1:] - 1]
        is_long_lived = (last_time - first_time) / MICROS_PER_S >= options.min_lifetime.seconds
        if len(is_long_lived) and not is_long_lived.any():
            tracks = counted(len(is_long_lived), "track")
            warn(f"None of the {tracks} lasts for `min_lifetime` {options.min_lifetime}.")
        fixes = fixes.where(is_long_lived[owners(fixes.offsets)])
    return replace(helixes_from_fixes(fixes, options), files=fixes.files)
