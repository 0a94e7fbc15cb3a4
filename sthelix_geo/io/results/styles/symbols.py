"""How one class of features is drawn, on the map and in the 3D view, as QGIS's XML."""

import html
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

_IDENTITY = "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1"


@dataclass(frozen=True)
class Symbol:
    """``kind`` is ``marker``, ``line`` or ``fill``, and ``layers`` are its symbol layers from the bottom up."""

    kind: str
    colour: str
    layers: str

    def on_map(self, name: object) -> str:
        return tag("symbol", self.layers, type=self.kind, name=name, alpha=1, clip_to_extent=int(self.kind == "fill"))

    def in_cube(self, point_radius: float) -> str:
        """The same colour, at the height of each vertex."""
        data = {"alt-clamping": "absolute", "alt-binding": "vertex"}
        # Nearly all ambient light, so that a colour means the same from any side.
        material = tag("material", ambient=rgba(self.colour), diffuse="25,25,25,255", specular="0,0,0,255", opacity=1)
        if self.kind == "line":
            data |= {"simple-lines": "1", "width": "4"}
            return tag("symbol", tag("data", **data) + material, type="line", material_type="simpleline")
        if self.kind == "fill":
            data |= {"culling-mode": "no-culling", "rendered-facade": "3"}
            return tag("symbol", tag("data", **data) + material, type="polygon", material_type="phong")
        shape = tag("shape-properties", options({"radius": point_radius}))
        body = tag("data", **data) + material + shape + tag("transform", matrix=_IDENTITY)
        return tag("symbol", body, type="point", shape="sphere", material_type="phong")


def tag(element: str, body: str = "", /, **attributes: object) -> str:
    listed = "".join(f' {name}="{html.escape(str(value))}"' for name, value in attributes.items())
    return f"<{element}{listed}>{body}</{element}>"


def options(values: Mapping[str, Any], **named: str) -> str:
    """A mapping, which may be nested, as QGIS stores one."""
    items = (
        options(value, name=name)
        if isinstance(value, Mapping)
        else tag("Option", name=name, type="QString", value=value)
        for name, value in values.items()
    )
    return tag("Option", "".join(items), type="Map", **named)


def rgba(colour: str, opacity: float = 1) -> str:
    """A colour as QGIS writes it.

    >>> rgba("#ff8000", 0.2)
    '255,128,0,51'
    """
    return ",".join(map(str, [*bytes.fromhex(colour[1:]), round(255 * opacity)]))


def _layer(kind: str, inner: str = "", expressions: Mapping[str, str] | None = None, /, **properties: object) -> str:
    defined = {name: {"active": "true", "type": 3, "expression": text} for name, text in (expressions or {}).items()}
    dynamic = tag("data_defined_properties", options({"type": "collection", "properties": defined})) if defined else ""
    return tag("layer", options(properties) + dynamic + inner, **{"class": kind, "enabled": 1, "pass": 0})


def marker(colour: str, shape: str = "circle", size_mm: float = 2.6, **expressions: str) -> Symbol:
    edge = {"outline_color": rgba("#ffffff"), "outline_width": size_mm / 10}
    drawn = _layer("SimpleMarker", "", expressions, name=shape, color=rgba(colour), size=size_mm, **edge)
    return Symbol("marker", colour, drawn)


def line(
    colour: str, width_mm: float = 0.5, *, dashed: bool = False, arrows: bool = False, **expressions: str
) -> Symbol:
    """With ``arrows`` it also has a pale casing, to stand out from whatever it crosses."""
    shape = {"capstyle": "round", "joinstyle": "round", "line_style": "dash" if dashed else "solid"}
    drawn = _layer("SimpleLine", "", expressions, line_color=rgba(colour), line_width=width_mm, **shape)
    if not arrows:
        return Symbol("line", colour, drawn)
    casing = _layer("SimpleLine", line_color=rgba("#ffffff", 0.8), line_width=width_mm + 0.5, **shape)
    tint = {"fillColor": expressions["outlineColor"]} if "outlineColor" in expressions else {}
    head = marker(colour, "filled_arrowhead", 2 + 4 * width_mm, **tint).on_map("@head")
    heads = _layer("MarkerLine", head, placement="interval", interval=22, offset_along_line=5, rotate=1)
    return Symbol("line", colour, casing + drawn + heads)


def fill(
    colour: str, opacity: float = 1, *, edge: str | None = None, edge_mm: float = 0.15, dashed: bool = False
) -> Symbol:
    border = {
        "outline_style": "no" if edge is None else "dash" if dashed else "solid",
        "outline_color": edge or rgba(colour),
        "outline_width": edge_mm,
    }
    return Symbol("fill", colour, _layer("SimpleFill", color=rgba(colour, opacity), joinstyle="round", **border))


def with_arrow(base: Symbol, colour: str, heading: str, size_mm: str) -> Symbol:
    """A fill with an arrow in its middle. The heading and the size are expressions."""
    shape = {"name": "arrow", "color": rgba(colour), "outline_color": rgba(colour), "size": 3}
    arrow = Symbol("marker", colour, _layer("SimpleMarker", "", {"angle": heading, "size": size_mm}, **shape))
    return Symbol("fill", base.colour, base.layers + _layer("CentroidFill", arrow.on_map("@arrow")))
