"""Finished layers that wait on disk until the run is complete and its result can be written whole."""

import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import geopandas as gpd
import numpy as np
import pandas as pd

from sthelix_geo.errors import OutputError
from sthelix_geo.run.packing import packed, unpacked


class Spool:
    """The file has no name, so even a killed run leaves nothing. It lies beside ``target``: /tmp may be memory."""

    def __init__(self, target: Path) -> None:
        self._folder = target.absolute().parent
        self._file: IO[bytes] | None = None
        self._parts: list[dict[str, list[str]]] = []
        self._crs: Any = None

    def add(self, layers: Mapping[str, gpd.GeoDataFrame]) -> None:
        arrays = {name: packed(name, pd.DataFrame(layer)) for name, layer in layers.items()}
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._file = self._file or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
            for values in (values for columns in arrays.values() for values in columns.values()):
                np.save(self._file, values)
        except OSError as error:
            raise OutputError(f"{self._folder} cannot hold the result ({error}). Check the free space there.") from None
        self._parts.append({name: list(columns) for name, columns in arrays.items()})
        self._crs = next(iter(layers.values())).crs

    def __len__(self) -> int:
        return len(self._parts)

    def __iter__(self) -> Iterator[dict[str, gpd.GeoDataFrame]]:
        if self._file:
            self._file.seek(0)
            for part in self._parts:
                tables = {
                    name: unpacked(name, {key: np.load(self._file) for key in keys}) for name, keys in part.items()
                }
                yield {
                    name: gpd.GeoDataFrame(table, geometry="geometry", crs=self._crs) for name, table in tables.items()
                }

    def close(self) -> None:
        if self._file:
            self._file.close()
