"""Carrying an earlier result on: its options, its record and its finished helixes."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.times import to_micros
from sthelix_geo.errors import InputError, OptionError
from sthelix_geo.helixset import HelixSet
from sthelix_geo.options.helixes import BuildOptions, ReadOptions
from sthelix_geo.pipeline.record import Record
from sthelix_geo.pipeline.record_format import decode_record
from sthelix_geo.schema.helixes import HELIX_LAYER_NAMES

_NOT_INHERITED = {"threads", "scheduler", "skip_unreadable", "aoi"}  # the record itself keeps the area of interest

# An appended input may be read in another way than the first. All else must stay, or the result would be a mixture.
_READING = {item.name for item in ReadOptions.declared()} - {"single", "variable", "level"}
_MAY_CHANGE = _READING | _NOT_INHERITED | {"crs"}


def merge_options(earlier: HelixSet, given: BuildOptions, keywords: dict[str, Any]) -> BuildOptions:
    """The earlier result's options, with those of the user's that may differ. ``given`` is ``keywords``, parsed."""
    stored = earlier.meta["options"]
    keywords = {name: value for name, value in keywords.items() if value is not None}
    _refuse_changes(earlier, given, keywords.keys() - _MAY_CHANGE)
    timed_by_step = stored.get("step") and stored.get("start") and not stored.get("time_field")
    if timed_by_step and given.start is None:
        raise OptionError("The earlier result was timed by `start` and `step`. Give the `start` of the new input.")
    inheritable = {item.name for item in BuildOptions.declared()} - _NOT_INHERITED
    inherited = {name: value for name, value in stored.items() if name in inheritable}
    merged = BuildOptions.parse(inherited | keywords)
    # An inherited option that does not suit the new input is not the user's mistake, and so is not refused.
    return replace(merged, crs=stored.get("crs"), chosen=given.chosen)


def _refuse_changes(earlier: HelixSet, given: BuildOptions, names: set[str]) -> None:
    new = given.stored()
    old = earlier.meta["options"] | {"z_scale": earlier.meta["z_per_s"]}
    for name in sorted(names):
        if new[name] != old.get(name):
            raise OptionError(
                f"`{name}` is {new[name]} and the earlier result has {old.get(name)}. Leave it out, or build afresh."
            )
    if given.crs is not None and earlier.ground.for_output(given.crs) is not earlier.ground:
        raise OptionError(f"`crs` is {given.crs} and the earlier result has {earlier.ground.label}. Leave it out.")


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


def finished_part(earlier: HelixSet, open_ids: pd.Series) -> HelixSet:
    """The earlier helixes that stay as they are: all but those that the record still holds."""
    layers = earlier.layers
    finished: dict[str, Any] = {name: layers[name][~layers[name]["id"].isin(open_ids)] for name in HELIX_LAYER_NAMES}
    return replace(earlier, **finished)
