"""Scores of samples as layers of tracks and alerts, after the operator's labels."""

from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd

from sthelix_geo._core.ragged import argmax_by, group_offsets, offsets_of, owners, ranges
from sthelix_geo._core.times import span_text, to_micros
from sthelix_geo.ground import Surface
from sthelix_geo.movement.engine import Cut
from sthelix_geo.movement.layers import Canvas, span_columns, words
from sthelix_geo.options.movement import ALERT_KINDS

if TYPE_CHECKING:
    from sthelix_geo.movement.strangeness import Judge

_VERDICTS = {"irrelevant": -1, "neutral": 0, "relevant": 1}
_RELEVANT_SCORE, _RELEVANT_LEVEL = 1.5, 3.0


def judged(
    ids: Any, samples: pd.DataFrame, found: Cut, judge: "Judge", labels: pd.DataFrame, level: float, canvas: Canvas
) -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame]:
    """The layers ``tracks`` and ``alerts``."""
    plain, figures = judge.scores(samples)
    verdicts = _verdicts(samples, labels, canvas.ground.surface)
    plain[verdicts < 0] = 0
    p_values, scores = judge.p_values(plain), plain * np.where(verdicts > 0, _RELEVANT_SCORE, 1)
    raised = (p_values <= level * np.where(verdicts > 0, _RELEVANT_LEVEL, 1)) & (plain > 0)
    offsets = group_offsets(samples["track"].to_numpy())

    kind, first, count, peak = _runs(raised, scores, offsets)
    track = owners(offsets)[first]
    # An alert's line runs on to the next sample, or to the track's last fix, which is where a lingering ends.
    rows = np.column_stack([to_micros(samples["time"]), samples["lon"], samples["lat"]])
    rows = np.insert(rows, offsets[1:], found.vertices[found.offsets[1:] - 1, :3], axis=0)
    rows, lines = rows[ranges(first + track, count + 1)], offsets_of(count + 1)
    reasons = [
        _reason(ALERT_KINDS[k], *values)
        for k, *values in zip(kind, figures[peak, kind], *_told(samples, peak), strict=True)
    ]
    columns = {"id": ids[track], **span_columns(rows, lines, canvas), "kind": words(ALERT_KINDS, kind)}
    columns |= {
        "score": scores[peak, kind],
        "p_value": p_values[peak, kind],
        "reason": words(reasons, np.arange(len(kind))),
    }
    # Lingering is felt from a few corridors away, and happens at the sample that is longest left.
    stay = np.diff(rows[:, 0], append=0)
    stay[lines[1:] - 1] = 0
    spot = np.where(kind == ALERT_KINDS.index("loiter"), argmax_by(stay, lines), lines[:-1] + peak - first)
    columns |= {"relevant": verdicts[peak, kind] > 0, "lon": rows[spot, 1], "lat": rows[spot, 2]}
    alerts = canvas.lines(columns, rows, lines)

    main = np.full(len(ids), -1)
    main[np.unique(track)] = argmax_by(scores[peak, kind], group_offsets(track))
    columns = {"id": ids, **span_columns(found.vertices, found.offsets, canvas)}
    columns["score"] = np.maximum.reduceat(scores.max(axis=1), offsets[:-1])
    columns["p_value"] = np.minimum.reduceat(p_values.min(axis=1), offsets[:-1])
    columns["kind"] = words(ALERT_KINDS, np.append(kind, -1)[main])
    columns["reason"] = words([*reasons, "nothing unusual"], np.where(main < 0, len(reasons), main))
    columns["n_alerts"] = np.bincount(track, minlength=len(ids))
    return canvas.lines(columns, found.vertices, found.offsets), alerts


def _verdicts(samples: pd.DataFrame, labels: pd.DataFrame, surface: Surface) -> np.ndarray:
    """−1, 0 or 1 by sample and kind. Where labels overlap, the latest holds."""
    verdicts = np.zeros((len(samples), len(ALERT_KINDS)), np.int8)
    places = surface.solid(samples["lon"].to_numpy(), samples["lat"].to_numpy())[0]
    for label in labels.itertuples():
        within: Any = slice(None)
        if not np.isnan(label.radius_m):
            centre = surface.solid(np.array([label.lon]), np.array([label.lat]))[0]
            within = np.linalg.norm(places - centre, axis=1) <= label.radius_m
        if label.kind in ALERT_KINDS:
            verdicts[within, ALERT_KINDS.index(label.kind)] = _VERDICTS.get(label.verdict, 0)
    return verdicts


def _runs(raised: np.ndarray, scores: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, ...]:
    """The kind, first sample, size and peak of each run of raised samples, in order of track and time."""
    kind, row = np.nonzero(raised.T)
    runs = group_offsets(kind, owners(offsets)[row], row - np.arange(len(row)))
    order = np.argsort(row[runs[:-1]], kind="stable")
    peak = row[argmax_by(scores[row, kind], runs)]
    return kind[runs[:-1]][order], row[runs[:-1]][order], np.diff(runs)[order], peak[order]


def _told(samples: pd.DataFrame, rows: np.ndarray) -> list[np.ndarray]:
    return [samples[name].to_numpy()[rows] for name in ("speed_m_s", "linger_s", "hour")]


def _reason(kind: str, figure: float, speed: float, linger: float, hour: float) -> str:
    distance = f"{figure / 1000:,.1f} km" if figure >= 2000 else f"{figure:.1f} m"
    return {
        "fast": f"too fast: {speed:.1f} m/s where {figure:.1f} m/s is usual",
        "loiter": f"loiters: stays {span_text(linger)} where {span_text(figure)} is usual",
        "zigzag": "zigzags: turns far more than is usual here",
        "wrong_way": f"wrong way: {figure:.0%} of the movement here has this heading",
        "place": f"unusual place: {distance} from any learned track",
        "entry": f"unusual entry: {distance} from where others enter",
        "exit": f"unusual exit: {distance} from where others leave",
        "hour": f"unusual hour: {int(hour):02}:{int(hour * 60) % 60:02} is {figure:.1f} h from any learned track",
    }[kind]
