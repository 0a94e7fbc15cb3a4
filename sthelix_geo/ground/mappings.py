"""The CRS and the units that a CF grid mapping states."""

from typing import Any

import pyproj

from sthelix_geo.errors import InputError
from sthelix_geo.ground.crs import LONLAT_CRS, Ground

_US_SURVEY_FOOT_M = 1200 / 3937
_METRES_PER_UNIT = {
    "m": 1.0,
    "metre": 1.0,
    "meter": 1.0,
    "km": 1000.0,
    "kilometre": 1000.0,
    "kilometer": 1000.0,
    "ft": 0.3048,
    "foot": 0.3048,
    "feet": 0.3048,
    "us_survey_foot": _US_SURVEY_FOOT_M,
    "us survey foot": _US_SURVEY_FOOT_M,
}
# The two kinds of foot differ by two parts in a million, and a file that says feet means its CRS's own.
_SAME_UNIT_TOLERANCE = 1e-5


def ground_of_mapping(mapping: dict[str, Any], unit: str, source: str) -> pyproj.CRS | None:
    """The CRS of a grid mapping whose axes are in ``unit``, or None if it states none."""
    try:
        return _stated_crs(mapping, unit)
    except (pyproj.exceptions.CRSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"The grid mapping of {source} is not a whole CRS ({error}). Give `input_crs`.") from None


def units_of(ground: Ground, unit: str, mapping: dict[str, Any], source: str) -> float:
    """How many of the CRS's units make one ``unit`` of an axis."""
    is_scan_angle = unit.lower().startswith("rad") and "perspective_point_height" in mapping
    if is_scan_angle:  # of a geostationary satellite
        return float(mapping["perspective_point_height"]) / ground.unit_m

    metres = _metres_in(unit)
    is_degrees = unit.lower().startswith("deg")
    is_geographic = ground.crs.is_geographic
    if (metres and is_geographic) or (is_degrees and not is_geographic):
        raise InputError(f"The axes of {source} are in {unit}, and {ground.label} is not. Check `input_crs`.")
    if not metres:
        return 1.0
    ratio = metres / ground.unit_m
    return ratio if abs(ratio - 1) > _SAME_UNIT_TOLERANCE else 1.0


def _stated_crs(mapping: dict[str, Any], unit: str) -> pyproj.CRS | None:
    for key in ("crs_wkt", "spatial_ref"):
        if key in mapping:
            return pyproj.CRS.from_user_input(mapping[key])
    if "grid_mapping_name" not in mapping:
        return None
    if mapping["grid_mapping_name"] == "latitude_longitude":
        return pyproj.CRS.from_user_input(LONLAT_CRS)

    # Naming the meridian spares pyproj a search of its database that takes a third of a second.
    parameters = {"longitude_of_prime_meridian": 0.0} | mapping
    # CF gives the false origin in the units of the axes, and pyproj expects metres.
    for key in ("false_easting", "false_northing"):
        if key in mapping:
            parameters[key] = mapping[key] * (_metres_in(unit) or 1)
    return pyproj.CRS.from_cf(parameters)


def _metres_in(unit: str) -> float | None:
    """The length of a unit, or None if it is not one of length.

    >>> _metres_in("Kilometers"), _metres_in("100 km"), _metres_in("degrees_east")
    (1000.0, 100000.0, None)
    """
    text = unit.strip().lower().rstrip("s")
    number, _, name = text.partition(" ")
    is_number = number.replace(".", "", 1).isdigit()
    if is_number and name in _METRES_PER_UNIT:
        return float(number) * _METRES_PER_UNIT[name]
    return _METRES_PER_UNIT.get(text)
