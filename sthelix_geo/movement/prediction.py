"""Positions ahead of each track's last fix."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np

from sthelix_geo._core.units import MICROS_PER_S, PERCENT
from sthelix_geo.errors import InputError, LimitError, warn
from sthelix_geo.io.tables.points import Fixes
from sthelix_geo.movement.canvas import Canvas, time_column
from sthelix_geo.movement.cases import Cases, cases_at
from sthelix_geo.movement.reading_tracks import (
    options_for_sources,
    read_tracks,
    refuse_unused_reading,
    track_batches,
    unroll_batch,
)
from sthelix_geo.movement.scale import median_step_s
from sthelix_geo.options import keywords_from
from sthelix_geo.options.movement import PredictOptions
from sthelix_geo.schema.movement import POSITIONS_AHEAD

MOST_POSITIONS = 10_000_000

_MAX_TRAINING_CASES = 20_000  # bounds the time that the fit takes
_DEFAULT_STEPS_AHEAD = 12  # as in pedestrian benchmarks
_MAX_KNOTS = 12  # so many times ahead are learned, and the others are interpolated
_FALLBACK_STEP_S = 1.0  # where no track has two fixes
_TIME_DECIMALS = 6  # times are whole microseconds
_MIN_AHEAD_S = 1e-6
_COUNT_TOLERANCE = 1e-6  # so that rounding adds no position


class _Displacements(NamedTuple):
    """From each track's last fix to its predicted positions, by track and time."""

    heading: np.ndarray
    length_m: np.ndarray
    radius_m: np.ndarray


@keywords_from(PredictOptions)
def predict(source: Any, **options: Any) -> gpd.GeoDataFrame:
    """Predict where each track goes after its last fix.

    The model is fitted to the tracks of ``train``, or else to the source's own.

    Parameters
    ----------
    source : path, list of paths, GeoDataFrame or HelixSet
        Tracks, in any form that `patterns` takes.

    Returns
    -------
    GeoDataFrame
        The layer ``predictions``: a point for each track and time, with the radius of its uncertainty.

    Examples
    --------
    >>> from sthelix_geo.synthetic import walks
    >>> predict(walks(5), id_field="id", ahead="2s", every="1s").ahead_s.tolist()[:4]
    [1.0, 2.0, 1.0, 2.0]
    """
    predictions, _ = predicted(source, PredictOptions.parse(options))
    return predictions


def predicted(source: Any, given: PredictOptions) -> tuple[gpd.GeoDataFrame, tuple[Path, ...]]:
    """The predictions, and the files that were read."""
    fixes, training = _read_input_and_training(source, given)
    step_s = median_step_s(fixes) or median_step_s(training) or _FALLBACK_STEP_S
    ahead_s = _times_ahead(given, step_s, len(fixes.ids))
    displacements = _predict_displacements(fixes, training, ahead_s, step_s, given.coverage / PERCENT)
    if np.isnan(displacements.radius_m).any():
        warn("There are too few fixes to learn from, so velocity is held constant and radius_m is null. Give `train`.")
    layer = _prediction_layer(fixes, ahead_s, displacements, Canvas.for_fixes(fixes, given))
    return layer, (*fixes.files, *training.files)


def _read_input_and_training(source: Any, given: PredictOptions) -> tuple[Fixes, Fixes]:
    if given.train is None:
        refuse_unused_reading(given, source)
        fixes = read_tracks(source, given)
        return fixes, fixes
    reading = options_for_sources(given, source, given.train)
    fixes = read_tracks(source, reading)
    training = read_tracks(given.train, reading)
    if training.ground.local != fixes.ground.local:
        raise InputError(f"`train` is in {training.ground.label} and the input in {fixes.ground.label}. Give one CRS.")
    return fixes, training


