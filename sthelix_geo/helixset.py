"""A set of helixes: five GeoDataFrames, and the way to and from a file."""

import html
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd

from sthelix_geo._core.times import to_stamps
from sthelix_geo.errors import OptionError, listed
from sthelix_geo.ground import Ground
from sthelix_geo.io.results.reading import read_layers
from sthelix_geo.io.results.stored import FILE_SETS, index_path
from sthelix_geo.io.results.writing import write_layers
from sthelix_geo.options import keywords_from
from sthelix_geo.options.uses import ArrivalOptions, OutlineOptions, PlotOptions
from sthelix_geo.schema.helixes import HELIX_LAYER_NAMES, HELIXES
from sthelix_geo.summary import Tally, overview

if TYPE_CHECKING:
    from sthelix_geo.reconstruct.arrival import Arrival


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
        return {name: getattr(self, name) for name in HELIX_LAYER_NAMES} | self.extras

    @property
    def is_compact(self) -> bool:
        """Whether each object has only its first outline, beside its spine and prongs."""
        return bool(self.meta.get("compact"))

    def __len__(self) -> int:
        return len(self.spines)

    def select(self, ids: Iterable[Any] | Any) -> "HelixSet":
        """The helixes of one id, or of several. An id may be given as its text."""
        known, asked = self.spines["id"], [ids] if np.isscalar(ids) else list(ids)
        wanted = known[known.isin(asked) | known.astype(str).isin([str(name) for name in asked])]
        found = {*wanted, *wanted.astype(str)}
        if missing := [name for name in asked if name not in found and str(name) not in found]:
            raise OptionError(
                f"No object has the id {listed(missing)}. The ids are {listed(known.tolist()) or 'none'}."
            )
        layers = {
            name: layer[layer["id"].isin(wanted)].reset_index(drop=True) if "id" in layer else layer
            for name, layer in self.layers.items()
        }
        own: dict[str, Any] = {name: layers.pop(name) for name in HELIX_LAYER_NAMES}
        return replace(self, **own, extras=layers, record=None)

    def overview(self) -> pd.DataFrame:
        """One row an object: how long it lasted, how far and which way it went, and which way it grew."""
        return overview(self.spines, self.nodes, self.prongs, self.outlines, self.ground)

    def summary(self) -> str:
        """The run and its main objects, in plain words."""
        return str(Tally().add(self.overview(), self.layers))

    def __repr__(self) -> str:
        return "<HelixSet: " + ", ".join(f"{len(layer):,} {name}" for name, layer in self.layers.items()) + ">"

    def _repr_html_(self) -> str:
        table = self.overview().to_html(max_rows=10, index=False, na_rep="", float_format="{:,.1f}".format)
        words = html.escape(self.summary()).replace("\n", "<br>")
        return f"<div><strong>HelixSet</strong> in {html.escape(self.ground.label)}<p>{words}</p>{table}</div>"

    def compacted(self) -> "HelixSet":
        """The concise archive: of each object's outlines, only the first. It cannot take an append."""
        first = self.outlines["t_s"] == self.outlines.groupby("id")["t_s"].transform("min")
        outlines = self.outlines[first].reset_index(drop=True)
        return replace(self, outlines=outlines, meta=self.meta | {"compact": True}, record=None)

    @keywords_from(OutlineOptions)
    def outlines_at(self, at: Any = None, **options: Any) -> gpd.GeoDataFrame:
        """Each object's outline at one time or several, with the ``basis`` that it rests on.

        That is ``observed``, ``interpolated``, ``rebuilt`` (from the helix alone) or ``forecast``. A forecast is
        extrapolation, and its ``err_m`` is how far such forecasts of the same object have missed.

        >>> from sthelix_geo import build, synthetic
        >>> build(synthetic.fire()).outlines_at(["2024-06-01 15:10", "2024-06-01 21:00"])["basis"].tolist()
        ['interpolated', 'forecast']
        """
        from sthelix_geo.reconstruct.outlines_at import outlines_at

        return outlines_at(self, OutlineOptions.parse(options | {"at": at}))

    @keywords_from(ArrivalOptions)
    def arrival_times(self, **options: Any) -> "Arrival":
        """A raster of when an edge first reached each cell."""
        from sthelix_geo.reconstruct.arrival import arrival_times

        return arrival_times(self, ArrivalOptions.parse(options))

    def plot(self, ax: Any = None, *, legend: bool = True) -> Any:
        """Draw the map, in the helixes' own CRS, and return its matplotlib axes."""
        from sthelix_geo.plot.map import plot_map

        return plot_map(self, ax, legend=legend)

    def plot_cube(self, ax: Any = None, *, legend: bool = True) -> Any:
        """Draw the space-time cube on 3-D axes: spines, nodes, prongs as arrows, and each first outline."""
        from sthelix_geo.plot.cube import plot_cube

        return plot_cube(self, ax, legend=legend)

    def plot_rose(self, ax: Any = None) -> Any:
        """Draw the growth rose on polar axes: how far the edge went out and came in, in each direction."""
        from sthelix_geo.plot.charts import plot_rose

        return plot_rose(self, ax)

    def plot_azimuth(self, ax: Any = None) -> Any:
        """Chart the prongs by time and azimuth: when it grew, and which way."""
        from sthelix_geo.plot.charts import plot_azimuth

        return plot_azimuth(self, ax)

    @keywords_from(PlotOptions)
    def save_picture(self, path: str | os.PathLike[str], *, overwrite: bool = False, **options: Any) -> Path:
        """Write a picture (``.png``, ``.svg``, ``.pdf``), an animation (``.gif``) or an offline report (``.html``)."""
        from sthelix_geo.plot.saving import save_picture

        return save_picture(self, Path(path), overwrite, PlotOptions.parse(options))

    def to_file(self, path: str | os.PathLike[str], *, overwrite: bool = False, compact: bool = False) -> list[Path]:
        """Write every layer to a GeoPackage (``.gpkg``) or to Shapefiles (``.shp``), whole or not at all.

        ``compact`` leaves out all but the first outline of each object.
        """
        if compact:
            return self.compacted().to_file(path, overwrite=overwrite)
        meta = self.stored_meta(Path(path))
        return write_layers(path, self.layers, kind=HELIXES, meta=meta, overwrite=overwrite, inputs=self.files)

    def stored_meta(self, path: Path) -> dict[str, Any]:
        """What goes into a file's key-value table. Only a GeoPackage can take an append, so only it has the record."""
        return self.meta | ({"record": self.record} if self.record and path.suffix.lower() == ".gpkg" else {})


