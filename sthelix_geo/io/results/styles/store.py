"""Storing styles where QGIS looks for a layer's default: in a GeoPackage's own table, or beside a Shapefile.

A style that the user saved there is kept, and stays the default.
"""

import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from sthelix_geo.io.results.styles.qml import SIGNATURE

_STYLE_NAME = "sthelix"

# The table is as QGIS makes it. SQLite keeps this text in the file.
_CREATE_TABLE = """CREATE TABLE IF NOT EXISTS layer_styles (
    id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, f_table_catalog TEXT(256), f_table_schema TEXT(256),
    f_table_name TEXT(256), f_geometry_column TEXT(256), styleName TEXT(30), styleQML TEXT, styleSLD TEXT,
    useAsDefault BOOLEAN, description TEXT, owner TEXT(30), ui TEXT(30),
    update_time DATETIME DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')))"""

_REGISTER_TABLE = """INSERT OR IGNORE INTO gpkg_contents (table_name, data_type, identifier, srs_id)
    VALUES ('layer_styles', 'attributes', 'layer_styles', 0)"""

_DELETE_OUR_STYLE = "DELETE FROM layer_styles WHERE f_table_name = :layer AND instr(styleQML, :signature)"

# Ours becomes the default only if the layer has none, and is left out if the user has saved a style under its name.
_ADD_STYLE = """INSERT INTO layer_styles (f_table_catalog, f_table_schema, f_table_name, f_geometry_column, styleName,
        styleQML, styleSLD, useAsDefault, description, owner)
    SELECT '', '', :layer, 'geom', :name, :qml, '',
        NOT EXISTS (SELECT 1 FROM layer_styles WHERE f_table_name = :layer AND useAsDefault), 'By sthelix_geo', ''
    WHERE NOT EXISTS (SELECT 1 FROM layer_styles WHERE f_table_name = :layer AND styleName = :name)"""


def embed_styles(draft: Path, styles: Mapping[str, str], replaced: list[str]) -> None:
    """Put the styles into a GeoPackage that is still a draft, in place of ours for the ``replaced`` layers."""
    if not styles and not replaced:
        return
    outdated = [{"layer": layer, "signature": SIGNATURE} for layer in {*replaced, *styles}]
    new = [{"layer": layer, "name": _STYLE_NAME, "qml": qml} for layer, qml in styles.items()]
    with closing(sqlite3.connect(draft)) as database:
        database.execute("PRAGMA synchronous = OFF")  # the whole draft is flushed before it takes its place
        database.execute(_CREATE_TABLE)
        database.execute(_REGISTER_TABLE)
        database.executemany(_DELETE_OUR_STYLE, outdated)
        database.executemany(_ADD_STYLE, new)
        database.commit()


def is_users_style(file: Path) -> bool:
    """Whether a file beside a Shapefile is a style that we did not write."""
    if file.suffix != ".qml" or not file.is_file():
        return False
    return SIGNATURE.encode() not in file.read_bytes()
