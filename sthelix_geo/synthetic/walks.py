"""Generated pedestrians, with the truth beside every fix.

Points in a plane are complex numbers, north + i·east, so that an argument is an azimuth. A pair of numbers is the
range of a uniform random draw.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np

from sthelix_geo._core.ragged import offsets_of, owners
from sthelix_geo._core.times import to_stamps
from sthelix_geo._core.units import FULL_TURN_DEG, MICROS_PER_S
from sthelix_geo.errors import OptionError
from sthelix_geo.ground import Ground

Part = tuple[Any, ...]

_START_US = 1_717_243_200_000_000  # 2024-06-01 12:00 UTC
_HEADWAY_S = 10
_CENTRE_LONLAT = (9.7177, 52.3822)
_START_OFFSET_M = (-2, 2)

# A walk is simulated in ticks this short, and its fixes are interpolated between them.
_TICK_S = 0.01
# Keeps a fix that falls on the last tick, in spite of rounding.
_END_SLACK_S = 1e-9

_SPEED_M_S = (1.0, 1.6)
# A step is this long at 1 m/s, and grows with the square root of the speed. It differs a little between people.
_STEP_M = 0.62
_STEP_FACTOR = (0.92, 1.08)

# A random plan has straight legs, with a manoeuvre between each and the next.
_MANOEUVRES = (2, 6)
_LEG_M = (5, 12)
_STOP_S = (3, 10)
_TURN_DEG = (60, 180)
_TURN_RADIUS_M = (0.3, 3)
_CIRCLE_DEG = (360, 420)
_CIRCLE_RADIUS_M = (1, 4)


class _TrueFixes(NamedTuple):
    """Fixes before noise is added. Each field has a row for each."""

    seconds: np.ndarray
    position: np.ndarray
    part: np.ndarray
    kind: np.ndarray
    step_m: np.ndarray


def walks(
    count: int = 20,
    *,
    plan: Sequence[Part] | None = None,
    heading: float | None = None,
    speed_m_s: float | None = None,
    rate_hz: float = 10,
    noise_m: float = 0.02,
    sway_m: float = 0.04,
    crs: Any = "EPSG:32632",
    seed: int = 0,
) -> gpd.GeoDataFrame:
    """Fixes of people who set off ten seconds apart, from within a few metres of one spot.

    Parameters
    ----------
    count : int
        The number of walks.
    plan : sequence of tuple, optional
        The parts of every walk: ``("straight", metres)``, ``("stop", seconds)``, and ``("left" | "right" | "circle",
        degrees, radius)``. A circle of negative degrees goes left. By default each walk has a random plan.
    heading : float, optional
        The azimuth on which they set off, in degrees. By default it is random for each walk.
    speed_m_s : float, optional
        How fast they walk. By default it is random for each walk, from 1 to 1.6.
    rate_hz : float
        The fixes in a second.
    noise_m : float
        The standard deviation of each coordinate's error.
    sway_m : float
        How far a walker sways to each side, once in two steps.
    crs : str, int or pyproj.CRS
        The CRS of the result, or ``"local"``.
    seed : int
        The same seed gives the same walks.

    Returns
    -------
    geopandas.GeoDataFrame
        A point for each fix. Beside ``id`` and ``time``, it has the ``planted`` kind of its segment, that segment's
        number ``part``, and the true ``step_m``.

    Examples
    --------
    >>> walks(1, plan=[("straight", 5), ("left", 90, 1), ("straight", 5)]).planted.unique().tolist()
    ['straight', 'left']
    """
    if count < 1 or rate_hz <= 0:
        raise OptionError(f"{count} walks at {rate_hz} Hz have no fixes. Give a `count` and a `rate_hz` above 0.")
    random = np.random.default_rng(seed)
    each_walk = []
    for _ in range(count):
        parts = plan or _random_plan(random)
        speed = speed_m_s or random.uniform(*_SPEED_M_S)
        each_walk.append(_walk(parts, random, heading=heading, speed=speed, rate_hz=rate_hz, sway_m=sway_m))
    fixes = _TrueFixes._make(np.concatenate(column) for column in zip(*each_walk, strict=True))
    walk = owners(offsets_of([len(one.seconds) for one in each_walk]))

    east_north = np.column_stack([fixes.position.imag, fixes.position.real])
    east_north += random.normal(0, noise_m, east_north.shape)
    ground = Ground(crs, "crs")
    seconds = fixes.seconds + _HEADWAY_S * walk
    micros = _START_US + np.round(seconds * MICROS_PER_S).astype(np.int64)
    columns = {
        "id": walk + 1,
        "time": to_stamps(micros),
        "planted": fixes.kind,
        "part": fixes.part,
        "step_m": fixes.step_m,
    }
    return gpd.GeoDataFrame(columns, geometry=_points_on(ground, east_north), crs=ground.crs)


def _points_on(ground: Ground, east_north: np.ndarray) -> gpd.array.GeometryArray:
    """Metres from the common centre, as points in the ground's CRS."""
    centre_lon, centre_lat = (0.0, 0.0) if ground.local else _CENTRE_LONLAT
    plane = ground.surface.planes(np.array([centre_lon]), np.array([centre_lat]))
    one_group = np.array([0, len(east_north)])
    lon, lat = ground.surface.from_planes(east_north, one_group, plane)
    return gpd.points_from_xy(*ground.xy(lon, lat))


