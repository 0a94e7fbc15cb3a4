"""Vector outlines: checked, repaired, and one for each object and time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.parallel import in_order
from sthelix_geo._core.ragged import batches, group_offsets, offsets_of
from sthelix_geo._core.shapes.repair import as_multipolygons
from sthelix_geo._core.times import MISSING
from sthelix_geo.errors import InputError, LimitError, counted, warn
from sthelix_geo.ground import Ground
from sthelix_geo.ground.seams import mend
from sthelix_geo.io.tables.cells import NO_ID, RowIds, to_ids
from sthelix_geo.io.tables.table import AREA_DIMENSION, LINE_DIMENSION, Table
from sthelix_geo.io.tables.timefields import row_times
from sthelix_geo.options.inputs import TableOptions

MOST_VERTICES = 10_000_000
_BATCH_VERTICES = 200_000  # checked by one thread at a time: larger batches cost less each, smaller ones share better


@dataclass
class Outlines:
    """The outlines of one input."""

    table: pd.DataFrame
    """Each outline's ``time``, valid ``geometry`` and ``row`` of `fields`, and its ``id`` if the options give ids."""
    fields: pd.DataFrame
    """The input's attributes, without those that gave the time and the id."""
    dated: set[str]
    ground: Ground


def read_outlines(table: Table, options: TableOptions, threads: int | None = None) -> Outlines:
    """The polygons of a table, in order of id and time."""
    geometry = np.asarray(table.geometry, object)
    _refuse_lines(geometry, table.name)
    ids, id_field = _object_ids(table, options)
    time, time_fields = row_times(table, options, ids.codes)
    polygons = _valid_polygons(geometry, table, threads)
    problems = {
        "no geometry": shapely.is_missing(geometry) | shapely.is_empty(geometry),
        "no area": shapely.is_missing(polygons),
        "no time": time == MISSING,
        "no id": ids.codes == NO_ID,
    }
    rows = table.usable_rows(problems)
    rows = rows[np.lexsort((time[rows], ids.codes[rows]))]
    outlines = pd.DataFrame({"time": time[rows], "geometry": polygons[rows], "row": rows})
    if options.id_field or options.single:
        outlines = outlines.assign(id=ids.labels[ids.codes[rows]])
        outlines = _unite_simultaneous(outlines, table.name)
    other_fields = table.fields.drop(columns=[*time_fields, id_field], errors="ignore")
    return Outlines(outlines, other_fields, table.dated, table.ground)


def _refuse_lines(geometry: np.ndarray, name: str) -> None:
    dimensions = shapely.get_dimensions(geometry)
    if LINE_DIMENSION in dimensions and AREA_DIMENSION not in dimensions:
        raise InputError(f"{name} holds lines, and outlines must be polygons. Turn the lines into polygons first.")


def _object_ids(table: Table, options: TableOptions) -> tuple[RowIds, str | None]:
    """The object of each row, and the field that says so. Without such a field, all rows count as one object."""
    count = len(table.fields)
    if not (options.id_field and count):
        return RowIds.of_one_object(count), None
    column = table.id_column(options.id_field)
    return to_ids(column), column.name


def _valid_polygons(geometry: np.ndarray, table: Table, threads: int | None) -> np.ndarray:
    """A valid MultiPolygon for each geometry, or None where it has no area. A warning counts the repairs."""
    vertex_counts = shapely.get_num_coordinates(geometry)
    largest = vertex_counts.max(initial=0)
    if largest > MOST_VERTICES:
        raise LimitError(
            f"{table.name} has an outline of {largest:,} vertices; the limit is {MOST_VERTICES:,}. Simplify it."
        )

    def mend_batch(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        _refuse_if_off_the_earth(geometry[rows], table.ground)
        return mend(geometry[rows], table.ground)

    polygons = np.empty(len(geometry), object)
    was_invalid = np.zeros(len(geometry), bool)
    row_batches = batches(offsets_of(vertex_counts), _BATCH_VERTICES)
    for mended, rows in zip(in_order(mend_batch, row_batches, threads), row_batches, strict=True):
        polygons[rows], was_invalid[rows] = mended
    repaired = was_invalid & ~shapely.is_missing(polygons)
    if repaired.any():
        warn(f"{table.name}: repaired {counted(repaired.sum(), 'invalid polygon')} ({table.rows_text(repaired)}).")
    return polygons


def _refuse_if_off_the_earth(geometry: np.ndarray, ground: Ground) -> None:
    """A wrong CRS shows at the outermost vertices, and is named before anything is repaired."""
    xy = shapely.get_coordinates(geometry)
    if not len(xy):
        return
    x, y = xy.T
    outermost = [x.argmin(), x.argmax(), y.argmin(), y.argmax()]
    ground.lonlat(x[outermost], y[outermost])


def _unite_simultaneous(outlines: pd.DataFrame, name: str) -> pd.DataFrame:
    """Make one outline of the features of one object at one time."""
    offsets = group_offsets(outlines["id"].to_numpy(), outlines["time"].to_numpy())
    starts = offsets[:-1]
    if len(starts) == len(outlines):
        return outlines
    sizes = np.diff(offsets)
    in_pieces = np.flatnonzero(sizes > 1)
    geometry = outlines["geometry"].to_numpy()
    unions = [shapely.union_all(geometry[offsets[group] : offsets[group + 1]]) for group in in_pieces]
    united = geometry[starts]
    united[in_pieces] = as_multipolygons(np.array(unions))
    into = counted(len(in_pieces), "outline")
    warn(f"{name}: united {sizes[in_pieces].sum():,} features of the same object and time into {into}.")
    return outlines.iloc[starts].assign(geometry=united)
