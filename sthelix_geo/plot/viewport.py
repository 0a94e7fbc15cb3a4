"""The part of space and time that a picture shows."""

from dataclasses import dataclass

import numpy as np
import shapely

from sthelix_geo.helixset import HelixSet
from sthelix_geo.reconstruct.history import shapes_of

_MIN_COS_LATITUDE = 0.1  # near a pole, a map in degrees is stretched at most tenfold
_MAX_ELONGATION = 3  # a straight track has no width of its own, so the shorter side is widened to this ratio
_MIN_DURATION_S = 1e-3  # an axis of time needs some length, even for a single observation


@dataclass(frozen=True, kw_only=True)
class Viewport:
    """The box round a set of helixes, in their CRS and in ``t_s``.

    ``aspect`` is how much longer a unit of y is on the ground than one of x.
    """

    west: float
    south: float
    east: float
    north: float
    first_s: float
    last_s: float
    aspect: float

    @classmethod
    def of(cls, helixes: HelixSet, margin: float = 0.05) -> "Viewport":
        """The box with a ``margin`` on each side, as a share of its longer side. There must be some objects."""
        ground = helixes.ground
        layers = (helixes.spines, helixes.outlines, helixes.prongs)
        shapes = np.concatenate([shapes_of(layer) for layer in layers])
        west, south, east, north = shapely.total_bounds(shapes)
        aspect = 1 / max(ground.cos_latitude(south, north), _MIN_COS_LATITUDE)

        width = east - west
        height = (north - south) * aspect
        one_metre = 1 / ground.unit_m
        size = max(width, height, one_metre)
        shortest_side = size / _MAX_ELONGATION
        margin_x = max(margin * size, (shortest_side - width) / 2)
        margin_y = max(margin * size, (shortest_side - height) / 2) / aspect

        first_s = helixes.nodes["t_s"].min()
        last_s = helixes.nodes["t_s"].max()
        return cls(
            west=west - margin_x,
            south=south - margin_y,
            east=east + margin_x,
            north=north + margin_y,
            first_s=first_s,
            last_s=max(last_s, first_s + _MIN_DURATION_S),
            aspect=aspect,
        )

    @property
    def width(self) -> float:
        return self.east - self.west

    @property
    def height(self) -> float:
        """The side from south to north, in units of x."""
        return (self.north - self.south) * self.aspect

    @property
    def size(self) -> float:
        """The longer side, in units of x."""
        return max(self.width, self.height)
