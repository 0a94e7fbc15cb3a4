"""What `patterns` and `Scene.score` return: plain GeoDataFrames, a summary, a plot and the way to a file."""

import html
import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar

import geopandas as gpd
import pandas as pd

from sthelix_geo._core.times import span_text
from sthelix_geo.errors import counted
from sthelix_geo.io.results.writing import write_layers
from sthelix_geo.schema import ResultKind
from sthelix_geo.schema.movement import PATTERNS, SCORES


@dataclass(eq=False, repr=False, kw_only=True)
class _Result:
    KIND: ClassVar[ResultKind]
    meta: dict[str, Any] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    """The inputs, which are never overwritten."""

    @property
    def layers(self) -> dict[str, pd.DataFrame]:
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, pd.DataFrame)}

    def to_file(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> list[Path]:
        """Write every layer to a GeoPackage (``.gpkg``) or to Shapefiles (``.shp``), whole or not at all."""
        return write_layers(path, self.layers, kind=self.KIND, meta=self.meta, overwrite=overwrite, inputs=self.files)

    def summary(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        sizes = ", ".join(f"{len(layer):,} {name}" for name, layer in self.layers.items())
        return f"<{type(self).__name__}: {sizes}>"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(repr(self))}<br>{html.escape(self.summary()).replace(chr(10), '<br>')}</p>"


@dataclass(eq=False, repr=False, kw_only=True)
class Patterns(_Result):
    """The movement patterns of some tracks. ``fixes`` and ``joins`` are None unless they were asked for."""

    KIND = PATTERNS
    tracks: gpd.GeoDataFrame
    segments: gpd.GeoDataFrame
    circles: gpd.GeoDataFrame
    fixes: gpd.GeoDataFrame | None = None
    joins: gpd.GeoDataFrame | None = None

    @property
    def scale(self) -> dict[str, float]:
        """The lengths and times that were used, as keywords for another run or for a `PatternStream`."""
        return dict(self.meta["scale"])

    def summary(self) -> str:
        """The run in plain words."""
        if not len(self.tracks):
            return "The input has no fixes, so the layers are empty."
        kinds, steps = self.segments["kind"].value_counts(), self.tracks["step_m"].dropna()
        names = {"left": "left turn", "right": "right turn", "circle": "circle", "stop": "stop"}
        found = ", ".join(counted(int(kinds.get(kind, 0)), name) for kind, name in names.items())
        size = counted(int(self.tracks["n_fixes"].sum()), "fix", "fixes")
        lines = [
            f"{counted(len(self.tracks), 'track')} of {size}: {found}.",
            f"The corridor is {self.scale['corridor']:,g} m wide, and a stop lasts at least "
            f"{span_text(self.scale['min_stop'])}. {self.meta['note']}".strip(),
            f"Gait shows in {counted(len(steps), 'track')}: the median step is {steps.median():.2f} m, and the sway "
            f"{self.tracks['sway_hz'].median():.2f} Hz."
            if len(steps)
            else "No track shows a gait, which takes 4 s of walking at 4 or more fixes a second.",
        ]
        if self.joins is not None:
            lines.append(f"{counted(len(self.joins), 'join')} across losses of tracking.")
        return "\n".join(lines)

    def plot(self, ax: Any = None) -> Any:
        """Map the segments by kind, and return the matplotlib axes."""
        from sthelix_geo.plot.movement import plot_patterns

        return plot_patterns(self.segments, self.joins, ax)


@dataclass(eq=False, repr=False, kw_only=True)
class Scores(_Result):
    """How unusual some tracks are in a scene, and where."""

    KIND = SCORES
    tracks: gpd.GeoDataFrame
    alerts: gpd.GeoDataFrame

    def summary(self) -> str:
        """The run and its strangest tracks, in plain words."""
        if not len(self.tracks):
            return "The input has no fixes, so the layers are empty."
        unusual = self.tracks[self.tracks["kind"].notna()]
        lines = [
            f"{counted(len(self.alerts), 'alert')} on {len(unusual):,} of {counted(len(self.tracks), 'track')}. About "
            f"{100 * self.meta['level']:g}% of ordinary tracks raise one: it means unusual, not wrong."
        ]
        lines += [
            f"  {row.id}: {row.reason} (p {row.p_value:.2g})" for row in unusual.nlargest(5, "score").itertuples()
        ]
        return "\n".join(lines)

    def plot(self, ax: Any = None) -> Any:
        """Map the alerts by kind over the tracks, and return the matplotlib axes."""
        from sthelix_geo.plot.movement import plot_scores

        return plot_scores(self.tracks, self.alerts, ax)
