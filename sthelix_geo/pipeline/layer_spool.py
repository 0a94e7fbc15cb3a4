"""Finished layers that wait on disk until the run is complete and its result can be written whole."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from sthelix_geo._core.spool import Spool
from sthelix_geo.pipeline.packing import Arrays, packed, unpacked


class LayerSpool:
    """The parts of a result, in order. It lies where ``target`` will, since the temporary folder may be memory."""

    def __init__(self, target: Path) -> None:
        nearest_folder = next(folder for folder in target.absolute().parents if folder.is_dir())
        self._spool = Spool(nearest_folder, squeeze=False)
        self._crs_by_layer: dict[str, Any] = {}

    def add(self, layers: Mapping[str, gpd.GeoDataFrame]) -> None:
        arrays: Arrays = {}
        for name, layer in layers.items():
            arrays |= packed(name, pd.DataFrame(layer))
            self._crs_by_layer[name] = layer.crs
        self._spool.append(arrays)

    def __len__(self) -> int:
        return len(self._spool)

    def __iter__(self) -> Iterator[dict[str, gpd.GeoDataFrame]]:
        for arrays in self._spool:
            yield {
                name: gpd.GeoDataFrame(unpacked(name, arrays), geometry="geometry", crs=crs)
                for name, crs in self._crs_by_layer.items()
            }
