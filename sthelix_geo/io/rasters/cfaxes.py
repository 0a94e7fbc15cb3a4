"""The axes of a CF variable: where its pixels lie, and when its frames were."""

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from sthelix_geo._core.times import MISSING, to_micros
from sthelix_geo.errors import InputError, listed, need
from sthelix_geo.ground import Ground
from sthelix_geo.ground.grid import Grid
from sthelix_geo.ground.mappings import ground_of_mapping, units_of
from sthelix_geo.io.timestamps import parse_time, parse_times, stepped
from sthelix_geo.options.durations import parse_duration
from sthelix_geo.options.inputs import FrameOptions, InputOptions

_MEANINGS = {
    "lon": ("degrees?_?e(ast)?", "longitude", "(nav_|x|geo)?(lon|long|longitude)s?(_rho|_0)?"),
    "lat": ("degrees?_?n(orth)?", "latitude", "(nav_|x|geo)?(lat|latitude)s?(_rho|_0)?"),
    "x": ("$^", "projection_x_\\w+|grid_longitude", "x|xc|rlon|easting"),
    "y": ("$^", "projection_y_\\w+|grid_latitude", "y|yc|rlat|northing"),
}
_REAL_CALENDARS = ("standard", "gregorian", "proleptic_gregorian")
_SINCE = re.compile(r"\s*(\w+)\s+since\s+(.+)", re.I)


@dataclass(frozen=True)
class Variable:
    """What NetCDF and xarray have in common."""

    name: str
    dims: tuple[str, ...]
    shape: tuple[int, ...]
    dtype: np.dtype
    attrs: dict[str, Any]
    values: Callable[[], np.ndarray]

    def numbers(self) -> np.ndarray:
        stored = np.asarray(self.values(), float)
        fills = [fill for key in ("_FillValue", "missing_value") for fill in np.ravel(self.attrs.get(key, ()))]
        stored = np.where(np.isin(stored, [fill for fill in fills if isinstance(fill, np.number)]), np.nan, stored)
        return stored * self.attrs.get("scale_factor", 1) + self.attrs.get("add_offset", 0)


Variables = dict[str, Variable]


def _meaning(variable: Variable) -> str | None:
    """lon, lat, x or y: by standard name, else by units, else by name, else by the axis attribute."""
    clues = variable.attrs.get("units", ""), variable.attrs.get("standard_name", ""), variable.name.rpartition("/")[2]
    for clue in (1, 0, 2):
        for meaning, patterns in _MEANINGS.items():
            if re.fullmatch(patterns[clue], str(clues[clue]) or " ", re.I):
                return meaning
    return {"X": "x", "Y": "y"}.get(str(variable.attrs.get("axis")))


def is_coordinate(variable: Variable) -> bool:
    return _meaning(variable) is not None


