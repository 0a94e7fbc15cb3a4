"""Tables as plain arrays, which numpy stores without pickling."""

import itertools

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.ragged import offsets_of
from sthelix_geo._core.times import to_micros, to_stamps

Arrays = dict[str, np.ndarray]
_SHAPES = ("geometry", "cut")


def packed(prefix: str, table: pd.DataFrame) -> Arrays:
    """Numbers and times as they are; text and geometries as their bytes end to end, with the size of each."""
    arrays = {}
    for name in table:
        column = table[name]
        if column.dtype.kind == "M":
            values = to_micros(column).view("datetime64[us]")
        elif column.dtype.kind == "O":
            values = np.asarray(column.array, object)
            known = np.flatnonzero(column.notna())
            cells = shapely.to_wkb(values[known]) if name in _SHAPES else [text.encode() for text in values[known]]
            sizes = arrays[f"{prefix}.{name}.sizes"] = np.zeros(len(values), np.int32)
            sizes[known], values = [*map(len, cells)], np.frombuffer(b"".join(cells), np.uint8)
        else:
            values = column.to_numpy()
        arrays[f"{prefix}.{name}"] = values
    return arrays


def unpacked(prefix: str, arrays: Arrays) -> pd.DataFrame:
    columns = {}
    for name in [key.split(".")[1] for key in arrays if key.startswith(prefix + ".") and key.count(".") == 1]:
        values, sizes = arrays[f"{prefix}.{name}"], arrays.get(f"{prefix}.{name}.sizes")
        if sizes is None:
            columns[name] = to_stamps(values.view(np.int64)) if values.dtype.kind == "M" else values
            continue
        ends, data = offsets_of(sizes).tolist(), values.tobytes()
        cells = np.array([data[a:b] or None for a, b in itertools.pairwise(ends)], object)
        columns[name] = (
            shapely.from_wkb(cells) if name in _SHAPES else np.array([cell and cell.decode() for cell in cells], object)
        )
    return pd.DataFrame(columns)
