"""How one class of features is drawn, on the map and in the 3D view, as QGIS's XML. Sizes were chosen by eye."""

import html
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

_WHITE = "#ffffff"
_OPAQUE = 255

_MARKER_SIZE_IN_EDGES = 10  # a marker's white edge is a tenth of its size
_CASING_MM = 0.5  # how much wider than its line the pale casing is
_CASING_OPACITY = 0.8
_ARROWHEAD_MM = 2  # on the thinnest line
_ARROWHEAD_PER_WIDTH = 4  # it grows by so many times the line's width
_ARROWHEAD_SPACING_MM = 22
_FIRST_ARROWHEAD_MM = 5  # from the line's start
_CELL_ARROW_MM = 3  # in the legend; on the map an expression gives the size

_FROM_EXPRESSION = 3  # QGIS's code for a property that an expression gives
_IDENTITY_MATRIX = "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1"
_AT_VERTEX_HEIGHT = {"alt-clamping": "absolute", "alt-binding": "vertex"}
_THIN_LINES = {"simple-lines": "1", "width": "4"}
_SEEN_FROM_ALL_SIDES = {"culling-mode": "no-culling", "rendered-facade": "3"}


@dataclass(frozen=True)
class Symbol:
    """A symbol with its main ``colour``. ``layers`` is the XML of its symbol layers, from the bottom up."""

    kind: Literal["marker", "line", "fill"]
    colour: str
    layers: str

    def on_map(self, name: object) -> str:
        """The symbol for the map, under the name by which a rule or another symbol refers to it."""
        is_clipped = self.kind == "fill"
        return tag("symbol", self.layers, type=self.kind, name=name, alpha=1, clip_to_extent=int(is_clipped))

    def in_cube(self, point_radius: float) -> str:
        """The symbol for the 3D view: the same colour, at the height of each vertex."""
        # Nearly all ambient light, so that a colour looks the same from any side.
        material = tag("material", ambient=rgba(self.colour), diffuse="25,25,25,255", specular="0,0,0,255", opacity=1)
        if self.kind == "line":
            data = tag("data", **_AT_VERTEX_HEIGHT, **_THIN_LINES)
            return tag("symbol", data + material, type="line", material_type="simpleline")
        if self.kind == "fill":
            data = tag("data", **_AT_VERTEX_HEIGHT, **_SEEN_FROM_ALL_SIDES)
            return tag("symbol", data + material, type="polygon", material_type="phong")
        parts = [
            tag("data", **_AT_VERTEX_HEIGHT),
            material,
            tag("shape-properties", _option_map({"radius": point_radius})),
            tag("transform", matrix=_IDENTITY_MATRIX),
        ]
        return tag("symbol", "".join(parts), type="point", shape="sphere", material_type="phong")


def marker(colour: str, shape: str = "circle", *, size_mm: float = 2.6, colour_expression: str = "") -> Symbol:
    """A point with a white edge. ``colour_expression`` gives each feature a colour of its own."""
    properties = {
        "name": shape,
        "color": rgba(colour),
        "size": size_mm,
        "outline_color": rgba(_WHITE),
        "outline_width": size_mm / _MARKER_SIZE_IN_EDGES,
    }
    expressions = {"fillColor": colour_expression} if colour_expression else {}
    return Symbol("marker", colour, _symbol_layer("SimpleMarker", properties, expressions))


def line(
    colour: str, *, width_mm: float = 0.5, dashed: bool = False, arrows: bool = False, colour_expression: str = ""
) -> Symbol:
    """A line. With ``arrows`` it also has a pale casing, to stand out from whatever it crosses."""
    pen = {
        "capstyle": "round",
        "joinstyle": "round",
        "line_style": "dash" if dashed else "solid",
    }
    properties = {"line_color": rgba(colour), "line_width": width_mm, **pen}
    expressions = {"outlineColor": colour_expression} if colour_expression else {}
    stroke = _symbol_layer("SimpleLine", properties, expressions)
    if not arrows:
        return Symbol("line", colour, stroke)

    casing_properties = {"line_color": rgba(_WHITE, _CASING_OPACITY), "line_width": width_mm + _CASING_MM, **pen}
    casing = _symbol_layer("SimpleLine", casing_properties)
    return Symbol("line", colour, casing + stroke + _arrowheads(colour, width_mm, colour_expression))


