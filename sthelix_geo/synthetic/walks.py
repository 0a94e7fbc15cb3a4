"""Generated pedestrians, with the truth beside every fix."""

from collections.abc import Sequence
from typing import Any

import geopandas as gpd
import numpy as np

from sthelix_geo._core.ragged import offsets_of, owners
from sthelix_geo._core.times import to_stamps
from sthelix_geo.errors import OptionError
from sthelix_geo.ground import Ground

Part = tuple[Any, ...]
_START_US = 1_717_243_200_000_000  # 2024-06-01 12:00 UTC
_CENTRE = (9.7177, 52.3822)
_FINE_S = 0.01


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

    A ``plan`` lists ``("straight", metres)``, ``("stop", seconds)``, and ``("left" | "right" | "circle", degrees,
    radius)``; a circle of negative degrees goes left. What is not given is random for each walk. Beside ``id`` and
    ``time``, a fix has the ``planted`` kind of its segment, that segment's number ``part``, and the true ``step_m``.

    >>> walks(1, plan=[("straight", 5), ("left", 90, 1), ("straight", 5)]).planted.unique().tolist()
    ['straight', 'left']
    """
    if count < 1 or rate_hz <= 0:
        raise OptionError(f"{count} walks at {rate_hz} Hz have no fixes. Give a `count` and a `rate_hz` above 0.")
    random = np.random.default_rng(seed)
    made = [_walk(plan or _random_plan(random), heading, speed_m_s, rate_hz, sway_m, random) for _ in range(count)]
    seconds, place, part, kind, step = (np.concatenate(column) for column in zip(*made, strict=True))
    walk = owners(offsets_of([len(one[0]) for one in made]))
    east_north = np.column_stack([place.imag, place.real]) + random.normal(0, noise_m, (len(place), 2))
    ground = Ground(crs, "crs")
    centre = np.zeros((2, 1)) if ground.local else np.array(_CENTRE)[:, None]
    lonlat = ground.surface.from_planes(east_north, np.array([0, len(place)]), ground.surface.planes(*centre))
    time = to_stamps(_START_US + np.round((seconds + 10 * walk) * 1e6).astype(np.int64))
    columns = {"id": walk + 1, "time": time, "planted": kind, "part": part, "step_m": step}
    return gpd.GeoDataFrame(columns, geometry=gpd.points_from_xy(*ground.xy(*lonlat)), crs=ground.crs)


def _random_plan(random: np.random.Generator) -> list[Part]:
    plan: list[Part] = [("straight", random.uniform(5, 12))]
    for kind in random.choice(["left", "right", "circle", "stop"], random.integers(2, 6)):
        if kind == "stop":
            plan.append(("stop", random.uniform(3, 10)))
        elif kind == "circle":
            plan.append(("circle", random.choice([-1, 1]) * random.uniform(360, 420), random.uniform(1, 4)))
        else:
            plan.append((str(kind), random.uniform(60, 180), random.uniform(0.3, 3)))
        plan.append(("straight", random.uniform(5, 12)))
    return plan


def _walk(
    plan: Sequence[Part],
    heading: float | None,
    speed: float | None,
    rate_hz: float,
    sway_m: float,
    random: np.random.Generator,
) -> tuple[np.ndarray, ...]:
    """Times, places as north + i·east, parts, kinds and step lengths."""
    speed = speed or random.uniform(1.0, 1.6)
    step = 0.62 * speed**0.5 * random.uniform(0.92, 1.08)
    seconds, degrees = np.array([_extent(part, speed) for part in plan]).T
    ticks = np.maximum(np.round(seconds / _FINE_S).astype(int), 1)
    part = owners(offsets_of(ticks))
    kinds = np.array([one[0] for one in plan])
    advance = np.where(kinds == "stop", 0, speed * _FINE_S)[part]
    bearing = (random.uniform(0, 360) if heading is None else heading) + np.cumsum((degrees / ticks)[part])
    forward = np.exp(1j * np.radians(bearing))
    beside = sway_m * np.sin(np.pi * np.cumsum(advance) / step + random.uniform(0, 2 * np.pi))
    place = complex(*random.uniform(-2, 2, 2)) + np.cumsum(advance * forward) + 1j * beside * forward
    fine = np.arange(len(part)) * _FINE_S
    time = np.arange(0, fine[-1] + 1e-9, 1 / rate_hz)
    part = part[np.round(time / _FINE_S).astype(int)]
    return time, np.interp(time, fine, place), part, kinds[part], np.full(len(time), step)


def _extent(part: Part, speed: float) -> tuple[float, float]:
    """How long a part takes, and how far it turns clockwise."""
    match part:
        case ("straight", metres):
            return metres / speed, 0
        case ("stop", seconds):
            return seconds, 0
        case ("left" | "right" | "circle" as kind, degrees, radius):
            return abs(np.radians(degrees)) * radius / speed, -degrees if kind == "left" else degrees
    raise OptionError(
        f"`plan` cannot hold {part!r}. Give (straight, metres), (stop, seconds), or (left, right or circle, "
        "degrees, radius)."
    )
