"""The reader of NetCDF files."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sthelix_geo.errors import InputError, need
from sthelix_geo.io.filenames import is_gzipped, refuse_remote
from sthelix_geo.io.rasters.cf import Index, plan_frames
from sthelix_geo.io.rasters.cfvalues import cf_pixels
from sthelix_geo.io.rasters.cfvariables import CfSource, Variable, Variables, data_variable
from sthelix_geo.io.rasters.pixels import LIBRARY_LOCK, Frame, GridCache, Pixels, SharedFile, UnreadableFrameError
from sthelix_geo.options.inputs import FrameOptions

# The fixed parts of a classic file's header. Each is a number of words, and every name and value is padded to a word.
_WORD_BYTES = 4
_FILE_BYTES = 24  # the magic number, the number of records, and a tag and a count for the dimensions and the variables
_ATTRIBUTE_LIST_BYTES = 8  # a tag and a count
_ATTRIBUTE_BYTES = 12  # the length of its name, its type, and the number of its values
_DIMENSION_BYTES = 8  # the length of its name, and its size
_VARIABLE_BYTES = 20  # the length of its name, the number of its dimensions, its type, its size, and where it begins


def netcdf_frames(path: Path, options: FrameOptions, grids: GridCache, alone: bool) -> list[Frame]:
    """The frames of one variable in one file."""
    refuse_remote(path, "NetCDF")
    if is_gzipped(path):
        raise InputError(f"{path.name} is compressed as a whole. Unpack it first, with gunzip.")
    try:
        with LIBRARY_LOCK, _open(path) as file:
            variables = _variables_in(file)
            data = data_variable(variables, options.variable, path.name)
            if file.data_model.startswith("NETCDF3") and path.stat().st_size < _least_classic_bytes(file):
                raise OSError("the file is cut short")  # the library would read the missing end as zeros
            source = CfSource(path.name, data, _visible_from(data, variables), file.__dict__)
            plan = plan_frames(source, options, grids)
    except (OSError, RuntimeError) as error:
        raise UnreadableFrameError(path.name, error) from None
    shared = SharedFile(partial(_open, path), len(plan.indices), exclusive=True)
    return plan.frames(partial(shared.use, _read_frame, data.name, _with_default_fill(data)))


def _library() -> Any:
    return need("netCDF4", "Reading NetCDF")


def _open(path: Path) -> Any:
    file = _library().Dataset(path)
    file.set_auto_maskandscale(False)  # thresholds are applied to the values as they are stored
    return file


def _read_frame(file: Any, name: str, attributes: dict[str, Any], index: Index, transposed: bool) -> Pixels:
    stored = file[name][index]
    return cf_pixels(stored.T if transposed else stored, attributes)


def _variables_in(group: Any) -> Variables:
    """The variables of a group and of all below it. Those in a group go by their path, such as Grid/rain."""
    prefix = f"{group.path}/".lstrip("/")
    variables = {}
    for short_name, stored in group.variables.items():
        if not (isinstance(stored.dtype, np.dtype) or stored.dtype is str):
            continue
        name = prefix + short_name
        variables[name] = Variable(
            name=name,
            dims=stored.dimensions,
            shape=stored.shape,
            dtype=np.dtype(stored.dtype),
            attrs=stored.__dict__,
            values=partial(stored.__getitem__, ...),
        )
    for child in group.groups.values():
        variables |= _variables_in(child)
    return variables


def _visible_from(data: Variable, variables: Variables) -> Variables:
    """The variables of the data's group and of those above it, by their short names. The nearest hides the others."""
    outermost_first = sorted(variables.values(), key=lambda variable: variable.name.count("/"))
    visible = {}
    for variable in outermost_first:
        name = variable.short_name
        group_path = variable.name.removesuffix(name)
        if data.name.startswith(group_path):
            visible[name] = variable if variable is data else replace(variable, name=name)
    return visible


def _with_default_fill(data: Variable) -> dict[str, Any]:
    """The attributes. Without a fill value of its own, a variable has NetCDF's default wherever it was never written.

    Bytes have no default, since all their values may be data.
    """
    type_code = data.dtype.str[1:]  # without the byte order
    default = _library().default_fillvals.get(type_code)
    if default and data.dtype.itemsize > 1:
        return {"_FillValue": default} | data.attrs
    return data.attrs


def _least_classic_bytes(file: Any) -> int:
    """The least size that a whole file in one of the classic formats can have, by the grammar of the format."""
    size = _FILE_BYTES + _attribute_bytes(file)
    for name in file.dimensions:
        size += _DIMENSION_BYTES + _padded(len(name))
    for name, variable in file.variables.items():
        size += _VARIABLE_BYTES + _padded(len(name)) + _WORD_BYTES * variable.ndim
        size += _attribute_bytes(variable)
        size += variable.size * variable.dtype.itemsize
    return size


def _attribute_bytes(owner: Any) -> int:
    size = _ATTRIBUTE_LIST_BYTES
    for name, value in vars(owner).items():
        value_bytes = len(value) if isinstance(value, str | bytes) else np.asarray(value).nbytes
        size += _ATTRIBUTE_BYTES + _padded(len(name)) + _padded(value_bytes)
    return size


def _padded(size: int) -> int:
    return size + -size % _WORD_BYTES
