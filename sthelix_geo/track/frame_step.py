"""The tracker's work on one snapshot: predict, assign, settle merges and splits, and update."""

import itertools
from dataclasses import dataclass

import numpy as np

from sthelix_geo._core.assignment import best_pairs
from sthelix_geo._core.ragged import argmax_by, group_offsets
from sthelix_geo.detect.snapshot import Snapshot
from sthelix_geo.ground import Ground
from sthelix_geo.schema.outline_table import RESOLUTION_PIXELS, Columns
from sthelix_geo.track import kalman
from sthelix_geo.track.borrowing import borrowed_velocity
from sthelix_geo.track.candidates import Candidates, find_candidates
from sthelix_geo.track.evidence import gather_evidence
from sthelix_geo.track.gating import open_gates
from sthelix_geo.track.lineage import MERGE, SPLIT, Event
from sthelix_geo.track.map_units import metres_per_unit
from sthelix_geo.track.overlap import Shapes
from sthelix_geo.track.passing import Passage, find_passage
from sthelix_geo.track.tracks import NO_HOST, STABLE_SHAPE_IOU, Tracks
from sthelix_geo.track.updating import update_lone_tracks

_NO_BLOB = -1

_INSIDE_SHARE = 0.3  # of a track in a blob for a merge, and of a blob in a track for a split: less is only a brush
_GUEST_LOST_AFTER_MISSES = 2  # a guest that is missing for this many frames has merged
_MAX_MISSES_TO_ENTER = 2  # a stable object that has been missing for no longer may still be found within another

# Sizes and places are rounded before they are sorted, so that rounding error does not choose between equals.
_LOG_AREA_DECIMALS = 6
_DEGREE_DECIMALS = 7


@dataclass(frozen=True)
class LinkRules:
    """What a run allows: see `Tracker`."""

    ground: Ground
    max_speed: float | None
    max_gap_s: float
    nesting: bool


@dataclass(frozen=True)
class FrameResult:
    """The ``tracks`` that go on, with the rows that the frame adds to the tables of outlines and of events."""

    tracks: Tracks
    outlines: list[Columns]
    events: list[Event]
    next_id: int


def track_frame(tracks: Tracks, snapshot: Snapshot, blobs: Shapes, rules: LinkRules, next_id: int) -> FrameResult:
    """Give each of the snapshot's ``blobs`` to an object. The ``tracks`` are changed: use those of the result."""
    return _FrameStep(tracks, snapshot, blobs, rules).run(next_id)