def read_file(path: str | os.PathLike[str]) -> HelixSet:
    """Read what `HelixSet.to_file` wrote: give the GeoPackage, or the ``OUT.shp`` that named the Shapefiles."""
    layers, meta = read_layers(path, HELIXES)
    # A long run is written in the order in which its objects ended.
    own = {name: layers.pop(name).sort_values("id", kind="stable", ignore_index=True) for name in HELIX_LAYER_NAMES}
    spines, nodes, prongs, outlines, events = (
        own[name] for name in ("spines", "nodes", "prongs", "outlines", "events")
    )
    # A GeoPackage keeps times to the millisecond, and t_s is exact.
    for layer in (nodes, prongs, outlines, events):
        layer["time"] = to_stamps(meta["epoch_us"] + np.round(layer["t_s"].to_numpy(float) * 1e6).astype(np.int64))
    outlines["t_next"] = outlines.groupby("id")["time"].shift(-1).fillna(outlines["t_next"])
    for name, end in (("t_start", "min"), ("t_end", "max")):
        exact = nodes.groupby("id")["time"].agg(end).reindex(spines["id"]).set_axis(spines.index)
        spines[name] = exact.fillna(spines[name])
    record = meta.pop("record", None)
    return HelixSet(**own, meta=meta, extras=layers, record=record)


def read_input(path: str | os.PathLike[str]) -> HelixSet:
    """As `read_file`, for a command's input: nothing that is made from it may be written over it."""
    path = Path(path)
    names = (path, path.with_stem(path.stem.rpartition("_")[0] or path.stem))  # one layer's file may stand for a set
    indexes = [index_path(name) for name in names if path.suffix.lower() in FILE_SETS]
    return replace(read_file(path), files=(path, *indexes))
