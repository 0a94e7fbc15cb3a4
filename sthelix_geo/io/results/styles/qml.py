"""A layer's style as a QML document that QGIS 3.22 and later read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from sthelix_geo.io.results.styles.symbols import Symbol, tag

SIGNATURE = 'generator="sthelix_geo"'
"""QGIS drops this when it saves a style, which is how a user's own is told from ours."""


def between(start: str, end: str) -> str:
    """Show a feature from one expression's time until another's."""
    return tag("temporal", enabled=1, mode=4, startExpression=start, endExpression=end)


def from_time(seconds: float, *, stays: bool) -> str:
    """Show a feature from its ``time``. On a large layer QGIS is far quicker with this than with expressions."""
    lasting = {"fixedDuration": seconds, "durationUnit": "s", "accumulate": int(stays)}
    return tag("temporal", enabled=1, mode=1, startField="time", **lasting)


@dataclass(frozen=True)
class Rule:
    """A line of the legend. Its ``filter`` is a QGIS expression."""

    label: str
    filter: str
    symbol: Symbol | None = None
    children: Sequence["Rule"] = ()


@dataclass(frozen=True)
class Style:
    """``shown`` is what `between` or `from_time` gives, and features are drawn by ascending ``order``."""

    rules: Sequence[Rule]
    shown: str = ""
    order: str | None = None

    def qml(self, *, cube_height: float | None) -> str:
        """``cube_height`` is None for a layer without Z, which the 3D view lays on the floor."""
        parts = [self._map(), self.shown]
        if cube_height is not None:
            tiling = tag("vector-layer-3d-tiling", **{"zoom-levels-count": 1})
            rules = tag("rules", _cube_rules(self.rules, cube_height / 120))
            parts.append(tag("renderer-3d", tiling + rules, type="rulebased"))
        head = f'<qgis version="3.22.0" {SIGNATURE} styleCategories="Symbology|Symbology3D|Temporal">'
        return "\n".join(["<!DOCTYPE qgis>", head, *parts, "</qgis>\n"])

    def _map(self) -> str:
        symbols: list[str] = []
        body = tag("rules", _map_rules(self.rules, symbols, count()), key="root") + tag("symbols", "".join(symbols))
        if self.order:
            body += tag("orderby", tag("orderByClause", self.order.replace("<", "&lt;"), asc=1, nullsFirst=1))
        return tag("renderer-v2", body, type="RuleRenderer", enableorderby=int(bool(self.order)))


def _map_rules(rules: Sequence[Rule], symbols: list[str], keys: Iterator[int]) -> str:
    written = []
    for rule in rules:
        key = next(keys)
        drawn = {"symbol": key} if rule.symbol else {}
        symbols += [rule.symbol.on_map(key)] if rule.symbol else []
        children = _map_rules(rule.children, symbols, keys)
        written.append(tag("rule", children, key=key, label=rule.label, filter=rule.filter, **drawn))
    return "".join(written)


def _cube_rules(rules: Sequence[Rule], radius: float) -> str:
    return "".join(
        tag(
            "rule",
            (rule.symbol.in_cube(radius) if rule.symbol else "") + _cube_rules(rule.children, radius),
            description=rule.label,
            filter=rule.filter,
        )
        for rule in rules
    )