class _FrameStep:
    """What the stages of one frame share. A track is known by its row, which stays the same until the frame is done."""

    def __init__(self, tracks: Tracks, snapshot: Snapshot, blobs: Shapes, rules: LinkRules) -> None:
        self.tracks = tracks
        self.snapshot = snapshot
        self.blobs = blobs
        self.rules = rules
        self.time = snapshot.time
        self.elapsed_s = tracks.elapsed_s(self.time)
        self.predicted = self._predict()

        self.blob_of = np.full(len(tracks), _NO_BLOB)
        self.has_ended = np.zeros(len(tracks), bool)
        self.merged_into = np.arange(len(tracks))  # its own row, unless it has merged
        self.is_crowded = np.zeros(len(blobs), bool)  # several tracks have gone into this blob
        self.is_shared = np.zeros(len(blobs), bool)  # and some of them are only passing
        self.outlines: list[Columns] = []
        self.events: list[Event] = []

    def run(self, next_id: int) -> FrameResult:
        candidates = self._find_candidates()
        self._assign(candidates)
        self._assign_swallowed(candidates)
        self._settle_crowded_blobs()

        present = np.flatnonzero((self.blob_of != _NO_BLOB) & ~self.has_ended)
        alone = present[~self.is_shared[self.blob_of[present]]]
        new_blobs = np.setdiff1d(np.arange(len(self.blobs)), self.blob_of[present])
        born = self._start_tracks(new_blobs, next_id)
        parents = self._record_splits(candidates, new_blobs, born.id)

        self._update_lone_tracks(alone, parents)
        self._record_whole_blobs(alone, new_blobs, born.id)
        self._count_hits_and_misses(present)
        self._end_lost_guests()
        tracks = self._surviving_tracks(alone).concat(born)
        return FrameResult(tracks, self.outlines, self.events, next_id + len(born))

    # Prediction and assignment

    def _predict(self) -> kalman.Estimate:
        predicted = self.tracks.predicted(self.time)
        is_recent = self.elapsed_s <= self.rules.max_gap_s
        fresh = np.flatnonzero((self.tracks.hits == 1) & is_recent)
        velocity = borrowed_velocity(self.tracks, fresh, self.rules.ground)
        predicted.position[fresh] += velocity * self.elapsed_s[fresh, None]
        return predicted

    def _find_candidates(self) -> Candidates:
        rules = self.rules
        stated_reach_m = None
        if rules.max_speed is not None:
            stated_reach_m = rules.max_speed * np.minimum(self.elapsed_s, rules.max_gap_s)
        gates = open_gates(self.tracks, self.predicted, stated_reach_m, rules.ground)
        evidence = gather_evidence(self.tracks, self.blobs, gates, rules.ground, nesting=rules.nesting)
        return find_candidates(evidence, self.tracks, self.blobs, gates)

    def _assign(self, candidates: Candidates) -> None:
        """Link tracks and blobs one to one, for the greatest total merit."""
        chosen = best_pairs(candidates.track, candidates.blob, candidates.merit)
        self.blob_of[candidates.track[chosen]] = candidates.blob[chosen]

    def _assign_swallowed(self, candidates: Candidates) -> None:
        """Put each track that got no blob into the one that holds most of it, if that holds enough."""
        tracks = self.tracks
        is_predictable = (tracks.misses <= _MAX_MISSES_TO_ENTER) & (tracks.shape_iou > STABLE_SHAPE_IOU)
        is_recent = (tracks.misses == 0) | is_predictable | self.rules.nesting
        may_enter = is_recent & (self.blob_of == _NO_BLOB)
        is_inside = candidates.overlap >= _INSIDE_SHARE * tracks.shapes.area[candidates.track]
        pairs = np.flatnonzero(may_enter[candidates.track] & is_inside)
        pairs = _greatest_overlaps(candidates, pairs, by=candidates.track)
        self.blob_of[candidates.track[pairs]] = candidates.blob[pairs]

    # Merging and passing

    def _settle_crowded_blobs(self) -> None:
        """In each blob that holds several tracks, the largest is the host. Each guest passes it, or merges into it."""
        assigned = np.flatnonzero(self.blob_of != _NO_BLOB)
        self.is_crowded = np.bincount(self.blob_of[assigned], minlength=len(self.blobs)) > 1
        members = assigned[self.is_crowded[self.blob_of[assigned]]]
        size = np.round(np.log(self.tracks.shapes.area[members]), _LOG_AREA_DECIMALS)
        members = members[np.lexsort((self.tracks.id[members], -size, self.blob_of[members]))]
        for first, end in itertools.pairwise(group_offsets(self.blob_of[members])):
            self._settle(host=members[first], guests=members[first + 1 : end])

    def _settle(self, host: int, guests: np.ndarray) -> None:
        blob = self.blob_of[host]
        passage = find_passage(
            self.tracks, self.predicted, host, guests, blobs=self.blobs, blob=blob, ground=self.rules.ground
        )
        if passage is not None:
            self._share_blob(blob, host, passage)
            guests = np.setdiff1d(guests, passage.guests)
        for guest in guests:
            self._end_in_merge(guest, self.tracks.id[host])
            self.merged_into[guest] = host

    def _share_blob(self, blob: int, host: int, passage: Passage) -> None:
        """Update tracks that are passing each other, and record each one's share of their blob."""
        tracks = self.tracks
        members = passage.members
        corrected = kalman.correct(self.predicted.take(members), passage.position, passage.noise)
        tracks.set_estimate(members, corrected)
        tracks.dilation[members] = passage.contact.dilation

        arriving = passage.guests[tracks.host[passage.guests] == NO_HOST]
        tracks.host[arriving] = tracks.id[host]
        tracks.contact_since[arriving] = self.time
        tracks.host[host] = NO_HOST
        self.is_shared[blob] = True

        with_share, columns = self.snapshot.share(blob, passage.contact.owner)
        ids = tracks.id[members[with_share]]
        self._record_outlines(ids, np.full(len(ids), blob), columns, shared=len(ids) > 1)

    def _end_lost_guests(self) -> None:
        tracks = self.tracks
        is_lost = (tracks.host != NO_HOST) & (tracks.misses >= _GUEST_LOST_AFTER_MISSES)
        for guest in np.flatnonzero(is_lost & ~self.has_ended):
            self._end_in_merge(int(guest), tracks.host[guest])

    def _end_in_merge(self, guest: int, host_id: int) -> None:
        """If the guest has been sharing an outline, it merged with that host, when the sharing began."""
        tracks = self.tracks
        time = self.time
        if tracks.host[guest] != NO_HOST:
            host_id = tracks.host[guest]
            time = tracks.contact_since[guest]
        self.events.append(Event(id=int(host_id), other_id=int(tracks.id[guest]), time=int(time), kind=MERGE))
        self.has_ended[guest] = True

    # Births and splits

    def _start_tracks(self, new_blobs: np.ndarray, next_id: int) -> Tracks:
        """A track for each of the blobs. Their ids run from west to east, and then from north to south."""
        ground = self.rules.ground
        shapes = self.blobs.take(new_blobs)
        lon, lat = ground.try_lonlat(*shapes.centre.T)
        order = np.lexsort((-np.round(lat, _DEGREE_DECIMALS), np.round(lon, _DEGREE_DECIMALS)))
        ids = np.zeros(len(shapes), np.int64)
        ids[order] = next_id + np.arange(len(shapes))

        resolution_m = self.snapshot.columns["resolution"][new_blobs]
        pixel = np.zeros(len(shapes))
        if resolution_m.any():
            pixel = resolution_m / RESOLUTION_PIXELS / metres_per_unit(ground, shapes.centre).max(axis=1)
        return Tracks.born(shapes, ids, self.time, pixel)

    def _record_splits(self, candidates: Candidates, new_blobs: np.ndarray, new_ids: np.ndarray) -> np.ndarray:
        """A new blob that lies in a track that goes on has split from it. Returns the rows of these parents."""
        tracks = self.tracks
        new_id_of = np.zeros(len(self.blobs), np.int64)
        new_id_of[new_blobs] = new_ids
        is_new = new_id_of[candidates.blob] > 0
        is_recent = (tracks.misses == 0) | self.rules.nesting
        goes_on = is_recent & (self.blob_of != _NO_BLOB)
        is_inside = candidates.overlap >= _INSIDE_SHARE * self.blobs.area[candidates.blob]

        pairs = np.flatnonzero(is_new & goes_on[candidates.track] & is_inside)
        pairs = pairs[np.argsort(candidates.blob[pairs], kind="stable")]
        pairs = _greatest_overlaps(candidates, pairs, by=candidates.blob)
        parents = self.merged_into[candidates.track[pairs]]
        child_ids = new_id_of[candidates.blob[pairs]]
        for parent_id, child_id in zip(tracks.id[parents], child_ids, strict=True):
            self.events.append(Event(id=int(parent_id), other_id=int(child_id), time=self.time, kind=SPLIT))
        return parents

    # Bookkeeping

    def _update_lone_tracks(self, alone: np.ndarray, parents: np.ndarray) -> None:
        blob = self.blob_of[alone]
        update_lone_tracks(
            self.tracks,
            alone,
            self.predicted.take(alone),
            blobs=self.blobs,
            blob=blob,
            elapsed_s=self.elapsed_s[alone],
            split_or_merged=np.isin(alone, parents) | self.is_crowded[blob],
            ground=self.rules.ground,
        )

    def _record_whole_blobs(self, alone: np.ndarray, new_blobs: np.ndarray, new_ids: np.ndarray) -> None:
        ids = np.concatenate([self.tracks.id[alone], new_ids])
        blobs = np.concatenate([self.blob_of[alone], new_blobs])
        columns = {name: values[blobs] for name, values in self.snapshot.columns.items()}
        self._record_outlines(ids, blobs, columns, shared=False)

    def _record_outlines(self, ids: np.ndarray, blobs: np.ndarray, observed: Columns, *, shared: bool) -> None:
        linked = {
            "id": ids,
            "time": np.full(len(ids), self.time),
            "blob": blobs,
            "shared": np.full(len(ids), shared),
        }
        self.outlines.append(linked | observed)

    def _count_hits_and_misses(self, present: np.ndarray) -> None:
        tracks = self.tracks
        tracks.misses += 1
        tracks.misses[present] = 0
        tracks.hits[present] += 1
        tracks.time[present] = self.time

    def _surviving_tracks(self, alone: np.ndarray) -> Tracks:
        """The tracks that have not ended. Those that were ``alone`` in a blob take its shape."""
        tracks = self.tracks
        shape_rows = np.arange(len(tracks))
        shape_rows[alone] = len(tracks) + self.blob_of[alone]
        tracks.shapes = tracks.shapes.concat(self.blobs).take(shape_rows)
        if self.has_ended.any():
            return tracks.take(np.flatnonzero(~self.has_ended))
        return tracks


def _greatest_overlaps(candidates: Candidates, pairs: np.ndarray, *, by: np.ndarray) -> np.ndarray:
    """Of some ``pairs``, the one with the most overlap for each value of ``by``. They must be sorted by it."""
    offsets = group_offsets(by[pairs])
    return pairs[argmax_by(candidates.overlap[pairs], offsets)]
