"""Which attributes belong to an object rather than to one observation."""

import numpy as np
import pandas as pd

from sthelix_geo._core.times import to_micros, to_stamps

_FIRST_LOOK_ROWS = 100  # most fields change within these, which saves a pass over all rows


def constant_attributes(fields: pd.DataFrame, rows: np.ndarray, offsets: np.ndarray, dated: set[str]) -> pd.DataFrame:
    """The fields that never change within any object, with a row for each object.

    Object ``i`` has the rows ``rows[offsets[i]:offsets[i + 1]]`` of ``fields``. The ``dated`` fields may hold times as
    text.
    """
    starts = offsets[:-1]
    continues_object = np.ones(len(rows), bool)
    continues_object[starts] = False
    attributes = {}
    for name in fields:
        column = fields[name]
        if not _is_constant(column.iloc[rows[:_FIRST_LOOK_ROWS]], continues_object[:_FIRST_LOOK_ROWS]):
            continue
        if not _is_constant(column.iloc[rows], continues_object):
            continue
        values = column.iloc[rows[starts]].reset_index(drop=True)
        values = _with_times_in_utc(values, is_dated=name in dated)
        if values.notna().any():
            attributes[name] = values
    return pd.DataFrame(attributes, index=pd.RangeIndex(len(starts)))


def _is_constant(column: pd.Series, continues_object: np.ndarray) -> bool:
    try:
        codes, _ = pd.factorize(column)
    except TypeError:  # the cells are lists
        codes, _ = pd.factorize(column.map(str))
    changes = codes[1:] != codes[:-1]
    return not (changes & continues_object[1:]).any()


def _with_times_in_utc(values: pd.Series, is_dated: bool) -> pd.Series:
    if is_dated and values.dtype.kind == "O":
        values = pd.to_datetime(values, format="ISO8601", utc=True, errors="coerce")
    if values.dtype.kind == "M":
        return pd.Series(to_stamps(to_micros(values)))
    return values
