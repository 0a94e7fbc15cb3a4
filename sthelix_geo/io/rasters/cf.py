"""Frames that follow the CF conventions: NetCDF files, and xarray objects."""

import functools
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sthelix_geo.errors import InputError, listed, need
from sthelix_geo.ground.grid import Grid
from sthelix_geo.io.rasters.cfaxes import Variable, Variables, horizontal, is_coordinate, time_axis, times_of
from sthelix_geo.io.rasters.pixels import LIBRARY_LOCK, Frame, Pixels, SharedFile, UnreadableFrameError
from sthelix_geo.io.sources import local_file
from sthelix_geo.options.inputs import FrameOptions

Index = tuple[int | slice, ...]


def netcdf_frames(path: Path, options: FrameOptions, grids: dict[Any, Grid], alone: bool) -> list[Frame]:
    if local_file(path, "NetCDF").suffix.lower() == ".gz":
        raise InputError(f"{path.name} is compressed as a whole. Unpack it first, with gunzip.")
    try:
        with LIBRARY_LOCK, _open(path) as file:
            variables = _netcdf_variables(file)
            data = _data_variable(variables, options, path.name)
            attributes, name = _with_default_fill(data), data.name
            _refuse_if_cut_short(path, file)

            def loader(count: int) -> Callable[[Index, bool], Callable[[], Pixels]]:
                shared = SharedFile(functools.partial(_open, path), count, exclusive=True)
                return lambda index, flip: functools.partial(shared.use, _read_stored, name, attributes, index, flip)

            return _frames(_in_scope(variables, data), data, file.__dict__, path.name, options, grids, loader)
    except (OSError, RuntimeError) as error:
        raise UnreadableFrameError(path.name, error) from None


def xarray_frames(source: Any, options: FrameOptions) -> list[Frame]:
    """A DataArray or Dataset. A lazy one is read a frame at a time."""
    arrays = (
        dict(source.variables)
        if hasattr(source, "data_vars")
        else {**source.coords.variables, source.name or "values": source.variable}
    )
    variables = {
        str(name): Variable(str(name), array.dims, array.shape, array.dtype, _with_mapping(array), array.to_numpy)
        for name, array in arrays.items()
    }
    data = (
        _data_variable(variables, options, "The array") if hasattr(source, "data_vars") else [*variables.values()][-1]
    )
    array = next(array for name, array in arrays.items() if str(name) == data.name)
    quantum = abs(float(array.encoding.get("scale_factor", 0)))
    # xarray leaves the valid range in packed units when it unpacks the values.
    attributes = {key: value for key, value in data.attrs.items() if not (quantum and key.startswith("valid_"))}

    def read(index: Index, flip: bool) -> Pixels:
        return _pixels(array[index].to_numpy(), attributes, flip, quantum)

    return _frames(
        variables,
        data,
        source.attrs,
        "The array",
        options,
        {},
        lambda _: lambda *where: functools.partial(read, *where),
    )


def _with_mapping(array: Any) -> dict[str, Any]:
    return {key: value for key, value in array.encoding.items() if key in ("grid_mapping", "coordinates")} | array.attrs


def _open(path: Path) -> Any:
    file = need("netCDF4", "Reading NetCDF").Dataset(path)
    file.set_auto_maskandscale(False)
    return file


def _netcdf_variables(group: Any) -> Variables:
    """Those in a group go by their path, such as Grid/rain."""
    prefix = f"{group.path}/".lstrip("/")
    variables = {
        prefix + name: Variable(
            prefix + name, v.dimensions, v.shape, np.dtype(v.dtype), v.__dict__, functools.partial(v.__getitem__, ...)
        )
        for name, v in group.variables.items()
        if isinstance(v.dtype, np.dtype) or v.dtype is str
    }
    for child in group.groups.values():
        variables |= _netcdf_variables(child)
    return variables


