"""The scores of samples, weighed by the operator's labels, as the layers ``tracks`` and ``alerts``."""

from typing import TYPE_CHECKING, Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from sthelix_geo._core.ragged import argmax_by, group_offsets, offsets_of, owners, ranges
from sthelix_geo._core.times import span_text, to_micros
from sthelix_geo._core.units import METRES_PER_KM
from sthelix_geo.ground import Surface
from sthelix_geo.movement.array_columns import LAT, LON, POSITION_WIDTH, TIME
from sthelix_geo.movement.canvas import NULL_CODE, Canvas, text_column
from sthelix_geo.movement.segmenter import SegmentedTracks
from sthelix_geo.options.movement import ALERT_KINDS
from sthelix_geo.schema.movement import ALERTS, SCORED_TRACKS

if TYPE_CHECKING:
    from sthelix_geo.movement.anomaly import Scorer

_IRRELEVANT, _NEUTRAL, _RELEVANT = range(-1, 2)
_VERDICTS = {"irrelevant": _IRRELEVANT, "neutral": _NEUTRAL, "relevant": _RELEVANT}
# A kind that is labelled relevant ranks higher and is raised sooner. Its p-value stays the calibrated one.
_RELEVANT_SCORE_FACTOR = 1.5
_RELEVANT_LEVEL_FACTOR = 3.0

_SHOW_KM_FROM_M = 2000
_MINUTES_PER_HOUR = 60


class SampleScores(NamedTuple):
    """Arrays by sample and kind of alert."""

    score: np.ndarray
    p_value: np.ndarray
    figure: np.ndarray
    is_relevant: np.ndarray
    is_raised: np.ndarray


class _Alerts(NamedTuple):
    """Runs of raised samples of one kind, in order of track and time."""

    track: np.ndarray
    kind: np.ndarray
    first_sample: np.ndarray
    sample_count: np.ndarray
    peak_sample: np.ndarray

    def at_peaks(self, values: np.ndarray) -> np.ndarray:
        """Each alert's entry in an array by sample and kind."""
        return values[self.peak_sample, self.kind]


def score_samples(
    samples: pd.DataFrame, scorer: "Scorer", labels: pd.DataFrame, level: float, surface: Surface
) -> SampleScores:
    """Score samples, and raise those whose p-value is at most ``level``."""
    scores, figures = scorer.score(samples)
    verdicts = _verdicts(samples, labels, surface)
    scores[verdicts == _IRRELEVANT] = 0
    is_relevant = verdicts == _RELEVANT
    p_values = scorer.p_values(scores)
    levels = level * np.where(is_relevant, _RELEVANT_LEVEL_FACTOR, 1)
    return SampleScores(
        score=scores * np.where(is_relevant, _RELEVANT_SCORE_FACTOR, 1),
        p_value=p_values,
        figure=figures,
        is_relevant=is_relevant,
        is_raised=(p_values <= levels) & (scores > 0),
    )


def score_layers(
    ids: Any, samples: pd.DataFrame, scores: SampleScores, segmented: SegmentedTracks, canvas: Canvas
) -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame]:
    """The layers ``tracks`` and ``alerts``."""
    offsets = group_offsets(samples["track"].to_numpy())
    alerts = _find_alerts(scores, offsets)
    reasons = _reasons(alerts, samples, scores)

    rows, line_offsets = _alert_lines(alerts, samples, offsets, segmented)
    worst_rows = _worst_rows(alerts, rows, line_offsets)
    alert_columns = {
        "id": ids[alerts.track],
        **canvas.span_columns(rows, line_offsets),
        "kind": text_column(ALERT_KINDS, alerts.kind),
        "score": alerts.at_peaks(scores.score),
        "p_value": alerts.at_peaks(scores.p_value),
        "reason": reasons,
        "relevant": alerts.at_peaks(scores.is_relevant),
        "lon": rows[worst_rows, LON],
        "lat": rows[worst_rows, LAT],
    }

    alerted_tracks = np.unique(alerts.track)
    main_alerts = argmax_by(alerts.at_peaks(scores.score), group_offsets(alerts.track))
    main_kind = np.full(len(ids), NULL_CODE)
    main_kind[alerted_tracks] = alerts.kind[main_alerts]
    main_reason = np.full(len(ids), "nothing unusual", object)
    main_reason[alerted_tracks] = reasons[main_alerts]
    track_columns = {
        "id": ids,
        **canvas.span_columns(segmented.vertices, segmented.offsets),
        "score": np.maximum.reduceat(scores.score.max(axis=1), offsets[:-1]),
        "p_value": np.minimum.reduceat(scores.p_value.min(axis=1), offsets[:-1]),
        "kind": text_column(ALERT_KINDS, main_kind),
        "reason": main_reason,
        "n_alerts": np.bincount(alerts.track, minlength=len(ids)),
    }
    return (
        canvas.line_layer(SCORED_TRACKS, track_columns, segmented.vertices, segmented.offsets),
        canvas.line_layer(ALERTS, alert_columns, rows, line_offsets),
    )


