"""Where QGIS looks for a layer's default style. One that the user saved there stays, and stays the default."""

import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from sthelix_geo.io.results.styles.qml import SIGNATURE

_NAME = "sthelix"
_CREATE = """CREATE TABLE IF NOT EXISTS layer_styles (
    id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, f_table_catalog TEXT(256), f_table_schema TEXT(256),
    f_table_name TEXT(256), f_geometry_column TEXT(256), styleName TEXT(30), styleQML TEXT, styleSLD TEXT,
    useAsDefault BOOLEAN, description TEXT, owner TEXT(30), ui TEXT(30),
    update_time DATETIME DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')))"""
_REGISTER = """INSERT OR IGNORE INTO gpkg_contents (table_name, data_type, identifier, srs_id)
    VALUES ('layer_styles', 'attributes', 'layer_styles', 0)"""
_INSERT = """INSERT INTO layer_styles (f_table_catalog, f_table_schema, f_table_name, f_geometry_column, styleName,
        styleQML, styleSLD, useAsDefault, description, owner)
    SELECT '', '', :layer, 'geom', :name, :qml, '',
        NOT EXISTS (SELECT 1 FROM layer_styles WHERE f_table_name = :layer AND useAsDefault), 'By sthelix_geo', ''
    WHERE NOT EXISTS (SELECT 1 FROM layer_styles WHERE f_table_name = :layer AND styleName = :name)"""


def embed_styles(draft: Path, styles: Mapping[str, str], replaced: list[str]) -> None:
    """Put the styles into a GeoPackage that is still a draft, in place of ours for the ``replaced`` layers."""
    if not styles and not replaced:
        return
    with closing(sqlite3.connect(draft)) as database, database:
        database.execute("PRAGMA synchronous = OFF")  # the whole draft is flushed before it takes its place
        database.execute(_CREATE)
        database.execute(_REGISTER)
        database.executemany(
            "DELETE FROM layer_styles WHERE f_table_name = ? AND instr(styleQML, ?)",
            [(layer, SIGNATURE) for layer in {*replaced, *styles}],
        )
        database.executemany(_INSERT, [{"layer": layer, "name": _NAME, "qml": qml} for layer, qml in styles.items()])


def is_users_style(file: Path) -> bool:
    return file.suffix == ".qml" and file.is_file() and SIGNATURE.encode() not in file.read_bytes()
