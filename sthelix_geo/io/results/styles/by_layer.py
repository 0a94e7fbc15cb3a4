"""The style of each layer, by its name. The colours are Okabe and Ito's, which stay apart for the colour-blind."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sthelix_geo._core.colours import AMBER, BLUE, GREEN, GREY, INK, OLIVE, PINK, RED, SILVER, SKY
from sthelix_geo.io.results.styles.qml import Rule, Style, between, from_time
from sthelix_geo.io.results.styles.symbols import Symbol, fill, line, marker, rgba, with_arrow
from sthelix_geo.io.results.styles.timeline import Timeline, periods

_EMBER = "#33190d"
_DISTINCT = (RED, BLUE, GREEN, PINK, AMBER, SKY, INK, OLIVE)
RAMPS = {
    "expansion": ("#5a1e00", "#9e3f00", RED, "#f0a050", "#fbd9a0"),
    "collapse": ("#003352", BLUE, "#6bb0db", "#b5d9f0"),
}
_PERIODS = 8
_FEW = 20  # objects: more than this bury each other unless each is drawn thin and fades


@dataclass(frozen=True)
class _Run:
    layers: Mapping[str, pd.DataFrame]
    times: Timeline

    @property
    def crowded(self) -> bool:
        return len(next(iter(self.layers.values()))) > _FEW

    @property
    def spreads(self) -> bool:
        """Whether most of the prongs belong to objects that grow in place."""
        spines = self.layers.get("spines")
        if spines is None or "r_pct" not in self.layers.get("prongs", ()) or not {"origin", "n_prongs"} <= set(spines):
            return False
        prongs = spines["n_prongs"].to_numpy(float)
        return 2 * prongs[spines["origin"].to_numpy(object, na_value=None) == "fixed"].sum() > prongs.sum()

    @property
    def advances(self) -> bool:
        """Whether they also hardly ever shrink, as fires do."""
        return self.spreads and bool((self.layers["prongs"]["r_pct"].to_numpy() > 0).mean() >= 0.8)

    def moment(self, *, stays: bool = False) -> str:
        return from_time(self.times.step / 1e6, stays=stays)

    @property
    def until_next(self) -> str:
        return f'coalesce(to_datetime("t_next"), {self.times.after("time")})'

    @property
    def span(self) -> str:
        return between('to_datetime("t_start")', self.times.after("t_end"))


def styles_for(layers: Mapping[str, pd.DataFrame], meta: Mapping[str, Any]) -> dict[str, str]:
    """The QML of each layer that has a style. ``meta`` is the result's key-value table."""
    run, styles = _Run(layers, Timeline.of(layers)), {}
    height = _height(layers, meta)
    for name, layer in layers.items():
        geometry = meta["layers"][name]["geometry"]
        design = next((make for called, fields, make in _DESIGNS if called == name and fields <= set(layer)), None)
        if geometry and design:
            styles[name] = design(layer, run).qml(cube_height=height if geometry.endswith("Z") else None)
    return styles


def _height(layers: Mapping[str, pd.DataFrame], meta: Mapping[str, Any]) -> float:
    """The top of the cube, which sets the size of its points."""
    for layer in layers.values():
        if "z_per_s" in meta and "t_s" in layer and layer["t_s"].dtype.kind == "f" and layer["t_s"].notna().any():
            return float(layer["t_s"].max() * meta["z_per_s"]) or 1.0
    tops = [layer.geometry.array.z.max() for layer in layers.values() if len(layer) and "ahead_s" in layer]
    return float(np.nan_to_num(max(tops, default=1.0))) or 1.0


def _by(field: str, symbols: Mapping[str, Symbol]) -> list[Rule]:
    return [Rule(value.replace("_", " "), f"\"{field}\" = '{value}'", symbol) for value, symbol in symbols.items()]


def _ramp(stops: tuple[str, ...], count: int) -> list[str]:
    """Evenly spaced colours; a single one is the middle of the ramp."""
    channels = np.array([list(bytes.fromhex(stop[1:])) for stop in stops]).T
    places = np.linspace(0, 1, count) if count > 2 else np.linspace(0, 1, count + 2)[1:-1]
    mixed = np.column_stack([np.interp(places, np.linspace(0, 1, len(stops)), channel) for channel in channels])
    return ["#" + bytes(colour).hex() for colour in mixed.round().astype(np.uint8)]


