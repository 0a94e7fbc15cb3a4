"""Speed, heading and turning along tracks, and the qualifier that names a node."""

from dataclasses import dataclass

import numpy as np

from sthelix_geo.ground.surface import turn
from sthelix_geo.helix.spine import Centres


@dataclass(frozen=True)
class Legs:
    """The step that arrives at each row from the row before it. It is NaN at a track's first row."""

    length: np.ndarray  # in metres
    duration: np.ndarray  # in seconds
    leaving: np.ndarray  # the true azimuth at its start, or NaN at rest
    arriving: np.ndarray  # and at its end
    too_brief: np.ndarray  # it is taken for a correction, and has no rates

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
        """The steps between some ``rows``, among which each track is a group of ``offsets``.

        A step under ``rest_m`` is at rest and has no heading. One under ``shortest_s`` has no speed.
        """
        lon = centres.lon[rows]
        lat = centres.lat[rows]
        seconds = centres.seconds[rows]
        leaving, arriving, length = centres.surface.between(_previous(lon), _previous(lat), lon, lat)
        duration = seconds - _previous(seconds)
        length[length < rest_m] = 0

        first = offsets[:-1]
        length[first] = np.nan
        duration[first] = np.nan
        has_no_heading = ~(length > 0)
        leaving[has_no_heading] = np.nan
        arriving[has_no_heading] = np.nan
        return cls(
            length=length, duration=duration, leaving=leaving, arriving=arriving, too_brief=duration < shortest_s
        )

    def per_second(self, amount: np.ndarray) -> np.ndarray:
        """The rate of an amount that each leg brought."""
        return np.where(self.too_brief, np.nan, amount / self.duration)


def node_fields(legs: Legs, offsets: np.ndarray) -> dict[str, np.ndarray]:
    """The fields that describe the motion at each node, given the legs between the nodes."""
    first = offsets[:-1]
    last = offsets[1:] - 1
    heading = _following(legs.leaving)
    turn_deg = turn(heading - legs.arriving)
    heading[last] = legs.arriving[last]

    qualifier = _qualifiers(legs, turn_deg)
    qualifier[last] = "end"
    qualifier[first] = "start"  # also of a track that has only one node
    speed = legs.per_second(legs.length)
    return {
        "qualifier": qualifier,
        "speed_in": speed,
        "speed_out": _following(speed),
        "heading": heading,
        "turn_deg": turn_deg,
    }


def _qualifiers(legs: Legs, turn_deg: np.ndarray) -> np.ndarray:
    """A change of velocity splits exactly into a speed part and a turning part. The larger names the node."""
    speed_in = legs.length / legs.duration
    speed_out = _following(speed_in)
    speed_part = np.abs(speed_out - speed_in)
    half_turn = np.radians(turn_deg) / 2
    turning_part = 2 * np.sqrt(speed_in * speed_out) * np.abs(np.sin(half_turn))

    qualifier = np.where(speed_out < speed_in, "deceleration", "acceleration").astype(object)
    qualifier[turning_part > speed_part] = "rotation"
    return qualifier


def _previous(values: np.ndarray) -> np.ndarray:
    return np.roll(values, 1)


def _following(values: np.ndarray) -> np.ndarray:
    """At a track's last row this is a track's first value, which for a leg is NaN."""
    return np.roll(values, -1)
