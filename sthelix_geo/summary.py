"""What a set of helixes says, as a table and in words."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.times import span_text, time_text, to_micros
from sthelix_geo._core.units import FULL_TURN_DEG, M2_PER_KM2, METRES_PER_KM, MICROS_PER_S
from sthelix_geo.errors import counted
from sthelix_geo.ground import Ground
from sthelix_geo.ground.surface import azimuth

_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_MOST_STORIES = 5  # objects that a summary describes, so that it fits a terminal

# Where one wording gives way to another.
_STILL_M = 1e-3  # a shorter way is rounding
_RETURNED_SHARE = 0.01  # of its way: an object that ends so near its start has no heading
_STRAIGHT_SHARE = 0.8  # of its way: one that ends so far from its start simply went in that direction
_ONE_SIDED_SHARE = 0.15  # of the net growth: with a smaller resultant, it grew on all sides
_SAME_SIZE_CHANGE = 0.05  # of its first area
_NOTABLE_PEAK_RATIO = 1.2  # to its first area
_KM2_FROM_M2 = 1e5  # smaller areas are told in m²
_WHOLE_FROM = 100  # smaller numbers are told to three figures


def overview(
    spines: pd.DataFrame, nodes: pd.DataFrame, prongs: pd.DataFrame, outlines: pd.DataFrame, ground: Ground
) -> pd.DataFrame:
    """The table that `HelixSet.overview` describes."""
    ids = pd.Index(spines["id"])
    length_m = spines["length_m"].to_numpy()
    start = _end_nodes(nodes, "first", ids, ground)
    end = _end_nodes(nodes, "last", ids, ground)
    heading, _, shift_m = ground.surface.between(*start, *end)
    has_heading = shift_m > np.maximum(_STILL_M, _RETURNED_SHARE * length_m)
    areas = outlines.groupby("id")["area_m2"].agg(["first", "last", "max"]).reindex(ids)
    growth_m, growth_az = _net_growth(prongs, ids)
    return pd.DataFrame(
        {
            "id": ids,
            "origin": spines["origin"].to_numpy(),
            "duration_s": (to_micros(spines["t_end"]) - to_micros(spines["t_start"])) / MICROS_PER_S,
            "length_m": length_m,
            "shift_m": shift_m,
            "heading": np.where(has_heading, heading, np.nan),
            "first_m2": areas["first"].to_numpy(),
            "last_m2": areas["last"].to_numpy(),
            "most_m2": areas["max"].to_numpy(),
            "growth_m": growth_m,
            "growth_az": growth_az,
        }
    )


def _end_nodes(nodes: pd.DataFrame, which: str, ids: pd.Index, ground: Ground) -> tuple[np.ndarray, np.ndarray]:
    """The longitude and latitude of each object's ``first`` or ``last`` node."""
    points = nodes.drop_duplicates("id", keep=which).set_index("id").geometry.reindex(ids)
    x, y = shapely.get_coordinates(points.to_numpy()).T
    return ground.lonlat(x, y)


