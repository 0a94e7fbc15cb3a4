"""Variables that follow the CF conventions: which are coordinates, and which holds the data."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sthelix_geo.errors import InputError, listed

FILL_ATTRIBUTES = ("_FillValue", "missing_value")
NAMES_LISTED = 40  # in a message

# The patterns that make a variable a horizontal coordinate, for each kind of clue.
_BY_STANDARD_NAME = {
    "lon": "longitude",
    "lat": "latitude",
    "x": r"projection_x_\w+|grid_longitude",
    "y": r"projection_y_\w+|grid_latitude",
}
_BY_UNITS = {
    "lon": "degrees?_?e(ast)?",
    "lat": "degrees?_?n(orth)?",
}
_BY_NAME = {
    "lon": "(nav_|x|geo)?(lon|long|longitude)s?(_rho|_0)?",
    "lat": "(nav_|x|geo)?(lat|latitude)s?(_rho|_0)?",
    "x": "x|xc|rlon|easting",
    "y": "y|yc|rlat|northing",
}
_BY_AXIS = {"X": "x", "Y": "y"}

# A variable that one of these attributes names describes another, and is not data itself.
_NAMING_ATTRIBUTES = ("bounds", "climatology", "coordinates", "ancillary_variables")
_BOUNDS_NAME = re.compile("_b(ou)?nds$")


@dataclass(frozen=True)
class Variable:
    """What the variables of NetCDF and of xarray have in common."""

    name: str
    """In a NetCDF group, with its path, as in Grid/rain."""
    dims: tuple[str, ...]
    shape: tuple[int, ...]
    dtype: np.dtype
    attrs: dict[str, Any]
    values: Callable[[], np.ndarray]
    """Reads all the values, as they are stored."""

    @property
    def short_name(self) -> str:
        """The name without the path of its group."""
        return self.name.rpartition("/")[-1]

    @property
    def units(self) -> str:
        return str(self.attrs.get("units", ""))

    @property
    def sizes(self) -> dict[str, int]:
        return dict(zip(self.dims, self.shape, strict=True))

    def names_in(self, attribute: str) -> list[str]:
        """The variables that an attribute such as ``coordinates`` lists."""
        return str(self.attrs.get(attribute, "")).split()

    def numbers(self) -> np.ndarray:
        """All the physical values, with NaN for fills."""
        stored = np.asarray(self.values(), float)
        fills = [fill for key in FILL_ATTRIBUTES for fill in np.ravel(self.attrs.get(key, ()))]
        is_fill = np.isin(stored, [fill for fill in fills if isinstance(fill, np.number)])
        stored = np.where(is_fill, np.nan, stored)
        return stored * self.attrs.get("scale_factor", 1) + self.attrs.get("add_offset", 0)


Variables = dict[str, Variable]


@dataclass(frozen=True)
class CfSource:
    """The variable to read, and what describes it."""

    name: str
    """What messages call the file or the array."""
    data: Variable
    variables: Variables
    """All that the data can refer to, by name."""
    attrs: dict[str, Any]
    """The global attributes."""


def horizontal_role(variable: Variable) -> str | None:
    """lon, lat, x or y: by standard name, else by units, else by name, else by the axis attribute."""
    clues = (
        (str(variable.attrs.get("standard_name", "")), _BY_STANDARD_NAME),
        (variable.units, _BY_UNITS),
        (variable.short_name, _BY_NAME),
    )
    for clue, patterns in clues:
        for role, pattern in patterns.items():
            if re.fullmatch(pattern, clue, re.I):
                return role
    return _BY_AXIS.get(str(variable.attrs.get("axis")))


def data_variable(variables: Variables, wanted: str | None, source_name: str) -> Variable:
    """The variable that the user named, or else the only one that holds a grid of data."""
    if wanted in variables and len(variables[wanted].dims) > 1:
        return variables[wanted]
    names = _gridded_data(variables)
    if wanted is None and len(names) == 1:
        return variables[names[0]]
    lacks = f"has no `variable` {wanted}. It " if wanted else ""
    held = listed(names, NAMES_LISTED) or "no grids"
    raise InputError(f"{source_name} {lacks}holds {held}. Give one as `variable`.", asks=("variable", names))


def _gridded_data(variables: Variables) -> list[str]:
    """The names of the numeric variables with two axes or more that do not merely describe another."""
    auxiliary = set()
    for variable in variables.values():
        for attribute in _NAMING_ATTRIBUTES:
            auxiliary.update(variable.names_in(attribute))
    names = []
    for name, variable in variables.items():
        is_grid = len(variable.dims) > 1 and variable.dtype.kind in "biuf"
        is_auxiliary = variable.short_name in auxiliary or _BOUNDS_NAME.search(name)
        if is_grid and not is_auxiliary and horizontal_role(variable) is None:
            names.append(name)
    return names
