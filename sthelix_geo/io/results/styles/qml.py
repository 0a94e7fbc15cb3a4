"""A layer's style as a QML document that QGIS 3.22 and later read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from sthelix_geo.io.results.styles.symbols import Symbol, tag

SIGNATURE = 'generator="sthelix_geo"'
"""QGIS drops this when it saves a style, which is how a user's own is told from ours."""

# QGIS's codes for how a feature's time is given.
_TIME_FROM_FIELD = 1
_TIME_FROM_EXPRESSIONS = 4

_CUBE_HEIGHT_IN_POINT_RADII = 120  # chosen by eye: points are seen, and hide little of the cube


def between(start: str, end: str) -> str:
    """Show a feature from one expression's time until another's."""
    return tag("temporal", enabled=1, mode=_TIME_FROM_EXPRESSIONS, startExpression=start, endExpression=end)


def from_time(seconds: float, *, stays: bool) -> str:
    """Show a feature from its ``time``, for some seconds or, if it ``stays``, until the end.

    On a large layer QGIS is far quicker with this than with expressions.
    """
    return tag(
        "temporal",
        enabled=1,
        mode=_TIME_FROM_FIELD,
        startField="time",
        fixedDuration=seconds,
        durationUnit="s",
        accumulate=int(stays),
    )


@dataclass(frozen=True)
class Rule:
    """A line of the legend. Its ``filter`` is a QGIS expression; an empty one takes every feature."""

    label: str
    symbol: Symbol | None = None
    filter: str = ""
    children: Sequence["Rule"] = ()


@dataclass(frozen=True)
class Style:
    """How a layer is drawn.

    ``shown`` says when a feature is shown, as `between` or `from_time` gives it. ``order`` is a QGIS expression, and
    features with its lowest values are drawn first.
    """

    rules: Sequence[Rule]
    shown: str = ""
    order: str | None = None

    def qml(self, *, cube_height: float | None) -> str:
        """The document. ``cube_height`` is None for a layer without Z, which the 3D view lays on the floor."""
        lines = [
            "<!DOCTYPE qgis>",
            f'<qgis version="3.22.0" {SIGNATURE} styleCategories="Symbology|Symbology3D|Temporal">',
            self._map_renderer(),
            self.shown,
        ]
        if cube_height is not None:
            lines.append(self._cube_renderer(cube_height))
        lines.append("</qgis>")
        return "\n".join(lines) + "\n"

    def _map_renderer(self) -> str:
        symbols: list[str] = []
        rules = _map_rules(self.rules, symbols, keys=count())
        body = tag("rules", rules, key="root") + tag("symbols", "".join(symbols))
        if self.order:
            clause = tag("orderByClause", self.order.replace("<", "&lt;"), asc=1, nullsFirst=1)
            body += tag("orderby", clause)
        return tag("renderer-v2", body, type="RuleRenderer", enableorderby=1 if self.order else 0)

    def _cube_renderer(self, cube_height: float) -> str:
        tiling = tag("vector-layer-3d-tiling", **{"zoom-levels-count": 1})
        rules = _cube_rules(self.rules, point_radius=cube_height / _CUBE_HEIGHT_IN_POINT_RADII)
        return tag("renderer-3d", tiling + tag("rules", rules), type="rulebased")


def _map_rules(rules: Sequence[Rule], symbols: list[str], keys: Iterator[int]) -> str:
    """The rules as XML. QGIS lists their symbols apart, so each is added to ``symbols`` under its rule's key."""
    written = []
    for rule in rules:
        key = next(keys)
        attributes = {"key": key, "label": rule.label, "filter": rule.filter}
        if rule.symbol:
            attributes["symbol"] = key
            symbols.append(rule.symbol.on_map(key))
        children = _map_rules(rule.children, symbols, keys)
        written.append(tag("rule", children, **attributes))
    return "".join(written)


def _cube_rules(rules: Sequence[Rule], point_radius: float) -> str:
    written = []
    for rule in rules:
        symbol = rule.symbol.in_cube(point_radius) if rule.symbol else ""
        children = _cube_rules(rule.children, point_radius)
        written.append(tag("rule", symbol + children, description=rule.label, filter=rule.filter))
    return "".join(written)
