"""Segments from fixes as they come."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from sthelix_geo._core.ragged import group_offsets, offsets_of, owners
from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.errors import InputError, counted, listed, warn
from sthelix_geo.ground import Ground, Surface
from sthelix_geo.io.tables.points import Fixes
from sthelix_geo.movement.array_columns import LAT, LON, POSITION_WIDTH, TIME
from sthelix_geo.movement.canvas import Canvas
from sthelix_geo.movement.pattern_layers import segment_layer
from sthelix_geo.movement.reading_tracks import read_tracks, refuse_unused_reading
from sthelix_geo.movement.scale import scale_from_options
from sthelix_geo.movement.segmenter import NO_SEGMENTS, PendingTrack, SegmentedTracks, append_by_track, resume_tracks
from sthelix_geo.options import keywords_from
from sthelix_geo.options.movement import StreamOptions

_REPEATS = POSITION_WIDTH  # the column after a fix's position: how many rows of the input were merged into it
_NO_FIX = np.empty((0, POSITION_WIDTH + 1))
_IDLE_CHECKS = 8  # in each `close_after`; a check looks at every open track, so one for each push would be slow
_DEFAULT_Z_PER_S = 1.0  # a stream does not know how wide or how long its run will be


class PatternStream:
    """Find segments in fixes as they come, for many tracks, and give each segment once it is final.

    In any chunks, the segments are those of `patterns` at the same scale. A stream cannot look ahead, so its scale does
    not follow the data: it is the pedestrian one unless you give another, such as ``**patterns(sample).scale``.
    Without ``id_field`` or ``single``, the field ``id`` names the tracks.

    Examples
    --------
    >>> from sthelix_geo.synthetic import walks
    >>> walk = walks(1, plan=[("straight", 6), ("stop", 5), ("straight", 6)])
    >>> stream = PatternStream(id_field="id")
    >>> stream.push(walk[:80]).kind.tolist()
    ['straight']
    >>> stream.push(walk[80:]).kind.tolist()
    ['stop']
    >>> stream.close().kind.tolist()
    ['straight']
    """

    @keywords_from(StreamOptions)
    def __init__(self, **options: Any) -> None:
        """Begin a stream with no open tracks."""
        self._options = StreamOptions.parse(options)
        if not (self._options.single or self._options.id_field):
            # One push is too little to tell from its values which field names the tracks.
            self._options = replace(self._options, id_field="id")
        self._scale = scale_from_options(self._options)
        self._canvas: Canvas | None = None
        self._pending: dict[Any, PendingTrack] = {}
        # A track's latest fix waits for the next, since a later push may repeat its time.
        self._latest_fixes: dict[Any, np.ndarray] = {}
        self._no_ids: Any = np.empty(0, np.int64)  # gives the type of the ids to a layer with no rows
        self._idle_checked_us = -np.inf

    @property
    def open_ids(self) -> list[Any]:
        """The tracks that have begun and are not closed.

        Returns
        -------
        list
            Their ids.
        """
        return list(self._latest_fixes)

    @property
    def nbytes(self) -> int:
        """The size of the fixes and vertices that the stream holds. It does not grow with the length of a track.

        Returns
        -------
        int
            The size in bytes.
        """
        return sum(track.fixes.nbytes + track.vertices.nbytes for track in self._pending.values())

    def push(self, source: Any) -> gpd.GeoDataFrame:
        """Take more fixes. One that is older than its track's latest is left out, with a warning.

        Parameters
        ----------
        source : path, list of paths, GeoDataFrame or HelixSet
            Fixes of any of the tracks, in any form that `patterns` takes.

        Returns
        -------
        GeoDataFrame
            The rows of the layer ``segments`` that have become final.
        """
        refuse_unused_reading(self._options, source)
        fixes = read_tracks(source, self._options)
        if not len(fixes.time):
            return self._segment_layer(self._no_ids, NO_SEGMENTS, fixes.ground)
        surface = self._canvas_for(fixes).ground.surface
        ids = pd.Index(fixes.ids).array
        self._no_ids = ids[:0]
        keys = fixes.ids.tolist()

        rows, offsets = self._after_latest_fixes(fixes, keys)
        rows, offsets = _merge_repeated_times(rows, offsets, surface)
        last_rows = offsets[1:] - 1
        for key, row in zip(keys, last_rows, strict=True):
            self._latest_fixes[key] = rows[row : row + 1].copy()

        ready = np.delete(rows, last_rows, axis=0)[:, :POSITION_WIDTH]
        ready_counts = np.diff(offsets) - 1
        advancing = np.flatnonzero(ready_counts)
        pending = [self._pending.setdefault(keys[track], PendingTrack()) for track in advancing]
        ready_offsets = offsets_of(ready_counts[advancing])
        segmented = resume_tracks(pending, ready, ready_offsets, surface, self._scale, closing=False)
        segments = self._segment_layer(ids[advancing], segmented)

        idle_ids = self._idle_ids(now_us=float(fixes.time.max()))
        if not idle_ids:
            return segments
        return pd.concat([segments, self.close(idle_ids)], ignore_index=True)

    def close(self, ids: Iterable[Any] | Any = None) -> gpd.GeoDataFrame:
        """End tracks, so that their last segments become final.

        Parameters
        ----------
        ids : id or iterable of ids, optional
            The tracks to end. By default, all. An id that is not open is passed over.

        Returns
        -------
        GeoDataFrame
            Their remaining rows of the layer ``segments``.
        """
        keys = self._open_among(ids)
        if not keys or self._canvas is None:
            return self._segment_layer(self._no_ids, NO_SEGMENTS)
        pending = [self._pending.pop(key, PendingTrack()) for key in keys]
        last_fixes = np.concatenate([self._latest_fixes.pop(key) for key in keys])[:, :POSITION_WIDTH]
        one_each = np.arange(len(keys) + 1)
        surface = self._canvas.ground.surface
        segmented = resume_tracks(pending, last_fixes, one_each, surface, self._scale, closing=True)
        return self._segment_layer(pd.Index(keys).to_numpy(), segmented)

    def _open_among(self, ids: Any) -> list[Any]:
        if ids is None:
            return self.open_ids
        if np.isscalar(ids):
            ids = [ids]
        return [key for key in dict.fromkeys(ids) if key in self._latest_fixes]

    def _canvas_for(self, fixes: Fixes) -> Canvas:
        """The canvas, which the first fixes settle."""
        if self._canvas is None:
            ground = fixes.ground.for_output(self._options.crs)
            self._canvas = Canvas(ground, int(fixes.time.min()), self._options.z_scale or _DEFAULT_Z_PER_S)
        if fixes.ground.local != self._canvas.ground.local:
            raise InputError(
                f"The stream is in {self._canvas.ground.label} and these fixes are in {fixes.ground.label}. Give every "
                "push the same CRS."
            )
        return self._canvas

    def _after_latest_fixes(self, fixes: Fixes, keys: list[Any]) -> tuple[np.ndarray, np.ndarray]:
        """Each track's waiting fix, followed by those of its new ones that are not older; and the offsets."""
        waiting = [self._latest_fixes.get(key, _NO_FIX) for key in keys]
        waiting_us = np.array([fix[0, TIME] if len(fix) else -np.inf for fix in waiting])
        track = owners(fixes.offsets)
        is_late = fixes.time < waiting_us[track]
        if is_late.any():
            late_fixes = counted(int(is_late.sum()), "fix", "fixes")
            late_ids = listed(fixes.ids[np.unique(track[is_late])].tolist())
            warn(f"Left out {late_fixes} older than an earlier push's, of {late_ids}.")

        repeats = np.ones(len(track)) if fixes.repeats is None else fixes.repeats
        new_rows = np.column_stack([fixes.time, fixes.lon, fixes.lat, repeats])[~is_late]
        new_counts = np.bincount(track[~is_late], minlength=len(keys))
        together = append_by_track(waiting, new_rows, offsets_of(new_counts))
        return together.rows, together.offsets

    def _segment_layer(self, ids: Any, segmented: SegmentedTracks, ground: Ground | None = None) -> gpd.GeoDataFrame:
        """``ground`` gives an empty layer its CRS, as long as the stream has had no fixes."""
        canvas = self._canvas
        if canvas is None:
            ground = ground or Ground(self._options.input_crs or "EPSG:4326")
            canvas = Canvas(ground, epoch_us=0, z_per_s=_DEFAULT_Z_PER_S)
        return segment_layer(ids, segmented, self._scale, canvas)

    def _idle_ids(self, now_us: float) -> list[Any]:
        """The tracks that have been silent for `close_after`, if it is time to check."""
        if not self._options.close_after:
            return []
        timeout_us = self._options.close_after.seconds * MICROS_PER_S
        if now_us - self._idle_checked_us < timeout_us / _IDLE_CHECKS:
            return []
        self._idle_checked_us = now_us
        return [key for key, fix in self._latest_fixes.items() if now_us - fix[0, TIME] > timeout_us]


def _merge_repeated_times(rows: np.ndarray, offsets: np.ndarray, surface: Surface) -> tuple[np.ndarray, np.ndarray]:
    """Merge each waiting fix with a new one of the same time, as reading them together would have done."""
    track = owners(offsets)
    kept = np.flatnonzero((np.diff(rows[:, TIME]) == 0) & (np.diff(track) == 0))
    dropped = kept + 1
    lies_apart = (rows[kept, LON] != rows[dropped, LON]) | (rows[kept, LAT] != rows[dropped, LAT])
    moved = kept[lies_apart]

    def weighted_places(which: np.ndarray) -> np.ndarray:
        return surface.places(rows[which, LON], rows[which, LAT]) * rows[which, _REPEATS, None]

    place_sums = weighted_places(moved) + weighted_places(moved + 1)
    rows[kept, _REPEATS] += rows[dropped, _REPEATS]
    rows[moved, LON], rows[moved, LAT] = surface.lonlat(place_sums / rows[moved, _REPEATS, None])
    return np.delete(rows, dropped, axis=0), group_offsets(np.delete(track, dropped))
