"""The tracker: it takes snapshots in time order, and gives each outline to an object."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.detect.snapshot import Snapshot
from sthelix_geo.ground import Ground
from sthelix_geo.schema.outline_table import OBSERVED_COLUMNS, Columns, outline_table
from sthelix_geo.track.dormant import Dormant
from sthelix_geo.track.frame_step import LinkRules, track_frame
from sthelix_geo.track.lineage import Event, event_table
from sthelix_geo.track.overlap import Shapes
from sthelix_geo.track.tracks import Tracks

_GAP_MARGIN = 1 + 1e-9  # a gap of exactly the longest length is bridged, in spite of rounding
_RECORDED_COLUMNS = ("id", "time", "blob", "shared", *(column.name for column in OBSERVED_COLUMNS))


def no_tracks(ground: Ground) -> Tracks:
    """The tracks with which a run begins."""
    no_shapes = Shapes.of(np.empty(0, object), ground)
    return Tracks.born(no_shapes, ids=np.zeros(0, np.int64), time=0, pixel=np.zeros(0))


@dataclass
class Tracker:
    """Links outlines into objects: `add` each snapshot, and `flush` to take what has been found.

    ``tracks``, ``dormant`` and ``next_id`` are all that a later run needs to carry on.
    """

    ground: Ground
    max_speed: float | None  # in m/s: it bounds a jump, and never breaks a link by overlap
    max_gap_s: float  # the longest time for which an object may be unseen
    nesting: bool  # outlines that lie within each other link across any gap
    tracks: Tracks
    dormant: Dormant
    next_id: int = 1
    _outlines: list[Columns] = field(default_factory=list, init=False)
    _events: list[Event] = field(default_factory=list, init=False)

    def add(self, snapshot: Snapshot) -> None:
        """Track one snapshot, which must be later than all before it."""
        blobs = Shapes.of(snapshot.columns["geometry"], self.ground)
        self._retire_overdue(snapshot.time)
        self._wake_dormant(snapshot.time, blobs)

        rules = LinkRules(ground=self.ground, max_speed=self.max_speed, max_gap_s=self.max_gap_s, nesting=self.nesting)
        result = track_frame(self.tracks, snapshot, blobs, rules, self.next_id)
        self.tracks = result.tracks
        self.next_id = result.next_id
        self._outlines += result.outlines
        self._events += result.events

    def flush(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The tables of outlines and of events since the last call. At least one snapshot must have been added."""
        columns = {name: np.concatenate([part[name] for part in self._outlines]) for name in _RECORDED_COLUMNS}
        events = event_table(self._events)
        self._outlines = []
        self._events = []
        return outline_table(**columns), events

    def _retire_overdue(self, time: int) -> None:
        """End the tracks that have been unseen for too long. With ``nesting``, they become dormant."""
        max_gap_us = self.max_gap_s * MICROS_PER_S * _GAP_MARGIN
        is_overdue = time - self.tracks.time > max_gap_us
        if not is_overdue.any():
            return
        if self.nesting:
            self.dormant.add(self.tracks.take(np.flatnonzero(is_overdue)))
        self.tracks = self.tracks.take(np.flatnonzero(~is_overdue))

    def _wake_dormant(self, time: int, blobs: Shapes) -> None:
        """Bring back the dormant tracks that nest with a blob. They forget their motion, which is out of date."""
        sleepers = self.dormant.wake(blobs)
        if not len(sleepers):
            return
        woken = Tracks.born(sleepers.shapes, sleepers.id, time, sleepers.pixel)
        woken.time = sleepers.time
        woken.misses = sleepers.misses
        self.tracks = self.tracks.concat(woken)