def _spines(layer: pd.DataFrame, run: _Run) -> Style:
    return Style([Rule("spine", "", line(INK, 0.3 if run.crowded else 0.6, arrows=True))], run.span)


def _nodes(layer: pd.DataFrame, run: _Run) -> Style:
    size = 1.6 if run.crowded else 2.6
    symbols = {
        "start": marker(GREEN, "circle", size * 1.2),
        "end": marker(INK, "square", size),
        "acceleration": marker(PINK, "equilateral_triangle", size * 1.3),
        "deceleration": marker(SKY, "pentagon", size),
        "rotation": marker(GREY, "diamond", size * 1.1),
    }
    return Style(_by("qualifier", symbols), run.moment(stays=not run.crowded))


def _prongs(layer: pd.DataFrame, run: _Run) -> Style:
    """Opaque, dark to light by time and the largest first, so that each wedge shows only what it added."""
    spans, rules = periods(layer, _PERIODS), []
    for kind, stops in RAMPS.items():
        symbols = [fill(colour, edge=rgba(colour)) for colour in _ramp(stops, len(spans))]
        children = [Rule(*span, symbol) for span, symbol in zip(spans, symbols, strict=True)]
        rules.append(Rule(f"{kind} (UTC)", f"\"kind\" = '{kind}'", None, children))
    # In what only grows, the latest is the largest in every one of its sectors. Else the mean radius decides.
    order = '-"t_s"' if run.advances else '-area($geometry) / (360 - ("az_from" - "az_to" + 360) % 360)'
    return Style(rules, run.moment(stays=run.spreads), order)  # behind a traveller, old wedges would hide the new


def _outlines(layer: pd.DataFrame, run: _Run) -> Style:
    end = run.until_next
    rules = [Rule("outline", "", fill(GREY, 0, edge=rgba(INK, 0.25 if run.crowded else 0.45)))]
    if run.advances:  # no wedge stands for what was there at first
        rules.insert(0, Rule("first outline", '"t_s" = 0', fill(_EMBER)))
        end = f'if("t_s" = 0, {run.times.end}, {end})'
    return Style(rules, between('to_datetime("time")', end))


def _events(layer: pd.DataFrame, run: _Run) -> Style:
    return Style(_by("kind", {"split": marker(AMBER, "star", 3.2), "merge": marker(GREEN, "hexagon")}), run.moment())


def _outlines_by_basis(layer: pd.DataFrame, run: _Run) -> Style:
    colours = {"observed": INK, "interpolated": BLUE, "rebuilt": GREEN, "forecast": RED}
    symbols = {
        basis: fill(colour, 0.04, edge=rgba(colour), edge_mm=0.35, dashed=basis == "forecast")
        for basis, colour in colours.items()
    }
    return Style(_by("basis", symbols), between('to_datetime("time")', run.until_next))


def _groups(layer: pd.DataFrame, run: _Run) -> Style:
    """A colour a group, with its most typical spine drawn bold and on top. Past the eighth, colours repeat."""
    rules = []
    for i, group in enumerate(np.unique(layer["group"].to_numpy(int))):
        colour = _DISTINCT[i % len(_DISTINCT)]
        typical = Rule("most typical", '"typical"', line(colour, 0.9, arrows=True))
        rules.append(Rule(f"group {group}", f'"group" = {group}', line(colour, 0.35), [typical]))
    return Style(rules or [Rule("spine", "", line(INK))], order='if("typical", 1, 0)')


def _strands(layer: pd.DataFrame, run: _Run) -> Style:
    return Style([Rule("axis, in the strand's colour", "", line(GREY, arrows=True, outlineColor='"colour"'))], run.span)


def _tracks(layer: pd.DataFrame, run: _Run) -> Style:
    return Style([Rule("track", "", line(SILVER, 0.25))], run.span)


def _scored_tracks(layer: pd.DataFrame, run: _Run) -> Style:
    rules = [Rule("usual", '"n_alerts" = 0', line(SILVER, 0.2)), Rule("unusual", '"n_alerts" > 0', line(INK, 0.35))]
    return Style(rules, run.span, '"score"')


def _segments(layer: pd.DataFrame, run: _Run) -> Style:
    symbols = {"straight": line(GREY, 0.3), "left": line(BLUE, 0.7), "right": line(AMBER, 0.7)}
    # A stop has next to no length, so its round ends make it a dot.
    return Style(_by("kind", symbols | {"circle": line(PINK, 0.7), "stop": line(RED, 2.2)}), run.span)


