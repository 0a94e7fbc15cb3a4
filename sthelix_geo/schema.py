"""The layers of a set of helixes, and their fields."""

import pandas as pd

GEOMETRY_TYPES = {
    "spines": "LineString Z",
    "nodes": "Point Z",
    "prongs": "Polygon Z",
    "outlines": "MultiPolygon",
    "events": "Point Z",
}

_FIELDS = {
    "spines": "id t_start t_end n_obs n_nodes n_prongs length_m tol_m max_err_m origin z_per_s",
    "nodes": "id time t_s qualifier speed_in speed_out heading turn_deg at_edge",
    "prongs": "id time t_s kind cause r_pct az_from az_to dr_m rate_m_s area_pct origin_lon origin_lat",
    "outlines": "id time t_s t_next area_m2 lon lat speed_m_s heading spread_az spread_m_s at_edge",
    "events": "id other_id time t_s kind",
}
FIELDS = {layer: names.split() for layer, names in _FIELDS.items()}

RECORD_ONLY = ("cut", "resolution", "pixels", "cause", "row", "blob", "shared")
"""Columns of a table of outlines that helixes are built from, and that no layer shows."""


def carried_names(attributes: pd.DataFrame) -> pd.DataFrame:
    """Input attributes under the names that they have on a spine. One that is taken, in any case, gains ``in_``."""
    taken, names = {*FIELDS["spines"], "fid", "geom", "geometry"}, []
    for name in map(str, attributes.columns):
        while name.lower() in taken or not name:
            name = "in_" + name
        taken.add(name.lower())
        names.append(name)
    return attributes.set_axis(names, axis=1)
