"""The input's own fields that never change within an object, and so are carried over to its spine."""

import pandas as pd

from sthelix_geo.schema.helixes import SPINES


def carried_names(attributes: pd.DataFrame) -> pd.DataFrame:
    """Input attributes under the names that they have on a spine. One that is taken, in any case, gains ``in_``."""
    taken = {*SPINES.field_names, "fid", "geom", "geometry"}
    names = []
    for name in map(str, attributes.columns):
        while name.lower() in taken or not name:
            name = "in_" + name
        taken.add(name.lower())
        names.append(name)
    return attributes.set_axis(names, axis=1)
