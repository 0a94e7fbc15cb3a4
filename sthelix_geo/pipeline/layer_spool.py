"""Finished layers that wait on disk until the run is complete and its result can be written whole."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from sthelix_geo._core.spool import Spool
from sthelix_geo.pipeline.packing import packed, unpacked


class LayerSpool:
    """It lies where ``target`` will, since the temporary folder may be memory."""

    def __init__(self, target: Path) -> None:
        self._spool = Spool(next(folder for folder in target.absolute().parents if folder.is_dir()), squeeze=False)
        self._crs: dict[str, Any] = {}

    def add(self, layers: Mapping[str, gpd.GeoDataFrame]) -> None:
        arrays = [packed(name, pd.DataFrame(layer)) for name, layer in layers.items()]
        self._spool.append({key: values for columns in arrays for key, values in columns.items()})
        self._crs = {name: layer.crs for name, layer in layers.items()}

    def __len__(self) -> int:
        return len(self._spool)

    def __iter__(self) -> Iterator[dict[str, gpd.GeoDataFrame]]:
        for arrays in self._spool:
            yield {
                name: gpd.GeoDataFrame(unpacked(name, arrays), geometry="geometry", crs=crs)
                for name, crs in self._crs.items()
            }
