"""The reader of xarray's DataArrays and Datasets. A lazy one is read a frame at a time."""

from functools import partial
from typing import Any

from sthelix_geo.io.rasters.cf import Index, plan_frames
from sthelix_geo.io.rasters.cfvalues import cf_pixels
from sthelix_geo.io.rasters.cfvariables import CfSource, Variable, data_variable
from sthelix_geo.io.rasters.pixels import Frame, GridCache, Pixels
from sthelix_geo.options.inputs import FrameOptions

_SOURCE_NAME = "The array"
_ATTRIBUTES_IN_ENCODING = ("grid_mapping", "coordinates")  # xarray may move these there when it decodes a file


def xarray_frames(source: Any, options: FrameOptions, grids: GridCache, alone: bool) -> list[Frame]:
    """The frames of a DataArray, or of one variable of a Dataset."""
    is_dataset = hasattr(source, "data_vars")
    arrays = source.variables if is_dataset else {**source.coords.variables, source.name or "values": source.variable}
    arrays = {str(name): array for name, array in arrays.items()}
    variables = {name: _as_variable(name, array) for name, array in arrays.items()}
    if is_dataset:
        data = data_variable(variables, options.variable, _SOURCE_NAME)
    else:
        data = variables[str(source.name or "values")]
        if options.variable != data.name:
            options.refuse_chosen(["variable"], f"a DataArray, which holds only {data.name}")

    array = arrays[data.name]
    quantum = abs(float(array.encoding.get("scale_factor", 0)))
    attributes = data.attrs
    if quantum:  # xarray has unpacked the values, and left their valid range in packed units
        attributes = {key: value for key, value in attributes.items() if not key.startswith("valid_")}
    plan = plan_frames(CfSource(_SOURCE_NAME, data, variables, source.attrs), options, grids)
    return plan.frames(partial(_read_frame, array, attributes, quantum))


def _as_variable(name: str, array: Any) -> Variable:
    moved = {key: value for key, value in array.encoding.items() if key in _ATTRIBUTES_IN_ENCODING}
    return Variable(
        name=name,
        dims=array.dims,
        shape=array.shape,
        dtype=array.dtype,
        attrs=moved | array.attrs,
        values=array.to_numpy,
    )


def _read_frame(array: Any, attributes: dict[str, Any], quantum: float, index: Index, transposed: bool) -> Pixels:
    values = array[index].to_numpy()
    return cf_pixels(values.T if transposed else values, attributes, quantum)
