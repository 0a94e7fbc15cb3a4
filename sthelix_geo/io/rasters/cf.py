"""A variable that follows the CF conventions, cut into frames. NetCDF files and xarray objects share this."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from sthelix_geo.errors import InputError, listed
from sthelix_geo.ground.grid import Grid
from sthelix_geo.io.rasters.cfgrid import horizontal_axes
from sthelix_geo.io.rasters.cftimes import StepTime, step_times, time_coordinate
from sthelix_geo.io.rasters.cfvariables import NAMES_LISTED, CfSource
from sthelix_geo.io.rasters.pixels import Frame, GridCache, Pixels
from sthelix_geo.options.inputs import FrameOptions

Index = tuple[int | slice, ...]

_BAND_DIM = "band"  # as rioxarray calls the bands of a raster
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class FramePlan:
    """Where each frame lies in a variable, and when it was."""

    source: CfSource
    grid: Grid
    indices: list[Index]
    times: list[StepTime]
    transposed: bool
    """The variable has its columns before its rows."""

    def frames(self, read: Callable[[Index, bool], Pixels]) -> list[Frame]:
        """The frames, each of which will be loaded by ``read(index, transposed)``."""
        source = self.source
        has_several = len(self.indices) > 1
        return [
            Frame(
                name=f"{source.name}, step {number}" if has_several else source.name,
                grid=self.grid,
                load=partial(read, index, self.transposed),
                time=time.micros,
                tag=source.attrs.get("time_coverage_start"),
                unit=source.data.units,
                variable=source.data.name,
                calendar=time.calendar,
            )
            for number, (index, time) in enumerate(zip(self.indices, self.times, strict=True), 1)
        ]


def plan_frames(source: CfSource, options: FrameOptions, grids: GridCache) -> FramePlan:
    """Give each dimension of the data its part: rows, columns, time, or one level to take."""
    data = source.data
    grid, row_dim, column_dim = horizontal_axes(source, options.input_crs, grids)
    extra_sizes = {dim: size for dim, size in data.sizes.items() if dim not in (row_dim, column_dim)}
    coordinate = time_coordinate(source, list(extra_sizes), options)
    time_dim = coordinate.dims[0] if coordinate and coordinate.dims else None

    level_sizes = {dim: size for dim, size in extra_sizes.items() if dim != time_dim}
    levels = _chosen_levels(source, level_sizes, options)
    open_dims = [dim for dim in level_sizes if dim not in levels]
    if time_dim is None and len(open_dims) == 1 and options.step:  # the user says that this axis is time
        time_dim = open_dims.pop()
        coordinate = None
    if open_dims:
        raise _open_axis_error(source, open_dims[0], options.level, could_be_time=time_dim is None)

    count = extra_sizes[time_dim] if time_dim else 1
    times = step_times(coordinate, options, source.name) if coordinate else [StepTime()] * count
    indices = [_index_of(data.dims, levels, time_dim, step) for step in range(count)]
    transposed = data.dims.index(column_dim) < data.dims.index(row_dim)
    return FramePlan(source, grid, indices, times[:count], transposed)


def _index_of(dims: tuple[str, ...], levels: dict[str, int], time_dim: str | None, step: int) -> Index:
    whole_axis = slice(None)
    return tuple(step if dim == time_dim else levels.get(dim, whole_axis) for dim in dims)


def _axis_values(source: CfSource, dim: str) -> list[Any]:
    """The values of a dimension's coordinate, or its positions if it has none."""
    if dim in source.variables:
        return source.variables[dim].values().tolist()
    return list(range(source.data.sizes[dim]))


def _chosen_levels(source: CfSource, sizes: dict[str, int], options: FrameOptions) -> dict[str, int]:
    """The position to take on each axis that has one value, or that ``band`` or ``level`` settles."""
    levels = {dim: 0 for dim, size in sizes.items() if size == 1}
    levels |= _chosen_band(source, sizes, options)
    if options.level is None:
        return levels
    longer_dims = [dim for dim, size in sizes.items() if size > 1]
    default_dim = next(iter(longer_dims or sizes), "")
    for term in str(options.level).split(","):  # such as 850, or depth=5
        named_dim, _, wanted = term.rpartition("=")
        dim = named_dim.strip() or default_dim
        if dim not in sizes:
            raise InputError(
                f"{source.name} has no axis for `level` {term}. Its extra axes are {listed(list(sizes)) or 'none'}."
            )
        levels[dim] = _position_on_axis(source, dim, wanted.strip())
    return levels


def _chosen_band(source: CfSource, sizes: dict[str, int], options: FrameOptions) -> dict[str, int]:
    if not options.band:
        return {}
    if _BAND_DIM not in sizes:
        options.refuse_chosen(["band"], f"{source.data.name} in {source.name}, which has no axis of bands")
        return {}
    if options.band > sizes[_BAND_DIM]:
        raise InputError(f"{source.name} has no `band` {options.band}: it has {sizes[_BAND_DIM]}.")
    return {_BAND_DIM: options.band - 1}


def _position_on_axis(source: CfSource, dim: str, wanted: str) -> int:
    """Numbers need only be close, since an axis in single precision does not hold 0.1 exactly."""
    values = _axis_values(source, dim)
    number = float(wanted) if _NUMBER.fullmatch(wanted) else np.nan
    for position, value in enumerate(values):
        is_close = isinstance(value, int | float) and np.isclose(value, number, atol=0)
        if is_close or str(value) == wanted:
            return position
    raise InputError(
        f"{source.name} has no `level` {wanted} on the axis {dim}, which has {listed(values, NAMES_LISTED)}."
    )


def _open_axis_error(source: CfSource, dim: str, level: str | None, could_be_time: bool) -> InputError:
    """The refusal offers each value of the axis, after whatever ``level`` has settled already."""
    values = _axis_values(source, dim)
    shown = [f"{value:g}" if isinstance(value, float) else value for value in values]
    or_as_time = ", or `step` and `start` if it is time" if could_be_time else ""
    settled = "" if level is None else f"{level},"
    return InputError(
        f"{source.name}: {source.data.name} has an axis {dim} ({listed(shown)}). Give the `level` to take{or_as_time}.",
        asks=("level", [f"{settled}{dim}={value}" for value in values]),
    )
