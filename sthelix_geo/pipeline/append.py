"""Carrying an earlier result on: its options, its attributes and its finished helixes."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.ragged import group_offsets
from sthelix_geo._core.times import to_micros
from sthelix_geo.errors import InputError, OptionError
from sthelix_geo.helixset import HelixSet
from sthelix_geo.io.tables.fields import constant_attributes
from sthelix_geo.options.helixes import BuildOptions, ReadOptions
from sthelix_geo.pipeline.record import Record
from sthelix_geo.pipeline.record_format import decode_record
from sthelix_geo.schema.helixes import HELIX_LAYER_NAMES, SPINES

_OF_ONE_RUN = {"threads", "scheduler", "skip_unreadable", "aoi"}
# An appended input may be read in another way than the first. All else must stay, or the result would be a mixture.
_MAY_CHANGE = {item.name for item in ReadOptions.declared()} - {"single", "variable", "level"} | _OF_ONE_RUN | {"crs"}


def carried_on(earlier: HelixSet, given: BuildOptions, options: dict[str, Any]) -> BuildOptions:
    """The earlier result's options, with those of the user's ``options`` that may differ."""
    stored, now = earlier.meta["options"], given.stored()
    options = {name: value for name, value in options.items() if value is not None}
    for name in sorted(options.keys() - _MAY_CHANGE):
        if now[name] != (was := earlier.meta["z_per_s"] if name == "z_scale" else stored.get(name)):
            raise OptionError(
                f"`{name}` is {now[name]} and the earlier result has {was}. Leave it out, or build afresh."
            )
    if given.crs is not None and earlier.ground.for_output(given.crs) is not earlier.ground:
        raise OptionError(f"`crs` is {given.crs} and the earlier result has {earlier.ground.label}. Leave it out.")
    if stored.get("step") and stored.get("start") and not stored.get("time_field") and given.start is None:
        raise OptionError("The earlier result was timed by `start` and `step`. Give the `start` of the new input.")
    known = {item.name for item in BuildOptions.declared()} - _OF_ONE_RUN
    settings = BuildOptions.parse({name: value for name, value in stored.items() if name in known} | options)
    return replace(settings, crs=stored.get("crs"))


def record_of(earlier: HelixSet) -> Record:
    """The record that an earlier result kept, with the geometries that it left to the layer of outlines."""
    if earlier.record is None:
        raise InputError(
            "The earlier result cannot take an `append`: only a whole GeoPackage that was built from frames or "
            "outlines keeps what that needs. Build it again from all the input."
        )
    record = decode_record(earlier.record)
    geometry = record.outlines["geometry"].to_numpy(copy=True)
    in_layer = shapely.is_missing(geometry)
    rows = _rows_in_layer(earlier.outlines, record.outlines[in_layer])
    shown = np.asarray(earlier.outlines.geometry.array)[rows]
    geometry[in_layer] = record.ground.convert(shown, earlier.ground)
    record.outlines = record.outlines.assign(geometry=geometry)
    return record


def _rows_in_layer(layer: pd.DataFrame, recorded: pd.DataFrame) -> np.ndarray:
    keys = pd.MultiIndex.from_arrays([layer["id"].to_numpy(), to_micros(layer["time"])])
    if keys.is_unique:
        rows = keys.get_indexer(pd.MultiIndex.from_frame(recorded[["id", "time"]]))
        if (rows >= 0).all():
            return rows
    raise InputError("Outlines of the earlier result were removed or renumbered, so it cannot take an `append`.")


def still_constant(earlier: HelixSet, attributes: pd.DataFrame) -> pd.DataFrame:
    """The earlier spines' attributes that the new outlines' ``attributes`` leave constant, for old and new objects."""
    old = pd.DataFrame(earlier.spines).set_index("id").drop(columns=[*SPINES.field_names[1:], "geometry"])
    both = pd.concat([old, attributes])[old.columns.intersection(attributes.columns)].sort_index(kind="stable")
    offsets = group_offsets(both.index.to_numpy())
    return constant_attributes(both, np.arange(len(both)), offsets, set()).set_axis(both.index[offsets[:-1]])


def finished(earlier: HelixSet, open_ids: pd.Series) -> HelixSet:
    """The earlier helixes that stay as they are."""
    return replace(
        earlier, **{name: (layer := getattr(earlier, name))[~layer["id"].isin(open_ids)] for name in HELIX_LAYER_NAMES}
    )


def joined(parts: list[HelixSet]) -> HelixSet:
    """The parts of one result, of which the last has the record and says which attributes are left."""
    if len(parts) == 1:
        return parts[0]
    layers = {}
    for name in HELIX_LAYER_NAMES:
        filled = [layer for part in parts if len(layer := getattr(part, name))] or [getattr(parts[-1], name)]
        layer = pd.concat(filled).sort_values("id", kind="stable", ignore_index=True)
        layers[name] = layer[filled[-1].columns] if name == "spines" else layer
    return replace(parts[-1], **layers, extras=parts[0].extras)
