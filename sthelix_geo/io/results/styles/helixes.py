"""The styles of helixes, and of the outlines and groups that are made from them. Sizes were chosen by eye."""

import numpy as np
import pandas as pd

from sthelix_geo._core.colours import AMBER, BLUE, GREEN, GREY, INK, PINK, RED, SKY
from sthelix_geo.io.results.styles.qml import Rule, Style, between
from sthelix_geo.io.results.styles.stylesheet import (
    Design,
    StyledResult,
    StyleSheet,
    distinct_colour,
    ramp_colours,
    rules_by_value,
)
from sthelix_geo.io.results.styles.symbols import fill, line, marker, rgba
from sthelix_geo.io.results.styles.timeline import periods
from sthelix_geo.schema.helixes import HELIXES
from sthelix_geo.schema.reconstruct import RECONSTRUCTION
from sthelix_geo.schema.similarity import CLUSTERING

RAMPS = {
    "expansion": ("#5a1e00", "#9e3f00", RED, "#f0a050", "#fbd9a0"),
    "collapse": ("#003352", BLUE, "#6bb0db", "#b5d9f0"),
}
"""The colours of each kind of prong, from the earliest to the latest."""

_FIRST_OUTLINE_COLOUR = "#33190d"  # darker than the earliest expansion
_MAX_PERIODS = 8  # more shades of one ramp are hard to tell apart
_MAX_UNCROWDED_OBJECTS = 20  # more than this hide each other, unless each is drawn thin and soon disappears
_MIN_EXPANDING_SHARE = 0.8  # of the prongs, for objects that "only grow"; a fire's redrawn edge may retreat a little

_LATEST_FIRST = '-"t_s"'
_WIDEST_FIRST = '-area($geometry) / (360 - ("az_from" - "az_to" + 360) % 360)'
"""A wedge's area for each degree of its arc, which grows with its mean radius."""


def _is_crowded(result: StyledResult) -> bool:
    return result.has("spines") and len(result.layers["spines"]) > _MAX_UNCROWDED_OBJECTS


def _stays_in_place(result: StyledResult) -> bool:
    """Whether most of the prongs belong to objects that are measured from a fixed origin."""
    if not (result.has("spines", "origin", "n_prongs") and result.has("prongs", "r_pct")):
        return False
    spines = result.layers["spines"]
    prong_counts = spines["n_prongs"].to_numpy(float)
    is_fixed = spines["origin"].to_numpy(object, na_value=None) == "fixed"
    return prong_counts[is_fixed].sum() > prong_counts.sum() / 2


def _only_grows(result: StyledResult) -> bool:
    """Whether the objects stay in place and hardly ever shrink, like fires."""
    if not _stays_in_place(result):
        return False
    is_expansion = result.layers["prongs"]["r_pct"].to_numpy() > 0
    return bool(is_expansion.mean() >= _MIN_EXPANDING_SHARE)


def _spines(layer: pd.DataFrame, result: StyledResult) -> Style:
    width_mm = 0.3 if _is_crowded(result) else 0.6
    rule = Rule("spine", line(INK, width_mm=width_mm, arrows=True))
    return Style([rule], shown=result.timeline.from_start_to_end())


def _nodes(layer: pd.DataFrame, result: StyledResult) -> Style:
    is_crowded = _is_crowded(result)
    size_mm = 1.6 if is_crowded else 2.6
    symbols = {
        "start": marker(GREEN, "circle", size_mm=size_mm * 1.2),
        "end": marker(INK, "square", size_mm=size_mm),
        "acceleration": marker(PINK, "equilateral_triangle", size_mm=size_mm * 1.3),
        "deceleration": marker(SKY, "pentagon", size_mm=size_mm),
        "rotation": marker(GREY, "diamond", size_mm=size_mm * 1.1),
    }
    return Style(rules_by_value("qualifier", symbols), shown=result.timeline.at_its_time(stays=not is_crowded))


