"""A result as one Shapefile a layer. What the format cannot hold goes into the JSON file beside them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sthelix_geo._core import progress
from sthelix_geo._core.times import to_micros
from sthelix_geo.errors import OutputError, listed, warn
from sthelix_geo.io.results.columns import fields_of, write_table
from sthelix_geo.io.results.filesets import put_set_in_place
from sthelix_geo.io.results.stored import layer_path
from sthelix_geo.io.results.styles import styles_for

_NAME_BYTES, _TEXT_BYTES, _MOST_FIELDS = 10, 254, 255


def write_shapefiles(
    path: Path,
    folder: Path,
    layers: Mapping[str, pd.DataFrame],
    types: Mapping[str, str],
    meta: dict[str, Any],
    before: Iterable[Mapping[str, pd.DataFrame]],
) -> list[Path]:
    """Write everything in ``folder``, then move it into place."""
    draft = folder / path.name
    if parts := list(before):  # a Shapefile ends at 2 GB, which memory holds
        layers = {
            name: pd.concat([*(part[name] for part in parts), layer], ignore_index=True)
            for name, layer in layers.items()
        }
    for name, layer in progress.steps(layers.items(), "Writing layers", len(layers)):
        table, notes = _fitted(name, layer)
        meta["layers"][name] |= notes
        target, options = layer_path(draft, name), {"RESIZE": "YES", "2GB_LIMIT": "YES"}
        write_table(
            target,
            target.stem,
            table,
            types.get(name),
            driver="ESRI Shapefile",
            encoding="UTF-8",
            layer_options=options,
        )
    for name, qml in styles_for(layers, meta).items():
        layer_path(draft, name).with_suffix(".qml").write_text(qml, encoding="utf-8")
    return put_set_in_place(path, folder, meta)


def _cut(text: str, most: int) -> str:
    return text.encode()[:most].decode(errors="ignore")


def _fitted(name: str, layer: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The layer with times as text, and names and text cut to size; and what reading it back needs."""
    fields, table = fields_of(layer), layer.copy()
    if len(fields) > _MOST_FIELDS:
        raise OutputError(f"{name} has {len(fields)} fields, and a Shapefile holds {_MOST_FIELDS}. Write a .gpkg.")
    short: dict[str, str] = {}
    exact: dict[str, dict[int, Any]] = {}
    for field in fields:
        short[field] = _short_name(field, {taken.lower() for taken in short.values()})
        column = layer[field]
        if column.dtype.kind == "M":
            micros = to_micros(column)
            unit = "us" if (micros[column.notna()] % 1_000_000).any() else "s"
            text = np.datetime_as_string(micros.view("datetime64[us]"), unit, "UTC")  # type: ignore[call-overload]
            table[field] = np.where(column.isna(), None, text.astype(object))
        elif column.dtype.kind == "f" and (wide := np.abs(column.to_numpy(float, na_value=0)) >= 1e22).any():
            # A dBASE number has 24 characters, and GDAL would keep only the first of its digits.
            exact[field] = {int(row): float(column.iloc[row]) for row in np.flatnonzero(wide)}
            table[field] = column.mask(wide)
        elif column.dtype.kind == "O":
            # dBASE also drops the spaces round a text, and reads an empty one as null.
            kept = {v: _cut(v, _TEXT_BYTES).strip(" ") for v in column.dropna().unique() if isinstance(v, str)}
            if changed := {text: cut for text, cut in kept.items() if cut != text or not text}:
                exact[field] = {int(row): column.iloc[row] for row in np.flatnonzero(column.isin(list(changed)))}
                table[field] = column.replace(changed)
    if long := [
        field for field in exact if any(len(str(text).encode()) > _TEXT_BYTES for text in exact[field].values())
    ]:
        warn(f"A Shapefile cuts text at {_TEXT_BYTES} bytes, as in {listed(long)}. The JSON file has all of it.")
    renamed = {field: stored for field, stored in short.items() if field != stored}
    return table.rename(columns=renamed), {"stored_as": renamed, "exact_text": exact}


def _short_name(field: str, taken: set[str]) -> str:
    name, number = _cut(field.replace(":", "_").strip(), _NAME_BYTES).strip(), 0
    while name.lower() in taken:
        number += 1
        name = _cut(name.removesuffix(f"_{number - 1}"), _NAME_BYTES - len(f"_{number}")) + f"_{number}"
    return name