def _net_growth(prongs: pd.DataFrame, ids: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """Each object's change of mean radius, and the side on which that lies. Splits and merges do not count."""
    own = prongs[prongs["cause"].isna()]
    begin = np.radians(own["az_from"])
    end = np.radians(own["az_to"])
    arc = np.where(end > begin, end - begin, end - begin + 2 * np.pi)
    # The change of radius integrated round each arc: as a vector, and as a plain sum.
    integrals = {
        "east": own["dr_m"] * (np.cos(begin) - np.cos(end)),
        "north": own["dr_m"] * (np.sin(end) - np.sin(begin)),
        "net": own["dr_m"] * arc,
    }
    totals = pd.DataFrame(integrals).groupby(own["id"]).sum().reindex(ids)
    east = totals["east"].to_numpy()
    north = totals["north"].to_numpy()
    net = totals["net"].to_numpy()
    is_one_sided = np.hypot(east, north) > _ONE_SIDED_SHARE * np.abs(net)
    sign = np.where(is_one_sided, np.sign(net), np.nan)  # what shrank did so on the side opposite to its resultant
    side = azimuth(np.degrees(np.arctan2(sign * east, sign * north)))
    return np.nan_to_num(net) / (2 * np.pi), side


class Tally:
    """The summary of a run, which may come in parts."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._times: list[int] = []  # the first and the last of each part
        self._stories: list[tuple[float, str]] = []  # each with the weight of its object

    def add(self, table: pd.DataFrame, layers: Mapping[str, pd.DataFrame]) -> "Tally":
        """Count a part, given its `overview` and its layers."""
        if not len(table):
            return self
        spines = layers["spines"]
        self._times += [to_micros(spines["t_start"]).min(), to_micros(spines["t_end"]).max()]
        self._counts.update(
            object=len(spines), outline=len(layers["outlines"]), node=len(layers["nodes"]), prong=len(layers["prongs"])
        )
        self._counts.update(layers["events"]["kind"].value_counts().to_dict())

        # Objects matter by size and life, and tracks of points by length. With 1 s added, one sighting counts.
        weights = table["most_m2"] * (table["duration_s"] + 1)
        weights = weights.fillna(table["length_m"]).nlargest(_MOST_STORIES)
        for weight, row in zip(weights, table.loc[weights.index].itertuples(), strict=True):
            self._stories.append((weight, f"  {row.id}: {_story(row)}"))
        return self

    def __str__(self) -> str:
        object_count = self._counts["object"]
        if not object_count:
            return "No objects were found, so the layers are empty."
        nouns = [noun for noun in ("outline", "node", "prong", "merge", "split") if self._counts[noun]]
        counts = ", ".join(counted(self._counts[noun], noun) for noun in nouns)
        period = f"from {time_text(min(self._times))} to {time_text(max(self._times))} UTC"
        heaviest_first = sorted(self._stories, key=lambda story: -story[0])
        lines = [f"{counted(object_count, 'object')} {period}: {counts}."]
        lines += [line for _, line in heaviest_first[:_MOST_STORIES]]
        if object_count > _MOST_STORIES:
            lines.append(f"  and {object_count - _MOST_STORIES:,} more.")
        return "\n".join(lines)


def _story(row: Any) -> str:
    """One row of the `overview` in words."""
    has_area = not np.isnan(row.first_m2)
    if not row.duration_s:
        return f"was seen once, at {area_text(row.first_m2)}." if has_area else "was seen once."
    if not has_area:
        return f"{_travel_text(row)}."
    return f"{_travel_text(row)}; {_growth_text(row)}."


def _travel_text(row: Any) -> str:
    duration = span_text(row.duration_s)
    if row.origin == "fixed" or row.length_m < _STILL_M:
        return f"stayed in place for {duration}"
    length = length_text(row.length_m)
    if np.isnan(row.heading):
        return f"went {length} in {duration}, back to where it began"
    direction = compass(row.heading)
    if row.shift_m > _STRAIGHT_SHARE * row.length_m:
        return f"went {length} {direction} in {duration}"
    return f"went {length} in {duration}, ending {length_text(row.shift_m)} {direction} of its start"


def _growth_text(row: Any) -> str:
    if abs(row.last_m2 / row.first_m2 - 1) < _SAME_SIZE_CHANGE:
        text = f"ended as large as it began ({area_text(row.last_m2)})"
        if row.most_m2 > _NOTABLE_PEAK_RATIO * row.first_m2:
            text += f", after reaching {area_text(row.most_m2)}"
        return text
    grew = row.last_m2 > row.first_m2
    text = f"{'grew' if grew else 'shrank'} from {area_text(row.first_m2)} to {area_text(row.last_m2)}"
    prongs_agree = row.growth_m > 0 if grew else row.growth_m < 0
    if not prongs_agree:
        return text
    if np.isnan(row.growth_az):
        return f"{text}, on all sides"
    return f"{text}, most {'to' if grew else 'in'} the {compass(row.growth_az)}"


def compass(degrees: float) -> str:
    """The nearest of the eight points of the compass.

    >>> compass(350), compass(50)
    ('north', 'north-east')
    """
    point_deg = FULL_TURN_DEG / len(_COMPASS)
    return _COMPASS[round(degrees / point_deg) % len(_COMPASS)]


def length_text(metres: float) -> str:
    """A length as a person would say it.

    >>> length_text(12.34), length_text(1_234_567)
    ('12.3 m', '1,235 km')
    """
    if metres >= METRES_PER_KM:
        return f"{_figure(metres / METRES_PER_KM)} km"
    return f"{_figure(metres)} m"


def area_text(square_metres: float) -> str:
    if square_metres >= _KM2_FROM_M2:
        return f"{_figure(square_metres / M2_PER_KM2)} km²"
    return f"{_figure(square_metres)} m²"


def _figure(number: float) -> str:
    return f"{number:,.0f}" if number >= _WHOLE_FROM else f"{number:.3g}"
