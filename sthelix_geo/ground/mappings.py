"""The CRS and the units that a CF grid mapping states."""

from typing import Any

import pyproj

from sthelix_geo.errors import InputError
from sthelix_geo.ground.crs import Ground

_METRES = {"m": 1.0, "metre": 1.0, "meter": 1.0, "km": 1000.0, "kilometre": 1000.0, "kilometer": 1000.0}
_METRES |= {"ft": 0.3048, "foot": 0.3048, "feet": 0.3048, "us_survey_foot": 1200 / 3937, "us survey foot": 1200 / 3937}


def ground_of_mapping(mapping: dict[str, Any], unit: str, source: str) -> pyproj.CRS | None:
    """The CRS of a grid mapping whose axes are in ``unit``, or None if it states none."""
    try:
        for key in ("crs_wkt", "spatial_ref"):
            if key in mapping:
                return pyproj.CRS.from_user_input(mapping[key])
        if mapping.get("grid_mapping_name") == "latitude_longitude":
            return pyproj.CRS.from_epsg(4326)
        if "grid_mapping_name" not in mapping:
            return None
        # CF gives the false origin in the units of the axes, and pyproj expects metres.
        origin = {
            key: mapping[key] * (_metres(unit) or 1) for key in ("false_easting", "false_northing") if key in mapping
        }
        # Naming the meridian spares pyproj a search of its database that takes a third of a second.
        return pyproj.CRS.from_cf({"longitude_of_prime_meridian": 0.0} | mapping | origin)
    except (pyproj.exceptions.CRSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"The grid mapping of {source} is not a whole CRS ({error}). Give `input_crs`.") from None


def units_of(ground: Ground, unit: str, mapping: dict[str, Any], source: str) -> float:
    """How many of the CRS's units make one ``unit`` of an axis."""
    if unit.lower().startswith("rad") and "perspective_point_height" in mapping:  # a satellite's scan angle
        return float(mapping["perspective_point_height"]) / ground.unit_m
    metres, degrees = _metres(unit), unit.lower().startswith("deg")
    if (metres and ground.crs.is_geographic) or (degrees and not ground.crs.is_geographic):
        raise InputError(f"The axes of {source} are in {unit}, and {ground.label} is not. Check `input_crs`.")
    # The two kinds of foot differ by two parts in a million, and a file that says feet means its CRS's own.
    return metres / ground.unit_m if metres and abs(metres / ground.unit_m - 1) > 1e-5 else 1.0


def _metres(unit: str) -> float | None:
    number, _, name = unit.strip().lower().partition(" ")
    if number.replace(".", "", 1).isdigit() and name.rstrip("s") in _METRES:
        return float(number) * _METRES[name.rstrip("s")]
    return _METRES.get(unit.strip().lower().rstrip("s"))
