"""Movement patterns of whole tracks."""

from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from sthelix_geo._core import progress
from sthelix_geo._core.parallel import in_order
from sthelix_geo.io.tables.points import Fixes
from sthelix_geo.movement import layers
from sthelix_geo.movement.corridor import LAT, LON, TIME
from sthelix_geo.movement.engine import cut
from sthelix_geo.movement.gait import gait
from sthelix_geo.movement.layers import Canvas
from sthelix_geo.movement.reading_tracks import parts_of, read_tracks, tracks_of
from sthelix_geo.movement.results import Patterns
from sthelix_geo.movement.scale import Scale, median_step_s, scale_of
from sthelix_geo.movement.unrolled import ends_of
from sthelix_geo.options import keywords_from
from sthelix_geo.options.movement import PatternOptions


@keywords_from(PatternOptions)
def patterns(source: Any, **options: Any) -> Patterns:
    """Cut tracks into straights, turns, circles and stops, measure their gait, and join broken ones.

    ``source`` is points (a CSV, a GPX, any vector layer or a GeoDataFrame), or helixes, whose centres are then read.

    >>> from sthelix_geo.synthetic import walks
    >>> walk = walks(1, plan=[("straight", 6), ("left", 90, 1), ("straight", 6), ("stop", 5)])
    >>> patterns(walk, id_field="id").segments.kind.tolist()
    ['straight', 'left', 'straight', 'stop']
    """
    given = PatternOptions.parse(options)
    fixes = read_tracks(source, given)
    scale, note = scale_of(fixes, given)
    canvas = Canvas.of(fixes, given)
    span_s = max(0.75 * scale.min_stop, 2 * median_step_s(fixes)) if given.join_gap else 0

    def work(part: slice) -> tuple[dict[str, gpd.GeoDataFrame], tuple[np.ndarray, ...]]:
        tracks, ids = tracks_of(fixes, part), fixes.ids[part]
        found = cut(tracks, scale)
        made = {
            "tracks": layers.track_layer(ids, tracks, found, gait(tracks), canvas),
            "segments": layers.segment_layer(ids, found, scale, canvas),
            "circles": layers.circle_layer(ids, found, scale, canvas),
        }
        if given.fixes:
            made["fixes"] = layers.fix_layer(ids, tracks, found, canvas)
        return made, ends_of(tracks, span_s) if span_s else ()

    parts = parts_of(fixes)
    made, ends = zip(*progress.steps(in_order(work, parts, given.threads), "Finding patterns", len(parts)), strict=True)
    result = {name: pd.concat([one[name] for one in made], ignore_index=True) for name in made[0]}
    if given.join_gap:
        motion = [np.concatenate(column) for column in zip(*ends, strict=True)]
        result["joins"] = _join(fixes, result["tracks"], motion, scale, given.join_gap.seconds, canvas)
    meta = {"scale": scale.keywords(), "note": note, "epoch_us": canvas.epoch_us, "z_per_s": canvas.z_per_s}
    return Patterns(**result, meta=meta | {"options": given.stored()}, files=tuple(fixes.files))


def _join(
    fixes: Fixes, tracks: gpd.GeoDataFrame, motion: list[np.ndarray], scale: Scale, gap_s: float, canvas: Canvas
) -> gpd.GeoDataFrame:
    """The layer of joins. ``tracks`` gains the field ``chain``: the id of the first piece of the same walk."""
    from sthelix_geo.movement.joining import Ends, join

    first, last = fixes.offsets[:-1], fixes.offsets[1:] - 1
    starts, ends = (
        Ends(canvas.seconds(fixes.time[rows]), fixes.lon[rows], fixes.lat[rows], velocity, motion[2])
        for rows, velocity in ((first, motion[0]), (last, motion[1]))
    )
    joins = join(starts, ends, tracks[["sway_hz", "sway_m"]].to_numpy(), fixes.ground.surface, scale, gap_s)
    tracks.insert(1, "chain", fixes.ids[joins.chains(starts.seconds)])
    across = np.column_stack([last[joins.track], first[joins.next_track]]).ravel()
    rows, offsets = np.empty((len(across), 3)), np.arange(0, len(across) + 1, 2)
    rows[:, TIME], rows[:, LON], rows[:, LAT] = fixes.time[across], fixes.lon[across], fixes.lat[across]
    columns = {"id": fixes.ids[joins.track], "next_id": fixes.ids[joins.next_track], "confidence": joins.confidence}
    return canvas.lines(columns | layers.span_columns(rows, offsets, canvas), rows, offsets)