def _times_ahead(given: PredictOptions, step_s: float, track_count: int) -> np.ndarray:
    """The seconds after a last fix at which to predict. The last of them is `ahead` itself."""
    if given.every:
        every_s = given.every.seconds
    elif given.ahead:
        every_s = given.ahead.seconds / _DEFAULT_STEPS_AHEAD
    else:
        every_s = step_s
    horizon_s = given.ahead.seconds if given.ahead else _DEFAULT_STEPS_AHEAD * every_s

    count = max(math.ceil(horizon_s / every_s - _COUNT_TOLERANCE), 1)
    if count * max(track_count, 1) > MOST_POSITIONS:
        raise LimitError(
            f"{count:,} times for each of {track_count:,} tracks pass the limit of {MOST_POSITIONS:,} positions. Give "
            "a longer `every` or a shorter `ahead`."
        )
    ahead_s = np.minimum(np.arange(1, count + 1) * every_s, horizon_s)
    return np.unique(ahead_s.round(_TIME_DECIMALS).clip(_MIN_AHEAD_S))


def _predict_displacements(
    fixes: Fixes, training: Fixes, ahead_s: np.ndarray, step_s: float, coverage: float
) -> _Displacements:
    from sthelix_geo.movement.extrapolation import extrapolate  # It loads scipy.

    knot_numbers = np.linspace(0, len(ahead_s) - 1, _MAX_KNOTS).round().astype(int)
    knots_s = ahead_s[np.unique(knot_numbers)]
    # A long look ahead needs a long look back, or it would follow the sway of a single step.
    history_step_s = step_s * max(1, round(ahead_s[-1] / _DEFAULT_STEPS_AHEAD / step_s))

    training_cases = _cases_in_batches(training, _training_rows(training), history_step_s, knots_s)
    last_cases = _cases_in_batches(fixes, fixes.offsets[1:] - 1, history_step_s, knots_s)
    at_knots = extrapolate(training_cases, last_cases, knots_s, fixes.ground.surface, coverage)

    interpolation = np.array([np.interp(ahead_s, knots_s, one_knot) for one_knot in np.eye(len(knots_s))])
    to_true_north = np.exp(1j * last_cases.facing)[:, None]
    displacements = at_knots.displacements @ interpolation * to_true_north
    growing_radii = np.maximum.accumulate(at_knots.radii, axis=1)
    return _Displacements(np.angle(displacements, deg=True), np.abs(displacements), growing_radii @ interpolation)


def _training_rows(training: Fixes) -> np.ndarray:
    """A repeatable sample of the fixes, in order."""
    total = len(training.time)
    random = np.random.default_rng(0)
    return np.sort(random.choice(total, min(total, _MAX_TRAINING_CASES), replace=False))


def _cases_in_batches(fixes: Fixes, rows: np.ndarray, step_s: float, knots_s: np.ndarray) -> Cases:
    parts = []
    for batch in track_batches(fixes):
        low = fixes.offsets[batch.start]
        high = fixes.offsets[batch.stop]
        rows_in_batch = rows[(rows >= low) & (rows < high)] - low
        parts.append(cases_at(unroll_batch(fixes, batch), rows_in_batch, step_s, knots_s))
    return Cases.concat(parts)


def _prediction_layer(
    fixes: Fixes, ahead_s: np.ndarray, displacements: _Displacements, canvas: Canvas
) -> gpd.GeoDataFrame:
    last_fix = np.repeat(fixes.offsets[1:] - 1, len(ahead_s))
    row_ahead_s = np.tile(ahead_s, len(fixes.ids))
    time = fixes.time[last_fix] + np.round(row_ahead_s * MICROS_PER_S)
    lon, lat = fixes.ground.surface.along(
        fixes.lon[last_fix], fixes.lat[last_fix], displacements.heading.ravel(), displacements.length_m.ravel()
    )
    columns = {
        "id": fixes.ids.repeat(len(ahead_s)),
        "time": time_column(time),
        "t_s": canvas.seconds(time),
        "ahead_s": row_ahead_s,
        "radius_m": displacements.radius_m.ravel(),
    }
    return canvas.point_layer(POSITIONS_AHEAD, columns, np.column_stack([time, lon, lat]))
