"""Prongs as arrows, in the helixes' own CRS. Nothing here needs matplotlib."""

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.ragged import offsets_of, owners, positions_in_groups
from sthelix_geo._core.units import FULL_TURN_DEG, PERCENT, QUARTER_TURN_DEG
from sthelix_geo.ground import Ground
from sthelix_geo.plot.viewport import Viewport
from sthelix_geo.reconstruct.history import shapes_of

TAIL = ["tail_x", "tail_y"]
TIP = ["tip_x", "tip_y"]
"""The columns of `prong_arrows` that hold the two ends."""

MAX_PRONGS = 120
"""How many prongs a map or a cube shows. More would hide the outlines."""

_MAX_PRONGS_PER_OBSERVATION = 3
_COLLAPSE_GAP_SHARE = 0.25  # of the radius; arrows that point in stop short of the origin, where they would pile up

_HEAD_SHARE_OF_VIEW = 0.017  # the length of an ordinary head
_MAX_HEAD_SHARE_OF_ARROW = 0.45  # a short arrow keeps a shaft
_ORDINARY_CHANGE_PCT = 15  # a head's area grows with the change of radius, within these bounds on its scale
_MIN_HEAD_SCALE = 0.8
_MAX_HEAD_SCALE = 1.4
# Half the width of each part of an arrow, in lengths of its head.
_TAIL_HALF_WIDTH = 0.03
_NECK_HALF_WIDTH = 0.11
_BARB_HALF_WIDTH = 0.4
_TINY_LENGTH = 1e-300  # keeps 0 / 0 out of an arrow of no length


def strongest_prongs(prongs: pd.DataFrame, *, limit: int | None = None, per_object: int | None = None) -> pd.DataFrame:
    """The prongs that changed the most ground, in their own order, and only a few for each observation."""
    # The ground is in proportion to the radius, its change and the arc, and the radius to dr_m / r_pct.
    radius_times_change = prongs["dr_m"] ** 2 / prongs["r_pct"].abs()
    weight = radius_times_change.to_numpy() * _arcs_deg(prongs)
    order = np.argsort(-weight, kind="stable")
    order = order[_rank_within(prongs, order, ["id", "t_s"]) < _MAX_PRONGS_PER_OBSERVATION]
    if per_object is not None:
        order = order[_rank_within(prongs, order, ["id"]) < per_object]
    return prongs.iloc[np.sort(order[:limit])]


def prong_arrows(prongs: pd.DataFrame, ground: Ground) -> pd.DataFrame:
    """A table of arrows: out from the origin to the new rim for an expansion, and in from the old rim for a collapse.

    A prong has an arrow for each quarter of the compass that it covers, so that growth all round shows as such. The
    columns are the prong's ``id``, ``t_s`` and ``r_pct``, and those of `TAIL` and `TIP`.
    """
    arc_deg = _arcs_deg(prongs)
    counts = np.maximum(np.round(arc_deg / QUARTER_TURN_DEG), 1).astype(int)
    offsets = offsets_of(counts)
    prong = owners(offsets)
    number_in_prong = positions_in_groups(offsets)
    share_of_arc = (number_in_prong + 0.5) / counts[prong]
    rows = prongs.iloc[prong]
    heading = rows["az_from"].to_numpy() + share_of_arc * arc_deg[prong]

    origin, rim = _origins_and_rims(rows, heading, ground)
    near_origin = origin + (rim - origin) * _COLLAPSE_GAP_SHARE
    expands = rows["r_pct"].to_numpy()[:, None] > 0
    arrows = pd.DataFrame(rows[["id", "t_s", "r_pct"]])
    arrows[TAIL] = np.where(expands, origin, rim)
    arrows[TIP] = np.where(expands, rim, near_origin)
    return arrows


def arrow_polygons(arrows: pd.DataFrame, viewport: Viewport) -> np.ndarray:
    """The seven corners of each of `prong_arrows`, as an array of (arrow, corner, x and y)."""
    tail = arrows[TAIL].to_numpy()
    tip = arrows[TIP].to_numpy()
    # Lengths and right angles are those on the page, where a unit of y may be longer than one of x.
    to_page = np.array([1, viewport.aspect])
    shaft = (tip - tail) * to_page
    normal = shaft[:, ::-1] * [1, -1]
    length = np.maximum(np.hypot(*shaft.T), _TINY_LENGTH)[:, None]

    change = arrows["r_pct"].abs().to_numpy() / _ORDINARY_CHANGE_PCT
    head_scale = np.clip(np.sqrt(change), _MIN_HEAD_SCALE, _MAX_HEAD_SCALE)[:, None]
    head = np.minimum(_HEAD_SHARE_OF_VIEW * viewport.size * head_scale, _MAX_HEAD_SHARE_OF_ARROW * length)
    along = shaft / length * head / to_page
    across = normal / length * head / to_page
    neck = tip - along
    corners = [
        tail + _TAIL_HALF_WIDTH * across,
        neck + _NECK_HALF_WIDTH * across,
        neck + _BARB_HALF_WIDTH * across,
        tip,
        neck - _BARB_HALF_WIDTH * across,
        neck - _NECK_HALF_WIDTH * across,
        tail - _TAIL_HALF_WIDTH * across,
    ]
    return np.stack(corners, axis=1)


def _arcs_deg(prongs: pd.DataFrame) -> np.ndarray:
    """How many degrees each prong covers: above 0, and up to the full turn."""
    uncovered = (prongs["az_from"].to_numpy() - prongs["az_to"].to_numpy()) % FULL_TURN_DEG
    return FULL_TURN_DEG - uncovered


def _rank_within(prongs: pd.DataFrame, order: np.ndarray, keys: list[str]) -> np.ndarray:
    """For each row of ``order``, how many rows before it have the same values of ``keys``."""
    return prongs[keys].iloc[order].groupby(keys).cumcount().to_numpy()


def _origins_and_rims(prongs: pd.DataFrame, heading: np.ndarray, ground: Ground) -> tuple[np.ndarray, np.ndarray]:
    """Each prong's origin, and its outer rim in one direction, as x and y on the prong's side of the seam."""
    change_m = prongs["dr_m"].to_numpy()
    old_radius_m = np.abs(PERCENT * change_m / prongs["r_pct"].to_numpy())
    outer_radius_m = old_radius_m + np.maximum(change_m, 0)
    lon = prongs["origin_lon"].to_numpy()
    lat = prongs["origin_lat"].to_numpy()
    x, y = ground.xy(lon, lat)
    rim_x, rim_y = ground.xy(*ground.surface.along(lon, lat, heading, outer_radius_m))
    west, _, _, _ = shapely.bounds(shapes_of(prongs)).T
    x = ground.near(x, west)
    rim_x = ground.near(rim_x, x)
    return np.column_stack([x, y]), np.column_stack([rim_x, rim_y])