def horizontal(
    variables: Variables,
    data: Variable,
    attributes: dict[str, Any],
    options: FrameOptions,
    source: str,
    grids: dict[Any, Grid],
) -> tuple[Grid, str, str]:
    """The grid, and the dimensions of its rows and columns. ``grids`` holds those met so far."""
    own = [v for v in variables.values() if v is not data and v.dims and set(v.dims) <= set(data.dims)]
    named = str(data.attrs.get("coordinates", "")).split()
    own.sort(key=lambda v: (v.name in named or v.name in data.dims, v.name in data.dims))
    lines, sheets = ({_meaning(v): v for v in own if (len(v.dims) == 1) == flat} for flat in (True, False))
    mapping = _mapping(variables, data, attributes)
    placed = bool(mapping) or options.input_crs is not None
    if {"x", "y"} <= lines.keys() and placed:
        x, y = lines["x"], lines["y"]
    elif {"lon", "lat"} <= lines.keys():
        x, y, mapping = lines["lon"], lines["lat"], {"grid_mapping_name": "latitude_longitude"}
    elif {"lon", "lat"} <= sheets.keys():
        x, y = sheets["lon"], sheets["lat"]
    elif {"x", "y"} <= lines.keys():
        x, y = lines["x"], lines["y"]
    elif len(data.dims) > 1 and options.input_crs is not None and (ground := Ground(options.input_crs)).local:
        rows, columns = data.shape[-2:]
        grid = Grid.regular(ground, (rows, columns), (1.0, 0.0, 0.0, 0.0, -1.0, float(rows)))
        return grid, data.dims[-2], data.dims[-1]
    else:
        raise InputError(
            f"{source}: {data.name} has no georeferencing, since its axes {listed(data.dims)} have no coordinates "
            "named longitude and latitude, or x and y. Add them, or give `input_crs` local for pixels of a metre.",
            asks=("input_crs", ["local"]),
        )
    if len(x.dims) == 1 and x.dims == y.dims:
        raise InputError(
            f"{source}: {data.name} lies on a list of points, and frames need rows and columns. Grid it first."
        )
    xs, ys, unit = x.numbers(), y.numbers(), str(x.attrs.get("units", ""))
    if len(x.dims) > 1:
        if set(x.dims) != set(y.dims):
            raise InputError(
                f"{source}: {x.name} and {y.name} lie on different axes. Give both the axes of {data.name}."
            )
        ys = ys.transpose([y.dims.index(dim) for dim in x.dims])
    key = xs.tobytes(), ys.tobytes(), unit, repr(mapping)
    if key not in grids:
        grids[key] = _grid(xs, ys, unit, mapping, options, source)
    return (grids[key], y.dims[0], x.dims[0]) if len(x.dims) == 1 else (grids[key], x.dims[-2], x.dims[-1])


def _mapping(variables: Variables, data: Variable, attributes: dict[str, Any]) -> dict[str, Any]:
    """The attributes that state the CRS: CF's grid mapping, or the ``crs`` that other programs write."""
    name = str(data.attrs.get("grid_mapping", "")).split(":")[0].strip()
    stating = [v for v in variables.values() if {"grid_mapping_name", "crs_wkt", "spatial_ref"} & v.attrs.keys()]
    if name in variables or len(stating) == 1:
        return variables.get(name, *stating[:1]).attrs
    crs = data.attrs.get("crs", attributes.get("crs"))
    return {"crs_wkt": crs} if crs is not None else {}


def _grid(x: np.ndarray, y: np.ndarray, unit: str, mapping: dict[str, Any], options: FrameOptions, source: str) -> Grid:
    if x.ndim > 1:
        lon, lat = (axis.reshape(-1, *axis.shape[-2:]) for axis in (x, y))
        if not all(np.array_equal(step, axis[0], equal_nan=True) for axis in (lon, lat) for step in axis[1:]):
            raise InputError(f"{source} has a grid that moves from step to step. Save each step as a file of its own.")
        return Grid.curvilinear(lon[0], lat[0])
    ground = Ground.of_input(
        None if options.input_crs else ground_of_mapping(mapping, unit, source), options.input_crs, source
    )
    factor = units_of(ground, unit, mapping, source)
    if ground.crs.is_geographic and ground.crs.is_derived:  # a rotated pole, which few programs can draw
        lon, lat = ground.lonlat(*(axis.ravel() for axis in np.meshgrid(x, y)))
        return Grid.curvilinear(lon.reshape(len(y), -1), lat.reshape(len(y), -1))
    return Grid.from_axes(ground, x * factor, y * factor)


def _holds_times(variable: Variable) -> bool:
    if variable.dtype.kind == "O" and np.prod(variable.shape):
        return hasattr(np.ravel(variable.values())[0], "timetuple")
    return variable.dtype.kind == "M" or bool(_SINCE.match(str(variable.attrs.get("units", ""))))


