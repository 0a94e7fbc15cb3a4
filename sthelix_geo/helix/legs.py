"""Speed, heading and turning along tracks, and the qualifier that names a node."""

from dataclasses import dataclass

import numpy as np

from sthelix_geo.ground.surface import turn
from sthelix_geo.helix.spine import Centres


@dataclass(frozen=True)
class Legs:
    """The step that arrives at each row from the row before it. It is NaN at a track's first row."""

    length: np.ndarray
    duration: np.ndarray
    leaving: np.ndarray
    arriving: np.ndarray
    too_brief: np.ndarray

    @classmethod
    def of(
        cls,
        centres: Centres,
        rows: np.ndarray | slice,
        offsets: np.ndarray,
        *,
        rest_m: np.ndarray,
        shortest_s: np.ndarray,
    ) -> "Legs":
        """The steps between some ``rows``. Under ``rest_m`` one has no heading, and under ``shortest_s`` no speed."""
        surface, lon, lat, seconds = centres.surface, centres.lon[rows], centres.lat[rows], centres.seconds[rows]
        leaving, arriving, length = surface.between(np.roll(lon, 1), np.roll(lat, 1), lon, lat)
        duration = seconds - np.roll(seconds, 1)
        length[length < rest_m] = 0
        length[offsets[:-1]] = duration[offsets[:-1]] = np.nan
        leaving[~(length > 0)] = arriving[~(length > 0)] = np.nan
        return cls(length, duration, leaving, arriving, duration < shortest_s)

    def per_second(self, amount: np.ndarray) -> np.ndarray:
        return np.where(self.too_brief, np.nan, amount / self.duration)


def node_fields(legs: Legs, offsets: np.ndarray) -> dict[str, np.ndarray]:
    """A change of velocity splits into a speed part and a turning part, and the larger names the node."""
    before = legs.length / legs.duration
    after, outgoing = np.roll(before, -1), np.roll(legs.leaving, -1)
    angle = turn(outgoing - legs.arriving)
    turning = 2 * np.sqrt(before * after) * np.abs(np.sin(np.radians(angle) / 2))
    qualifier = np.where(after < before, "deceleration", "acceleration").astype(object)
    qualifier[turning > np.abs(after - before)] = "rotation"
    last = offsets[1:] - 1
    qualifier[last], qualifier[offsets[:-1]] = "end", "start"
    outgoing[last] = legs.arriving[last]
    speed = legs.per_second(legs.length)
    return {
        "qualifier": qualifier,
        "speed_in": speed,
        "speed_out": np.roll(speed, -1),
        "heading": outgoing,
        "turn_deg": angle,
    }
