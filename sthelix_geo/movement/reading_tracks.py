"""Any source of tracks as checked fixes, and those fixes unrolled a batch at a time."""

import dataclasses
import os
from pathlib import Path
from typing import Any

import shapely

from sthelix_geo._core.ragged import batches
from sthelix_geo.ground.spacetime import layer
from sthelix_geo.helixset import HelixSet, read_file
from sthelix_geo.io.results.stored import read_meta
from sthelix_geo.io.tables.points import Fixes, read_points
from sthelix_geo.movement.unrolled import Tracks, unrolled
from sthelix_geo.options.inputs import TableOptions

_FIXES_AT_ONCE = 100_000


def read_tracks(source: Any, options: TableOptions) -> Fixes:
    """Points as `read_points` takes them, or the centres of helixes, given as a `HelixSet` or as its file."""
    only = source[0] if isinstance(source, list | tuple) and len(source) == 1 else source
    named = isinstance(only, str | os.PathLike) and not options.layer
    if named and (read_meta(Path(only)) or {}).get("kind") == "helixes":
        only = dataclasses.replace(read_file(only), files=(Path(only),))
    if not isinstance(only, HelixSet):
        return read_points(source, options)
    if len(only.outlines):
        rows = only.outlines
        centres = shapely.points(*only.ground.xy(rows["lon"].to_numpy(), rows["lat"].to_numpy()))
    else:
        rows = only.nodes
        centres = shapely.force_2d(rows.geometry.to_numpy())
    points = layer({"id": rows["id"].array, "time": rows["time"].array}, centres, only.ground)
    return dataclasses.replace(read_points(points, TableOptions(id_field="id", time_field="time")), files=only.files)


def parts_of(fixes: Fixes) -> list[slice]:
    """Batches of whole tracks. No tracks make one empty batch, so that the layers still get their fields."""
    return batches(fixes.offsets, _FIXES_AT_ONCE) or [slice(0, 0)]


def tracks_of(fixes: Fixes, part: slice) -> Tracks:
    offsets = fixes.offsets[part.start : part.stop + 1]
    rows = slice(offsets[0], offsets[-1])
    return unrolled(fixes.time[rows], fixes.lon[rows], fixes.lat[rows], offsets - offsets[0], fixes.ground.surface)
