"""A coordinate reference system, and the way between it and the surface."""

import math
import warnings
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pyproj
import shapely

from sthelix_geo._core.ragged import owners
from sthelix_geo._core.units import FULL_TURN_DEG, HALF_TURN_DEG, QUARTER_TURN_DEG
from sthelix_geo.errors import InputError, OptionError
from sthelix_geo.ground.surface import RADIUS_M, Flat, Pair, Surface, for_proj

LONLAT_CRS = "EPSG:4326"
"""Longitude and latitude on WGS 84."""
LONGITUDE_LIMIT_DEG = 720
"""Longitudes may run on past the seam. Beyond two turns they are fill values, or not degrees."""

_LOCAL_WKT = 'LOCAL_CS["local",LOCAL_DATUM["local",32767],UNIT["metre",1],AXIS["Easting",EAST],AXIS["Northing",NORTH]]'
# Beyond this lie fill values such as 1e20, at which a millimetre is lost in rounding.
_LOCAL_LIMIT_M = 1e10
# A latitude this little past a pole is the pole with a rounding error.
_POLE_TOLERANCE_DEG = 1e-6

# The period of a geographic CRS is rounded to this many decimals, so that degrees give exactly 360.
_PERIOD_DECIMALS = 6
# Four meridians a quarter turn apart, on two parallels, show whether a projection is cylindrical.
_PROBE_LONGITUDES = (5.0, 95.0, -175.0, -85.0)
_PROBE_LATITUDES = (0.0, 50.0)

# An edge bows by about its squared length over the Earth's radius. So the longest that counts as straight is the
# geometric mean of the outline's size and of this length, which keeps the bow to a part in 10,000 of that size.
_STRAIGHT_SCALE_M = 1000
# Edges are cut no finer than this many to the outline's size, nor than this length, which bounds the vertices.
_PIECES_LIMIT = 2000
_SHORTEST_STEP_M = 1

_CACHED_GROUNDS = 16