def _in_scope(variables: Variables, data: Variable) -> Variables:
    """The variables of the data's group and of those above it, by their own names. The nearest hides the others."""
    above = [v for v in variables.values() if data.name.startswith(v.name[: v.name.rfind("/") + 1])]
    names = {v.name.rpartition("/")[2]: v for v in sorted(above, key=lambda v: v.name.count("/"))}
    return {name: v if v is data else replace(v, name=name) for name, v in names.items()}


def _refuse_if_cut_short(path: Path, file: Any) -> None:
    """The library reads the missing end of a classic file as zeros. The format's grammar gives its least size."""

    def padded(size: int) -> int:
        return -(-size // 4) * 4

    def attributes(owner: Any) -> int:
        sizes = {key: len(v) if isinstance(v, str | bytes) else np.asarray(v).nbytes for key, v in vars(owner).items()}
        return 8 + sum(12 + padded(len(key)) + padded(size) for key, size in sizes.items())

    if file.data_model.startswith("NETCDF3"):
        least = 24 + attributes(file) + sum(8 + padded(len(name)) for name in file.dimensions)
        for name, v in file.variables.items():
            least += 20 + padded(len(name)) + 4 * v.ndim + attributes(v) + v.size * v.dtype.itemsize
        if path.stat().st_size < least:
            raise OSError("the file is cut short")


def _with_default_fill(data: Variable) -> dict[str, Any]:
    """Without a fill value of its own, a variable has NetCDF's default wherever it was never written."""
    default = need("netCDF4", "Reading NetCDF").default_fillvals.get(data.dtype.str[1:])
    return ({"_FillValue": default} if default and data.dtype.itemsize > 1 else {}) | data.attrs


def _read_stored(file: Any, name: str, attributes: dict[str, Any], index: Index, flip: bool) -> Pixels:
    return _pixels(file[name][index], attributes, flip)


def _pixels(raw: np.ndarray, attributes: dict[str, Any], flip: bool, quantum: float = 0.0) -> Pixels:
    stored, raw = raw.dtype, raw.T if flip else raw
    if stored.kind == "i" and str(attributes.get("_Unsigned")).lower() == "true":
        raw = raw.view(stored.str.replace("i", "u"))

    def numbers(*keys: str) -> list[Any]:
        found = [np.atleast_1d(attributes[key]) for key in keys if key in attributes]
        return [n for a in found if a.dtype.kind in "iuf" for n in (a.view(raw.dtype) if a.dtype == stored else a)]

    # A factor stored in single precision means the short decimal that it prints as.
    scale, offset = (
        float(str((numbers(key) or [unset])[0])) for key, unset in (("scale_factor", 1), ("add_offset", 0))
    )
    low, high = (numbers("valid_min", "valid_range") or [None])[0], (numbers("valid_range", "valid_max") or [None])[-1]
    mask = None
    for limit, holds in ((low, np.greater_equal), (high, np.less_equal)):
        if limit is not None:
            # Against the convention, some files give the range of packed values in physical units.
            inside = holds(raw * scale + offset if raw.dtype.kind != "f" and limit.dtype.kind == "f" else raw, limit)
            mask = inside if mask is None else mask & inside
    fills = tuple(fill.item() for fill in numbers("_FillValue", "missing_value") if np.isfinite(fill))
    return Pixels(raw, scale or 1.0, offset, fills, mask, abs(scale) if raw.dtype.kind in "iu" else quantum)


def _fields(variables: Variables) -> list[str]:
    helpers = {
        word
        for v in variables.values()
        for key in ("bounds", "climatology", "coordinates", "ancillary_variables")
        for word in str(v.attrs.get(key, "")).split()
    }
    return [
        name
        for name, v in variables.items()
        if len(v.dims) > 1
        and v.dtype.kind in "biuf"
        and name.rpartition("/")[2] not in helpers
        and not is_coordinate(v)
        and not re.search("_b(ou)?nds$", name)
    ]


def _data_variable(variables: Variables, options: FrameOptions, source: str) -> Variable:
    names = _fields(variables)
    if options.variable in variables and len(variables[options.variable].dims) > 1:
        return variables[options.variable]
    if options.variable is None and len(names) == 1:
        return variables[names[0]]
    lacks = f"has no `variable` {options.variable}. It " if options.variable else ""
    raise InputError(
        f"{source} {lacks}holds {listed(names, 40) or 'no grids'}. Give one as `variable`.", asks=("variable", names)
    )


def _frames(
    variables: Variables,
    data: Variable,
    attributes: dict[str, Any],
    source: str,
    options: FrameOptions,
    grids: dict[Any, Grid],
    loader: Callable[[int], Callable[[Index, bool], Callable[[], Pixels]]],
) -> list[Frame]:
    grid, y_dim, x_dim = horizontal(variables, data, attributes, options, source, grids)
    sizes = {dim: size for dim, size in zip(data.dims, data.shape, strict=True) if dim not in (y_dim, x_dim)}
    clock = time_axis(variables, data, list(sizes), options, source)
    along = clock.dims[0] if clock and clock.dims else None
    chosen = _levels(variables, {dim: size for dim, size in sizes.items() if dim != along}, options, source)
    unsettled = [dim for dim in sizes if dim != along and dim not in chosen]
    if along is None and len(unsettled) == 1 and options.step:
        along, clock, unsettled = unsettled[0], None, []
    if unsettled:
        values = listed(
            [
                f"{value:g}" if isinstance(value, float) else value
                for value in _axis_values(variables, unsettled[0], sizes[unsettled[0]])
            ]
        )
        series = ", or `step` and `start` if it is time" if along is None else ""
        raise InputError(
            f"{source}: {data.name} has an axis {unsettled[0]} ({values}). Give the `level` to take{series}.",
            asks=(
                "level",
                [
                    f"{options.level}," * (options.level is not None) + f"{unsettled[0]}={value}"
                    for value in _axis_values(variables, unsettled[0], sizes[unsettled[0]])
                ],
            ),
        )
    count = sizes[along] if along else 1
    times, calendars = times_of(clock, options, source) if clock else ([None] * count, [None] * count)
    load, flip = loader(count), data.dims.index(x_dim) < data.dims.index(y_dim)
    return [
        Frame(
            source if count == 1 else f"{source}, step {i + 1}",
            grid,
            load(tuple(i if dim == along else chosen.get(dim, slice(None)) for dim in data.dims), flip),
            times[i],
            attributes.get("time_coverage_start"),
            str(data.attrs.get("units", "")),
            data.name,
            calendars[i],
        )
        for i in range(count)
    ]


def _axis_values(variables: Variables, dim: str, size: int) -> list[Any]:
    return variables[dim].values().tolist() if dim in variables else list(range(size))


def _levels(variables: Variables, sizes: dict[str, int], options: FrameOptions, source: str) -> dict[str, int]:
    """The index to take on each axis that has one value, or that ``level`` or ``band`` settles."""
    chosen, open_axes = {dim: 0 for dim, size in sizes.items() if size == 1}, [dim for dim in sizes if sizes[dim] > 1]
    if options.band and "band" in open_axes and options.band <= sizes["band"]:
        chosen["band"] = options.band - 1
    for term in [] if options.level is None else str(options.level).split(","):
        dim, _, wanted = (part.strip() for part in term.rpartition("="))
        dim = dim or next(iter(open_axes or sizes), "")
        if dim not in sizes:
            raise InputError(
                f"{source} has no axis for `level` {term}. Its extra axes are {listed(list(sizes)) or 'none'}."
            )
        values = _axis_values(variables, dim, sizes[dim])
        number = float(wanted) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", wanted) else np.nan
        found = [
            i
            for i, v in enumerate(values)
            if str(v) == wanted or (isinstance(v, int | float) and np.isclose(v, number, atol=0))
        ]
        if not found:
            raise InputError(f"{source} has no `level` {wanted} on the axis {dim}, which has {listed(values, 40)}.")
        chosen[dim] = found[0]
    return chosen
