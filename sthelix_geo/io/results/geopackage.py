"""Writing a result as the layers of a GeoPackage, beside any that the user keeps there."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from operator import length_hint
from pathlib import Path
from typing import Any

import pandas as pd

from sthelix_geo._core import progress
from sthelix_geo.errors import OutputError
from sthelix_geo.io.results.atomic import open_database, put_in_place, revising
from sthelix_geo.io.results.columns import write_table
from sthelix_geo.io.results.stored import META_TABLE, MetaKey, read_meta, stored_layer_names
from sthelix_geo.io.results.styles import embed_styles, styles_for

_GEOPACKAGE_VERSION = "1.2"  # older QGIS warns of any later one

_CATALOGUES = ("gpkg_geometry_columns", "gpkg_extensions", "gpkg_ogr_contents", "gpkg_data_columns", "gpkg_contents")
"""The tables in which a GeoPackage lists its layers."""


def write_geopackage(
    path: Path,
    folder: Path,
    layers: Mapping[str, pd.DataFrame],
    meta: dict[str, Any],
    before: Iterable[Mapping[str, pd.DataFrame]],
) -> list[Path]:
    """Build the file in ``folder``, from a copy of the GeoPackage at ``path`` if there is one, and put it in place."""
    draft = folder / "draft.gpkg"
    if _is_geopackage(path):
        with revising(path, draft):
            dropped = _drop_earlier_result(draft, path, list(layers))
            _write_tables(draft, layers, meta, before)
            embed_styles(draft, styles_for(layers, meta), replaced=dropped)
    else:
        _write_tables(draft, layers, meta, before)
        embed_styles(draft, styles_for(layers, meta), replaced=[])
    put_in_place(draft, path)
    return [path]


def _write_tables(
    draft: Path, layers: Mapping[str, pd.DataFrame], meta: dict[str, Any], before: Iterable[Mapping[str, pd.DataFrame]]
) -> None:
    geometry_types = {name: entry["geometry"] for name, entry in meta[MetaKey.LAYERS].items()}
    part_count = length_hint(before) + 1
    table_count = part_count * len(layers) + 1
    begun: set[str] = set()
    for name, table in progress.steps(_tables_in_order(layers, meta, before), "Writing layers", table_count):
        write_table(
            draft,
            name,
            table,
            geometry_types.get(name),
            driver="GPKG",
            dataset_options={"VERSION": _GEOPACKAGE_VERSION},
            append=name in begun,
        )
        begun.add(name)


def _tables_in_order(
    layers: Mapping[str, pd.DataFrame], meta: dict[str, Any], before: Iterable[Mapping[str, pd.DataFrame]]
) -> Iterator[tuple[str, pd.DataFrame]]:
    """The layers of each part, with their names, and then the key-value table."""
    for part in chain(before, [layers]):
        yield from part.items()
    values = [json.dumps(value) for value in meta.values()]
    yield META_TABLE, pd.DataFrame({"key": list(meta), "value": values})


def _is_geopackage(path: Path) -> bool:
    if not path.exists():
        return False
    # SQLite is asked, since opening and closing the file by other means would drop this process's locks on it.
    try:
        with open_database(path) as database:
            return "gpkg_contents" in _table_names(database)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname != "SQLITE_NOTADB":
            raise
        return False


def _table_names(database: sqlite3.Connection) -> set[str]:
    """In lower case, since SQLite ignores the case of a name."""
    return {name.lower() for (name,) in database.execute("SELECT name FROM sqlite_master")}


def _drop_earlier_result(draft: Path, path: Path, new_layers: list[str]) -> list[str]:
    """Drop the tables that an earlier run wrote, and return their names. The user's own layers must be able to stay."""
    earlier_meta = read_meta(draft)
    ours = [*stored_layer_names(earlier_meta), META_TABLE] if earlier_meta else []
    with open_database(draft) as database:
        database.execute("PRAGMA journal_mode = DELETE")  # the draft is moved alone, so it must keep no log beside it
        tables = _table_names(database)
        for name in new_layers:
            if name.lower() in tables and name not in ours:
                raise OutputError(
                    f"{path} holds a layer of your own called {name}. Choose another output, or rename it."
                )
        for name in ours:
            _drop_layer(database, name, catalogues=tables.intersection(_CATALOGUES))
        database.commit()
    return ours


def _drop_layer(database: sqlite3.Connection, name: str, catalogues: set[str]) -> None:
    spatial_index = f"rtree_{name}_geom"
    for table in (name, spatial_index):
        escaped = table.replace('"', '""')
        database.execute(f'DROP TABLE IF EXISTS "{escaped}"')
    for catalogue in catalogues:
        database.execute(f"DELETE FROM {catalogue} WHERE table_name = ?", [name])  # nosec B608
