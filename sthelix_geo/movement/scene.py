"""What is usual in a scene, learned from its tracks, and what departs from it."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd

from sthelix_geo._core import progress
from sthelix_geo._core.times import to_micros, to_stamps
from sthelix_geo.errors import InputError, OptionError, OutputError, counted, warn
from sthelix_geo.ground import Ground
from sthelix_geo.io.results.reading import read_layers
from sthelix_geo.io.results.writing import write_layers
from sthelix_geo.io.tables.points import Fixes
from sthelix_geo.movement import usual_map
from sthelix_geo.movement.alerts import judged
from sthelix_geo.movement.engine import cut
from sthelix_geo.movement.layers import Canvas, words
from sthelix_geo.movement.reading_tracks import parts_of, read_tracks, tracks_of
from sthelix_geo.movement.results import Scores
from sthelix_geo.movement.samples import sample
from sthelix_geo.movement.scale import Scale, scale_of
from sthelix_geo.options import keywords_from
from sthelix_geo.options.inputs import TableOptions
from sthelix_geo.options.movement import LabelOptions, LearnOptions, ScoreOptions
from sthelix_geo.schema.movement import SCENE

if TYPE_CHECKING:
    from sthelix_geo.movement.strangeness import Judge

FEWEST_TRACKS = 5
MOST_SAMPLES = 300_000


@dataclass(frozen=True, eq=False, repr=False)
class Scene:
    """The usual movement in a place. Make one with `learn` or `read_file`; `add` and `label` return a new one.

    >>> from sthelix_geo.synthetic import walks
    >>> east = {"plan": [("straight", 15)], "heading": 90}
    >>> scene = Scene.learn(walks(40, **east), id_field="id")
    >>> scene.score(walks(1, **east, speed_m_s=4), id_field="id").tracks.kind.tolist()
    ['fast']
    """

    ground: Ground
    scale: Scale
    timezone: str | None
    _samples: pd.DataFrame
    _places: pd.DataFrame
    labels: pd.DataFrame = field(default_factory=lambda: _label_rows([], [], np.empty((0, 3))))
    files: tuple[Path, ...] = ()
    """The tracks' files, which are never overwritten."""
    note: str = ""

    @classmethod
    @keywords_from(LearnOptions)
    def learn(cls, source: Any, **options: Any) -> "Scene":
        """Learn from tracks, which need no labels. Hours of the day are those of ``timezone``."""
        given = LearnOptions.parse(options)
        fixes = read_tracks(source, given)
        scale, note = scale_of(fixes, given)
        samples, places = _kept(*_lessons(fixes, scale, given.timezone))
        return cls(fixes.ground, scale, given.timezone, samples, places, files=tuple(fixes.files), note=note)

    @keywords_from(TableOptions)
    def add(self, source: Any, **options: Any) -> "Scene":
        """This scene with more tracks. One that it has already learned is not counted twice."""
        fixes = self._read(source, TableOptions.parse(options))
        new = _lessons(fixes, self.scale, self.timezone)
        samples, places = (
            pd.concat([old, more.assign(track=more["track"] + len(self))], ignore_index=True)
            for old, more in zip((self._samples, self._places), new, strict=True)
        )
        samples, places = _kept(samples, places)
        return replace(self, _samples=samples, _places=places, files=(*self.files, *fixes.files))

    @keywords_from(ScoreOptions)
    def score(self, source: Any, **options: Any) -> Scores:
        """How unusual each track is here, with alerts that show where."""
        given = ScoreOptions.parse(options)
        if len(self) < FEWEST_TRACKS:
            raise InputError(
                f"The scene has learned {counted(len(self), 'track')}, and scoring takes {FEWEST_TRACKS}. Add more, or "
                "check that `id_field` tells them apart."
            )
        fixes = self._read(source, given)
        canvas, parts, made = Canvas.of(fixes, given), parts_of(fixes), []
        for part in progress.steps(parts, "Scoring tracks", len(parts)):
            tracks = tracks_of(fixes, part)
            samples, found = sample(tracks, self.scale, self.timezone), cut(tracks, self.scale)
            made.append(judged(fixes.ids[part], samples, found, self._judge, self.labels, given.level, canvas))
        scored, alerts = (pd.concat(layers, ignore_index=True) for layers in zip(*made, strict=True))
        meta = {"level": given.level, "epoch_us": canvas.epoch_us, "z_per_s": canvas.z_per_s, "options": given.stored()}
        return Scores(tracks=scored, alerts=alerts, meta=meta, files=tuple(fixes.files))

    @keywords_from(LabelOptions)
    def label(self, kind: str | None = None, verdict: str | None = None, **options: Any) -> "Scene":
        """This scene with an operator's verdict (relevant, irrelevant or neutral) on a kind of alert."""
        given = LabelOptions.parse({"kind": kind, "verdict": verdict, **options})
        where = np.full((1, 3), np.nan)
        if given.near is not None:
            where[0] = *np.ravel(self.ground.lonlat(*_point(given.near))), given.radius or 5 * self.scale.corridor
        row = _label_rows([given.kind], [given.verdict], where)
        return replace(self, labels=pd.concat([self.labels, row], ignore_index=True))

    @cached_property
    def usual(self) -> gpd.GeoDataFrame:
        """Square cells with the usual speed and heading, and the stops, turns, entries and exits seen in each."""
        return usual_map.cells(self._samples, self._places, self.ground, self.scale.corridor, hourly=False)

    @cached_property
    def usual_by_hour(self) -> gpd.GeoDataFrame:
        """As `usual`, for each three hours of the day."""
        return usual_map.cells(self._samples, self._places, self.ground, self.scale.corridor, hourly=True)

    @cached_property
    def places(self) -> gpd.GeoDataFrame:
        """A point for each entry, exit, stop, turn and circle."""
        return usual_map.as_points(self._places, self.ground)

    @cached_property
    def samples(self) -> gpd.GeoDataFrame:
        """The learned tracks, without their ids. Everything else follows from these and `places`."""
        return usual_map.as_points(self._samples, self.ground)

    def __len__(self) -> int:
        return int(self._samples["track"].iloc[-1]) + 1 if len(self._samples) else 0

    def __repr__(self) -> str:
        return f"<Scene: {counted(len(self), 'track')}, {counted(len(self.labels), 'label')}>"

    def summary(self) -> str:
        """The scene in plain words."""
        text = f"The scene holds {counted(len(self), 'track')} and {counted(len(self.labels), 'label')}."
        text += f" Its corridor is {self.scale.corridor:,g} m wide. {self.note}".rstrip()
        return text + (f" Scoring takes at least {FEWEST_TRACKS} tracks." if len(self) < FEWEST_TRACKS else "")

    def plot(self, ax: Any = None) -> Any:
        """Map the usual speed and heading, with the entries, exits and stops, and return the matplotlib axes."""
        from sthelix_geo.plot.movement import plot_scene

        return plot_scene(self.usual, self.places, ax)

    def to_file(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> list[Path]:
        """Write the scene to a GeoPackage, whole or not at all."""
        if Path(path).suffix.lower() != ".gpkg":
            raise OutputError(f"A scene cannot be stored as {path}. Give a name that ends in .gpkg.")
        layers = {name: getattr(self, name) for name in ("usual", "usual_by_hour", "places", "samples", "labels")}
        meta = {"scale": self.scale.keywords(), "timezone": self.timezone, "note": self.note}
        return write_layers(path, layers, kind=SCENE, meta=meta, overwrite=overwrite, inputs=self.files)

    @classmethod
    def read_file(cls, path: str | os.PathLike[str]) -> "Scene":
        """Read what `to_file` wrote."""
        layers, meta = read_layers(path, SCENE)
        samples, places = (pd.DataFrame(layers[name].drop(columns="geometry")) for name in ("samples", "places"))
        # The layers may have been edited, say to take a track out.
        samples, places = _kept(
            samples.dropna(subset=["track", "time", "hour", "lon", "lat", "turning", "linger_s"]), places
        )
        ground, scale = Ground(layers["samples"].crs), Scale(**meta["scale"])
        return cls(ground, scale, meta["timezone"], samples, places, layers["labels"], note=meta["note"])

    @cached_property
    def _judge(self) -> "Judge":
        from sthelix_geo.movement.strangeness import Judge

        return Judge.of(self._samples, self.ground.surface, self.scale.corridor)

    def _read(self, source: Any, options: TableOptions) -> Fixes:
        fixes = read_tracks(source, options)
        if fixes.ground.local != self.ground.local:
            raise InputError(
                f"The scene is in {self.ground.label} and the tracks are in {fixes.ground.label}, so they cannot be "
                "laid over each other. Check `input_crs`."
            )
        return fixes


def _lessons(fixes: Fixes, scale: Scale, timezone: str | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    made, parts = [], parts_of(fixes)
    for part in progress.steps(parts, "Learning tracks", len(parts)):
        tracks = tracks_of(fixes, part)
        tables = sample(tracks, scale, timezone), usual_map.happenings(cut(tracks, scale), timezone)
        made.append([table.assign(track=table["track"] + part.start) for table in tables])
    samples, places = (pd.concat(tables, ignore_index=True) for tables in zip(*made, strict=True))
    # A GeoPackage keeps milliseconds, and a scene must be the same after it is stored.
    return samples.assign(time=to_stamps(to_micros(samples["time"]) // 1000 * 1000)), places


def _kept(samples: pd.DataFrame, places: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables without repeated tracks, within the limit on size, and with tracks numbered from 0."""
    samples = samples.sort_values("track", kind="stable")
    marks = samples.groupby("track").agg(
        time=("time", "first"), lon=("lon", "sum"), lat=("lat", "sum"), n=("lon", "size")
    )
    repeated = marks.duplicated()
    if repeated.any():
        warn(f"Left out {counted(int(repeated.sum()), 'track')} that the scene has already learned.")
    sizes = marks.loc[~repeated, "n"]
    if sizes.sum() > MOST_SAMPLES:
        shuffled = sizes.sample(frac=1, random_state=0)
        sizes = shuffled.iloc[: max(int((shuffled.cumsum() <= MOST_SAMPLES).sum()), 4 * FEWEST_TRACKS)].sort_index()
        if len(sizes) < len(shuffled):
            warn(f"A scene holds {MOST_SAMPLES:,} samples: kept {len(sizes):,} of {len(shuffled):,} tracks, at random.")
    tables = [table.assign(track=sizes.index.get_indexer(table["track"])) for table in (samples, places)]
    samples, places = (table[table["track"] >= 0].reset_index(drop=True) for table in tables)
    return samples, places


def _label_rows(kinds: list[Any], verdicts: list[Any], where: np.ndarray) -> pd.DataFrame:
    every = np.arange(len(where))
    columns = {"kind": words(kinds, every), "verdict": words(verdicts, every)}
    return pd.DataFrame(columns | dict(zip(("lon", "lat", "radius_m"), where.T, strict=True)))


def _point(near: Any) -> np.ndarray:
    try:
        parts = near.split(",") if isinstance(near, str) else (near.x, near.y) if hasattr(near, "x") else near
        point = np.array([float(part) for part in parts]).reshape(2, 1)
    except (TypeError, ValueError):
        raise OptionError(f"`near` cannot be {near!r}: give x,y in the scene's CRS, such as 12.5,3.") from None
    return point