def _random_plan(random: np.random.Generator) -> list[Part]:
    plan: list[Part] = [("straight", random.uniform(*_LEG_M))]
    kinds = random.choice(["left", "right", "circle", "stop"], random.integers(*_MANOEUVRES))
    for kind in kinds:
        plan.append(_random_manoeuvre(str(kind), random))
        plan.append(("straight", random.uniform(*_LEG_M)))
    return plan


def _random_manoeuvre(kind: str, random: np.random.Generator) -> Part:
    if kind == "stop":
        return kind, random.uniform(*_STOP_S)
    if kind == "circle":
        degrees = random.choice([-1, 1]) * random.uniform(*_CIRCLE_DEG)
        return kind, degrees, random.uniform(*_CIRCLE_RADIUS_M)
    return kind, random.uniform(*_TURN_DEG), random.uniform(*_TURN_RADIUS_M)


def _walk(
    plan: Sequence[Part],
    random: np.random.Generator,
    *,
    heading: float | None,
    speed: float,
    rate_hz: float,
    sway_m: float,
) -> _TrueFixes:
    """Simulate one walk, tick by tick, and take its fixes."""
    step_m = _STEP_M * speed**0.5 * random.uniform(*_STEP_FACTOR)
    durations_s, turns_deg = np.array([_duration_and_turn(part, speed) for part in plan]).T
    kinds = np.array([part[0] for part in plan])
    ticks = np.maximum(np.round(durations_s / _TICK_S).astype(int), 1)
    part_of_tick = owners(offsets_of(ticks))

    if heading is None:
        heading = random.uniform(0, FULL_TURN_DEG)
    turn_per_tick = (turns_deg / ticks)[part_of_tick]
    forward = np.exp(1j * np.radians(heading + np.cumsum(turn_per_tick)))
    advance_m = np.where(kinds == "stop", 0, speed * _TICK_S)[part_of_tick]
    gait_phase = np.pi * np.cumsum(advance_m) / step_m + random.uniform(0, 2 * np.pi)
    sway = sway_m * np.sin(gait_phase)
    start = complex(*random.uniform(*_START_OFFSET_M, 2))
    position = start + np.cumsum(advance_m * forward) + 1j * sway * forward

    tick_s = np.arange(len(part_of_tick)) * _TICK_S
    seconds = np.arange(0, tick_s[-1] + _END_SLACK_S, 1 / rate_hz)
    part_of_fix = part_of_tick[np.round(seconds / _TICK_S).astype(int)]
    return _TrueFixes(
        seconds=seconds,
        position=np.interp(seconds, tick_s, position),
        part=part_of_fix,
        kind=kinds[part_of_fix],
        step_m=np.full(len(seconds), step_m),
    )


def _duration_and_turn(part: Part, speed: float) -> tuple[float, float]:
    """How many seconds a part takes, and how many degrees it turns clockwise."""
    match part:
        case ("straight", metres):
            return metres / speed, 0
        case ("stop", seconds):
            return seconds, 0
        case ("left" | "right" | "circle" as kind, degrees, radius):
            arc_m = abs(np.radians(degrees)) * radius
            clockwise = -degrees if kind == "left" else degrees
            return arc_m / speed, clockwise
    raise OptionError(
        f"`plan` cannot hold {part!r}. Give (straight, metres), (stop, seconds), or (left, right or circle, "
        "degrees, radius)."
    )
