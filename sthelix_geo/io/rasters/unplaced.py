"""Rasters without georeferencing, which can be read only on the local plane."""

from typing import Any

from sthelix_geo.ground import Ground

ASK_FOR_LOCAL = ("input_crs", ["local"])
"""What the refusal of such a raster asks for."""


def is_local(input_crs: Any) -> bool:
    return input_crs is not None and Ground(input_crs).local


def metre_pixels(height: int) -> tuple[float, ...]:
    """The affine transform of pixels of a metre, with the origin at the bottom left and y upwards."""
    return 1.0, 0.0, 0.0, 0.0, -1.0, float(height)