class Ground:
    """Coordinates in one CRS, x first, and the surface on which they are measured.

    Parameters
    ----------
    crs : str, int or pyproj.CRS
        Anything that pyproj reads, or ``"local"`` for a flat plane in metres.
    option : str
        The option that a refusal names.
    """

    def __init__(self, crs: Any, option: str = "input_crs") -> None:
        self.crs = _horizontal_crs(crs, option)
        self.local = self.crs.is_engineering and self.crs.name == "local"
        if not (self.local or self.crs.is_geographic or self.crs.is_projected):
            raise InputError(f"The CRS {self.crs.name} is not a map of the Earth. Give `{option}` a code, or local.")
        self.surface = Flat() if self.local else Surface()
        unit = self.crs.axis_info[0].unit_conversion_factor  # in radians if the CRS is geographic, or else in metres
        self.unit_m: float = unit * RADIUS_M if self.crs.is_geographic else unit
        """The nominal length of one unit: good for choosing a step, never for measuring."""

    @classmethod
    def of_input(cls, found: Any, given: Any, name: str) -> "Ground":
        """The CRS that the user gave, or else the one found in the input called ``name``. It is never guessed."""
        if given is not None:
            return cls(given)
        if not cls.is_stated(found):
            raise InputError(
                f"{name} has no CRS, and one is never guessed. Give `input_crs`: a code such as EPSG:4326, or local "
                "for a flat plane in metres.",
                asks=("input_crs", ["local"]),
            )
        return cls(found)

    @staticmethod
    def is_stated(found: Any) -> bool:
        """Whether a file's CRS says anything. GDAL invents a placeholder for some files that have none."""
        if not found:
            return False
        crs = pyproj.CRS.from_user_input(found)
        if crs.is_engineering:
            return crs.name == "local"
        return crs.name.lower() != "undefined geographic srs"

    def for_output(self, crs: Any) -> "Ground":
        """The ground of the result: this one, unless the user gave another ``crs``."""
        if crs is None:
            return self
        other = Ground(crs, "crs")
        if other.local != self.local:
            raise OptionError(f"{self.crs.name} coordinates cannot be turned into `crs` {crs}. Leave `crs` out.")
        return self if other == self else other

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Ground):
            return False
        return self is other or self.crs.equals(other.crs, ignore_axis_order=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.crs.to_wkt(),)

    @property
    def label(self) -> str:
        """A short name for messages."""
        code = self.crs.to_json_dict().get("id")
        if code:
            return f"{self.crs.name} ({code['authority']}:{code['code']})"
        operation = self.crs.coordinate_operation
        if operation and self.crs.name in ("unknown", "undefined"):
            return operation.method_name
        return self.crs.name

    @cached_property
    def _transformer(self) -> pyproj.Transformer:
        try:
            return pyproj.Transformer.from_crs(self.crs, LONLAT_CRS, always_xy=True)
        except pyproj.exceptions.ProjError as error:
            raise InputError(f"{self.crs.name} cannot be placed on the Earth ({error}). Check `input_crs`.") from None

    def _transform(self, x: np.ndarray, y: np.ndarray, direction: str) -> Pair:
        if not self.local:
            given_x, given_y = for_proj(x, y)
            x, y = self._transformer.transform(given_x, given_y, direction=direction)
        return np.asarray(x, float), np.asarray(y, float)

    def try_lonlat(self, x: np.ndarray, y: np.ndarray) -> Pair:
        """As `lonlat`, with NaN for what is not on the Earth."""
        lon, lat = self._transform(x, y, "FORWARD")
        if self.local:
            lon = np.where(np.abs(lon) < _LOCAL_LIMIT_M, lon, np.nan)
            lat = np.where(np.abs(lat) < _LOCAL_LIMIT_M, lat, np.nan)
            return lon, lat

        is_off = ~(np.isfinite(lon) & (np.abs(lat) <= QUARTER_TURN_DEG + _POLE_TOLERANCE_DEG))
        if self.crs.is_geographic and not is_off.any():
            is_off = np.abs(lon) > LONGITUDE_LIMIT_DEG
        if is_off.any():
            lon = np.where(is_off, np.nan, lon)
            lat = np.where(is_off, np.nan, lat)
        wrapped = (lon + HALF_TURN_DEG) % FULL_TURN_DEG - HALF_TURN_DEG
        lon = np.where(np.abs(lon) > HALF_TURN_DEG, wrapped, lon)
        return lon, np.clip(lat, -QUARTER_TURN_DEG, QUARTER_TURN_DEG)

    def lonlat(self, x: np.ndarray, y: np.ndarray) -> Pair:
        """Longitude and latitude on WGS 84."""
        lon, lat = self.try_lonlat(x, y)
        off = np.flatnonzero(~np.isfinite(lon + lat))
        if len(off):
            row = off[0]
            raise InputError(
                f"The point ({x[row]:.10g}, {y[row]:.10g}) is not on the Earth in {self.label}. Check that x and y are "
                "not swapped, and give the true CRS as `input_crs`."
            )
        return lon, lat

    def try_places(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """As `places`, with NaN for what is not on the Earth."""
        return self.surface.places(*self.try_lonlat(x, y))

    def places(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Coordinates as places on the surface."""
        return self.surface.places(*self.lonlat(x, y))

    def xy(self, lon: np.ndarray, lat: np.ndarray) -> Pair:
        """Coordinates in this CRS."""
        x, y = self._transform(lon, lat, "INVERSE")
        off = np.flatnonzero(~np.isfinite(x + y))
        if len(off):
            row = off[0]
            raise OptionError(
                f"{self.label} cannot show longitude {lon[row]:.3f}, latitude {lat[row]:.3f}. Choose another `crs`, "
                "such as EPSG:4326."
            )
        return x, y

    @cached_property
    def period(self) -> float:
        """How far x runs before the world repeats: 360 in degrees, 40,075 km in Mercator, and 0 if it never does.

        Only ``ground/`` reads this. Other code asks the methods below, or `seams` and `boxes`.
        """
        if self.crs.is_geographic:
            return round(2 * math.pi * RADIUS_M / self.unit_m, _PERIOD_DECIMALS)
        if self.local:
            return 0.0
        return self._projected_period()

    def _projected_period(self) -> float:
        """Only a cylindrical projection repeats: one whose meridians are upright and whose parallels are level."""
        meridians = len(_PROBE_LONGITUDES)
        lon = np.tile(_PROBE_LONGITUDES, len(_PROBE_LATITUDES))
        lat = np.repeat(_PROBE_LATITUDES, meridians)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            x, y = self._transform(lon, lat, "INVERSE")
            equator_x, northern_x = x.reshape(-1, meridians)
            northern_y = y[meridians:]
            is_cylindrical = (
                np.isfinite(x).all() and np.allclose(equator_x, northern_x) and np.allclose(northern_y, northern_y[0])
            )
        if not is_cylindrical:
            return 0.0
        # One of the steps between the meridians jumps back across the map, and the median leaves it out.
        steps = np.abs(equator_x - np.roll(equator_x, 1))
        return meridians * float(np.median(steps))

    @property
    def quarter_turn(self) -> float:
        """A quarter of the `period`. In a geographic CRS it is the y of the north pole."""
        return self.period / 4

    @property
    def has_seam(self) -> bool:
        """Whether x repeats, so that the map has a seam."""
        return bool(self.period)

    @cached_property
    def seam_shifts(self) -> tuple[float, ...]:
        """The shifts of x at which a shape is the same ground: none, and a turn of the world each way."""
        return (0, -self.period, self.period) if self.period else (0,)

    @property
    def degrees_per_unit(self) -> float:
        """The size of one unit of a geographic CRS: 1 for degrees, and 0.9 for grads."""
        return FULL_TURN_DEG / self.period

    def cos_latitude(self, south: float, north: float) -> float:
        """The length of a unit of x over that of y, half way between two values of y. It is 1 on a projected map."""
        if not self.crs.is_geographic:
            return 1.0
        return np.cos((south + north) * np.pi / self.period)

    def past_half_world(self, width: np.ndarray) -> np.ndarray:
        """Whether each extent in x is over half a turn of the world, as that of a shape which the seam divides."""
        return width > (self.period / 2 or np.inf)

    def short_way(self, dx: np.ndarray) -> np.ndarray:
        """Differences of x, taken the short way round the world."""
        return self.near(dx, 0)

    def displacement(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """``end - start``, the short way round the world. The last axis holds x and y, and the others broadcast."""
        difference = end - start
        if self.period:
            difference[..., 0] = self.short_way(difference[..., 0])
        return difference

    def near(self, x: np.ndarray, to: np.ndarray | float) -> np.ndarray:
        """``x``, moved by whole turns of the world to lie nearest to ``to``."""
        if not self.period:
            return x
        turns = np.round((x - to) / self.period)
        return x - self.period * turns

    def unbroken(self, x: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """``x`` of many lines, each running past the seam rather than jumping across the map."""
        if not self.period or not len(x):
            return x
        jumps = np.round(np.diff(x) / self.period)
        turns = np.concatenate([[0], np.cumsum(jumps)])
        first_rows = offsets[owners(offsets)]
        return x - self.period * (turns - turns[first_rows])

    def convert(self, geometries: np.ndarray, source: "Ground") -> np.ndarray:
        """2-D geometries in the CRS of ``source``, in this one. Long edges keep their course."""
        # These modules are built on this class.
        from sthelix_geo.ground.planes import diagonals
        from sthelix_geo.ground.seams import mend

        if source == self or not len(geometries):
            return geometries
        if source.local or self.local:
            raise InputError(f"Inputs in {source.label} and {self.label} cannot be combined. Give them one CRS.")

        def reproject(xy: np.ndarray) -> np.ndarray:
            lon, lat = source.lonlat(*xy.T)
            return np.column_stack(self.xy(lon, lat))

        densified = shapely.segmentize(geometries, source.straight_step(diagonals(geometries)))
        converted = shapely.transform(densified, reproject)
        is_polygonal = shapely.get_dimensions(converted) == 2
        converted[is_polygonal] = mend(converted[is_polygonal], self)[0]
        return converted

    def straight_step(self, size: np.ndarray) -> np.ndarray:
        """The longest edge, in an outline of each size, that is straight in any projection to a part in 10,000."""
        if self.local:
            return np.full(len(size), np.inf)
        step = np.sqrt(size * _STRAIGHT_SCALE_M / self.unit_m)
        shortest = np.maximum(size / _PIECES_LIMIT, _SHORTEST_STEP_M / self.unit_m)
        return np.maximum(step, shortest)


def _horizontal_crs(given: Any, option: str) -> pyproj.CRS:
    """The CRS that the user means, without any axis of height."""
    is_local = isinstance(given, str) and given.lower() == "local"
    try:
        crs = pyproj.CRS.from_user_input(_LOCAL_WKT if is_local else given)
    except pyproj.exceptions.CRSError:
        raise OptionError(f"`{option}` {given} is not a CRS. Give a code such as EPSG:4326, WKT, or local.") from None
    if crs.is_compound:
        crs = crs.sub_crs_list[0]
    if len(crs.axis_info) > 2:
        crs = crs.to_2d()
    return crs


@lru_cache(_CACHED_GROUNDS)
def _unpickled(wkt: str) -> Ground:
    """A worker is sent the same CRS with every task, and setting up its transformation is slow."""
    return Ground(wkt)
