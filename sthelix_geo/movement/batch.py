"""Movement patterns of whole tracks."""

from typing import Any, NamedTuple

import geopandas as gpd
import pandas as pd

from sthelix_geo._core import progress
from sthelix_geo._core.parallel import in_order
from sthelix_geo.io.tables.points import Fixes
from sthelix_geo.movement import pattern_layers
from sthelix_geo.movement.canvas import Canvas
from sthelix_geo.movement.reading_tracks import read_tracks, refuse_unused_reading, track_batches, unroll_batch
from sthelix_geo.movement.results import Patterns
from sthelix_geo.movement.scale import Scale, scale_from_data
from sthelix_geo.movement.segmenter import segment_tracks
from sthelix_geo.movement.track_ends import EndVelocities, end_velocities, starts_and_ends, velocity_span_s
from sthelix_geo.options import keywords_from
from sthelix_geo.options.movement import PatternOptions


class _BatchResult(NamedTuple):
    """The rows of each layer for one batch of tracks. What was not asked for is None."""

    tracks: gpd.GeoDataFrame
    segments: gpd.GeoDataFrame
    circles: gpd.GeoDataFrame
    fixes: gpd.GeoDataFrame | None
    velocities: EndVelocities | None


@keywords_from(PatternOptions)
def patterns(source: Any, **options: Any) -> Patterns:
    """Cut tracks into straights, turns, circles and stops, measure their gait, and join broken ones.

    Parameters
    ----------
    source : path, list of paths, GeoDataFrame or HelixSet
        Points with times: a CSV, a GPX or any vector layer. Of helixes, or a file of them, the centres are read.

    Returns
    -------
    Patterns
        The layers ``tracks``, ``segments`` and ``circles``, and ``fixes`` and ``joins`` if they were asked for.

    Examples
    --------
    >>> from sthelix_geo.synthetic import walks
    >>> walk = walks(1, plan=[("straight", 6), ("left", 90, 1), ("straight", 6), ("stop", 5)])
    >>> patterns(walk, id_field="id").segments.kind.tolist()
    ['straight', 'left', 'straight', 'stop']
    """
    given = PatternOptions.parse(options)
    refuse_unused_reading(given, source)
    fixes = read_tracks(source, given)
    scale, note = scale_from_data(fixes, given)
    canvas = Canvas.for_fixes(fixes, given)
    results = _find_in_batches(fixes, given, scale, canvas)

    found = Patterns(
        tracks=pd.concat([result.tracks for result in results], ignore_index=True),
        segments=pd.concat([result.segments for result in results], ignore_index=True),
        circles=pd.concat([result.circles for result in results], ignore_index=True),
        meta={"scale": scale.keywords(), "note": note, **canvas.meta(), "options": given.stored()},
        files=tuple(fixes.files),
    )
    if given.fixes:
        found.fixes = pd.concat([result.fixes for result in results], ignore_index=True)
    if given.join_gap:
        velocities = [result.velocities for result in results if result.velocities is not None]
        _add_joins(found, fixes, velocities, scale, given.join_gap.seconds, canvas)
    return found


def _find_in_batches(fixes: Fixes, given: PatternOptions, scale: Scale, canvas: Canvas) -> list[_BatchResult]:
    span_s = velocity_span_s(fixes, scale) if given.join_gap else 0

    def find(batch: slice) -> _BatchResult:
        ids = fixes.ids[batch]
        tracks = unroll_batch(fixes, batch)
        segmented = segment_tracks(tracks, scale)
        return _BatchResult(
            tracks=pattern_layers.track_layer(ids, tracks, segmented, canvas),
            segments=pattern_layers.segment_layer(ids, segmented, scale, canvas),
            circles=pattern_layers.circle_layer(ids, segmented, scale, canvas),
            fixes=pattern_layers.fix_layer(ids, tracks, segmented, canvas) if given.fixes else None,
            velocities=end_velocities(tracks, span_s) if given.join_gap else None,
        )

    batches = track_batches(fixes)
    results = in_order(find, batches, given.threads)
    return list(progress.steps(results, "Finding patterns", len(batches)))


def _add_joins(
    found: Patterns, fixes: Fixes, velocities: list[EndVelocities], scale: Scale, max_gap_s: float, canvas: Canvas
) -> None:
    """Give the result its layer ``joins``, and its tracks their ``chain``."""
    from sthelix_geo.movement.joining import join_tracks  # It loads scipy.

    starts, ends = starts_and_ends(fixes, velocities, canvas)
    sway = found.tracks[["sway_hz", "sway_m"]].to_numpy()
    joins = join_tracks(starts, ends, sway, fixes.ground.surface, scale, max_gap_s)
    chain_ids = fixes.ids[joins.chain_starts(starts.seconds)]
    found.tracks = pattern_layers.with_chains(found.tracks, chain_ids)
    found.joins = pattern_layers.join_layer(fixes, joins, canvas)
