"""What every stored result has in common: its key-value table, its version, and where its parts lie."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

META_TABLE = "sthelix_meta"
FORMAT_VERSION = 1
SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg", ".qml", ".qix", ".sbn", ".sbx")


def layer_path(path: Path, layer: str) -> Path:
    """The file that holds a layer of the result called ``path``."""
    return path.with_name(f"{path.stem}_{layer}.shp") if path.suffix.lower() == ".shp" else path


def read_meta(path: Path) -> dict[str, Any] | None:
    """The key-value table of the result called ``path``, or None if that is no result of ours."""
    try:
        if path.suffix.lower() == ".shp":
            meta = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
        else:
            # Not read-only: that could not roll back what a killed program left half done.
            with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", uri=True, timeout=30)) as database:
                meta = {
                    key: json.loads(value) for key, value in database.execute("SELECT key, value FROM sthelix_meta")
                }
    except (OSError, ValueError, TypeError, sqlite3.Error):
        return None
    return meta if isinstance(meta, dict) and {"format_version", "kind"} <= meta.keys() else None
