"""Vector objects that have not been seen for a long time. Any later outline that nests with one wakes it."""

import numpy as np

from sthelix_geo.ground import Ground
from sthelix_geo.ground.boxes import BoxIndex
from sthelix_geo.track.evidence import NESTED_SHARE
from sthelix_geo.track.overlap import Shapes, overlaps
from sthelix_geo.track.tracks import Tracks


class Dormant:
    """The store of dormant tracks.

    They pile up, and a spatial index cannot be added to. So they are kept on shelves, each with its own index and less
    than half as large as the one before. There are then few shelves to search, and a track is seldom indexed again.
    """

    def __init__(self, tracks: Tracks, ground: Ground) -> None:
        self._ground = ground
        self._no_tracks = tracks.take(np.zeros(0, np.int64))
        self._shelves: list[_Shelf] = []
        self.add(tracks)

    def add(self, tracks: Tracks) -> None:
        """Put tracks on a new shelf, together with those of any shelves that are not much larger."""
        while self._shelves and len(self._shelves[-1]) <= 2 * len(tracks):
            tracks = self._shelves.pop().sleepers().concat(tracks)
        if len(tracks):
            self._shelves.append(_Shelf(tracks, self._ground))

    def everything(self) -> Tracks:
        """All dormant tracks, in order of id."""
        return self._in_order_of_id([shelf.sleepers() for shelf in self._shelves])

    def wake(self, blobs: Shapes) -> Tracks:
        """Take out the tracks that nest with one of the blobs, in order of id."""
        if not len(blobs):
            return self._no_tracks
        woken = []
        for shelf in self._shelves:
            rows = shelf.nesting_with(blobs)
            if len(rows):
                woken.append(shelf.take_out(rows))
        return self._in_order_of_id(woken)

    def _in_order_of_id(self, parts: list[Tracks]) -> Tracks:
        tracks = self._no_tracks
        if not parts:
            return tracks
        for part in parts:
            tracks = tracks.concat(part)
        return tracks.take(np.argsort(tracks.id))


class _Shelf:
    """Tracks with an index of their boxes. One that is taken out is only marked, so that the index stays true."""

    def __init__(self, tracks: Tracks, ground: Ground) -> None:
        self._tracks = tracks
        self._ground = ground
        self._index = BoxIndex(tracks.shapes.bounds, ground)
        self._is_asleep = np.ones(len(tracks), bool)

    def __len__(self) -> int:
        """The size of the index, with the tracks that have been taken out."""
        return len(self._tracks)

    def sleepers(self) -> Tracks:
        return self._tracks.take(np.flatnonzero(self._is_asleep))

    def take_out(self, rows: np.ndarray) -> Tracks:
        self._is_asleep[rows] = False
        return self._tracks.take(rows)

    def nesting_with(self, blobs: Shapes) -> np.ndarray:
        """The rows of the sleepers that lie within one of the blobs, or that hold one."""
        shapes = self._tracks.shapes
        blob, row = self._index.meeting(blobs.bounds)
        is_asleep = self._is_asleep[row]
        blob = blob[is_asleep]
        row = row[is_asleep]

        offset = self._ground.displacement(blobs.centre[blob], shapes.centre[row])
        overlap = overlaps(shapes, row, blobs, blob, offset, self._ground.seam_shifts)
        smaller_area = np.minimum(shapes.area[row], blobs.area[blob])
        return np.unique(row[overlap >= NESTED_SHARE * smaller_area])
