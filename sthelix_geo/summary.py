"""What a set of helixes says, as a table and in words."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.times import span_text, time_text, to_micros
from sthelix_geo.errors import counted
from sthelix_geo.ground import Ground
from sthelix_geo.ground.surface import azimuth

_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_ONE_SIDED = 0.15
_MOST_LINES = 5


def overview(
    spines: pd.DataFrame, nodes: pd.DataFrame, prongs: pd.DataFrame, outlines: pd.DataFrame, ground: Ground
) -> pd.DataFrame:
    """``growth_az`` is the direction of the net change, and null where that is even all round."""
    ids = pd.Index(spines["id"])
    ends = [nodes.drop_duplicates("id", keep=end).set_index("id").geometry.reindex(ids) for end in ("first", "last")]
    start, end = (ground.lonlat(*shapely.get_coordinates(points.to_numpy()).T) for points in ends)
    heading, _, shift = ground.surface.between(*start, *end)
    areas = outlines.groupby("id")["area_m2"].agg(["first", "last", "max"]).reindex(ids)
    own = prongs[prongs["cause"].isna()]
    begin, finish, dr = np.radians(own["az_from"]), np.radians(own["az_to"]), own["dr_m"]
    arc = np.where(finish > begin, finish - begin, finish - begin + 2 * np.pi)
    pulls = {"x": dr * (np.cos(begin) - np.cos(finish)), "y": dr * (np.sin(finish) - np.sin(begin)), "net": dr * arc}
    pull = pd.DataFrame(pulls).groupby(own["id"]).sum().reindex(ids)
    side = np.sign(pull["net"]).where(np.hypot(pull["x"], pull["y"]) > _ONE_SIDED * pull["net"].abs()).to_numpy()
    return pd.DataFrame(
        {
            "id": ids,
            "origin": spines["origin"].to_numpy(),
            "duration_s": (to_micros(spines["t_end"]) - to_micros(spines["t_start"])) / 1e6,
            "length_m": spines["length_m"].to_numpy(),
            "shift_m": shift,
            "heading": np.where(shift > np.maximum(1e-3, spines["length_m"].to_numpy() / 100), heading, np.nan),
            "first_m2": areas["first"].to_numpy(),
            "last_m2": areas["last"].to_numpy(),
            "most_m2": areas["max"].to_numpy(),
            "growth_m": pull["net"].fillna(0).to_numpy() / (2 * np.pi),
            "growth_az": azimuth(np.degrees(np.arctan2(side * pull["x"].to_numpy(), side * pull["y"].to_numpy()))),
        }
    )


class Tally:
    """The summary of a run, which may come in parts."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._ends: list[int] = []
        self._main: list[tuple[float, str]] = []

    def add(self, table: pd.DataFrame, layers: Mapping[str, pd.DataFrame]) -> "Tally":
        """Count a part, given its `overview` and its layers."""
        if len(table):
            self._ends += [to_micros(layers["spines"]["t_start"]).min(), to_micros(layers["spines"]["t_end"]).max()]
            self._counts.update({name[:-1]: len(layers[name]) for name in ("spines", "outlines", "nodes", "prongs")})
            self._counts.update(layers["events"]["kind"].value_counts().to_dict())
            weight = (table["most_m2"] * (table["duration_s"] + 1)).fillna(table["length_m"]).nlargest(_MOST_LINES)
            self._main += zip(
                weight, (f"  {row.id}: {_story(row)}" for row in table.loc[weight.index].itertuples()), strict=True
            )
        return self

    def __str__(self) -> str:
        if not (objects := self._counts["spine"]):
            return "No objects were found, so the layers are empty."
        nouns = [noun for noun in ("outline", "node", "prong", "merge", "split") if self._counts[noun]]
        counts = ", ".join(counted(self._counts[noun], noun) for noun in nouns)
        first, last = time_text(min(self._ends)), time_text(max(self._ends))
        lines = [f"{counted(objects, 'object')} from {first} to {last} UTC: {counts}."]
        lines += [line for _, line in sorted(self._main, key=lambda pair: -pair[0])[:_MOST_LINES]]
        return "\n".join(lines + [f"  and {objects - _MOST_LINES:,} more."] * (objects > _MOST_LINES))


def _story(row: Any) -> str:
    if not row.duration_s:
        return "was seen once" + ("." if np.isnan(row.first_m2) else f", at {area_text(row.first_m2)}.")
    during = span_text(row.duration_s)
    if row.origin == "fixed" or row.length_m < 1e-3:
        went = f"stayed in place for {during}"
    elif np.isnan(row.heading):
        went = f"went {length_text(row.length_m)} in {during}, back to where it began"
    elif row.shift_m > 0.8 * row.length_m:
        went = f"went {length_text(row.length_m)} {compass(row.heading)} in {during}"
    else:
        ended = f"{length_text(row.shift_m)} {compass(row.heading)}"
        went = f"went {length_text(row.length_m)} in {during}, ending {ended} of its start"
    if np.isnan(row.first_m2):
        return went + "."
    if abs(row.last_m2 / row.first_m2 - 1) < 0.05:
        peak = f", after reaching {area_text(row.most_m2)}" if row.most_m2 > 1.2 * row.first_m2 else ""
        return f"{went}; ended as large as it began ({area_text(row.last_m2)}){peak}."
    grew = row.last_m2 > row.first_m2
    if row.growth_m == 0 or (row.growth_m > 0) != grew:
        where = ""
    elif np.isnan(row.growth_az):
        where = ", on all sides"
    else:
        where = f", most {'to' if grew else 'in'} the {compass(row.growth_az)}"
    return f"{went}; {'grew' if grew else 'shrank'} from {area_text(row.first_m2)} to {area_text(row.last_m2)}{where}."


def compass(degrees: float) -> str:
    """
    >>> compass(350), compass(50)
    ('north', 'north-east')
    """
    return _COMPASS[round(degrees / 45) % 8]


def length_text(metres: float) -> str:
    """
    >>> length_text(12.34), length_text(1_234_567)
    ('12.3 m', '1,235 km')
    """
    return _figure(metres / 1000) + " km" if metres >= 1000 else _figure(metres) + " m"


def area_text(square_metres: float) -> str:
    return _figure(square_metres / 1e6) + " km²" if square_metres >= 1e5 else _figure(square_metres) + " m²"


def _figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"
