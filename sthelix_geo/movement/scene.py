"""What is usual in a scene, learned from its tracks, and what departs from it."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import pandas as pd

from sthelix_geo._core import progress
from sthelix_geo.errors import InputError, OutputError, counted
from sthelix_geo.ground import Ground
from sthelix_geo.io.results.reading import read_layers
from sthelix_geo.io.results.writing import write_layers
from sthelix_geo.io.tables.points import Fixes
from sthelix_geo.movement.alerts import score_layers, score_samples
from sthelix_geo.movement.baseline_map import cell_layer
from sthelix_geo.movement.canvas import Canvas
from sthelix_geo.movement.reading_tracks import read_tracks, refuse_unused_reading, track_batches, unroll_batch
from sthelix_geo.movement.results import Scores
from sthelix_geo.movement.samples import sample_tracks
from sthelix_geo.movement.scale import Scale, scale_from_data
from sthelix_geo.movement.scene_format import SceneMeta, stored_zone, training_from_layers, training_layer
from sthelix_geo.movement.scene_labels import label_row, no_labels
from sthelix_geo.movement.segmenter import segment_tracks
from sthelix_geo.movement.training import MIN_TRAINING_TRACKS, TrainingTracks
from sthelix_geo.options import keywords_from
from sthelix_geo.options.inputs import TableOptions
from sthelix_geo.options.movement import LabelOptions, LearnOptions, ScoreOptions
from sthelix_geo.options.zones import parse_zone
from sthelix_geo.schema.movement import LABELS, PLACES, SAMPLES, SCENE, USUAL, USUAL_BY_HOUR

if TYPE_CHECKING:
    from sthelix_geo.movement.anomaly import Scorer


@dataclass(frozen=True, eq=False, repr=False)
class Scene:
    """The usual movement in a place. Make one with `learn` or `read_file`; `add` and `label` return a new one.

    Attributes
    ----------
    timezone : str or None
        The zone of its hours of the day. None is UTC.
    labels : DataFrame
        The operator's verdicts, in order.
    files : tuple of Path
        The files of its tracks, which are never overwritten.

    Examples
    --------
    >>> from sthelix_geo.synthetic import walks
    >>> east = {"plan": [("straight", 15)], "heading": 90}
    >>> scene = Scene.learn(walks(40, **east), id_field="id")
    >>> scene.score(walks(1, **east, speed_m_s=4), id_field="id").tracks.kind.tolist()
    ['fast']
    """

    ground: Ground
    scale: Scale
    timezone: str | None
    _training: TrainingTracks
    labels: pd.DataFrame = field(default_factory=no_labels)
    files: tuple[Path, ...] = ()
    note: str = ""

    @classmethod
    @keywords_from(LearnOptions)
    def learn(cls, source: Any, **options: Any) -> "Scene":
        """Learn from tracks, which need no labels. Hours of the day are those of ``timezone``.

        Parameters
        ----------
        source : path, list of paths, GeoDataFrame or HelixSet
            Tracks, in any form that `patterns` takes.

        Returns
        -------
        Scene
            A scene of these tracks.
        """
        given = LearnOptions.parse(options)
        timezone = None if given.timezone is None else str(given.timezone)
        zone = parse_zone(timezone)
        refuse_unused_reading(given, source, still_used=["timezone"])
        fixes = read_tracks(source, given)
        scale, note = scale_from_data(fixes, given)
        training = TrainingTracks.from_fixes(fixes, scale, zone).pruned()
        return cls(fixes.ground, scale, timezone, training, files=tuple(fixes.files), note=note)

    @keywords_from(TableOptions)
    def add(self, source: Any, **options: Any) -> "Scene":
        """Learn more tracks. One that the scene has already learned is not counted twice.

        Parameters
        ----------
        source : path, list of paths, GeoDataFrame or HelixSet
            Tracks, in any form that `patterns` takes.

        Returns
        -------
        Scene
            A new scene, with this one's scale, time zone and labels.
        """
        given = TableOptions.parse(options)
        # The scene's own zone may be given again, so that one command can both make a scene and extend it.
        repeats_zone = str(given.timezone) == self.timezone
        fixes = self._read(source, given, still_used=["timezone"] if repeats_zone else [])
        more = TrainingTracks.from_fixes(fixes, self.scale, self._zone)
        training = TrainingTracks.concat([self._training, more]).pruned()
        return replace(self, _training=training, files=(*self.files, *fixes.files))

    @keywords_from(ScoreOptions)
    def score(self, source: Any, **options: Any) -> Scores:
        """Say how unusual each track is here, with alerts that show where. The scene needs at least five tracks.

        Parameters
        ----------
        source : path, list of paths, GeoDataFrame or HelixSet
            Tracks, in any form that `patterns` takes.

        Returns
        -------
        Scores
            The layers ``tracks`` and ``alerts``.
        """
        given = ScoreOptions.parse(options)
        if len(self) < MIN_TRAINING_TRACKS:
            raise InputError(
                f"The scene has learned {counted(len(self), 'track')}, and scoring takes {MIN_TRAINING_TRACKS}. Add "
                "more, or check that `id_field` tells them apart."
            )
        fixes = self._read(source, given)
        canvas = Canvas.for_fixes(fixes, given)
        track_parts = []
        alert_parts = []
        batches = track_batches(fixes)
        for batch in progress.steps(batches, "Scoring tracks", len(batches)):
            tracks, alerts = self._score_batch(fixes, batch, given.level, canvas)
            track_parts.append(tracks)
            alert_parts.append(alerts)
        return Scores(
            tracks=pd.concat(track_parts, ignore_index=True),
            alerts=pd.concat(alert_parts, ignore_index=True),
            meta={"level": given.level, **canvas.meta(), "options": given.stored()},
            files=tuple(fixes.files),
        )

    @keywords_from(LabelOptions)
    def label(self, kind: str | None = None, verdict: str | None = None, **options: Any) -> "Scene":
        """Record an operator's verdict on a kind of alert.

        Parameters
        ----------
        kind : str
            ``fast``, ``loiter``, ``zigzag``, ``wrong_way``, ``place``, ``entry``, ``exit`` or ``hour``.
        verdict : str
            ``irrelevant`` quiets that kind, ``relevant`` raises it sooner, and ``neutral`` undoes earlier labels.

        Returns
        -------
        Scene
            A new scene, with this label after the others.
        """
        given = LabelOptions.parse({"kind": kind, "verdict": verdict, **options})
        row = label_row(given, self.ground, self.scale.corridor)
        return replace(self, labels=pd.concat([self.labels, row], ignore_index=True))

    @cached_property
    def usual(self) -> gpd.GeoDataFrame:
        """The usual speed and heading, and the stops, turns, entries and exits seen, on a grid.

        Returns
        -------
        GeoDataFrame
            A square for each cell that tracks passed.
        """
        return self._cell_layer(by_hour=False)

    @cached_property
    def usual_by_hour(self) -> gpd.GeoDataFrame:
        """As `usual`, by time of day.

        Returns
        -------
        GeoDataFrame
            A square for each cell and each three hours in which tracks passed it.
        """
        return self._cell_layer(by_hour=True)

    @cached_property
    def places(self) -> gpd.GeoDataFrame:
        """Where things happened in the learned tracks.

        Returns
        -------
        GeoDataFrame
            A point for each entry, exit, stop, turn and circle.
        """
        return training_layer(PLACES, self._training.places, self.ground)

    @cached_property
    def samples(self) -> gpd.GeoDataFrame:
        """The learned tracks, without their ids. Everything else follows from these and `places`.

        Returns
        -------
        GeoDataFrame
            A point for each corridor's length that a track travelled.
        """
        return training_layer(SAMPLES, self._training.samples, self.ground)

    def __len__(self) -> int:
        return len(self._training)

    def __repr__(self) -> str:
        return f"<Scene: {counted(len(self), 'track')}, {counted(len(self.labels), 'label')}>"

    def summary(self) -> str:
        """Describe the scene in plain words.

        Returns
        -------
        str
            How many tracks and labels it holds, and its corridor.
        """
        sentences = [
            f"The scene holds {counted(len(self), 'track')} and {counted(len(self.labels), 'label')}.",
            f"Its corridor is {self.scale.corridor:,g} m wide.",
        ]
        if self.note:
            sentences.append(self.note)
        if len(self) < MIN_TRAINING_TRACKS:
            sentences.append(f"Scoring takes at least {MIN_TRAINING_TRACKS} tracks.")
        return " ".join(sentences)

    def plot(self, ax: Any = None) -> Any:
        """Map the usual speed and heading, with the entries, exits and stops.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default, a new figure.

        Returns
        -------
        matplotlib Axes
            The map, in metres east and north of its middle.
        """
        from sthelix_geo.plot.movement import plot_scene

        return plot_scene(self.usual, self.places, ax)

    def to_file(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> list[Path]:
        """Write the scene, whole or not at all.

        Parameters
        ----------
        path : path
            A GeoPackage (``.gpkg``).
        overwrite : bool
            Whether to replace an earlier result. An input is never replaced.

        Returns
        -------
        list of Path
            The file that was written.
        """
        if Path(path).suffix.lower() != ".gpkg":
            raise OutputError(f"A scene cannot be stored as {path}. Give a name that ends in .gpkg.")
        layers = {
            USUAL.name: self.usual,
            USUAL_BY_HOUR.name: self.usual_by_hour,
            PLACES.name: self.places,
            SAMPLES.name: self.samples,
            LABELS.name: self.labels,
        }
        meta = SceneMeta(self.scale, self.timezone, self.note).stored()
        return write_layers(path, layers, kind=SCENE, meta=meta, overwrite=overwrite, inputs=self.files)

    @classmethod
    def read_file(cls, path: str | os.PathLike[str]) -> "Scene":
        """Read a stored scene.

        Parameters
        ----------
        path : path
            A GeoPackage that `to_file` or ``sthelix scene learn`` wrote.

        Returns
        -------
        Scene
            A scene that scores as the stored one did.
        """
        layers, stored_meta = read_layers(path, SCENE)
        meta = SceneMeta.from_stored(stored_meta)
        return cls(
            ground=Ground(layers[SAMPLES.name].crs),
            scale=meta.scale,
            timezone=meta.timezone,
            _training=training_from_layers(layers),
            labels=layers[LABELS.name],
            note=meta.note,
        )

    @property
    def _zone(self) -> tzinfo:
        return stored_zone(self.timezone)

    @cached_property
    def _scorer(self) -> "Scorer":
        from sthelix_geo.movement.anomaly import Scorer  # It loads scipy.

        return Scorer.fit(self._training.samples, self.ground.surface, self.scale.corridor)

    def _cell_layer(self, *, by_hour: bool) -> gpd.GeoDataFrame:
        training = self._training
        return cell_layer(training.samples, training.places, self.ground, self.scale.corridor, by_hour=by_hour)

    def _read(self, source: Any, options: TableOptions, still_used: Collection[str] = ()) -> Fixes:
        refuse_unused_reading(options, source, still_used=still_used)
        fixes = read_tracks(source, options)
        if fixes.ground.local != self.ground.local:
            raise InputError(
                f"The scene is in {self.ground.label} and the tracks are in {fixes.ground.label}, so they cannot be "
                "laid over each other. Check `input_crs`."
            )
        return fixes

    def _score_batch(
        self, fixes: Fixes, batch: slice, level: float, canvas: Canvas
    ) -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame]:
        tracks = unroll_batch(fixes, batch)
        samples = sample_tracks(tracks, self.scale, self._zone)
        segmented = segment_tracks(tracks, self.scale)
        scores = score_samples(samples, self._scorer, self.labels, level, canvas.ground.surface)
        return score_layers(fixes.ids[batch], samples, scores, segmented, canvas)
