"""What the stored values of a CF variable mean: their packing, their fills and their valid range."""

from typing import Any

import numpy as np

from sthelix_geo.io.rasters.cfvariables import FILL_ATTRIBUTES
from sthelix_geo.io.rasters.pixels import Pixels


def cf_pixels(stored: np.ndarray, attributes: dict[str, Any], quantum: float = 0.0) -> Pixels:
    """The pixels of one frame. ``quantum`` is the step of values that have been unpacked into floats already.

    >>> pixels = cf_pixels(np.array([[2, 9]]), {"scale_factor": 0.5, "_FillValue": 9})
    >>> pixels.physical().tolist()
    [[1.0, nan]]
    """
    raw = stored
    # Classic NetCDF has no unsigned types, so an attribute says how the bits are meant.
    if stored.dtype.kind == "i" and str(attributes.get("_Unsigned")).lower() == "true":
        raw = stored.view(stored.dtype.str.replace("i", "u"))

    def numbers(*keys: str) -> list[Any]:
        """The numbers in some attributes. Those of the stored type have their bits read as the data's are."""
        found: list[Any] = []
        for key in keys:
            values = np.atleast_1d(attributes.get(key, ()))
            if values.dtype.kind in "iuf":
                found.extend(values.view(raw.dtype) if values.dtype == stored.dtype else values)
        return found

    scale = _short_decimal(numbers("scale_factor"), default=1.0)
    offset = _short_decimal(numbers("add_offset"), default=0.0)
    lower_limits = numbers("valid_min", "valid_range")
    upper_limits = numbers("valid_range", "valid_max")
    mask = None
    if lower_limits:
        lowest = lower_limits[0]
        mask = _in_units_of(lowest, raw, scale, offset) >= lowest
    if upper_limits:
        highest = upper_limits[-1]
        is_low_enough = _in_units_of(highest, raw, scale, offset) <= highest
        mask = is_low_enough if mask is None else mask & is_low_enough
    return Pixels(
        raw=raw,
        scale=scale or 1.0,
        offset=offset,
        fills=tuple(fill.item() for fill in numbers(*FILL_ATTRIBUTES) if np.isfinite(fill)),
        mask=mask,
        quantum=abs(scale) if raw.dtype.kind in "iu" else quantum,
    )


def _short_decimal(numbers: list[Any], default: float) -> float:
    """The first number. One that is stored in single precision means the short decimal that it prints as."""
    return float(str(numbers[0])) if numbers else default


def _in_units_of(limit: Any, raw: np.ndarray, scale: float, offset: float) -> np.ndarray:
    """Against the convention, some files give the range of packed values in physical units, as floats."""
    is_physical = raw.dtype.kind != "f" and limit.dtype.kind == "f"
    return raw * scale + offset if is_physical else raw
