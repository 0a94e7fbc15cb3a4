"""Writing a result: named layers and a key-value table, as a GeoPackage, Shapefiles or GeoParquet."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from sthelix_geo import __version__
from sthelix_geo.errors import OutputError, need
from sthelix_geo.io.results.atomic import refuse_loss, staging
from sthelix_geo.io.results.columns import UNKNOWN_GEOMETRY, fields_of, has_geometry
from sthelix_geo.io.results.filesets import files_to_replace
from sthelix_geo.io.results.geopackage import write_geopackage
from sthelix_geo.io.results.geoparquet import write_geoparquet
from sthelix_geo.io.results.shapefile import write_shapefiles
from sthelix_geo.io.results.stored import LayerEntry, MetaKey, is_file_set
from sthelix_geo.io.results.versions import format_version
from sthelix_geo.schema import ResultKind


class _Writer(Protocol):
    """Writes one format: drafts the result in the staging ``folder``, puts it in place, and returns its files."""

    def __call__(
        self,
        path: Path,
        folder: Path,
        layers: Mapping[str, pd.DataFrame],
        meta: dict[str, Any],
        before: Iterable[Mapping[str, pd.DataFrame]],
    ) -> list[Path]: ...


_WRITERS: dict[str, _Writer] = {
    ".gpkg": write_geopackage,
    ".shp": write_shapefiles,
    ".parquet": write_geoparquet,
}


def check_target(
    path: str | os.PathLike[str], *, overwrite: bool, inputs: Iterable[Path] = (), layers: Iterable[str] = ()
) -> None:
    """Refuse an output that cannot be written without loss. Call it before long work; writing checks again."""
    path = Path(path)
    ending = path.suffix.lower()
    if ending not in _WRITERS:
        raise OutputError(f"The output {path} must end in {' or '.join(_WRITERS)}.")
    if ending == ".parquet":
        need("pyarrow", "GeoParquet")
    targets = files_to_replace(path, layers) if is_file_set(path) else [path]
    refuse_loss(targets, overwrite=overwrite, inputs=inputs)


def write_layers(
    path: str | os.PathLike[str],
    layers: Mapping[str, pd.DataFrame],
    *,
    kind: ResultKind,
    meta: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    inputs: Iterable[Path] = (),
    before: Iterable[Mapping[str, pd.DataFrame]] = (),
) -> list[Path]:
    """Write a result whole or not at all.

    Parameters
    ----------
    path : str or path
        The result's name. Its ending chooses the format.
    layers : mapping of str to DataFrame
        The tables, under their names.
    kind : ResultKind
        What `read_layers` will take the result for. It gives the geometry types and chooses the styles.
    meta : mapping, optional
        Further entries of the key-value table: anything that JSON can hold.
    overwrite : bool
        Whether an earlier result may be replaced.
    inputs : iterable of Path
        Files that must not be replaced, even with ``overwrite``.
    before : iterable of mappings
        Earlier rows of the same layers, a part at a time, for a result that does not fit in memory.

    Returns
    -------
    list of Path
        The GeoPackage; or the main file of each layer, and then the index.
    """
    given = Path(path)
    check_target(given, overwrite=overwrite, inputs=inputs, layers=layers)
    write = _WRITERS[given.suffix.lower()]
    whole_meta = _common_meta(layers, kind) | dict(meta or {})

    target = given.resolve()
    with staging(target) as folder:
        # Another run may have written it while this one waited for the lock.
        check_target(target, overwrite=overwrite, inputs=inputs, layers=layers)
        files = write(target, folder, layers, whole_meta, before)
    return [given.with_name(file.name) for file in files]


def _common_meta(layers: Mapping[str, pd.DataFrame], kind: ResultKind) -> dict[str, Any]:
    """The entries of the key-value table that every result has."""
    declared_types = kind.geometry_types
    entries = {name: _layer_entry(layer, declared_types.get(name)) for name, layer in layers.items()}
    crs = next((layer.crs for layer in layers.values() if has_geometry(layer)), None)
    return {
        MetaKey.FORMAT_VERSION: format_version(),
        MetaKey.KIND: kind.name,
        MetaKey.WRITTEN_BY: f"sthelix_geo {__version__}",
        MetaKey.CRS: crs.to_wkt() if crs else None,
        MetaKey.LAYERS: entries,
    }


def _layer_entry(layer: pd.DataFrame, declared_type: str | None) -> LayerEntry:
    geometry_type = None
    if has_geometry(layer):
        geometry_type = declared_type or _geometry_type_of_rows(layer)
    field_types = {field: str(layer[field].dtype) for field in fields_of(layer)}
    return LayerEntry(geometry=geometry_type, fields=field_types)


def _geometry_type_of_rows(layer: pd.DataFrame) -> str:
    """The type of a layer that is not declared, such as one that a user has added to a result."""
    types = set(layer.geom_type.dropna())
    single_types = {name.removeprefix("Multi") for name in types}
    if len(single_types) != 1:
        return UNKNOWN_GEOMETRY
    widest = max(types, key=len)  # the Multi type, if there are both
    return f"{widest} Z" if layer.has_z.any() else widest
