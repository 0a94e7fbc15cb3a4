"""Where the rows of a table lie: at their own geometry, at a field of WKT, or at two columns of coordinates."""

import re

import numpy as np
import pandas as pd
import shapely

from sthelix_geo.errors import InputError, OptionError
from sthelix_geo.ground import Ground
from sthelix_geo.io.tables.cells import to_numbers
from sthelix_geo.io.tables.featureset import Features, geometry_array
from sthelix_geo.io.tables.fieldnames import find_field, list_fields
from sthelix_geo.options.inputs import TableOptions

_WKT_NAMES = ("wkt", "geometry", "geom", "the_geom")

# Names of columns, such as decimalLongitude, "lat (deg)" and easting_m.
_PREFIX = r"(?:(?:location|decimal|gps|position|point)[\W_]*)?"
_IN_DEGREES = r"(?:[\W_]*(?:deg\w*|dd|wgs ?84|°|[ne]))?\W*"
_IN_LENGTHS = r"(?:[\W_]*(?:m|ft|coord\w*))?\W*"
_LONGITUDE = rf"{_PREFIX}(?:lon|long|lng|longitude){_IN_DEGREES}"
_LATITUDE = rf"{_PREFIX}(?:lat|latitude){_IN_DEGREES}"
_EASTING = rf"{_PREFIX}(?:x|easting|east){_IN_LENGTHS}"
_NORTHING = rf"{_PREFIX}(?:y|northing|north){_IN_LENGTHS}"
_GEOGRAPHIC = (_LONGITUDE, _LATITUDE)
_PROJECTED = (_EASTING, _NORTHING)


def locate_rows(features: Features, options: TableOptions, name: str) -> np.ndarray | None:
    """Give the features a 2D geometry and return None, or else return their x and y as two columns.

    The fields that held the places are taken out of the features. Columns called longitude and latitude set their CRS
    to WGS 84.
    """
    if options.x_field:
        return _take_xy(features, options, name)
    if features.geometry is not None:
        features.geometry = _without_z(features.geometry)
        return None
    for column in features.fields:
        if column.lower() in _WKT_NAMES:
            features.geometry = _from_wkt(features.fields.pop(column), name)
            return None
    return _take_xy(features, options, name)


def _without_z(geometry: np.ndarray) -> np.ndarray:
    has_z = shapely.has_z(geometry)
    if not has_z.any():
        return geometry
    return np.where(has_z, shapely.force_2d(geometry), geometry)


def _from_wkt(column: pd.Series, name: str) -> np.ndarray:
    """The cells may be WKT, or shapely geometries already."""
    cells = column.astype(object)
    cells = cells.where(cells.notna(), None)
    try:
        shapes = [shapely.from_wkt(cell) if isinstance(cell, str) else cell for cell in cells]
        return shapely.force_2d(geometry_array(shapes))
    except (shapely.errors.ShapelyError, TypeError) as error:
        raise InputError(f"{name}: the field {column.name} is not WKT ({error}). Correct it.") from None


def _take_xy(features: Features, options: TableOptions, name: str) -> np.ndarray:
    x_field, y_field = _coordinate_fields(features.fields, options, name)
    if _is_named(x_field, _LATITUDE) and _is_named(y_field, _LONGITUDE):
        raise OptionError(
            f"`x_field` {x_field} and `y_field` {y_field} are the wrong way round: x is the longitude. Swap them."
        )
    if _is_named(x_field, _LONGITUDE) and _is_named(y_field, _LATITUDE):
        features.crs = "EPSG:4326"
    x = to_numbers(features.fields.pop(x_field), f"{name}, field {x_field}", compass="EW")
    y = to_numbers(features.fields.pop(y_field), f"{name}, field {y_field}", compass="NS")
    return np.column_stack([x, y])


def _is_named(column: str, pattern: str) -> bool:
    return bool(re.fullmatch(pattern, column.strip(), re.I))


def _coordinate_fields(fields: pd.DataFrame, options: TableOptions, name: str) -> tuple[str, str]:
    if not (options.x_field and options.y_field):
        return _fields_named_as_coordinates(fields, options, name)
    x_field = find_field(fields, options.x_field, "x_field", name)
    y_field = find_field(fields, options.y_field, "y_field", name)
    if x_field == y_field:
        raise _no_pair(fields, name)
    return x_field, y_field


def _fields_named_as_coordinates(fields: pd.DataFrame, options: TableOptions, name: str) -> tuple[str, str]:
    """Longitude and latitude are preferred to x and y, unless ``input_crs`` is projected."""
    is_projected = options.input_crs is not None and not Ground(options.input_crs).crs.is_geographic
    preference = (_PROJECTED, _GEOGRAPHIC) if is_projected else (_GEOGRAPHIC, _PROJECTED)
    for patterns in preference:
        x_pattern, y_pattern = patterns
        x_fields = [column for column in fields if _is_named(column, x_pattern)]
        y_fields = [column for column in fields if _is_named(column, y_pattern)]
        if not (x_fields and y_fields):
            continue
        if len(x_fields) > 1 or len(y_fields) > 1:
            break
        if is_projected and patterns is _GEOGRAPHIC:
            raise InputError(
                f"{name}: {x_fields[0]} and {y_fields[0]} are degrees, and `input_crs` {options.input_crs} is not. "
                "Leave it out; `crs` sets the CRS of the result."
            )
        return x_fields[0], y_fields[0]
    raise _no_pair(fields, name)


def _no_pair(fields: pd.DataFrame, name: str) -> InputError:
    return InputError(
        f"{name} has no geometry, and no one pair of coordinate columns among {list_fields(fields)}. Give "
        "`x_field` and `y_field`."
    )
