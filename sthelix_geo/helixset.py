"""A set of helixes: five GeoDataFrames, and the way to and from a file."""

import html
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from sthelix_geo.ground import Ground
from sthelix_geo.helix.schema import FIELDS, GEOMETRY_TYPES
from sthelix_geo.helix.summary import overview, summary
from sthelix_geo.read.results import read_layers
from sthelix_geo.times import to_stamps
from sthelix_geo.write.files import write_layers


@dataclass(eq=False, repr=False)
class HelixSet:
    """The helixes of one run. Each layer is a plain GeoDataFrame, in order of ``id`` and time.

    ``extras`` holds any further layers, and ``meta`` the options used, the run's first time and its ``z_per_s``.
    ``record`` is what appending needs, and ``files`` are the inputs, which are never overwritten.
    """

    spines: gpd.GeoDataFrame
    nodes: gpd.GeoDataFrame
    prongs: gpd.GeoDataFrame
    outlines: gpd.GeoDataFrame
    events: gpd.GeoDataFrame
    meta: dict[str, Any] = field(default_factory=dict)
    extras: dict[str, pd.DataFrame] = field(default_factory=dict)
    record: dict[str, Any] | None = None
    files: tuple[Path, ...] = ()

    @cached_property
    def ground(self) -> Ground:
        return Ground(self.spines.crs)

    @property
    def crs(self) -> Any:
        return self.spines.crs

    @property
    def layers(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in FIELDS} | self.extras

    @property
    def is_compact(self) -> bool:
        """Whether each object has only its first outline, beside its spine and prongs."""
        return bool(self.meta.get("compact"))

    def __len__(self) -> int:
        return len(self.spines)

    def select(self, ids: Iterable[Any] | Any) -> "HelixSet":
        """The helixes of one id, or of several."""
        wanted = [ids] if np.isscalar(ids) else list(ids)
        layers = {
            name: layer[layer["id"].isin(wanted)].reset_index(drop=True) if "id" in layer else layer
            for name, layer in self.layers.items()
        }
        return HelixSet(*[layers.pop(name) for name in FIELDS], meta=self.meta, extras=layers, files=self.files)

    def overview(self) -> pd.DataFrame:
        """One row an object: how long it lasted, how far and which way it went, and which way it grew."""
        return overview(self.spines, self.nodes, self.prongs, self.outlines, self.ground)

    def summary(self) -> str:
        """The run and its main objects, in plain words."""
        return summary(self.overview(), self.layers)

    def __repr__(self) -> str:
        return "<HelixSet: " + ", ".join(f"{len(layer):,} {name}" for name, layer in self.layers.items()) + ">"

    def _repr_html_(self) -> str:
        table = self.overview().to_html(max_rows=10, index=False, na_rep="", float_format="{:,.1f}".format)
        words = html.escape(self.summary()).replace("\n", "<br>")
        return f"<div><strong>HelixSet</strong> in {html.escape(self.ground.label)}<p>{words}</p>{table}</div>"

    def to_file(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> list[Path]:
        """Write every layer to a GeoPackage (``.gpkg``) or to Shapefiles (``.shp``), whole or not at all."""
        resumable = self.record is not None and Path(path).suffix.lower() == ".gpkg"
        meta = self.meta | ({"record": self.record} if resumable else {})
        return write_layers(
            path, self.layers, kind="helixes", meta=meta, types=GEOMETRY_TYPES, overwrite=overwrite, inputs=self.files
        )


def read_file(path: str | os.PathLike[str]) -> HelixSet:
    """Read what `HelixSet.to_file` wrote: give the GeoPackage, or the ``OUT.shp`` that named the Shapefiles."""
    layers, meta = read_layers(path, "helixes")
    spines, nodes, prongs, outlines, events = (layers.pop(name) for name in FIELDS)
    # A GeoPackage keeps times to the millisecond, and t_s is exact.
    for layer in (nodes, prongs, outlines, events):
        layer["time"] = to_stamps(meta["epoch_us"] + np.round(layer["t_s"].to_numpy(float) * 1e6).astype(np.int64))
    outlines["t_next"] = outlines.groupby("id")["time"].shift(-1)
    for name, end in (("t_start", "min"), ("t_end", "max")):
        exact = nodes.groupby("id")["time"].agg(end).reindex(spines["id"]).set_axis(spines.index)
        spines[name] = exact.fillna(spines[name])
    record = meta.pop("record", None)
    return HelixSet(spines, nodes, prongs, outlines, events, meta=meta, extras=layers, record=record)
