"""Segments from fixes as they come."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from sthelix_geo._core.ragged import group_offsets, offsets_of, owners
from sthelix_geo.errors import InputError, OptionError, counted, listed, warn
from sthelix_geo.ground import Ground, Surface
from sthelix_geo.io.tables.points import Fixes
from sthelix_geo.movement.corridor import LAT, LON, TIME
from sthelix_geo.movement.engine import NOTHING, Carry, Cut, after_held, resume
from sthelix_geo.movement.layers import Canvas, segment_layer
from sthelix_geo.movement.reading_tracks import read_tracks
from sthelix_geo.movement.scale import fixed_scale
from sthelix_geo.options import keywords_from
from sthelix_geo.options.movement import StreamOptions

_WEIGHT = 3


class PatternStream:
    """Takes fixes as they come, for many tracks, and gives each segment once it is final.

    In any chunks, the segments are those of `patterns` at the same scale. A stream cannot look ahead, so its scale does
    not follow the data: it is the pedestrian one unless you give another, such as ``**patterns(sample).scale``.
    Without ``id_field`` or ``single``, the field ``id`` names the tracks.

    >>> from sthelix_geo.synthetic import walks
    >>> walk = walks(1, plan=[("straight", 6), ("stop", 5), ("straight", 6)])
    >>> stream = PatternStream(id_field="id")
    >>> stream.push(walk[:80]).kind.tolist(), stream.push(walk[80:]).kind.tolist(), stream.close().kind.tolist()
    (['straight'], ['stop'], ['straight'])
    """

    @keywords_from(StreamOptions)
    def __init__(self, **options: Any) -> None:
        self._options = StreamOptions.parse(options)
        if self._options.step:
            raise OptionError(f"`step` {self._options.step} would start again at every push. Give the fixes times.")
        if not (self._options.single or self._options.id_field):
            # One push is too little to tell from its values which field names the tracks.
            self._options = replace(self._options, id_field="id")
        self._scale = fixed_scale(self._options)
        self._canvas: Canvas | None = None
        self._tracks: dict[Any, Carry] = {}
        # A track's latest fix waits for the next, since a later push may repeat its time.
        self._latest: dict[Any, np.ndarray] = {}
        self._no_ids: Any = np.empty(0, np.int64)
        self._swept_us = -np.inf

    @property
    def open_ids(self) -> list[Any]:
        """The tracks that have begun and are not closed."""
        return list(self._latest)

    @property
    def nbytes(self) -> int:
        """The size of the fixes and vertices held. It does not grow with the length of a track."""
        return sum(carry.fixes.nbytes + carry.vertices.nbytes for carry in self._tracks.values())

    def push(self, source: Any) -> gpd.GeoDataFrame:
        """Take more fixes, in any form that `patterns` does, and return the segments that are now final."""
        fixes = read_tracks(source, self._options)
        if not len(fixes.time):
            return self._layer(self._no_ids, NOTHING, fixes.ground)
        canvas = self._canvas_for(fixes)
        ids = pd.Index(fixes.ids).array  # Typed here, since a push that gives no segment could not show the type.
        self._no_ids = ids[:0]
        keys, track = fixes.ids.tolist(), owners(fixes.offsets)
        held = [self._latest.get(key, np.empty((0, 4))) for key in keys]
        fresh = fixes.time >= np.array([one[0, TIME] if len(one) else -np.inf for one in held])[track]
        if not fresh.all():
            late = listed(fixes.ids[np.unique(track[~fresh])].tolist())
            warn(f"Left out {counted(int((~fresh).sum()), 'fix', 'fixes')} older than an earlier push's, of {late}.")
        weights = np.ones(len(track)) if fixes.repeats is None else fixes.repeats
        rows = np.column_stack([fixes.time, fixes.lon, fixes.lat, weights])[fresh]
        rows, offsets, _ = after_held(held, rows, offsets_of(np.bincount(track[fresh], minlength=len(keys))))
        rows, offsets = _merged(rows, offsets, canvas.ground.surface)
        self._latest.update((key, rows[end - 1 : end].copy()) for key, end in zip(keys, offsets[1:], strict=True))
        moved = np.flatnonzero(np.diff(offsets) > 1)
        carries = [self._tracks.setdefault(keys[i], Carry()) for i in moved]
        rows, offsets = np.delete(rows, offsets[1:] - 1, axis=0), offsets_of(np.diff(offsets)[moved] - 1)
        found = resume(carries, rows[:, :_WEIGHT], offsets, canvas.ground.surface, self._scale, closing=False)
        segments, idle = self._layer(ids[moved], found), self._idle(float(fixes.time.max()))
        return pd.concat([segments, self.close(idle)], ignore_index=True) if idle else segments

    def close(self, ids: Iterable[Any] | Any = None) -> gpd.GeoDataFrame:
        """End one track, several, or by default all, and return their remaining segments."""
        wanted: Any = self._latest if ids is None else [ids] if np.isscalar(ids) else ids
        keys = [key for key in dict.fromkeys(wanted) if key in self._latest]
        if not keys or self._canvas is None:
            return self._layer(self._no_ids, NOTHING)
        carries = [self._tracks.pop(key, Carry()) for key in keys]
        rows = np.concatenate([self._latest.pop(key) for key in keys])[:, :_WEIGHT]
        found = resume(carries, rows, np.arange(len(keys) + 1), self._canvas.ground.surface, self._scale, closing=True)
        return self._layer(pd.Index(keys).to_numpy(), found)

    def _canvas_for(self, fixes: Fixes) -> Canvas:
        if self._canvas is None:
            ground = fixes.ground.for_output(self._options.crs)
            self._canvas = Canvas(ground, int(fixes.time.min()), self._options.z_scale or 1.0)
        if fixes.ground.local != self._canvas.ground.local:
            raise InputError(
                f"The stream is in {self._canvas.ground.label} and these fixes are in {fixes.ground.label}. Give every "
                "push the same CRS."
            )
        return self._canvas

    def _layer(self, ids: Any, found: Cut, ground: Ground | None = None) -> gpd.GeoDataFrame:
        canvas = self._canvas or Canvas(ground or Ground(self._options.input_crs or "EPSG:4326"), 0, 1.0)
        return segment_layer(ids, found, self._scale, canvas)

    def _idle(self, now_us: float) -> list[Any]:
        """The tracks that have been silent for `close_after`. Looking only now and then keeps a push cheap."""
        patience = self._options.close_after.seconds * 1e6 if self._options.close_after else np.inf
        if patience == np.inf or now_us - self._swept_us < patience / 8:
            return []
        self._swept_us = now_us
        return [key for key, latest in self._latest.items() if now_us - latest[0, TIME] > patience]


def _merged(rows: np.ndarray, offsets: np.ndarray, surface: Surface) -> tuple[np.ndarray, np.ndarray]:
    """Merge each held fix with a new one of the same time, as reading them together would have."""
    track = owners(offsets)
    again = np.flatnonzero((np.diff(rows[:, TIME]) == 0) & (np.diff(track) == 0))
    moved = again[(rows[again, LON : LAT + 1] != rows[again + 1, LON : LAT + 1]).any(axis=1)]
    total = sum(surface.places(rows[i, LON], rows[i, LAT]) * rows[i, _WEIGHT, None] for i in (moved, moved + 1))
    rows[again, _WEIGHT] += rows[again + 1, _WEIGHT]
    rows[moved, LON], rows[moved, LAT] = surface.lonlat(total / rows[moved, _WEIGHT, None])
    return np.delete(rows, again + 1, axis=0), group_offsets(np.delete(track, again + 1))
