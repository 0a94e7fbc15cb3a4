"""The tracks that a scene has learned, as two tables without the tracks' ids."""

from dataclasses import dataclass
from datetime import tzinfo

import numpy as np
import pandas as pd

from sthelix_geo._core import progress
from sthelix_geo._core.times import to_micros, to_stamps
from sthelix_geo.errors import counted, warn
from sthelix_geo.io.tables.points import Fixes
from sthelix_geo.movement.array_columns import FIRST, KIND, LAST, LAT, LON, SEGMENT_KINDS, STRAIGHT, TIME, TRACK
from sthelix_geo.movement.canvas import text_column
from sthelix_geo.movement.reading_tracks import track_batches, unroll_batch
from sthelix_geo.movement.samples import hour_of_day, sample_tracks
from sthelix_geo.movement.scale import Scale
from sthelix_geo.movement.segmenter import SegmentedTracks, segment_tracks

MOST_SAMPLES = 300_000
MIN_TRAINING_TRACKS = 5  # with fewer, the tracks cannot calibrate each other

_MIN_KEPT_TRACKS = 4 * MIN_TRAINING_TRACKS  # a scene of very long tracks may pass the limit, so that it can still score
_MICROS_PER_MS = 1000
_PLACE_KINDS = (*SEGMENT_KINDS, "entry", "exit")


@dataclass(frozen=True, eq=False)
class TrainingTracks:
    """Tables with the fields of the layers ``samples`` and ``places``. Their field ``track`` counts from 0."""

    samples: pd.DataFrame
    places: pd.DataFrame

    @classmethod
    def from_fixes(cls, fixes: Fixes, scale: Scale, zone: tzinfo) -> "TrainingTracks":
        parts = []
        batches = track_batches(fixes)
        for batch in progress.steps(batches, "Learning tracks", len(batches)):
            tracks = unroll_batch(fixes, batch)
            samples = sample_tracks(tracks, scale, zone)
            # A GeoPackage keeps milliseconds, and a scene must be the same after it is stored.
            samples["time"] = to_stamps(to_micros(samples["time"]) // _MICROS_PER_MS * _MICROS_PER_MS)
            parts.append(cls(samples, _places(segment_tracks(tracks, scale), zone)))
        return cls.concat(parts)

    @classmethod
    def concat(cls, parts: list["TrainingTracks"]) -> "TrainingTracks":
        """The tracks of all the parts, numbered on from one part to the next."""
        samples = []
        places = []
        first_number = 0
        for part in parts:
            samples.append(part.samples.assign(track=part.samples["track"] + first_number))
            places.append(part.places.assign(track=part.places["track"] + first_number))
            first_number += len(part)
        return cls(pd.concat(samples, ignore_index=True), pd.concat(places, ignore_index=True))

    def __len__(self) -> int:
        if not len(self.samples):
            return 0
        return int(self.samples["track"].iloc[-1]) + 1

    def pruned(self) -> "TrainingTracks":
        """These tracks without repeats, within the limit on size, and numbered from 0 again."""
        samples = self.samples.sort_values("track", kind="stable")
        kept_tracks = _within_limit(_sizes_of_distinct_tracks(samples)).index

        def renumbered(table: pd.DataFrame) -> pd.DataFrame:
            numbers = kept_tracks.get_indexer(table["track"])
            return table.assign(track=numbers)[numbers >= 0].reset_index(drop=True)

        return TrainingTracks(renumbered(samples), renumbered(self.places))


def _places(segmented: SegmentedTracks, zone: tzinfo) -> pd.DataFrame:
    """Where and when each track entered, stopped, turned, circled and left."""
    segments = segmented.segments[segmented.segments[:, KIND] != STRAIGHT]
    middles = (segments[:, FIRST] + segments[:, LAST] + 1).astype(int) // 2
    entries = segmented.offsets[:-1]
    exits = segmented.offsets[1:] - 1
    vertices = segmented.vertices[np.concatenate([entries, middles, exits])]

    every_track = np.arange(len(entries))
    entry_kinds = np.full(len(entries), _PLACE_KINDS.index("entry"))
    exit_kinds = np.full(len(exits), _PLACE_KINDS.index("exit"))
    columns = {
        "track": np.concatenate([every_track, segments[:, TRACK].astype(int), every_track]),
        "kind": text_column(_PLACE_KINDS, np.concatenate([entry_kinds, segments[:, KIND], exit_kinds])),
        "hour": hour_of_day(vertices[:, TIME], zone),
        "lon": vertices[:, LON],
        "lat": vertices[:, LAT],
    }
    return pd.DataFrame(columns).sort_values("track", kind="stable")


def _sizes_of_distinct_tracks(samples: pd.DataFrame) -> pd.Series:
    """The number of samples, by track. A scene has no ids, so a repeat is known by its time and its positions."""
    fingerprints = samples.groupby("track").agg(
        start=("time", "first"),
        lon_sum=("lon", "sum"),
        lat_sum=("lat", "sum"),
        sample_count=("lon", "size"),
    )
    is_repeat = fingerprints.duplicated()
    if is_repeat.any():
        warn(f"Left out {counted(int(is_repeat.sum()), 'track')} that the scene has already learned.")
    return fingerprints.loc[~is_repeat, "sample_count"]


def _within_limit(sizes: pd.Series) -> pd.Series:
    """A repeatable random choice of whole tracks, which together have at most `MOST_SAMPLES`."""
    if sizes.sum() <= MOST_SAMPLES:
        return sizes
    shuffled = sizes.sample(frac=1, random_state=0)
    fitting_count = int((shuffled.cumsum() <= MOST_SAMPLES).sum())
    kept = shuffled.iloc[: max(fitting_count, _MIN_KEPT_TRACKS)].sort_index()
    if len(kept) < len(sizes):
        warn(f"A scene holds {MOST_SAMPLES:,} samples: kept {len(kept):,} of {len(sizes):,} tracks, at random.")
    return kept