def time_axis(
    variables: Variables, data: Variable, extra: list[str], options: FrameOptions, source: str
) -> Variable | None:
    """The coordinate that holds the time at which the data are valid, if there is one."""
    sizes = dict(zip(data.dims, data.shape, strict=True))
    fitting = [v for v in variables.values() if v.shape == (1,) or (len(v.dims) <= 1 and set(v.dims) <= set(extra))]
    if options.time_field:
        if not any(v.name == options.time_field for v in fitting):
            raise InputError(
                f"{source} has no `time_field` {options.time_field}. It has {listed([v.name for v in fitting])}."
            )
        return variables[options.time_field]
    clocks = [v for v in fitting if _holds_times(v)]
    clocks = [v for v in clocks if v.dims and sizes.get(v.dims[0], 1) > 1] or clocks
    clocks = clocks or [
        v for v in fitting if v.dims and v.name.lower() in ("time", "t", "year", "date") and not options.step
    ]
    for preferred in (
        lambda v: v.name == "valid_time",
        lambda v: v.attrs.get("standard_name") == "time",
        lambda v: v.name in extra or v.name.lower() == "time",
    ):
        clocks = [v for v in clocks if preferred(v)] or clocks
    if len(clocks) > 1:
        raise InputError(
            f"{source}: the time could be {listed([v.name for v in clocks])}. Give `time_field`.",
            asks=("time_field", [v.name for v in clocks]),
        )
    if clocks and clocks[0].dims and clocks[0].dims[0] not in extra:  # one time, on an axis that the data lack
        return Variable(clocks[0].name, (), (), clocks[0].dtype, clocks[0].attrs, clocks[0].values)
    return clocks[0] if clocks else None


def times_of(clock: Variable, options: FrameOptions, source: str) -> tuple[list[int], list[tuple[str, int] | None]]:
    """Microseconds since 1970 on the variable's own calendar; and, if that is a model's, its name and the real date."""
    values, what = np.ravel(clock.values()), f"{source}, coordinate {clock.name}"
    since, name = _SINCE.match(str(clock.attrs.get("units", ""))), str(clock.attrs.get("calendar", "standard")).lower()
    if since and values.dtype.kind in "iuf":
        values = _decoded(np.ravel(clock.numbers()), since, name, what)
    if len(values) and hasattr(values[0], "calendar"):
        if values[0].calendar not in _REAL_CALENDARS:
            seconds = need("cftime", "A model calendar").date2num(
                values, "microseconds since 1970-01-01", values[0].calendar
            )
            return [int(time) for time in seconds], [(date.calendar, _nearest_real(date)) for date in values]
        values = np.array([_nearest_real(date) for date in values]).view("datetime64[us]")
    if values.dtype.kind == "M" and (since or not options.timezone):
        micros = to_micros(values)
    else:
        micros = parse_times(pd.Series(values, name=clock.name), options, what)
    if (micros == MISSING).any():
        raise InputError(f"{what} has no time at step {np.argmax(micros == MISSING) + 1}. Remove that step.")
    return micros.tolist(), [None] * len(micros)


def _decoded(numbers: np.ndarray, since: re.Match[str], name: str, what: str) -> np.ndarray:
    try:
        if not np.isfinite(numbers).all():
            raise ValueError("a value is missing")
        if since[1].lower().startswith(("month", "year")) and name != "360_day":
            start = parse_time(since[2], InputOptions(), "start")
            return stepped(start, parse_duration("1" + since[1]), numbers).view("datetime64[us]")
        return np.atleast_1d(need("cftime", "Reading NetCDF times").num2date(numbers, since[0], name))
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"{what} cannot be read as {since[0]} ({error}). Correct it, or give `start` and `step`."
        ) from None


def _nearest_real(date: Any) -> int:
    year = min(max(date.year, 1), 9999)
    day = min(date.day, calendar.monthrange(year, date.month)[1])
    real = datetime(year, date.month, day, date.hour, date.minute, date.second, date.microsecond)
    return int(np.datetime64(real, "us").astype(np.int64))
