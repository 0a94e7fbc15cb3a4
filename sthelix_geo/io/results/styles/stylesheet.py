"""How the styles of a kind of result are declared, and what they have in common."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sthelix_geo._core.colours import AMBER, BLUE, GREEN, INK, OLIVE, PINK, RED, SKY
from sthelix_geo.io.results.styles.qml import Rule, Style
from sthelix_geo.io.results.styles.symbols import Symbol, channels
from sthelix_geo.io.results.styles.timeline import Timeline
from sthelix_geo.schema import ResultKind

DEFAULT_CUBE_HEIGHT = 1.0
"""For a result that has no height, or no points whose size depends on it."""

_DISTINCT_COLOURS = (RED, BLUE, GREEN, PINK, AMBER, SKY, INK, OLIVE)
"""From Okabe and Ito's palette, whose colours stay apart for the colour-blind."""


@dataclass(frozen=True)
class StyledResult:
    """What a style may depend on beside its own layer: all layers, the key-value table and the run's times."""

    layers: Mapping[str, pd.DataFrame]
    meta: Mapping[str, Any]
    timeline: Timeline

    def has(self, layer: str, *fields: str) -> bool:
        """Whether a layer and its fields are there. A user may have dropped them before writing the result."""
        return layer in self.layers and all(field in self.layers[layer] for field in fields)

    def height_of(self, layer: str) -> float:
        """The Z of the latest ``t_s`` in a layer."""
        if "z_per_s" not in self.meta or not self.has(layer, "t_s"):
            return DEFAULT_CUBE_HEIGHT
        seconds = self.layers[layer]["t_s"]
        if seconds.dtype.kind != "f" or seconds.isna().all():
            return DEFAULT_CUBE_HEIGHT
        return float(seconds.max() * self.meta["z_per_s"]) or DEFAULT_CUBE_HEIGHT


class Design(NamedTuple):
    """How one layer is drawn. If a user has dropped any of the ``fields`` that it uses, the layer gets no style."""

    make_style: Callable[[pd.DataFrame, StyledResult], Style]
    fields: tuple[str, ...] = ()


@dataclass(frozen=True)
class StyleSheet:
    """The styles of one kind of result.

    Attributes
    ----------
    kind : ResultKind
        The kind of result.
    designs : mapping of str to Design
        By the name of the layer. Any other layer is written without a style.
    time_fields : sequence of (layer, field)
        Where to find the run's times. The first that holds any is used.
    cube_height : callable
        Gives the top of the space-time cube, which sets the size of points in the 3D view.
    """

    kind: ResultKind
    designs: Mapping[str, Design]
    time_fields: Sequence[tuple[str, str]] = ()
    cube_height: Callable[[StyledResult], float] = lambda result: DEFAULT_CUBE_HEIGHT


def rules_by_value(field: str, symbols: Mapping[str, Symbol]) -> list[Rule]:
    """A line of the legend for each value of a text field."""
    return [
        Rule(value.replace("_", " "), symbol, filter=f"\"{field}\" = '{value}'") for value, symbol in symbols.items()
    ]


def distinct_colour(index: int) -> str:
    """The colour of one class among several. Past the eighth, colours repeat."""
    return _DISTINCT_COLOURS[index % len(_DISTINCT_COLOURS)]


def ramp_colours(stops: Sequence[str], count: int) -> list[str]:
    """Evenly spaced colours of a ramp. One or two are taken from its inside, and not from its ends.

    >>> ramp_colours(["#000000", "#0000ff"], 3), ramp_colours(["#000000", "#0000ff"], 1)
    (['#000000', '#000080', '#0000ff'], ['#000080'])
    """
    places = np.linspace(0, 1, count)
    if count <= 2:
        places = np.linspace(0, 1, count + 2)[1:-1]
    stop_places = np.linspace(0, 1, len(stops))
    stop_channels = np.array([channels(stop) for stop in stops])
    mixed = np.column_stack([np.interp(places, stop_places, channel) for channel in stop_channels.T])
    colours = mixed.round().astype(np.uint8)
    return ["#" + bytes(colour).hex() for colour in colours]