def _circles(layer: pd.DataFrame, run: _Run) -> Style:
    symbols = {"closed": line(PINK, 1.0), "loop": line(GREEN, 1.0), "spiral": line(SKY, 1.0)}
    return Style(_by("shape", symbols), run.span)


def _fixes(layer: pd.DataFrame, run: _Run) -> Style:
    colours = {"straight": GREY, "left": BLUE, "right": AMBER, "circle": PINK, "stop": RED}
    return Style(_by("kind", {kind: marker(colour, size_mm=1.2) for kind, colour in colours.items()}), run.moment())


def _joins(layer: pd.DataFrame, run: _Run) -> Style:
    return Style([Rule("join", "", line(GREEN, 0.6, dashed=True))], run.span)


def _alerts(layer: pd.DataFrame, run: _Run) -> Style:
    from sthelix_geo.options.movement import ALERT_KINDS

    symbols = {kind: line(_DISTINCT[i % len(_DISTINCT)], 1.2) for i, kind in enumerate(ALERT_KINDS)}
    return Style(_by("kind", symbols), run.span, '"score"')


def _predictions(layer: pd.DataFrame, run: _Run) -> Style:
    return Style([Rule("predicted", "", marker(RED, size_mm=1.6))], run.moment())


def _usual(layer: pd.DataFrame, run: _Run) -> Style:
    """Cells by their usual speed, with an arrow that is longer where more go one way."""
    speeds = layer["speed_m_s"].dropna().to_numpy(float)
    borders = sorted({float(f"{b:.2g}") for b in np.quantile(speeds, [0.2, 0.4, 0.6, 0.8])}) if len(speeds) else []
    rules = []
    for low, high, colour in zip([0, *borders], [*borders, None], _ramp(RAMPS["collapse"][:0:-1], 5), strict=False):
        symbol = with_arrow(fill(colour, 0.8), INK, '"heading"', 'if("heading" IS NULL, 0, 5 * "one_way")')
        below = f' AND coalesce("speed_m_s", 0) < {high:g}' if high is not None else ""
        label = f"{low:g} – {high:g} m/s" if below else f"from {low:g} m/s"
        rules.append(Rule(label, f'coalesce("speed_m_s", 0) >= {low:g}{below}', symbol))
    return Style(rules)


def _places(layer: pd.DataFrame, run: _Run) -> Style:
    symbols = {"entry": marker(GREEN, "equilateral_triangle", 2.2), "exit": marker(PINK, "square", 1.6)}
    turns = {
        kind: marker(colour, "diamond", 1.6) for kind, colour in (("left", BLUE), ("right", AMBER), ("circle", INK))
    }
    return Style(_by("kind", symbols | {"stop": marker(RED, size_mm=2)} | turns))


def _samples(layer: pd.DataFrame, run: _Run) -> Style:
    return Style([Rule("sample", "", marker(GREY, size_mm=0.7))])


# A name, the fields that tell it from another layer of that name, and its design. The first that fits is taken.
_DESIGNS: list[tuple[str, set[str], Callable[[pd.DataFrame, _Run], Style]]] = [
    ("spines", {"t_start", "t_end"}, _spines),
    ("nodes", {"time", "qualifier"}, _nodes),
    ("prongs", {"time", "t_s", "kind"}, _prongs),
    ("outlines", {"time", "t_next", "basis"}, _outlines_by_basis),
    ("outlines", {"time", "t_s", "t_next"}, _outlines),
    ("events", {"time", "kind"}, _events),
    ("groups", {"group", "typical"}, _groups),
    ("strands", {"t_start", "t_end", "colour"}, _strands),
    ("tracks", {"t_start", "t_end", "score", "n_alerts"}, _scored_tracks),
    ("tracks", {"t_start", "t_end"}, _tracks),
    ("segments", {"t_start", "t_end", "kind"}, _segments),
    ("circles", {"t_start", "t_end", "shape"}, _circles),
    ("fixes", {"time", "kind"}, _fixes),
    ("joins", {"t_start", "t_end"}, _joins),
    ("alerts", {"t_start", "t_end", "kind", "score"}, _alerts),
    ("predictions", {"time", "ahead_s"}, _predictions),
    ("usual", {"speed_m_s", "heading", "one_way"}, _usual),
    ("usual_by_hour", {"speed_m_s", "heading", "one_way"}, _usual),
    ("places", {"kind"}, _places),
    ("samples", set(), _samples),
]
