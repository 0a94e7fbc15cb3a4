"""Where the pixels of a CF variable lie."""

from typing import Any, NamedTuple

import numpy as np

from sthelix_geo.errors import InputError, listed
from sthelix_geo.ground import Ground
from sthelix_geo.ground.grid import Grid
from sthelix_geo.ground.mappings import ground_of_mapping, units_of
from sthelix_geo.io.rasters.cfvariables import CfSource, Variable, horizontal_role
from sthelix_geo.io.rasters.pixels import GridCache
from sthelix_geo.io.rasters.unplaced import ASK_FOR_LOCAL, is_local, metre_pixels

_CRS_ATTRIBUTES = {"grid_mapping_name", "crs_wkt", "spatial_ref"}  # a variable with one of these states a CRS


class HorizontalAxes(NamedTuple):
    """A grid, and the dimensions of the data that are its rows and columns."""

    grid: Grid
    row_dim: str
    column_dim: str


class _Coordinates(NamedTuple):
    x: Variable
    y: Variable
    mapping: dict[str, Any]
    """The attributes that state their CRS."""


def horizontal_axes(source: CfSource, input_crs: Any, grids: GridCache) -> HorizontalAxes:
    coordinates = _find_coordinates(source, input_crs)
    if coordinates is None:
        return _without_coordinates(source, input_crs)
    x, y, mapping = coordinates
    x_values, y_values = _coordinate_values(x, y, source)
    is_curvilinear = len(x.dims) > 1
    key = (x_values.tobytes(), y_values.tobytes(), x.units, repr(mapping))
    if key not in grids:
        if is_curvilinear:
            grids[key] = _curvilinear_grid(x_values, y_values, source.name)
        else:
            grids[key] = _grid_of_axes(x_values, y_values, x.units, mapping, input_crs, source.name)
    if is_curvilinear:
        return HorizontalAxes(grids[key], *x.dims[-2:])
    return HorizontalAxes(grids[key], row_dim=y.dims[0], column_dim=x.dims[0])


def _find_coordinates(source: CfSource, input_crs: Any) -> _Coordinates | None:
    """The best pair: axes with a CRS, axes of degrees, arrays of degrees, or else axes whose CRS is unknown."""
    axes = {}
    arrays = {}
    for variable in _candidates(source):  # a later one replaces an earlier one with the same role
        if len(variable.dims) == 1:
            axes[horizontal_role(variable)] = variable
        else:
            arrays[horizontal_role(variable)] = variable
    mapping = _grid_mapping(source)
    has_xy = "x" in axes and "y" in axes
    has_crs = bool(mapping) or input_crs is not None
    if has_xy and has_crs:
        return _Coordinates(axes["x"], axes["y"], mapping)
    if "lon" in axes and "lat" in axes:
        return _Coordinates(axes["lon"], axes["lat"], {"grid_mapping_name": "latitude_longitude"})
    if "lon" in arrays and "lat" in arrays:
        return _Coordinates(arrays["lon"], arrays["lat"], mapping)
    if has_xy:
        return _Coordinates(axes["x"], axes["y"], mapping)
    return None


def _candidates(source: CfSource) -> list[Variable]:
    """The other variables on the data's dimensions. Those that it names come late, and its own axes last."""
    data = source.data
    named = data.names_in("coordinates")

    def closeness(variable: Variable) -> tuple[bool, bool]:
        is_axis = variable.name in data.dims
        return is_axis or variable.name in named, is_axis

    others = [variable for variable in source.variables.values() if variable is not data and variable.dims]
    return sorted((variable for variable in others if set(variable.dims) <= set(data.dims)), key=closeness)


def _grid_mapping(source: CfSource) -> dict[str, Any]:
    """The attributes that state the CRS: CF's grid mapping, or the ``crs`` that other programs write."""
    data = source.data
    name = str(data.attrs.get("grid_mapping", "")).partition(":")[0].strip()
    if name in source.variables:
        return source.variables[name].attrs
    stating = [variable for variable in source.variables.values() if _CRS_ATTRIBUTES & variable.attrs.keys()]
    if len(stating) == 1:
        return stating[0].attrs
    crs = data.attrs.get("crs", source.attrs.get("crs"))
    return {} if crs is None else {"crs_wkt": crs}


def _without_coordinates(source: CfSource, input_crs: Any) -> HorizontalAxes:
    """On the local plane, the last two dimensions are rows and columns of a metre."""
    data = source.data
    if len(data.dims) <= 1 or not is_local(input_crs):
        raise InputError(
            f"{source.name}: {data.name} has no georeferencing, since its axes {listed(data.dims)} have no coordinates "
            "named longitude and latitude, or x and y. Add them, or give `input_crs` local for pixels of a metre.",
            asks=ASK_FOR_LOCAL,
        )
    height, width = data.shape[-2:]
    grid = Grid.regular(Ground(input_crs), (height, width), metre_pixels(height))
    return HorizontalAxes(grid, *data.dims[-2:])


def _coordinate_values(x: Variable, y: Variable, source: CfSource) -> tuple[np.ndarray, np.ndarray]:
    """The values of both. If they are arrays, both have their dimensions in the order of x."""
    if len(x.dims) == 1:
        if x.dims == y.dims:
            raise InputError(
                f"{source.name}: {source.data.name} lies on a list of points, and frames need rows and columns. "
                "Grid it first."
            )
        return x.numbers(), y.numbers()
    if set(x.dims) != set(y.dims):
        raise InputError(
            f"{source.name}: {x.name} and {y.name} lie on different axes. Give both the axes of {source.data.name}."
        )
    order_of_x = [y.dims.index(dim) for dim in x.dims]
    return x.numbers(), y.numbers().transpose(order_of_x)


def _curvilinear_grid(lon: np.ndarray, lat: np.ndarray, source_name: str) -> Grid:
    return Grid.curvilinear(_same_at_every_step(lon, source_name), _same_at_every_step(lat, source_name))


def _same_at_every_step(coordinate: np.ndarray, source_name: str) -> np.ndarray:
    """Some models write their coordinates again for each time."""
    steps = coordinate.reshape(-1, *coordinate.shape[-2:])
    if not all(np.array_equal(step, steps[0], equal_nan=True) for step in steps[1:]):
        raise InputError(f"{source_name} has a grid that moves from step to step. Save each step as a file of its own.")
    return steps[0]


def _grid_of_axes(
    x: np.ndarray, y: np.ndarray, units: str, mapping: dict[str, Any], input_crs: Any, source_name: str
) -> Grid:
    stated = None if input_crs else ground_of_mapping(mapping, units, source_name)
    ground = Ground.of_input(stated, input_crs, source_name)
    to_crs_units = units_of(ground, units, mapping, source_name)
    has_rotated_pole = ground.crs.is_geographic and ground.crs.is_derived
    if not has_rotated_pole:
        return Grid.from_axes(ground, x * to_crs_units, y * to_crs_units)
    # Few programs can draw a rotated pole, so the grid is given in true longitudes and latitudes.
    mesh_x, mesh_y = np.meshgrid(x, y)
    lon, lat = ground.lonlat(mesh_x.ravel(), mesh_y.ravel())
    return Grid.curvilinear(lon.reshape(mesh_x.shape), lat.reshape(mesh_x.shape))
