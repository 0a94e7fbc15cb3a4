"""The table of outlines, in which every source of areas ends, and from which helixes are built.

It always has every column of `COLUMNS`. Where a source knows nothing of one, it holds that column's ``absent`` value.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

Columns = dict[str, np.ndarray]
NO_ROW = -1

RESOLUTION_PIXELS = 1.5
"""The ``resolution`` of an outline from a raster. An edge on a grid jumps by up to the diagonal of a pixel."""


@dataclass(frozen=True)
class Column:
    """``combine`` says what becomes of the values when shares of one outline are united: a mean is by pixels."""

    name: str
    dtype: type
    absent: Any
    meaning: str
    combine: Literal["sum", "min", "max", "mean"] | None = None


OBSERVED_COLUMNS = (
    Column("geometry", object, None, "A valid MultiPolygon"),
    Column("cut", object, None, "The lines along which the edge of the data cuts it; None for a whole outline"),
    Column("resolution", float, 0.0, "The change of radius, in metres, that is noise"),
    Column("pixels", float, 0.0, "How many pixels it has", "sum"),
    Column("v_min", float, np.nan, "Their least physical value", "min"),
    Column("v_mean", float, np.nan, "Their mean", "mean"),
    Column("v_max", float, np.nan, "Their greatest", "max"),
    Column("row", np.int64, NO_ROW, "The row of its attributes in the input of this run"),
)
"""What a detector or a reader knows of an outline."""

LINKED_COLUMNS = (
    Column("id", np.int64, 0, "The object: a whole number, or text that the input gave"),
    Column("time", np.int64, 0, "Microseconds since 1970"),
    Column("blob", np.int64, 0, "Its number among the outlines that were observed at that time"),
    Column("shared", bool, False, "It is one object's share of that outline, and not all of it"),
    Column("cause", object, None, "`split` or `merge` where that, and not growth, changed its shape"),
)
"""What is known once it belongs to an object."""

COLUMNS = (*LINKED_COLUMNS, *OBSERVED_COLUMNS)


def observed_columns(**known: np.ndarray) -> Columns:
    """Every observed column, given the ``geometry`` and whatever else is ``known``."""
    return _filled(OBSERVED_COLUMNS, known)


def outline_table(**known: Any) -> pd.DataFrame:
    """The whole table, given the ``geometry`` and whatever else is ``known``.

    >>> outline_table(geometry=np.array([None]), id=np.array([7]))[["id", "pixels", "row"]].to_numpy().tolist()
    [[7.0, 0.0, -1.0]]
    """
    return pd.DataFrame(_filled(COLUMNS, known))


def no_outlines() -> pd.DataFrame:
    return outline_table(geometry=np.empty(0, object))


def _filled(declared: tuple[Column, ...], known: Mapping[str, Any]) -> Columns:
    if undeclared := known.keys() - {column.name for column in declared}:
        raise KeyError(f"The table of outlines has no column {sorted(undeclared)}.")
    count = len(known["geometry"])
    return {
        column.name: known[column.name] if column.name in known else np.full(count, column.absent, column.dtype)
        for column in declared
    }


def combine_measures(columns: Columns, rows: np.ndarray, target: int) -> None:
    """Give the row ``target`` the pixel measures of all the ``rows`` together."""
    weights = columns["pixels"][rows]
    if not weights.any():  # vector outlines have no such measures
        return
    combiners: dict[str, Any] = {
        "sum": np.sum,
        "min": np.min,
        "max": np.max,
        "mean": lambda values: np.average(values, weights=weights),
    }
    for column in OBSERVED_COLUMNS:
        if column.combine:
            values = columns[column.name]
            values[target] = combiners[column.combine](values[rows])