def _prongs(layer: pd.DataFrame, result: StyledResult) -> Style:
    """Opaque wedges, from dark to light by time. The largest are drawn first, so each shows only what it added."""
    spans = periods(layer, _MAX_PERIODS)
    rules = []
    for kind, stops in RAMPS.items():
        colours = ramp_colours(stops, len(spans))
        by_period = [
            Rule(span.label, fill(colour, edge=rgba(colour)), filter=span.filter)
            for span, colour in zip(spans, colours, strict=True)
        ]
        rules.append(Rule(f"{kind} (UTC)", filter=f"\"kind\" = '{kind}'", children=by_period))

    # In what only grows, the latest wedge is the largest in every one of its sectors.
    order = _LATEST_FIRST if _only_grows(result) else _WIDEST_FIRST
    # Behind an object that travels, old wedges would hide the new ones.
    shown = result.timeline.at_its_time(stays=_stays_in_place(result))
    return Style(rules, shown=shown, order=order)


def _outlines(layer: pd.DataFrame, result: StyledResult) -> Style:
    edge = rgba(INK, opacity=0.25 if _is_crowded(result) else 0.45)
    rules = [Rule("outline", fill(GREY, opacity=0, edge=edge))]
    end = result.timeline.next_time()
    if _only_grows(result):
        # No wedge stands for the ground that was covered at first, so the first outline is filled, and stays.
        rules.insert(0, Rule("first outline", fill(_FIRST_OUTLINE_COLOUR), filter='"t_s" = 0'))
        end = f'if("t_s" = 0, {result.timeline.end_of_run()}, {end})'
    return Style(rules, shown=between('to_datetime("time")', end))


def _events(layer: pd.DataFrame, result: StyledResult) -> Style:
    symbols = {
        "split": marker(AMBER, "star", size_mm=3.2),
        "merge": marker(GREEN, "hexagon"),
    }
    return Style(rules_by_value("kind", symbols), shown=result.timeline.at_its_time())


def _strands(layer: pd.DataFrame, result: StyledResult) -> Style:
    rule = Rule("axis, in the strand's colour", line(GREY, arrows=True, colour_expression='"colour"'))
    return Style([rule], shown=result.timeline.from_start_to_end())


def _outlines_by_basis(layer: pd.DataFrame, result: StyledResult) -> Style:
    colours = {"observed": INK, "interpolated": BLUE, "rebuilt": GREEN, "forecast": RED}
    symbols = {
        basis: fill(colour, opacity=0.04, edge=rgba(colour), edge_mm=0.35, dashed=basis == "forecast")
        for basis, colour in colours.items()
    }
    shown = between('to_datetime("time")', result.timeline.next_time())
    return Style(rules_by_value("basis", symbols), shown=shown)


def _groups(layer: pd.DataFrame, result: StyledResult) -> Style:
    """A colour for each group, with its most typical spine drawn bold and on top."""
    groups = np.unique(layer["group"].to_numpy(int))
    rules = []
    for index, group in enumerate(groups):
        colour = distinct_colour(index)
        typical = Rule("most typical", line(colour, width_mm=0.9, arrows=True), filter='"typical"')
        member = line(colour, width_mm=0.35)
        rules.append(Rule(f"group {group}", member, filter=f'"group" = {group}', children=[typical]))
    if not rules:
        rules.append(Rule("spine", line(INK)))
    return Style(rules, order='if("typical", 1, 0)')


STYLE_SHEETS = (
    StyleSheet(
        HELIXES,
        designs={
            "spines": Design(_spines, ("t_start", "t_end")),
            "nodes": Design(_nodes, ("time", "qualifier")),
            "prongs": Design(_prongs, ("time", "t_s", "kind")),
            "outlines": Design(_outlines, ("time", "t_s", "t_next")),
            "events": Design(_events, ("time", "kind")),
            "strands": Design(_strands, ("t_start", "t_end", "colour")),
        },
        time_fields=[("outlines", "time"), ("spines", "t_end")],  # tracks of points have no outlines
        cube_height=lambda result: result.height_of("nodes"),
    ),
    StyleSheet(
        RECONSTRUCTION,
        designs={"outlines": Design(_outlines_by_basis, ("time", "t_next", "basis"))},
        time_fields=[("outlines", "time")],
    ),
    StyleSheet(
        CLUSTERING,
        designs={"groups": Design(_groups, ("group", "typical"))},
    ),
)
