"""The tracker: it takes snapshots in time order, and gives each outline to an object."""

import itertools
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from sthelix_geo._core.assignment import best_pairs
from sthelix_geo._core.ragged import argmax_by, group_offsets
from sthelix_geo.detect.snapshot import Snapshot
from sthelix_geo.ground import Ground
from sthelix_geo.schema.outline_table import Columns, outline_table
from sthelix_geo.track.candidates import Candidates, borrowed_velocity, find_candidates, metres_per_unit
from sthelix_geo.track.contact import Contact, are_passing
from sthelix_geo.track.dormant import Dormant
from sthelix_geo.track.lineage import event_table
from sthelix_geo.track.overlap import Shapes, overlaps
from sthelix_geo.track.tracks import Tracks

_INSIDE = 0.3  # the share of an object that must lie in another's outline for a merge or a split
_LOST_AFTER = 2  # frames in which a guest may be missing before it counts as merged


def no_tracks(ground: Ground) -> Tracks:
    return Tracks.born(Shapes.of(np.empty(0, object), ground), np.zeros(0, np.int64), 0, np.zeros(0))


@dataclass
class Tracker:
    """``max_gap_s`` is the longest outage to bridge. With ``nesting``, outlines within each other link across any gap.

    ``tracks``, ``dormant`` and ``next_id`` are all that a later run needs to carry on.
    """

    ground: Ground
    max_speed: float | None
    max_gap_s: float
    nesting: bool
    tracks: Tracks
    dormant: Dormant
    next_id: int = 1
    rows: list[Columns] = field(default_factory=list)
    events: list[tuple[int, int, int, str]] = field(default_factory=list)

    def add(self, snapshot: Snapshot) -> None:
        blobs = Shapes.of(snapshot.columns["geometry"], self.ground)
        self._retire_and_wake(snapshot.time, blobs)
        self.tracks = _Step(self, snapshot, blobs).run()

    def flush(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The outlines and events since the last call. An outline is a frame's ``blob``, or if ``shared`` a part."""
        rows, events, self.rows, self.events = self.rows, self.events, [], []
        return outline_table(**{name: np.concatenate([part[name] for part in rows]) for name in rows[0]}), event_table(
            events
        )

    def merge(self, tracks: Tracks, guest: int, host: int, time: int) -> None:
        """End a guest. If it has been sharing an outline, the merge dates from when that began."""
        if tracks.host[guest]:
            host, time = tracks.host[guest], tracks.contact_since[guest]
        self.events.append((int(host), int(tracks.id[guest]), int(time), "merge"))

    def _retire_and_wake(self, time: int, blobs: Shapes) -> None:
        tracks = self.tracks
        late = time - tracks.time > self.max_gap_s * 1e6 * (1 + 1e-9)
        if late.any():
            self.tracks = tracks.take(np.flatnonzero(~late))
        if self.nesting and late.any():
            self.dormant.add(tracks.take(np.flatnonzero(late)))
        if len(old := self.dormant.wake(blobs)):  # with no memory of their motion, which is long out of date
            woken = Tracks.born(old.shapes, old.id, time, old.pixel)
            woken.time, woken.misses = old.time, old.misses
            self.tracks = self.tracks.concat(woken)


class _Step:
    """One frame's work."""

    def __init__(self, tracker: Tracker, snapshot: Snapshot, blobs: Shapes) -> None:
        self.tracker, self.snapshot, self.blobs, self.time = tracker, snapshot, blobs, snapshot.time
        self.tracks = tracks = tracker.tracks
        self.elapsed = (self.time - tracks.time) / 1e6
        self.motion, self.doubt = tracks.predicted(self.time)
        fresh = np.flatnonzero((tracks.hits == 1) & (self.elapsed <= tracker.max_gap_s))
        self.motion[fresh, 0] += borrowed_velocity(tracks, fresh, tracker.ground.period) * self.elapsed[fresh, None]
        self.blob_of, self.ended = np.full(len(tracks), -1), np.zeros(len(tracks), bool)
        self.heir = np.arange(len(tracks))
        self.shared = np.zeros(len(blobs), bool)

    def run(self) -> Tracks:
        tracks, blobs = self.tracks, self.blobs
        pairs = self._candidates()
        chosen = best_pairs(pairs.track, pairs.blob, pairs.merit)
        self.blob_of[pairs.track[chosen]] = pairs.blob[chosen]
        crowded = self._gather(pairs)
        present = np.flatnonzero((self.blob_of >= 0) & ~self.ended)
        alone = present[~self.shared[self.blob_of[present]]]
        new = np.setdiff1d(np.arange(len(blobs)), self.blob_of[present])
        born, parents = self._births(new, pairs)
        self._follow(alone, np.isin(alone, parents) | crowded[self.blob_of[alone]])
        rows = np.concatenate([self.blob_of[alone], new])
        columns = {name: values[rows] for name, values in self.snapshot.columns.items()}
        self._record(np.concatenate([tracks.id[alone], born.id]), rows, columns)
        tracks.misses += 1
        tracks.time[present], tracks.misses[present] = self.time, 0
        tracks.hits[present] += 1
        for guest in np.flatnonzero((tracks.host > 0) & (tracks.misses >= _LOST_AFTER) & ~self.ended):
            self.tracker.merge(tracks, int(guest), 0, self.time)
            self.ended[guest] = True
        kept = np.flatnonzero(~self.ended)
        source = np.arange(len(tracks))
        source[alone] = len(tracks) + self.blob_of[alone]
        tracks.shapes = tracks.shapes.concat(blobs).take(source)
        return (tracks.take(kept) if self.ended.any() else tracks).concat(born)

    def _candidates(self) -> Candidates:
        tracker, tracks = self.tracker, self.tracks
        reach_m = None if tracker.max_speed is None else tracker.max_speed * np.minimum(self.elapsed, tracker.max_gap_s)
        expected, spread = self.motion[:, 0], np.sqrt(self.doubt[:, 0, 0])
        return find_candidates(
            tracks, expected, spread, self.blobs, tracker.ground, reach_m=reach_m, nesting=tracker.nesting
        )

    def _record(self, ids: np.ndarray, blobs: np.ndarray, columns: Columns) -> None:
        shared = np.full(len(ids), len(ids) > 1) & self.shared[blobs]
        self.tracker.rows.append(
            {"id": ids, "time": np.full(len(ids), self.time), "blob": blobs, "shared": shared} | columns
        )

    def _gather(self, pairs: Candidates) -> np.ndarray:
        """Settle each outline that several objects have gone into. Returns which outlines those are."""
        tracks, crowded = self.tracks, np.zeros(len(self.blobs), bool)
        recent = (
            (tracks.misses == 0) | ((tracks.misses <= _LOST_AFTER) & (tracks.shape_iou > 0.65)) | self.tracker.nesting
        )
        inside = np.flatnonzero(
            ((self.blob_of < 0) & recent)[pairs.track] & (pairs.overlap >= _INSIDE * tracks.shapes.area[pairs.track])
        )
        inside = inside[argmax_by(pairs.overlap[inside], group_offsets(pairs.track[inside]))]
        self.blob_of[pairs.track[inside]] = pairs.blob[inside]
        crowded[np.bincount(self.blob_of[self.blob_of >= 0], minlength=len(crowded)) > 1] = True
        members = np.flatnonzero(np.append(crowded, False)[self.blob_of])
        members = members[
            np.lexsort((tracks.id[members], -np.round(np.log(tracks.shapes.area[members]), 6), self.blob_of[members]))
        ]
        groups = group_offsets(self.blob_of[members])
        for first, end in itertools.pairwise(groups):
            host, guests = members[first], members[first + 1 : end]
            passing = self._pass(host, guests[are_passing(tracks, host, guests)])
            for guest in np.setdiff1d(guests, passing) if len(passing) else guests:
                self.tracker.merge(tracks, guest, tracks.id[host], self.time)
                self.ended[guest], self.heir[guest] = True, host
        return crowded

    def _pass(self, host: int, guests: np.ndarray) -> np.ndarray:
        """Share the outline among those whose own shapes still explain it. Returns the guests among them."""
        if not len(guests):
            return guests
        tracks, ground, blob = self.tracks, self.tracker.ground, self.blob_of[host]
        members, centre = np.append(host, guests), self.blobs.centre[blob]
        place, radius = self.motion[members, 0], tracks.shapes.radius[members]
        place[:, 0] = ground.near(place[:, 0], centre[0])
        turns = place - self.motion[members, 0]
        contact = Contact(
            [tracks.shapes.rings.take(np.array([m])) for m in members], radius, place, tracks.dilation[members], ground
        )
        outline = self.blobs.rings.take(np.array([blob]))
        outline = outline.at(outline.xy + centre)
        shown, misfit = contact.fit(outline)
        fits = (misfit < np.maximum(0.12 * radius, 0.9 * tracks.pixel[members])) & (
            np.abs(contact.swell) < 0.5 * radius + tracks.pixel[members]
        )
        for k in np.flatnonzero(fits[0] & fits[1:]) + 1:
            guest, rough = members[k], tracks.pixel[members[k]] + 0.03 * radius[0]
            due, seen = contact.protrusion(int(k), self.motion[guest, 0] + turns[k], outline)
            if seen < rough:  # out of sight, it coasts; and if it is overdue, it is not coming out
                shown[k], fits[k] = (
                    0,
                    due < rough + min(0.1 * radius[k] + 2 * np.sqrt(self.doubt[guest, 0, 0]), 0.7 * radius[k]),
                )
        if not fits.all():
            return self._pass(host, guests[fits[1:] & fits[0]])
        noise = (0.3 * tracks.pixel[members] + 0.01 * radius + 0.3 * misfit) / np.maximum(shown, 1e-3) ** 1.5
        tracks.correct(members, self.motion[members], self.doubt[members], contact.place - turns, noise)
        tracks.dilation[members], self.shared[blob] = contact.swell, True
        arriving = guests[tracks.host[guests] == 0]
        tracks.host[arriving], tracks.contact_since[arriving], tracks.host[host] = tracks.id[host], self.time, 0
        present, columns = self.snapshot.share(blob, contact.owner)
        self._record(tracks.id[members[present]], np.full(len(present), blob), columns)
        return guests

    def _follow(self, rows: np.ndarray, jolted: np.ndarray) -> None:
        """Update the objects that have an outline to themselves. A split or merge has ``jolted`` some centres."""
        tracks, blobs, blob = self.tracks, self.blobs, self.blob_of[rows]
        place, radius = blobs.centre[blob], blobs.radius[blob]
        common = overlaps(tracks.shapes, rows, blobs, blob, np.zeros((len(rows), 2)))
        rigid = common / (tracks.shapes.area[rows] + blobs.area[blob] - common)
        grown = radius - tracks.shapes.radius[rows] - tracks.dilation[rows]
        # A pixel more or less is no change of shape, and nor is what it grew while in contact.
        rigid = np.minimum(rigid + 0.3 * tracks.pixel[rows] / radius + 2 * np.abs(tracks.dilation[rows]) / radius, 1)
        noise = 0.3 * tracks.pixel[rows] + radius * (0.002 + 1.5 * (1 - rigid) ** 2) + 0.5 * np.abs(grown)
        fresh, ground = tracks.hits[rows] == 1, self.tracker.ground
        turns = np.zeros_like(place)
        turns[:, 0] = place[:, 0] - ground.near(place[:, 0], self.motion[rows, 0, 0])
        self.motion[rows, 0] += turns
        tracks.motion[rows, 0] += turns
        noise = np.where(jolted, noise + 2 * np.hypot(*(place - self.motion[rows, 0]).T), noise)
        tracks.launch(rows[fresh], self.time, place[fresh], noise[fresh], self.motion[rows[fresh], 0])
        old = rows[~fresh]
        tracks.correct(old, self.motion[old], self.doubt[old], place[~fresh], noise[~fresh])
        tracks.motion[rows, 0] = place  # the shape is drawn about its own centre, however that came to be there
        weight = np.where(fresh, 1, np.where(jolted, 0.15, 0.3))
        tracks.shape_iou[rows] += weight * (rigid - tracks.shape_iou[rows])
        steps = np.maximum(self.elapsed[rows] / tracks.step_s[rows], 1)
        tracks.growth[rows] += np.where(jolted, 0, 1 / np.minimum(tracks.hits[rows], 5)) * (
            grown / steps - tracks.growth[rows]
        )
        tracks.dilation[rows], tracks.host[rows] = 0, 0

    def _births(self, new: np.ndarray, pairs: Candidates) -> tuple[Tracks, np.ndarray]:
        """New objects for the outlines that are left, numbered from west to east; and those that they split from."""
        tracker, tracks, blobs = self.tracker, self.tracks, self.blobs
        centres = blobs.centre[new]
        lon, lat = tracker.ground.try_lonlat(*centres.T)
        ids = np.zeros(len(blobs), np.int64)
        ids[new[np.lexsort((-np.round(lat, 7), np.round(lon, 7)))]] = tracker.next_id + np.arange(len(new))
        tracker.next_id += len(new)
        pixel = np.zeros(len(new))
        if self.snapshot.columns["resolution"][new].any():
            pixel = (
                self.snapshot.columns["resolution"][new] / 1.5 / metres_per_unit(tracker.ground, centres).max(axis=1)
            )
        goes_on = ((self.blob_of >= 0) & ((tracks.misses == 0) | tracker.nesting))[pairs.track]
        split = np.flatnonzero((ids[pairs.blob] > 0) & goes_on & (pairs.overlap >= _INSIDE * blobs.area[pairs.blob]))
        split = split[np.argsort(pairs.blob[split], kind="stable")]
        split = split[argmax_by(pairs.overlap[split], group_offsets(pairs.blob[split]))]
        parents = self.heir[pairs.track[split]]
        tracker.events += [
            (int(a), int(b), self.time, "split")
            for a, b in zip(tracks.id[parents], ids[pairs.blob[split]], strict=True)
        ]
        return Tracks.born(blobs.take(new), ids[new], self.time, pixel), parents
