"""What `patterns` and `Scene.score` return: plain GeoDataFrames, with a summary, a plot and a way to write them."""

import html
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import geopandas as gpd
import pandas as pd

from sthelix_geo._core.times import span_text
from sthelix_geo._core.units import PERCENT
from sthelix_geo.errors import counted
from sthelix_geo.io.results.writing import write_layers
from sthelix_geo.schema import ResultKind
from sthelix_geo.schema.movement import PATTERNS, SCORES

_NO_FIXES = "The input has no fixes, so the layers are empty."
_SEGMENT_NOUNS = {"left": "left turn", "right": "right turn", "circle": "circle", "stop": "stop"}
_TRACKS_IN_SUMMARY = 5


@dataclass(eq=False, repr=False, kw_only=True)
class _Result:
    """A result whose attributes are named after the layers of its `KIND`."""

    KIND: ClassVar[ResultKind]
    meta: dict[str, Any] = field(default_factory=dict)
    files: tuple[Path, ...] = ()

    @property
    def layers(self) -> dict[str, pd.DataFrame]:
        """Every layer that this result has.

        Returns
        -------
        dict of str to GeoDataFrame
            The layers by name, in the order in which a file holds them.
        """
        declared = {name: getattr(self, name) for name in self.KIND.layer_names}
        return {name: layer for name, layer in declared.items() if layer is not None}

    def to_file(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> list[Path]:
        """Write every layer, whole or not at all.

        Parameters
        ----------
        path : path
            A GeoPackage (``.gpkg``), or the name of a set of Shapefiles (``.shp``) or GeoParquet files (``.parquet``).
        overwrite : bool
            Whether to replace an earlier result. An input is never replaced.

        Returns
        -------
        list of Path
            The files that were written.
        """
        return write_layers(path, self.layers, kind=self.KIND, meta=self.meta, overwrite=overwrite, inputs=self.files)

    def summary(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        sizes = ", ".join(f"{len(layer):,} {name}" for name, layer in self.layers.items())
        return f"<{type(self).__name__}: {sizes}>"

    def _repr_html_(self) -> str:
        title = html.escape(repr(self))
        summary = html.escape(self.summary()).replace("\n", "<br>")
        return f"<p>{title}<br>{summary}</p>"


@dataclass(eq=False, repr=False, kw_only=True)
class Patterns(_Result):
    """The movement patterns of some tracks, as `patterns` returns them.

    Attributes
    ----------
    tracks : GeoDataFrame
        A line for each track, with its counts and its gait.
    segments : GeoDataFrame
        A line for each straight, turn, circle and stop.
    circles : GeoDataFrame
        A line for each circle, also for those that are made of separate turns.
    fixes : GeoDataFrame or None
        With the option ``fixes``, a point for each fix.
    joins : GeoDataFrame or None
        With the option ``join_gap``, a line across each loss of tracking.
    meta : dict
        The options and the scale that were used, and how Z stands for time.
    files : tuple of Path
        The inputs, which are never overwritten.
    """

    KIND = PATTERNS
    tracks: gpd.GeoDataFrame
    segments: gpd.GeoDataFrame
    circles: gpd.GeoDataFrame
    fixes: gpd.GeoDataFrame | None = None
    joins: gpd.GeoDataFrame | None = None

    @property
    def scale(self) -> dict[str, float]:
        """The lengths and times that were used.

        Returns
        -------
        dict of str to float
            Keywords for another run, or for a `PatternStream`, in metres, seconds and degrees.
        """
        return dict(self.meta["scale"])

    def summary(self) -> str:
        """Describe the run in plain words.

        Returns
        -------
        str
            A few lines: what was found, at which scale, and with what gait.
        """
        if not len(self.tracks):
            return _NO_FIXES
        lines = [self._counts_text(), self._scale_text(), self._gait_text()]
        if self.joins is not None:
            lines.append(f"{counted(len(self.joins), 'join')} across losses of tracking.")
        return "\n".join(lines)

    def plot(self, ax: Any = None) -> Any:
        """Map the segments by kind.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default, a new figure.

        Returns
        -------
        matplotlib Axes
            The map, in metres east and north of its middle.
        """
        from sthelix_geo.plot.movement import plot_patterns

        return plot_patterns(self.segments, self.joins, ax)

    def _counts_text(self) -> str:
        tracks = counted(len(self.tracks), "track")
        fixes = counted(int(self.tracks["n_fixes"].sum()), "fix", "fixes")
        by_kind = self.segments["kind"].value_counts()
        segments = [counted(int(by_kind.get(kind, 0)), noun) for kind, noun in _SEGMENT_NOUNS.items()]
        return f"{tracks} of {fixes}: {', '.join(segments)}."

    def _scale_text(self) -> str:
        corridor = self.scale["corridor"]
        min_stop = span_text(self.scale["min_stop"])
        text = f"The corridor is {corridor:,g} m wide, and a stop lasts at least {min_stop}. {self.meta['note']}"
        return text.strip()

    def _gait_text(self) -> str:
        steps = self.tracks["step_m"].dropna()
        if not len(steps):
            return "No track shows a gait, which takes 4 s of walking at 4 or more fixes a second."
        sway_hz = self.tracks["sway_hz"].median()
        return (
            f"Gait shows in {counted(len(steps), 'track')}: the median step is {steps.median():.2f} m, and the sway "
            f"{sway_hz:.2f} Hz."
        )


@dataclass(eq=False, repr=False, kw_only=True)
class Scores(_Result):
    """How unusual some tracks are in a scene, and where, as `Scene.score` returns it.

    Attributes
    ----------
    tracks : GeoDataFrame
        A line for each track, with its score and its p-value.
    alerts : GeoDataFrame
        A line for each stretch of track that is unusual in one way.
    meta : dict
        The options that were used, and how Z stands for time.
    files : tuple of Path
        The inputs, which are never overwritten.
    """

    KIND = SCORES
    tracks: gpd.GeoDataFrame
    alerts: gpd.GeoDataFrame

    def summary(self) -> str:
        """Describe the run in plain words.

        Returns
        -------
        str
            The number of alerts, and a line for each of the five most unusual tracks that raised one.
        """
        if not len(self.tracks):
            return _NO_FIXES
        unusual = self.tracks[self.tracks["kind"].notna()]
        alerts = counted(len(self.alerts), "alert")
        tracks = counted(len(self.tracks), "track")
        level_percent = PERCENT * self.meta["level"]
        lines = [
            f"{alerts} on {len(unusual):,} of {tracks}. "
            f"About {level_percent:g}% of ordinary tracks raise one: it means unusual, not wrong."
        ]
        for track in unusual.nlargest(_TRACKS_IN_SUMMARY, "score").itertuples():
            lines.append(f"  {track.id}: {track.reason} (p {track.p_value:.2g})")
        return "\n".join(lines)

    def plot(self, ax: Any = None) -> Any:
        """Map the alerts by kind, over the tracks.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default, a new figure.

        Returns
        -------
        matplotlib Axes
            The map, in metres east and north of its middle.
        """
        from sthelix_geo.plot.movement import plot_scores

        return plot_scores(self.tracks, self.alerts, ax)
