"""A result as the layers of a GeoPackage, beside any that the user keeps there."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing, nullcontext
from itertools import chain
from operator import length_hint
from pathlib import Path
from typing import Any

import pandas as pd

from sthelix_geo._core import progress
from sthelix_geo.errors import OutputError
from sthelix_geo.io.results.atomic import put_in_place, revising
from sthelix_geo.io.results.columns import write_table
from sthelix_geo.io.results.stored import META_TABLE, read_meta
from sthelix_geo.io.results.styles import embed_styles, styles_for

_CATALOGUES = ("gpkg_geometry_columns", "gpkg_extensions", "gpkg_ogr_contents", "gpkg_data_columns", "gpkg_contents")


def write_geopackage(
    path: Path,
    folder: Path,
    layers: Mapping[str, pd.DataFrame],
    types: Mapping[str, str],
    meta: dict[str, Any],
    before: Iterable[Mapping[str, pd.DataFrame]],
) -> list[Path]:
    """Build the file in ``folder``, then put it in place."""
    draft, exists = folder / "draft.gpkg", _is_database(path)
    table = pd.DataFrame({"key": list(meta), "value": [json.dumps(value) for value in meta.values()]})
    begun: set[str] = set()
    everything = chain.from_iterable(part.items() for part in chain(before, [{**layers, META_TABLE: table}]))
    with revising(path, draft) if exists else nullcontext():
        replaced = _drop_earlier_result(draft, path, list(layers)) if exists else []
        for name, layer in progress.steps(everything, "Writing layers", (length_hint(before) + 1) * len(layers) + 1):
            # Version 1.2, since older QGIS warns of any later one.
            how = {"driver": "GPKG", "dataset_options": {"VERSION": "1.2"}, "append": name in begun}
            write_table(draft, name, layer, types.get(name), **how)
            begun.add(name)
        embed_styles(draft, styles_for(layers, meta), replaced)
    put_in_place(draft, path)
    return [path]


def _is_database(path: Path) -> bool:
    """Asked of SQLite: opening and closing the file by other means would drop this process's locks on it."""
    if not path.exists():
        return False
    try:
        with closing(sqlite3.connect(path, timeout=10)) as database:
            return "gpkg_contents" in _tables(database)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname != "SQLITE_NOTADB":
            raise
        return False


def _tables(database: sqlite3.Connection) -> set[str]:
    return {name.lower() for (name,) in database.execute("SELECT name FROM sqlite_master")}


def _drop_earlier_result(draft: Path, path: Path, names: list[str]) -> list[str]:
    """Drop the tables that an earlier run wrote, and name them."""
    earlier = read_meta(draft)
    ours = [*earlier.get("layers", ()), META_TABLE] if earlier else []
    with closing(sqlite3.connect(draft)) as database:
        database.execute("PRAGMA journal_mode = DELETE")
        tables = _tables(database)
        for name in names:
            if name.lower() in tables and name not in ours:
                raise OutputError(
                    f"{path} holds a layer of your own called {name}. Choose another output, or rename it."
                )
        for name in ours:
            for table in (name, f"rtree_{name}_geom"):
                database.execute('DROP TABLE IF EXISTS "' + table.replace('"', '""') + '"')
            for catalogue in tables.intersection(_CATALOGUES):
                database.execute(f"DELETE FROM {catalogue} WHERE table_name = ?", [name])  # nosec B608
        database.commit()
    return ours
