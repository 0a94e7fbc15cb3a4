"""A set of helixes: its layers as GeoDataFrames, and the way to and from a file.

Its methods are how users reach the rest of the package, so they alone may import what is built on it.
"""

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
from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.errors import OptionError, listed
from sthelix_geo.ground import Ground
from sthelix_geo.io.results.names import files_of_result
from sthelix_geo.io.results.reading import read_layers
from sthelix_geo.io.results.writing import write_layers
from sthelix_geo.options import keywords_from
from sthelix_geo.options.uses import ArrivalOptions, OutlineOptions, PlotOptions
from sthelix_geo.schema.helixes import HELIX_LAYER_NAMES, HELIXES
from sthelix_geo.summary import Tally, overview

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from sthelix_geo.reconstruct.arrival import Arrival

_NOTEBOOK_ROWS = 10


@dataclass(eq=False, repr=False)
class HelixSet:
    """The helixes of one run. Each layer is a plain GeoDataFrame, in order of ``id`` and time.

    Attributes
    ----------
    spines, nodes, prongs, outlines, events : GeoDataFrame
        The layers.
    meta : dict
        The ``options`` that were used, the run's first time as ``epoch_us``, and its ``z_per_s``.
    extras : dict of DataFrame
        Any further layers, by name.
    record : dict or None
        What an append needs. Its content is private.
    files : tuple of Path
        The inputs, which are never overwritten.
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
        """What measures on the ground in this CRS. It is for the package's own use, and may change."""
        return Ground(self.spines.crs)

    @property
    def crs(self) -> Any:
        """The CRS of every layer, as a `pyproj.CRS`."""
        return self.spines.crs

    @property
    def layers(self) -> dict[str, pd.DataFrame]:
        """Every layer by name, in the order in which a file has them, with the ``extras`` last."""
        return {name: getattr(self, name) for name in HELIX_LAYER_NAMES} | self.extras

    @property
    def is_compact(self) -> bool:
        """Whether each object has only its first outline, beside its spine and prongs."""
        return bool(self.meta.get("compact"))

    def __len__(self) -> int:
        return len(self.spines)

    def __repr__(self) -> str:
        sizes = ", ".join(f"{len(layer):,} {name}" for name, layer in self.layers.items())
        return f"<HelixSet: {sizes}>"

    def _repr_html_(self) -> str:
        table = self.overview().to_html(max_rows=_NOTEBOOK_ROWS, index=False, na_rep="", float_format="{:,.1f}".format)
        words = html.escape(self.summary()).replace("\n", "<br>")
        return f"<div><strong>HelixSet</strong> in {html.escape(self.ground.label)}<p>{words}</p>{table}</div>"

    def select(self, ids: Iterable[Any] | Any) -> "HelixSet":
        """Keep some of the objects.

        Parameters
        ----------
        ids : id or list of ids
            The objects to keep. An id that is a number may be given as its text.

        Returns
        -------
        HelixSet
            Their rows of every layer. It cannot take an append.
        """
        wanted = _matching_ids(self.spines["id"], [ids] if np.isscalar(ids) else list(ids))

        def rows_of(layer: pd.DataFrame) -> pd.DataFrame:
            return layer[layer["id"].isin(wanted)].reset_index(drop=True)

        own: dict[str, Any] = {name: rows_of(getattr(self, name)) for name in HELIX_LAYER_NAMES}
        extras = {name: rows_of(layer) if "id" in layer else layer for name, layer in self.extras.items()}
        return replace(self, **own, extras=extras, record=None)

    def overview(self) -> pd.DataFrame:
        """How long each object lasted, how far and which way it went, and which way it grew.

        Returns
        -------
        DataFrame
            One row for each object. ``shift_m`` and ``heading`` lead from its first centre to its last. ``growth_m``
            is the net change of its mean radius, and ``growth_az`` the direction of that: null if it is even all round.
        """
        return overview(self.spines, self.nodes, self.prongs, self.outlines, self.ground)

    def summary(self) -> str:
        """Describe the run and its main objects.

        Returns
        -------
        str
            A few lines of plain words.
        """
        return str(Tally().add(self.overview(), self.layers))

    def compacted(self) -> "HelixSet":
        """Make the concise archive, from which the other outlines can be rebuilt.

        Returns
        -------
        HelixSet
            The same helixes with only the first outline of each object. It cannot take an append.
        """
        is_first = self.outlines["t_s"] == self.outlines.groupby("id")["t_s"].transform("min")
        outlines = self.outlines[is_first].reset_index(drop=True)
        return replace(self, outlines=outlines, meta=self.meta | {"compact": True}, record=None)

    @keywords_from(OutlineOptions)
    def outlines_at(self, at: Any = None, **options: Any) -> gpd.GeoDataFrame:
        """Give each object's outline at one time or several.

        Parameters
        ----------
        at : time or list of times, optional
            The times, such as "2024-06-01 15:00". Or give ``every`` or ``ahead``.

        Returns
        -------
        GeoDataFrame
            An outline for each object and time. Its ``basis`` is ``observed``, ``interpolated``, ``rebuilt`` (from the
            helix alone) or ``forecast``. A forecast is extrapolation, and its ``err_m`` is how far such forecasts of
            the same object have missed.

        Examples
        --------
        >>> from sthelix_geo import build, synthetic
        >>> build(synthetic.fire()).outlines_at(["2024-06-01 15:10", "2024-06-01 21:00"])["basis"].tolist()
        ['interpolated', 'forecast']
        """
        from sthelix_geo.reconstruct.outlines_at import outlines_at

        return outlines_at(self, OutlineOptions.parse(options | {"at": at}))

    @keywords_from(ArrivalOptions)
    def arrival_times(self, **options: Any) -> "Arrival":
        """Map when an edge first reached each cell.

        Returns
        -------
        Arrival
            The raster, with its place and units.
        """
        from sthelix_geo.reconstruct.arrival import arrival_times

        return arrival_times(self, ArrivalOptions.parse(options))

    def plot(self, ax: "Axes | None" = None, *, legend: bool = True) -> "Axes":
        """Draw the map, in the helixes' own CRS.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default, in a new figure.
        legend : bool
            Add a legend.

        Returns
        -------
        matplotlib Axes
            The axes that were drawn on.
        """
        from sthelix_geo.plot.map import plot_map

        return plot_map(self, ax, legend=legend)

    def plot_cube(self, ax: Any = None, *, legend: bool = True) -> Any:
        """Draw the space-time cube: spines, nodes, prongs as arrows, and each first outline.

        Parameters
        ----------
        ax : matplotlib Axes3D, optional
            Where to draw. By default, in a new figure.
        legend : bool
            Add a legend.

        Returns
        -------
        matplotlib Axes3D
            The axes that were drawn on.
        """
        from sthelix_geo.plot.cube import plot_cube

        return plot_cube(self, ax, legend=legend)

    def plot_rose(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the growth rose: how far the edge went out and came in, in each direction.

        Parameters
        ----------
        ax : matplotlib PolarAxes, optional
            Where to draw. By default, in a new figure.

        Returns
        -------
        matplotlib PolarAxes
            The axes that were drawn on.
        """
        from sthelix_geo.plot.charts import plot_rose

        return plot_rose(self, ax)

    def plot_azimuth(self, ax: "Axes | None" = None) -> "Axes":
        """Chart the prongs by time and azimuth: when it grew, and which way.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default, in a new figure.

        Returns
        -------
        matplotlib Axes
            The axes that were drawn on.
        """
        from sthelix_geo.plot.charts import plot_azimuth

        return plot_azimuth(self, ax)

    @keywords_from(PlotOptions)
    def save_picture(self, path: str | os.PathLike[str], *, overwrite: bool = False, **options: Any) -> Path:
        """Write a picture, an animation or an offline report.

        Parameters
        ----------
        path : path
            It names a picture (``.png``, ``.svg``, ``.pdf``), an animation (``.gif``) or a report (``.html``).
        overwrite : bool
            Replace a file of that name.

        Returns
        -------
        Path
            The file that was written.
        """
        from sthelix_geo.plot.saving import save_picture

        return save_picture(self, Path(path), overwrite, PlotOptions.parse(options))

    def to_file(self, path: str | os.PathLike[str], *, overwrite: bool = False, compact: bool = False) -> list[Path]:
        """Write every layer, whole or not at all.

        Parameters
        ----------
        path : path
            A GeoPackage (``.gpkg``), or the name for a set of Shapefiles (``.shp``) or GeoParquet files (``.parquet``).
        overwrite : bool
            Replace an earlier result. An input is never replaced.
        compact : bool
            Leave out all but the first outline of each object.

        Returns
        -------
        list of Path
            The files that were written.
        """
        helixes = self.compacted() if compact else self
        meta = stored_meta(helixes, Path(path))
        return write_layers(path, helixes.layers, kind=HELIXES, meta=meta, overwrite=overwrite, inputs=self.files)


def _matching_ids(known: pd.Series, asked: list[Any]) -> pd.Series:
    """The ``known`` ids that were asked for, as themselves or as text. One that matches nothing is refused."""
    asked_texts = [str(name) for name in asked]
    wanted = known[known.isin(asked) | known.astype(str).isin(asked_texts)]
    found = {*wanted, *wanted.astype(str)}
    missing = [name for name in asked if name not in found and str(name) not in found]
    if missing:
        raise OptionError(f"No object has the id {listed(missing)}. The ids are {listed(known.tolist()) or 'none'}.")
    return wanted


def stored_meta(helixes: HelixSet, path: Path) -> dict[str, Any]:
    """What goes into a file's key-value table. Only a GeoPackage can take an append, so only it has the record."""
    if helixes.record and path.suffix.lower() == ".gpkg":
        return helixes.meta | {"record": helixes.record}
    return helixes.meta


def read_file(path: str | os.PathLike[str]) -> HelixSet:
    """Read helixes that this release, or an earlier one, has written.

    Parameters
    ----------
    path : path
        The GeoPackage, or the name that a set of files was given, such as ``OUT.shp``.

    Returns
    -------
    HelixSet
        The helixes as they were written.
    """
    layers, meta = read_layers(path, HELIXES)
    # A long run is written in the order in which its objects ended.
    own = {name: layers.pop(name).sort_values("id", kind="stable", ignore_index=True) for name in HELIX_LAYER_NAMES}
    _restore_exact_times(own, meta["epoch_us"])
    record = meta.pop("record", None)
    return HelixSet(**own, meta=meta, extras=layers, record=record)


def _restore_exact_times(layers: dict[str, pd.DataFrame], epoch_us: int) -> None:
    """A GeoPackage keeps times only to the millisecond, but ``t_s`` is exact."""
    for declared in HELIXES.required_layers:
        if {"time", "t_s"} <= set(declared.field_names):
            layer = layers[declared.name]
            elapsed_us = np.round(layer["t_s"].to_numpy(float) * MICROS_PER_S).astype(np.int64)
            layer["time"] = to_stamps(epoch_us + elapsed_us)

    outlines = layers["outlines"]
    next_time = outlines.groupby("id")["time"].shift(-1)
    outlines["t_next"] = next_time.fillna(outlines["t_next"])  # a compact file has no next row

    spines = layers["spines"]
    node_times = layers["nodes"].groupby("id")["time"]
    for name, ends in (("t_start", node_times.min()), ("t_end", node_times.max())):
        exact = ends.reindex(spines["id"]).set_axis(spines.index)
        spines[name] = exact.fillna(spines[name])


def read_input(path: str | os.PathLike[str]) -> HelixSet:
    """As `read_file`, for a command's input: nothing that is made from it may be written over it."""
    helixes = read_file(path)
    return replace(helixes, files=files_of_result(Path(path)))
