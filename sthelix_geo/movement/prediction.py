"""Positions ahead of each track's last fix."""

import math
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np

from sthelix_geo.errors import InputError, LimitError, warn
from sthelix_geo.io.tables.points import Fixes
from sthelix_geo.movement.layers import Canvas, stamps
from sthelix_geo.movement.reading_tracks import parts_of, read_tracks, tracks_of
from sthelix_geo.movement.scale import median_step_s
from sthelix_geo.options import keywords_from
from sthelix_geo.options.movement import PredictOptions

MOST_POSITIONS = 10_000_000
_LESSONS = 20_000
_STEPS = 12


@keywords_from(PredictOptions)
def predict(source: Any, **options: Any) -> gpd.GeoDataFrame:
    """Predict where each track goes after its last fix: a point for each time, with the radius of its uncertainty.

    The model is fitted to the tracks of ``train``, or else to the source's own.

    >>> from sthelix_geo.synthetic import walks
    >>> predict(walks(5), id_field="id", ahead="2s", every="1s").ahead_s.tolist()[:4]
    [1.0, 2.0, 1.0, 2.0]
    """
    return predicted(source, PredictOptions.parse(options))[0]


def predicted(source: Any, given: PredictOptions) -> tuple[gpd.GeoDataFrame, tuple[Path, ...]]:
    """The predictions, and the files that were read."""
    fixes = read_tracks(source, given)
    lessons = fixes if given.train is None else read_tracks(given.train, given)
    if lessons.ground.local != fixes.ground.local:
        raise InputError(f"`train` is in {lessons.ground.label} and the input in {fixes.ground.label}. Give one CRS.")
    step_s = median_step_s(fixes) or median_step_s(lessons) or 1.0
    ahead_s = _times_ahead(given, step_s, len(fixes.ids))
    headings, lengths, radii = _ways(fixes, lessons, ahead_s, step_s, given.coverage / 100)
    if np.isnan(radii).any():
        warn("There are too few fixes to learn from, so velocity is held constant and radius_m is null. Give `train`.")
    last = np.repeat(fixes.offsets[1:] - 1, len(ahead_s))
    ahead_s, canvas = np.tile(ahead_s, len(fixes.ids)), Canvas.of(fixes, given)
    time = fixes.time[last] + np.round(ahead_s * 1e6)
    lon, lat = fixes.ground.surface.along(fixes.lon[last], fixes.lat[last], headings.ravel(), lengths.ravel())
    columns = {"id": fixes.ids.repeat(radii.shape[1]), "time": stamps(time), "t_s": canvas.seconds(time)}
    columns |= {"ahead_s": ahead_s, "radius_m": radii.ravel()}
    return canvas.points(columns, np.column_stack([time, lon, lat])), (*fixes.files, *lessons.files)


def _times_ahead(given: PredictOptions, step_s: float, tracks: int) -> np.ndarray:
    every = given.every.seconds if given.every else given.ahead.seconds / _STEPS if given.ahead else step_s
    ahead = given.ahead.seconds if given.ahead else _STEPS * every
    count = max(math.ceil(ahead / every - 1e-6), 1)
    if count * max(tracks, 1) > MOST_POSITIONS:
        raise LimitError(
            f"{count:,} times for each of {tracks:,} tracks pass the limit of {MOST_POSITIONS:,} positions. Give a "
            "longer `every` or a shorter `ahead`."
        )
    return np.unique(np.minimum(np.arange(1, count + 1) * every, ahead).round(6).clip(1e-6))


def _ways(fixes: Fixes, lessons: Fixes, ahead_s: np.ndarray, step_s: float, coverage: float) -> tuple[np.ndarray, ...]:
    """The true azimuth and length of the way to each predicted position, and its radius, by track and time."""
    from sthelix_geo.movement.extrapolation import KNOTS, Cases, cases, forecast

    knots = ahead_s[np.unique(np.linspace(0, len(ahead_s) - 1, KNOTS).round().astype(int))]
    # A long look ahead needs a long look back, or it would follow the sway of a single step.
    back_s = step_s * max(1, round(ahead_s[-1] / _STEPS / step_s))

    def cases_of(some: Fixes, rows: np.ndarray) -> Cases:
        found = []
        for part in parts_of(some):
            low, high = some.offsets[[part.start, part.stop]]
            found.append(
                cases(tracks_of(some, part), rows[(rows >= low) & (rows < high)] - low, back_s, knots, 10 * back_s)
            )
        return Cases(*(np.concatenate(column) for column in zip(*found, strict=True)))

    total = len(lessons.time)
    rows = np.sort(np.random.default_rng(0).choice(total, min(total, _LESSONS), replace=False))
    known, asked = cases_of(lessons, rows), cases_of(fixes, fixes.offsets[1:] - 1)
    ways, radii = forecast(known, asked, knots, fixes.ground.surface, coverage)
    between = np.array([np.interp(ahead_s, knots, row) for row in np.eye(len(knots))])
    ways = ways @ between * np.exp(1j * asked.facing)[:, None]
    return np.angle(ways, deg=True), np.abs(ways), np.maximum.accumulate(radii, axis=1) @ between