def _arrowheads(colour: str, line_width_mm: float, colour_expression: str) -> str:
    size_mm = _ARROWHEAD_MM + _ARROWHEAD_PER_WIDTH * line_width_mm
    head = marker(colour, "filled_arrowhead", size_mm=size_mm, colour_expression=colour_expression)
    properties = {
        "placement": "interval",
        "interval": _ARROWHEAD_SPACING_MM,
        "offset_along_line": _FIRST_ARROWHEAD_MM,
        "rotate": 1,
    }
    return _symbol_layer("MarkerLine", properties, inner_symbol=head.on_map("@head"))


def fill(
    colour: str, *, opacity: float = 1, edge: str | None = None, edge_mm: float = 0.15, dashed: bool = False
) -> Symbol:
    """An area. ``edge`` is the colour of its edge as `rgba` gives it, or None for no edge."""
    edge_style = "dash" if dashed else "solid"
    properties = {
        "color": rgba(colour, opacity),
        "joinstyle": "round",
        "outline_style": edge_style if edge else "no",
        "outline_color": edge or rgba(colour),
        "outline_width": edge_mm,
    }
    return Symbol("fill", colour, _symbol_layer("SimpleFill", properties))


def with_arrow(base: Symbol, colour: str, *, heading: str, size_mm: str) -> Symbol:
    """A fill with an arrow in its middle. The heading and the size are QGIS expressions."""
    properties = {
        "name": "arrow",
        "color": rgba(colour),
        "outline_color": rgba(colour),
        "size": _CELL_ARROW_MM,
    }
    expressions = {"angle": heading, "size": size_mm}
    arrow = Symbol("marker", colour, _symbol_layer("SimpleMarker", properties, expressions))
    at_centroid = _symbol_layer("CentroidFill", {}, inner_symbol=arrow.on_map("@arrow"))
    return Symbol("fill", base.colour, base.layers + at_centroid)


def channels(colour: str) -> list[int]:
    """The red, green and blue of a colour such as ``#ff8000``, from 0 to 255."""
    return list(bytes.fromhex(colour.removeprefix("#")))


def rgba(colour: str, opacity: float = 1) -> str:
    """A colour as QGIS writes it.

    >>> rgba("#ff8000", 0.2)
    '255,128,0,51'
    """
    red, green, blue = channels(colour)
    alpha = round(_OPAQUE * opacity)
    return f"{red},{green},{blue},{alpha}"


def tag(element: str, body: str = "", /, **attributes: object) -> str:
    """An XML element. The values of its attributes are escaped; its ``body`` must be XML already."""
    written = [f' {name}="{html.escape(str(value))}"' for name, value in attributes.items()]
    return f"<{element}{''.join(written)}>{body}</{element}>"


def _symbol_layer(
    kind: str, properties: Mapping[str, object], expressions: Mapping[str, str] | None = None, inner_symbol: str = ""
) -> str:
    """One layer of a symbol. ``expressions`` give those of its properties that differ from feature to feature."""
    body = _option_map(properties)
    if expressions:
        body += _data_defined(expressions)
    attributes = {"class": kind, "enabled": 1, "pass": 0}
    return tag("layer", body + inner_symbol, **attributes)


def _data_defined(expressions: Mapping[str, str]) -> str:
    properties = {
        name: {"active": "true", "type": _FROM_EXPRESSION, "expression": expression}
        for name, expression in expressions.items()
    }
    return tag("data_defined_properties", _option_map({"type": "collection", "properties": properties}))


def _option_map(values: Mapping[str, Any], **attributes: str) -> str:
    """A mapping, which may be nested, as QGIS stores one."""
    items = []
    for name, value in values.items():
        if isinstance(value, Mapping):
            items.append(_option_map(value, name=name))
        else:
            items.append(tag("Option", name=name, type="QString", value=value))
    return tag("Option", "".join(items), type="Map", **attributes)