def _verdicts(samples: pd.DataFrame, labels: pd.DataFrame, surface: Surface) -> np.ndarray:
    """The verdict by sample and kind. Where labels overlap, the latest holds."""
    verdicts = np.full((len(samples), len(ALERT_KINDS)), _NEUTRAL, np.int8)
    points, _ = surface.solid(samples["lon"].to_numpy(), samples["lat"].to_numpy())
    for label in labels.itertuples():
        if label.kind not in ALERT_KINDS:  # The layer may have been edited by hand.
            continue
        covered: Any = slice(None)
        if not np.isnan(label.radius_m):
            centre, _ = surface.solid(np.array([label.lon]), np.array([label.lat]))
            covered = np.linalg.norm(points - centre, axis=1) <= label.radius_m
        verdicts[covered, ALERT_KINDS.index(label.kind)] = _VERDICTS.get(label.verdict, _NEUTRAL)
    return verdicts


def _find_alerts(scores: SampleScores, offsets: np.ndarray) -> _Alerts:
    kind, sample = np.nonzero(scores.is_raised.T)
    track = owners(offsets)[sample]
    samples_skipped = sample - np.arange(len(sample))  # stays the same as long as the samples follow each other
    runs = group_offsets(kind, track, samples_skipped)
    peaks = argmax_by(scores.score[sample, kind], runs)
    order = np.argsort(sample[runs[:-1]], kind="stable")
    firsts = runs[:-1][order]
    return _Alerts(
        track=track[firsts],
        kind=kind[firsts],
        first_sample=sample[firsts],
        sample_count=np.diff(runs)[order],
        peak_sample=sample[peaks[order]],
    )


def _alert_lines(
    alerts: _Alerts, samples: pd.DataFrame, offsets: np.ndarray, segmented: SegmentedTracks
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each alert's line, and the offsets.

    A line runs on to the next sample, or to the track's last fix, which is where a lingering ends.
    """
    sample_rows = np.column_stack([to_micros(samples["time"]), samples["lon"], samples["lat"]])
    last_fixes = segmented.vertices[segmented.offsets[1:] - 1, :POSITION_WIDTH]
    rows = np.insert(sample_rows, offsets[1:], last_fixes, axis=0)
    first_rows = alerts.first_sample + alerts.track  # Each earlier track has gained one row.
    counts = alerts.sample_count + 1
    return rows[ranges(first_rows, counts)], offsets_of(counts)


def _worst_rows(alerts: _Alerts, rows: np.ndarray, line_offsets: np.ndarray) -> np.ndarray:
    """The row of each line at which its alert is worst."""
    peak_rows = line_offsets[:-1] + alerts.peak_sample - alerts.first_sample
    # Lingering raises samples a few corridors before it. It happens at the one that the track takes longest to leave.
    stay_us = np.diff(rows[:, TIME], append=0)
    stay_us[line_offsets[1:] - 1] = 0
    longest_stays = argmax_by(stay_us, line_offsets)
    return np.where(alerts.kind == ALERT_KINDS.index("loiter"), longest_stays, peak_rows)


def _reasons(alerts: _Alerts, samples: pd.DataFrame, scores: SampleScores) -> np.ndarray:
    """Each alert in words."""
    figures = alerts.at_peaks(scores.figure)
    speeds = samples["speed_m_s"].to_numpy()
    lingers = samples["linger_s"].to_numpy()
    hours = samples["hour"].to_numpy()
    reasons = [
        _reason(ALERT_KINDS[kind], figure, speed=speeds[peak], linger_s=lingers[peak], hour=hours[peak])
        for kind, figure, peak in zip(alerts.kind, figures, alerts.peak_sample, strict=True)
    ]
    return np.array(reasons, object)


def _reason(kind: str, figure: float, *, speed: float, linger_s: float, hour: float) -> str:
    distance = _distance_text(figure)
    reasons = {
        "fast": f"too fast: {speed:.1f} m/s where {figure:.1f} m/s is usual",
        "loiter": f"loiters: stays {span_text(linger_s)} where {span_text(figure)} is usual",
        "zigzag": "zigzags: turns far more than is usual here",
        "wrong_way": f"wrong way: {figure:.0%} of the movement here has this heading",
        "place": f"unusual place: {distance} from any learned track",
        "entry": f"unusual entry: {distance} from where others enter",
        "exit": f"unusual exit: {distance} from where others leave",
        "hour": f"unusual hour: {_clock_text(hour)} is {figure:.1f} h from any learned track",
    }
    return reasons[kind]


def _distance_text(metres: float) -> str:
    if metres >= _SHOW_KM_FROM_M:
        return f"{metres / METRES_PER_KM:,.1f} km"
    return f"{metres:.1f} m"


def _clock_text(hour: float) -> str:
    minute = int(hour * _MINUTES_PER_HOUR) % _MINUTES_PER_HOUR
    return f"{int(hour):02}:{minute:02}"
