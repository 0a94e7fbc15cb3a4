"""Vector objects that have not been seen for long. Any later outline that nests with one wakes it."""

from dataclasses import dataclass

import numpy as np
import shapely

from sthelix_geo.ground import Ground
from sthelix_geo.track.candidates import NESTED, offsets_between
from sthelix_geo.track.overlap import Shapes, box_tree, meeting_tree, overlaps
from sthelix_geo.track.tracks import Tracks


@dataclass
class _Shelf:
    tracks: Tracks
    tree: shapely.STRtree
    asleep: np.ndarray

    def sleepers(self) -> Tracks:
        return self.tracks.take(np.flatnonzero(self.asleep))


class Dormant:
    """They only pile up, so they are indexed on shelves of doubling size, and a frame's cost hardly grows with them."""

    def __init__(self, tracks: Tracks, ground: Ground) -> None:
        self._ground, self._none = ground, tracks.take(np.zeros(0, np.int64))
        self._shelves: list[_Shelf] = []
        self.add(tracks)

    def add(self, tracks: Tracks) -> None:
        while self._shelves and len(self._shelves[-1].tracks) <= 2 * len(tracks):
            tracks = self._shelves.pop().sleepers().concat(tracks)
        if len(tracks):
            self._shelves.append(_Shelf(tracks, box_tree(tracks.shapes.bounds), np.ones(len(tracks), bool)))

    def everything(self) -> Tracks:
        return self._in_order([shelf.sleepers() for shelf in self._shelves])

    def wake(self, blobs: Shapes) -> Tracks:
        """Take out those that lie 90% within one of the outlines, or that hold 90% of one."""
        woken = []
        for shelf in self._shelves if len(blobs) else ():
            own, period = shelf.tracks.shapes, self._ground.period
            j, i = meeting_tree(blobs.bounds, shelf.tree, period)
            i, j = i[shelf.asleep[i]], j[shelf.asleep[i]]
            common = overlaps(own, i, blobs, j, offsets_between(self._ground, blobs.centre[j], own.centre[i]), period)
            if len(waking := np.unique(i[common >= NESTED * np.minimum(own.area[i], blobs.area[j])])):
                shelf.asleep[waking] = False
                woken.append(shelf.tracks.take(waking))
        return self._in_order(woken)

    def _in_order(self, parts: list[Tracks]) -> Tracks:
        tracks = self._none
        for part in parts:
            tracks = tracks.concat(part)
        return tracks.take(np.argsort(tracks.id)) if parts else tracks
