"""Any source as the parts of a result: one for a table, and one now and then for a long series of frames."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sthelix_geo._core.ragged import group_offsets, owners
from sthelix_geo._core.times import time_text
from sthelix_geo.detect.interest import AreaOfInterest
from sthelix_geo.errors import InputError, counted, listed, warn
from sthelix_geo.helixset import HelixSet
from sthelix_geo.io.rasters.frames import open_frames
from sthelix_geo.io.sources import holds_frames
from sthelix_geo.io.tables.fields import constant_attributes
from sthelix_geo.io.tables.points import read_points
from sthelix_geo.io.tables.polygons import Outlines, read_outlines
from sthelix_geo.io.tables.table import Table, read_table
from sthelix_geo.options.helixes import BuildOptions, DetectOptions
from sthelix_geo.pipeline.append import finished, record_of, still_constant
from sthelix_geo.pipeline.assemble import helixes_from_fixes
from sthelix_geo.pipeline.attributes import carried_names
from sthelix_geo.pipeline.derive import Deriver
from sthelix_geo.pipeline.observe import add_frames, add_outlines
from sthelix_geo.pipeline.record import Record
from sthelix_geo.schema.outline_table import NO_ROW


def parts_of(source: Any, files: list[Path], options: BuildOptions, earlier: HelixSet | None) -> Iterator[HelixSet]:
    """Each object is in one part. If the source adds nothing to an ``earlier`` result, that is the last part."""
    record = None if earlier is None else record_of(earlier)
    # The settings of an earlier result that is empty so far were made up, and bind nothing.
    shaping = replace(options, z_scale=earlier.meta["z_per_s"], crs=earlier.crs) if earlier else options
    if earlier is not None and record is not None:
        yield finished(earlier, record.outlines["id"])
    if holds_frames(source, files, options.threshold is not None):
        shift = record.calendar_shift if record else None
        frames = open_frames(source, options, skip_unreadable=options.skip_unreadable, calendar_shift=shift)
        record = _of_kind(record or Record.new("frames", frames[0].grid.ground, tracked=True), "frames")
        record.calendar_shift, known = frames[0].calendar and frames[0].calendar[1], len(record.times)
        deriver = Deriver(record, shaping, options)
        for _ in add_frames(record, frames, options):
            if (part := deriver.ended(frames[-1].time)) is not None:
                yield part
        yield earlier if earlier is not None and len(record.times) == known else deriver.rest()
        return
    table = read_table(source, options)
    if unused := [f"`{item.name}`" for item in DetectOptions.declared() if getattr(options, item.name) != item.default]:
        warn(f"{table.name} holds no raster frames, so {listed(unused)} had no effect.")
    if table.holds_points:
        if record:
            raise InputError("Points cannot take an `append`. Build again from all of them.")
        yield _from_points(table, options)
    else:
        record = _of_kind(
            record or Record.new("outlines", table.ground, tracked=not (options.id_field or options.single)), "outlines"
        )
        yield _from_outlines(table, Deriver(record, shaping, options), earlier)


def _of_kind(record: Record, source: str) -> Record:
    if record.source != source:
        raise InputError(f"The earlier result was built from {record.source}, so it cannot `append` {source}.")
    return record


def _from_points(table: Table, options: BuildOptions) -> HelixSet:
    fixes = read_points(table, options)
    if options.aoi is not None:
        fixes = fixes.where(AreaOfInterest(options.aoi, fixes.ground).holds(fixes.x, fixes.y))
    if options.min_lifetime:
        lasting = (
            fixes.time[fixes.offsets[1:] - 1] - fixes.time[fixes.offsets[:-1]]
        ) / 1e6 >= options.min_lifetime.seconds
        if len(lasting) and not lasting.any():
            warn(f"None of the {counted(len(lasting), 'track')} lasts for `min_lifetime` {options.min_lifetime}.")
        fixes = fixes.where(lasting[owners(fixes.offsets)])
    return replace(helixes_from_fixes(fixes, options), files=fixes.files)


def _from_outlines(table: Table, deriver: Deriver, earlier: HelixSet | None) -> HelixSet:
    record, options = deriver.record, deriver.stored
    known, outlines = (len(record.outlines), len(record.times)), read_outlines(table, options, options.threads)
    add_outlines(record, outlines, options)
    if earlier is not None and known == (len(record.outlines), len(record.times)):
        return earlier
    if earlier and record.times[0] < earlier.meta["epoch_us"]:
        raise InputError(
            f"{time_text(record.times[0])} is before the earlier result begins, and `append` only goes forward."
        )
    attributes = _attributes(record.outlines, outlines)
    return replace(
        deriver.rest(still_constant(earlier, attributes) if earlier else attributes), files=tuple(table.files)
    )


def _attributes(recorded: pd.DataFrame, outlines: Outlines) -> pd.DataFrame:
    """The fields that are constant within each object, over its new outlines."""
    new = recorded.loc[recorded["row"] != NO_ROW, ["id", "row"]].sort_values("id", kind="stable")
    offsets = group_offsets(new["id"].to_numpy())
    constant = constant_attributes(outlines.fields, new["row"].to_numpy(np.int64), offsets, outlines.dated)
    return carried_names(constant).set_axis(new["id"].to_numpy()[offsets[:-1]])
