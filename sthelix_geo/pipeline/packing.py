"""Tables as plain arrays, which numpy stores without pickling.

A column is the array ``PREFIX.NAME``. Numbers and times are stored as they are. Text (as UTF-8) and geometries (as WKB)
are stored as their bytes end to end, and ``PREFIX.NAME.sizes`` has the size of each, which is 0 for a null.
"""

import itertools

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.ragged import offsets_of
from sthelix_geo._core.times import to_micros, to_stamps

Arrays = dict[str, np.ndarray]
_GEOMETRY_COLUMNS = ("geometry", "cut")
_SIZES = ".sizes"


def packed(prefix: str, table: pd.DataFrame) -> Arrays:
    arrays = {}
    for name in table:
        key = f"{prefix}.{name}"
        column = table[name]
        if column.dtype.kind == "M":
            arrays[key] = to_micros(column).view("datetime64[us]")
        elif column.dtype.kind == "O":
            arrays[key + _SIZES], arrays[key] = _to_bytes(column, name in _GEOMETRY_COLUMNS)
        else:
            arrays[key] = column.to_numpy()
    return arrays


def unpacked(prefix: str, arrays: Arrays) -> pd.DataFrame:
    columns = {}
    for key, values in arrays.items():
        table, _, name = key.partition(".")
        if table != prefix or name.endswith(_SIZES):
            continue
        if key + _SIZES in arrays:
            columns[name] = _from_bytes(arrays[key + _SIZES], values, name in _GEOMETRY_COLUMNS)
        elif values.dtype.kind == "M":
            columns[name] = to_stamps(values.view(np.int64))
        else:
            columns[name] = values
    return pd.DataFrame(columns)


def _to_bytes(column: pd.Series, is_geometry: bool) -> tuple[np.ndarray, np.ndarray]:
    """The size of each cell, and all their bytes."""
    known = np.flatnonzero(column.notna())
    values = np.asarray(column.array, object)[known]
    cells = shapely.to_wkb(values) if is_geometry else [text.encode() for text in values]
    sizes = np.zeros(len(column), np.int32)
    sizes[known] = [len(cell) for cell in cells]
    return sizes, np.frombuffer(b"".join(cells), np.uint8)


def _from_bytes(sizes: np.ndarray, values: np.ndarray, is_geometry: bool) -> np.ndarray:
    data = values.tobytes()
    cells = [data[start:end] or None for start, end in itertools.pairwise(offsets_of(sizes).tolist())]
    if is_geometry:
        return shapely.from_wkb(np.array(cells, object))
    return np.array([cell.decode() if cell else None for cell in cells], object)
