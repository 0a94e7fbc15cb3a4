"""Choosing each layer's style, by the kind of result and the layer's name."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from sthelix_geo.io.results.stored import MetaKey
from sthelix_geo.io.results.styles import helixes, movement
from sthelix_geo.io.results.styles.stylesheet import StyledResult
from sthelix_geo.io.results.styles.timeline import Timeline

STYLE_SHEETS = {sheet.kind.name: sheet for sheet in (*helixes.STYLE_SHEETS, *movement.STYLE_SHEETS)}


def styles_for(layers: Mapping[str, pd.DataFrame], meta: Mapping[str, Any]) -> dict[str, str]:
    """The QML of each layer that has a style. ``meta`` is the result's whole key-value table."""
    sheet = STYLE_SHEETS.get(meta[MetaKey.KIND])
    if sheet is None:
        return {}
    result = StyledResult(layers, meta, Timeline.of(layers, sheet.time_fields))
    cube_height = sheet.cube_height(result)

    styles = {}
    for name, layer in layers.items():
        design = sheet.designs.get(name)
        geometry_type = meta[MetaKey.LAYERS][name]["geometry"]
        if design is None or geometry_type is None or not result.has(name, *design.fields):
            continue
        style = design.make_style(layer, result)
        has_z = geometry_type.endswith("Z")
        styles[name] = style.qml(cube_height=cube_height if has_z else None)
    return styles
