"""The stored format of a result: the keys of its key-value table, and where its parts lie.

A GeoPackage keeps the key-value table as a table of JSON values. A set of files keeps it as one JSON file, its index.
"""

import json
import sqlite3
import struct
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, Final, NotRequired, TypedDict

META_TABLE = "sthelix_meta"
"""The name of the key-value table in a GeoPackage. Its columns are ``key`` and ``value``."""


class MetaKey:
    """The keys that every result has in its key-value table. Any other key belongs to its kind of result."""

    FORMAT_VERSION: Final = "format_version"
    """The version of the stored format, as `versions` counts it."""
    KIND: Final = "kind"
    """The name of the `ResultKind`."""
    WRITTEN_BY: Final = "written_by"
    """The program and its release. Nothing depends on it."""
    CRS: Final = "crs"
    """The CRS of all layers as WKT, or null if none has geometry."""
    LAYERS: Final = "layers"
    """A `LayerEntry` under the name of each layer."""

    ALL: Final = (FORMAT_VERSION, KIND, WRITTEN_BY, CRS, LAYERS)


class LayerEntry(TypedDict):
    """What the key-value table says of one layer, so that it can be read back exactly. These keys are stored too."""

    geometry: str | None
    """The geometry type as GDAL names it, or null for a plain table."""
    fields: dict[str, str]
    """The pandas type of each field."""
    stored_as: NotRequired[dict[str, str]]
    """In Shapefiles: the shortened name of each field whose own name does not fit."""
    exact_text: NotRequired[dict[str, dict[str, Any]]]
    """In Shapefiles: the texts and numbers that do not fit, by field and then by row number."""


FILE_SETS = {
    ".shp": (".shp", ".shx", ".dbf", ".prj", ".cpg", ".qml", ".qix", ".sbn", ".sbx"),
    ".parquet": (".parquet",),
}
"""The formats that take one file a layer, and the endings of a layer's parts."""

_READ_TIMEOUT_S = 30  # how long a reader waits while another program saves to a GeoPackage


def is_file_set(path: Path) -> bool:
    """Whether the result called ``path`` is a set of files, and not a single one."""
    return path.suffix.lower() in FILE_SETS


def layer_path(path: Path, layer: str) -> Path:
    """The file that holds a layer of the result called ``path``."""
    if not is_file_set(path):
        return path
    return path.with_name(f"{path.stem}_{layer}{path.suffix.lower()}")


def layer_files(path: Path, layers: Iterable[str]) -> list[Path]:
    """Every file that these layers of the set called ``path`` may have, sorted. Not all of them need exist."""
    endings = FILE_SETS[path.suffix.lower()]
    return sorted({layer_path(path, layer).with_suffix(ending) for layer in layers for ending in endings})


def index_path(path: Path) -> Path:
    """The JSON file with the key-value table of a set of files."""
    return path.with_suffix(".json" if path.suffix.lower() == ".shp" else ".parquet.json")


def read_meta(path: Path) -> dict[str, Any] | None:
    """The key-value table of the result called ``path``, or None if that is no result of ours."""
    try:
        meta = _read_index(path) if is_file_set(path) else _read_meta_table(path)
    except (OSError, ValueError, TypeError, sqlite3.Error):
        return None
    is_ours = isinstance(meta, dict) and MetaKey.FORMAT_VERSION in meta and MetaKey.KIND in meta
    return meta if is_ours else None


def stored_layer_names(meta: dict[str, Any] | None) -> list[str]:
    """The layers that a key-value table lists. There are none if the table is missing or damaged."""
    entries = meta.get(MetaKey.LAYERS) if meta else None
    return list(entries) if isinstance(entries, dict) else []


def _read_index(path: Path) -> Any:
    return json.loads(index_path(path).read_text(encoding="utf-8"))


def _read_meta_table(path: Path) -> dict[str, Any]:
    # Opened for writing too: a read-only connection cannot roll back what a killed program left half done.
    address = f"{path.resolve().as_uri()}?mode=rw"
    with closing(sqlite3.connect(address, uri=True, timeout=_READ_TIMEOUT_S)) as database:
        rows = database.execute(f"SELECT key, value FROM {META_TABLE}")  # nosec B608
        return {key: json.loads(value) for key, value in rows}


# The headers, from ESRI's Shapefile Technical Description (1998) and the dBASE format.
_HEADER_BYTES = 32  # as much as is needed of any part's header
_DBF_HEADER = struct.Struct("<4xIHH")  # the number of records, the bytes before the first, and the bytes in each
_SHP_HEADER = struct.Struct(">24xI")  # the length of the file in words; a .shx has the same header
_WORD_BYTES = 2
_SHX_HEADER_BYTES = 100
_SHX_RECORD_BYTES = 8


def part_cut_short(path: Path, rows: int | None = None) -> Path | None:
    """The part of a Shapefile that is shorter than its header says, or that has another number of ``rows``.

    GDAL reports neither. It reads such a file without the lost features, and goes on writing when the disk is full.
    """
    for ending in (".shp", ".shx", ".dbf"):
        part = path.with_suffix(ending if path.suffix.islower() else ending.upper())
        if not part.exists():
            continue
        stated_bytes, stated_rows = _stated_size(part)
        if part.stat().st_size < max(stated_bytes, _HEADER_BYTES):
            return part
        if rows is not None and stated_rows is not None and stated_rows != rows:
            return part
    return None


def _stated_size(part: Path) -> tuple[int, int | None]:
    """The bytes and the rows that a part has according to its header. That of a .shp does not give the rows."""
    with part.open("rb") as file:
        header = file.read(_HEADER_BYTES).ljust(_HEADER_BYTES)
    ending = part.suffix.lower()
    if ending == ".dbf":
        rows, first_record, record_bytes = _DBF_HEADER.unpack_from(header)
        return first_record + rows * record_bytes, rows
    size = _WORD_BYTES * _SHP_HEADER.unpack_from(header)[0]
    if ending == ".shx":
        return size, (size - _SHX_HEADER_BYTES) // _SHX_RECORD_BYTES
    return size, None
