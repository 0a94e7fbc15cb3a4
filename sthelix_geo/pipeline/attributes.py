"""The input's own fields that never change within an object, and so are carried over to its spine."""

import numpy as np
import pandas as pd

from sthelix_geo._core.ragged import group_offsets
from sthelix_geo.io.tables.fields import constant_attributes
from sthelix_geo.io.tables.polygons import Outlines
from sthelix_geo.schema.helixes import SPINES
from sthelix_geo.schema.outline_table import NO_ROW

_TAKEN_BY_FORMATS = ("fid", "geom", "geometry")


def attributes_by_object(recorded: pd.DataFrame, outlines: Outlines) -> pd.DataFrame:
    """The fields of ``outlines`` that are constant within each object, given the ids that the record has for them."""
    new = recorded.loc[recorded["row"] != NO_ROW, ["id", "row"]].sort_values("id", kind="stable")
    ids = new["id"].to_numpy()
    offsets = group_offsets(ids)
    constant = constant_attributes(outlines.fields, new["row"].to_numpy(), offsets, outlines.dated)
    return _renamed(constant).set_axis(ids[offsets[:-1]])


def still_constant(earlier_spines: pd.DataFrame, attributes: pd.DataFrame) -> pd.DataFrame:
    """The earlier spines' attributes that the new outlines' ``attributes`` leave constant, for old and new objects."""
    old = pd.DataFrame(earlier_spines).set_index("id", drop=False).drop(columns=[*SPINES.field_names, "geometry"])
    common = old.columns.intersection(attributes.columns)
    both = pd.concat([old, attributes])[common].sort_index(kind="stable")
    offsets = group_offsets(both.index.to_numpy())
    constant = constant_attributes(both, np.arange(len(both)), offsets, set())
    return constant.set_axis(both.index[offsets[:-1]])


def with_attributes(spines: pd.DataFrame, attributes: pd.DataFrame | None) -> pd.DataFrame:
    """The spines, with the ``attributes`` of their ids after their own fields."""
    if attributes is None or attributes.columns.empty:
        return spines
    carried = _renamed(attributes).reindex(spines["id"]).reset_index(drop=True).infer_objects()
    return spines.join(carried)[[*SPINES.field_names, *carried, "geometry"]]


def _renamed(attributes: pd.DataFrame) -> pd.DataFrame:
    """Attributes under the names that they have on a spine. One that is taken, in any letter case, gains ``in_``."""
    taken = {*SPINES.field_names, *_TAKEN_BY_FORMATS}
    names = []
    for name in map(str, attributes.columns):
        while name.lower() in taken or not name:
            name = "in_" + name
        taken.add(name.lower())
        names.append(name)
    return attributes.set_axis(names, axis=1)
