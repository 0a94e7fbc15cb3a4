"""Any source of tracks as checked fixes, and those fixes unrolled a batch at a time."""

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import geopandas as gpd
import shapely

from sthelix_geo._core.ragged import batches
from sthelix_geo.helixset import HelixSet, read_input
from sthelix_geo.io.formats import FORMATS, Content, InputFormat, format_in_memory, format_of, options_for_readers
from sthelix_geo.io.results.stored import MetaKey, read_meta
from sthelix_geo.io.sources import expand, items_of
from sthelix_geo.io.tables.points import Fixes, read_points
from sthelix_geo.movement.unrolled import UnrolledTracks, unroll
from sthelix_geo.options.inputs import TableOptions
from sthelix_geo.schema.helixes import HELIXES

_FIXES_AT_ONCE = 100_000  # the size of a batch: larger ones take more memory, and smaller ones more time


def read_tracks(source: Any, options: TableOptions) -> Fixes:
    """Points as `read_points` takes them, or the centres of helixes, given as a `HelixSet` or as its file."""
    if not _holds_helixes(source, options):
        return read_points(source, options)
    item = _only_item(source)
    helixes = item if isinstance(item, HelixSet) else read_input(item)
    return _read_centres(helixes)


def refuse_unused_reading(options: TableOptions, *sources: Any, still_used: Collection[str] = ()) -> None:
    """Refuse the options of reading if all the ``sources`` are helixes, whose ids, times and CRS are settled.

    ``still_used`` names those that the caller also needs for something else.
    """
    names = [item.name for item in TableOptions.declared() if item.name not in still_used]
    if options.chosen.isdisjoint(names):
        return
    if all(_holds_helixes(source, options) for source in sources):
        options.refuse_chosen(names, "helixes")


def options_for_sources(options: TableOptions, *sources: Any) -> TableOptions:
    """The options with which to read each of several sources. One is refused only if it can apply to none of them."""
    refuse_unused_reading(options, *sources)
    tables = [source for source in sources if not _holds_helixes(source, options)]
    if len(tables) > 1:  # one may hold dates, and another text or numbers
        options = replace(options, chosen=options.chosen - {"time_format", "time_unit", "start", "step"})
    format_options = {name for entry in FORMATS for name in entry.options}
    if options.chosen.isdisjoint(format_options):
        return options
    return options_for_readers(options, [entry for source in tables for entry in _formats_of(source)])


def track_batches(fixes: Fixes) -> list[slice]:
    """Batches of whole tracks. No tracks make one empty batch, so that the layers still get their fields."""
    return batches(fixes.offsets, _FIXES_AT_ONCE) or [slice(0, 0)]


def unroll_batch(fixes: Fixes, batch: slice) -> UnrolledTracks:
    """The tracks of one batch on their planes."""
    offsets = fixes.offsets[batch.start : batch.stop + 1]
    rows = slice(offsets[0], offsets[-1])
    return unroll(fixes.time[rows], fixes.lon[rows], fixes.lat[rows], offsets - offsets[0], fixes.ground.surface)


def _only_item(source: Any) -> Any:
    """A command gives even one path as a list."""
    items = items_of(source)
    return items[0] if len(items) == 1 else source


def _formats_of(source: Any) -> list[InputFormat]:
    in_memory = format_in_memory(source, Content.TABLE)
    if in_memory is not None:
        return [in_memory]
    return [format_of(file, Content.TABLE) for file in expand(source, frames=False)]


def _holds_helixes(source: Any, options: TableOptions) -> bool:
    """Whether a source is read as helixes. With `layer`, that layer of a file of helixes is read as plain points."""
    item = _only_item(source)
    if isinstance(item, HelixSet):
        return True
    if options.layer or not isinstance(item, str | os.PathLike):
        return False
    meta = read_meta(Path(item))
    return meta is not None and meta[MetaKey.KIND] == HELIXES.name


def _read_centres(helixes: HelixSet) -> Fixes:
    """The centres of the outlines or, for helixes that were built from points, the nodes."""
    if len(helixes.outlines):
        rows = helixes.outlines
        x, y = helixes.ground.xy(rows["lon"].to_numpy(), rows["lat"].to_numpy())
        centres = shapely.points(x, y)
    else:
        rows = helixes.nodes
        centres = shapely.force_2d(rows.geometry.to_numpy())
    columns = {"id": rows["id"].array, "time": rows["time"].array}
    points = gpd.GeoDataFrame(columns, geometry=gpd.array.GeometryArray(centres, crs=helixes.ground.crs))
    fixes = read_points(points, TableOptions(id_field="id", time_field="time"))
    return replace(fixes, files=helixes.files)
