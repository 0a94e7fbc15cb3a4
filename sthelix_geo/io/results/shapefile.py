"""Writing a result as one Shapefile a layer. What the format cannot hold goes into the JSON index beside them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from sthelix_geo._core import progress
from sthelix_geo._core.times import to_micros
from sthelix_geo._core.units import WHOLE_MICROS_PER_S
from sthelix_geo.errors import OutputError, listed, warn
from sthelix_geo.io.results.columns import fields_of, write_table
from sthelix_geo.io.results.filesets import put_set_in_place
from sthelix_geo.io.results.stored import LayerEntry, MetaKey, layer_path, part_cut_short
from sthelix_geo.io.results.styles import styles_for

# The limits of dBASE, the format of a Shapefile's fields.
_MAX_FIELDS = 255
_MAX_NAME_BYTES = 10
_MAX_TEXT_BYTES = 254
_TOO_WIDE_NUMBER = 1e22  # a number has 24 characters, and GDAL would keep only the first digits of a wider one

_LAYER_OPTIONS = {
    "RESIZE": "YES",  # make each field no wider than its values
    "2GB_LIMIT": "YES",  # fail, rather than write a file that other programs cannot read
}


def write_shapefiles(
    path: Path,
    folder: Path,
    layers: Mapping[str, pd.DataFrame],
    meta: dict[str, Any],
    before: Iterable[Mapping[str, pd.DataFrame]],
) -> list[Path]:
    """Write everything in ``folder``, then move it into place."""
    draft = folder / path.name
    layers = _with_earlier_rows(layers, before)
    for name, layer in progress.steps(layers.items(), "Writing layers", len(layers)):
        _write_layer(layer_path(draft, name), name, layer, meta[MetaKey.LAYERS][name])
    for name, qml in styles_for(layers, meta).items():
        style_file = layer_path(draft, name).with_suffix(".qml")
        style_file.write_text(qml, encoding="utf-8")
    return put_set_in_place(path, folder, meta)


def _with_earlier_rows(
    layers: Mapping[str, pd.DataFrame], before: Iterable[Mapping[str, pd.DataFrame]]
) -> Mapping[str, pd.DataFrame]:
    """The whole of each layer. It fits in memory, since a Shapefile ends at 2 GB."""
    earlier_parts = list(before)
    if not earlier_parts:
        return layers
    parts = [*earlier_parts, layers]
    return {name: pd.concat([part[name] for part in parts], ignore_index=True) for name in layers}


def _write_layer(file: Path, name: str, layer: pd.DataFrame, entry: LayerEntry) -> None:
    """Write what fits into ``file``, and note in the layer's ``entry`` what does not."""
    fields = fields_of(layer)
    if len(fields) > _MAX_FIELDS:
        raise OutputError(f"{name} has {len(fields)} fields, and a Shapefile holds {_MAX_FIELDS}. Write a .gpkg.")
    table, exact_values = _fit_values(layer)
    _warn_of_cut_text(exact_values)
    short_names = _short_names(fields)
    entry["stored_as"] = short_names
    entry["exact_text"] = exact_values

    write_table(
        file,
        file.stem,
        table.rename(columns=short_names),
        entry["geometry"],
        driver="ESRI Shapefile",
        encoding="UTF-8",
        layer_options=_LAYER_OPTIONS,
    )
    damaged = part_cut_short(file, len(table))
    if damaged:
        raise OSError(f"{damaged.name} was cut short")


def _fit_values(layer: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, dict[str, Any]]]:
    """The layer with values that dBASE can hold, and the exact values of those that changed, by field and row."""
    table = layer.copy()
    exact_values = {}
    for field in fields_of(layer):
        column = layer[field]
        if column.dtype.kind == "M":
            table[field] = _times_as_text(column)
        elif column.dtype.kind == "f":
            is_too_wide = np.abs(column.to_numpy(float, na_value=0)) >= _TOO_WIDE_NUMBER
            if is_too_wide.any():
                exact_values[field] = {str(row): float(column.iloc[row]) for row in np.flatnonzero(is_too_wide)}
                table[field] = column.mask(is_too_wide)
        elif column.dtype.kind == "O":
            changes = _changed_texts(column)
            if changes:
                is_changed = column.isin(list(changes))
                exact_values[field] = {str(row): column.iloc[row] for row in np.flatnonzero(is_changed)}
                table[field] = column.replace(changes)
    return table, exact_values


def _times_as_text(column: pd.Series) -> np.ndarray:
    """ISO 8601 text, since dBASE has dates but no times. Fractions of a second are shown if any time has one."""
    micros = to_micros(column)
    fractions = micros[column.notna()] % WHOLE_MICROS_PER_S
    unit: Literal["us", "s"] = "us" if fractions.any() else "s"
    texts = np.datetime_as_string(micros.view("datetime64[us]"), unit, "UTC").astype(object)
    texts[column.isna().to_numpy()] = None
    return texts


def _changed_texts(column: pd.Series) -> dict[str, str]:
    """Each text that would not be read back as it is, and what is stored for it.

    dBASE cuts a long text, drops the spaces round a text, and reads an empty one as null.
    """
    changes = {}
    for text in column.dropna().unique():
        if not isinstance(text, str):
            continue
        stored = _cut(text, _MAX_TEXT_BYTES).strip(" ")
        if stored != text or not text:
            changes[text] = stored
    return changes


def _warn_of_cut_text(exact_values: dict[str, dict[str, Any]]) -> None:
    cut_fields = []
    for field, values in exact_values.items():
        longest = max(len(str(value).encode()) for value in values.values())
        if longest > _MAX_TEXT_BYTES:
            cut_fields.append(field)
    if cut_fields:
        warn(
            f"A Shapefile cuts text at {_MAX_TEXT_BYTES} bytes, as in {listed(cut_fields)}. "
            "The JSON file has all of it."
        )


def _short_names(fields: list[str]) -> dict[str, str]:
    """A name that dBASE takes for each field that cannot keep its own. dBASE ignores the case of a name.

    >>> _short_names(["id", "wind_speed_max", "wind_speed_min", "ID"])
    {'wind_speed_max': 'wind_speed', 'wind_speed_min': 'wind_spe_1', 'ID': 'ID_1'}
    """
    renamed = {}
    taken: set[str] = set()
    for field in fields:
        name = _free_name(field, taken)
        taken.add(name.lower())
        if name != field:
            renamed[field] = name
    return renamed


def _free_name(field: str, taken: set[str]) -> str:
    allowed = field.replace(":", "_").strip()
    name = _cut(allowed, _MAX_NAME_BYTES).strip()
    number = 0
    while name.lower() in taken:
        stem = name.removesuffix(f"_{number}")
        number += 1
        ending = f"_{number}"
        name = _cut(stem, _MAX_NAME_BYTES - len(ending)) + ending
    return name


def _cut(text: str, max_bytes: int) -> str:
    """As many whole characters as fit in so many bytes of UTF-8."""
    return text.encode()[:max_bytes].decode(errors="ignore")
