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
from sthelix_geo.io.tables.cells import to_ids
from sthelix_geo.io.tables.fields import row_times
from sthelix_geo.io.tables.table import Table
from sthelix_geo.options.inputs import TableOptions

MOST_VERTICES = 10_000_000


@dataclass
class Outlines:
    """``table`` has ``time``, a valid ``geometry``, the ``row`` of ``fields`` that it came from, and perhaps ``id``."""

    table: pd.DataFrame
    fields: pd.DataFrame
    dated: set[str]
    ground: Ground


def read_outlines(table: Table, options: TableOptions, threads: int | None = None) -> Outlines:
    geometry, count = np.asarray(table.geometry, object), len(table.fields)
    dimensions = shapely.get_dimensions(geometry)
    if 1 in dimensions and 2 not in dimensions:
        raise InputError(
            f"{table.name} holds lines, and outlines must be polygons. Turn the lines into polygons first."
        )
    named = table.id_column(options.id_field) if options.id_field and count else None
    codes, ids = (np.zeros(count, np.int64), np.ones(1, np.int64)) if named is None else to_ids(named)
    time, used = row_times(table, options, codes)
    empty = shapely.is_missing(geometry) | shapely.is_empty(geometry)
    polygons = _valid(geometry, table, threads)
    problems = {
        "no geometry": empty,
        "no area": shapely.is_missing(polygons),
        "no time": time == MISSING,
        "no id": codes < 0,
    }
    rows = np.flatnonzero(table.leave_out(problems))
    rows = rows[np.lexsort((time[rows], codes[rows]))]
    result = pd.DataFrame({"time": time[rows], "geometry": polygons[rows], "row": rows})
    if options.id_field or options.single:
        result = _united(result.assign(id=ids[codes[rows]]), table.name)
    return Outlines(
        result,
        table.fields.drop(columns=[*used, getattr(named, "name", None)], errors="ignore"),
        table.dated,
        table.ground,
    )


def _valid(geometry: np.ndarray, table: Table, threads: int | None) -> np.ndarray:
    sizes = shapely.get_num_coordinates(geometry)
    if sizes.max(initial=0) > MOST_VERTICES:
        raise LimitError(
            f"{table.name} has an outline of {sizes.max():,} vertices; the limit is {MOST_VERTICES:,}. Simplify it."
        )

    def check(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        xy = shapely.get_coordinates(geometry[rows])
        if len(xy):  # a wrong CRS shows at the extremes, and is named before anything is repaired
            extremes = [end(axis) for axis in xy.T for end in (np.argmin, np.argmax)]
            table.ground.lonlat(*xy[extremes].T)
        return mend(geometry[rows], table.ground)

    parts = list(in_order(check, batches(offsets_of(sizes), 200_000), threads))
    polygons = np.concatenate([np.empty(0, object), *(part[0] for part in parts)])
    invalid = np.concatenate([np.zeros(0, bool), *(part[1] for part in parts)]) & ~shapely.is_missing(polygons)
    if invalid.any():
        warn(f"{table.name}: repaired {counted(invalid.sum(), 'invalid polygon')} ({table.rows_text(invalid)}).")
    return polygons


def _united(outlines: pd.DataFrame, name: str) -> pd.DataFrame:
    """The features of one object at one time are one outline."""
    offsets = group_offsets(outlines["id"].to_numpy(), outlines["time"].to_numpy())
    if len(offsets) - 1 == len(outlines):
        return outlines
    geometry, several = outlines["geometry"].to_numpy(), np.flatnonzero(np.diff(offsets) > 1)
    united = geometry[offsets[:-1]]
    united[several] = as_multipolygons(
        np.array([shapely.union_all(geometry[offsets[i] : offsets[i + 1]]) for i in several])
    )
    features = np.diff(offsets)[several].sum()
    warn(f"{name}: united {features:,} features of the same object and time into {counted(len(several), 'outline')}.")
    return outlines.iloc[offsets[:-1]].assign(geometry=united)
