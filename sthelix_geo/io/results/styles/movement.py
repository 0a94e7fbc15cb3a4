"""The styles of movement patterns, predictions, scenes and scores. Sizes were chosen by eye."""

import numpy as np
import pandas as pd

from sthelix_geo._core.colours import AMBER, BLUE, GREEN, GREY, INK, PINK, RED, SILVER, SKY
from sthelix_geo.io.results.styles.qml import Rule, Style
from sthelix_geo.io.results.styles.stylesheet import (
    DEFAULT_CUBE_HEIGHT,
    Design,
    StyledResult,
    StyleSheet,
    distinct_colour,
    ramp_colours,
    rules_by_value,
)
from sthelix_geo.io.results.styles.symbols import fill, line, marker, with_arrow
from sthelix_geo.options.movement import ALERT_KINDS
from sthelix_geo.schema.movement import PATTERNS, PREDICTIONS, SCENE, SCORES

_SPEED_RAMP = ("#b5d9f0", "#6bb0db", BLUE)  # from slow to fast; light enough for a dark arrow to show on it
_SPEED_QUANTILES = (0.2, 0.4, 0.6, 0.8)  # the borders of five classes with equally many cells


def _tracks(layer: pd.DataFrame, result: StyledResult) -> Style:
    rule = Rule("track", line(SILVER, width_mm=0.25))
    return Style([rule], shown=result.timeline.from_start_to_end())


def _segments(layer: pd.DataFrame, result: StyledResult) -> Style:
    symbols = {
        "straight": line(GREY, width_mm=0.3),
        "left": line(BLUE, width_mm=0.7),
        "right": line(AMBER, width_mm=0.7),
        "circle": line(PINK, width_mm=0.7),
        "stop": line(RED, width_mm=2.2),  # a stop has almost no length, so its round ends make it a dot
    }
    return Style(rules_by_value("kind", symbols), shown=result.timeline.from_start_to_end())


def _circles(layer: pd.DataFrame, result: StyledResult) -> Style:
    colours = {"closed": PINK, "loop": GREEN, "spiral": SKY}
    symbols = {shape: line(colour, width_mm=1.0) for shape, colour in colours.items()}
    return Style(rules_by_value("shape", symbols), shown=result.timeline.from_start_to_end())


def _fixes(layer: pd.DataFrame, result: StyledResult) -> Style:
    colours = {"straight": GREY, "left": BLUE, "right": AMBER, "circle": PINK, "stop": RED}
    symbols = {kind: marker(colour, size_mm=1.2) for kind, colour in colours.items()}
    return Style(rules_by_value("kind", symbols), shown=result.timeline.at_its_time())


def _joins(layer: pd.DataFrame, result: StyledResult) -> Style:
    rule = Rule("join", line(GREEN, width_mm=0.6, dashed=True))
    return Style([rule], shown=result.timeline.from_start_to_end())


def _predictions(layer: pd.DataFrame, result: StyledResult) -> Style:
    rule = Rule("predicted", marker(RED, size_mm=1.6))
    return Style([rule], shown=result.timeline.at_its_time())


def _highest_prediction(result: StyledResult) -> float:
    """The top of the cube is read from the points, since a file of predictions stores no ``z_per_s``."""
    predictions = result.layers["predictions"]
    if predictions.empty:
        return DEFAULT_CUBE_HEIGHT
    highest = np.nan_to_num(predictions.geometry.array.z.max())
    return float(highest) or DEFAULT_CUBE_HEIGHT


def _usual(layer: pd.DataFrame, result: StyledResult) -> Style:
    """Cells by their usual speed, with an arrow that is longer where more tracks go one way."""
    borders = _speed_borders(layer["speed_m_s"])
    colours = ramp_colours(_SPEED_RAMP, len(_SPEED_QUANTILES) + 1)
    speed = 'coalesce("speed_m_s", 0)'
    rules = []
    for index, low in enumerate([0, *borders]):
        label = f"from {low:g} m/s"
        condition = f"{speed} >= {low:g}"
        if index < len(borders):
            high = borders[index]
            label = f"{low:g} – {high:g} m/s"
            condition += f" AND {speed} < {high:g}"
        cell = fill(colours[index], opacity=0.8)
        symbol = with_arrow(cell, INK, heading='"heading"', size_mm='if("heading" IS NULL, 0, 5 * "one_way")')
        rules.append(Rule(label, symbol, filter=condition))
    return Style(rules)


def _speed_borders(speeds: pd.Series) -> list[float]:
    """The borders between classes, rounded to two digits for the legend. Those that then agree count once."""
    known = speeds.dropna().to_numpy(float)
    if not len(known):
        return []
    quantiles = np.quantile(known, _SPEED_QUANTILES)
    return sorted({float(f"{border:.2g}") for border in quantiles})


def _places(layer: pd.DataFrame, result: StyledResult) -> Style:
    symbols = {
        "entry": marker(GREEN, "equilateral_triangle", size_mm=2.2),
        "exit": marker(PINK, "square", size_mm=1.6),
        "stop": marker(RED, size_mm=2),
        "left": marker(BLUE, "diamond", size_mm=1.6),
        "right": marker(AMBER, "diamond", size_mm=1.6),
        "circle": marker(INK, "diamond", size_mm=1.6),
    }
    return Style(rules_by_value("kind", symbols))


def _samples(layer: pd.DataFrame, result: StyledResult) -> Style:
    return Style([Rule("sample", marker(GREY, size_mm=0.7))])


def _scored_tracks(layer: pd.DataFrame, result: StyledResult) -> Style:
    rules = [
        Rule("usual", line(SILVER, width_mm=0.2), filter='"n_alerts" = 0'),
        Rule("unusual", line(INK, width_mm=0.35), filter='"n_alerts" > 0'),
    ]
    return Style(rules, shown=result.timeline.from_start_to_end(), order='"score"')


def _alerts(layer: pd.DataFrame, result: StyledResult) -> Style:
    symbols = {kind: line(distinct_colour(index), width_mm=1.2) for index, kind in enumerate(ALERT_KINDS)}
    return Style(rules_by_value("kind", symbols), shown=result.timeline.from_start_to_end(), order='"score"')


STYLE_SHEETS = (
    StyleSheet(
        PATTERNS,
        designs={
            "tracks": Design(_tracks, ("t_start", "t_end")),
            "segments": Design(_segments, ("t_start", "t_end", "kind")),
            "circles": Design(_circles, ("t_start", "t_end", "shape")),
            "fixes": Design(_fixes, ("time", "kind")),
            "joins": Design(_joins, ("t_start", "t_end")),
        },
        time_fields=[("tracks", "t_end")],
        cube_height=lambda result: result.height_of("tracks"),
    ),
    StyleSheet(
        PREDICTIONS,
        designs={"predictions": Design(_predictions, ("time",))},
        time_fields=[("predictions", "time")],
        cube_height=_highest_prediction,
    ),
    StyleSheet(
        SCENE,
        designs={
            "usual": Design(_usual, ("speed_m_s", "heading", "one_way")),
            "usual_by_hour": Design(_usual, ("speed_m_s", "heading", "one_way")),
            "places": Design(_places, ("kind",)),
            "samples": Design(_samples),
        },
    ),
    StyleSheet(
        SCORES,
        designs={
            "tracks": Design(_scored_tracks, ("t_start", "t_end", "score", "n_alerts")),
            "alerts": Design(_alerts, ("t_start", "t_end", "kind", "score")),
        },
        time_fields=[("tracks", "t_end")],
    ),
)
