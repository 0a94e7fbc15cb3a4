"""What every stored result has in common: its key-value table, its version, and where its parts lie."""

import json
import sqlite3
import struct
from contextlib import closing
from pathlib import Path
from typing import Any

META_TABLE = "sthelix_meta"
FILE_SETS = {
    ".shp": (".shp", ".shx", ".dbf", ".prj", ".cpg", ".qml", ".qix", ".sbn", ".sbx"),
    ".parquet": (".parquet",),
}
"""The formats that take one file a layer, and the endings of a layer's parts."""


def layer_path(path: Path, layer: str) -> Path:
    """The file that holds a layer of the result called ``path``."""
    return path.with_name(f"{path.stem}_{layer}{path.suffix.lower()}") if path.suffix.lower() in FILE_SETS else path


def index_path(path: Path) -> Path:
    """The JSON file with the key-value table of a set of files."""
    return path.with_suffix(".json" if path.suffix.lower() == ".shp" else ".parquet.json")


def part_cut_short(path: Path, rows: int | None = None) -> Path | None:
    """A part of a Shapefile that is shorter than its header says, or has not so many ``rows``.

    GDAL says nothing of that: it reads on without those features, and writes on past the end of a full disk.
    """
    for suffix in (".shp", ".shx", ".dbf"):
        if (file := path.with_suffix(suffix if path.suffix.islower() else suffix.upper())).exists():
            with file.open("rb") as opened:
                header = opened.read(32)
            count, start, size = struct.unpack_from("<IHH", header.ljust(32), 4)
            length = start + count * size if suffix == ".dbf" else 2 * int.from_bytes(header[24:28], "big")
            count = {".dbf": count, ".shx": (length - 100) // 8}.get(suffix, rows)
            if file.stat().st_size < max(length, 32) or rows not in (None, count):
                return file
    return None


def read_meta(path: Path) -> dict[str, Any] | None:
    """The key-value table of the result called ``path``, or None if that is no result of ours."""
    try:
        if path.suffix.lower() in FILE_SETS:
            meta = json.loads(index_path(path).read_text(encoding="utf-8"))
        else:
            # Not read-only: that could not roll back what a killed program left half done.
            with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", uri=True, timeout=30)) as database:
                meta = {
                    key: json.loads(value) for key, value in database.execute("SELECT key, value FROM sthelix_meta")
                }
    except (OSError, ValueError, TypeError, sqlite3.Error):
        return None
    return meta if isinstance(meta, dict) and {"format_version", "kind"} <= meta.keys() else None
