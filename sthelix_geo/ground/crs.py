"""A coordinate reference system, and the way between it and the surface."""

import math
import warnings
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pyproj
import shapely

from sthelix_geo._core.ragged import owners
from sthelix_geo._core.units import FULL_TURN_DEG
from sthelix_geo.errors import InputError, OptionError
from sthelix_geo.ground.surface import RADIUS_M, Flat, Pair, Surface, for_proj

_LOCAL = 'LOCAL_CS["local",LOCAL_DATUM["local",32767],UNIT["metre",1],AXIS["Easting",EAST],AXIS["Northing",NORTH]]'


class Ground:
    """Coordinates in one CRS, x first. ``crs`` is anything that pyproj reads, or ``"local"``."""

    def __init__(self, crs: Any, option: str = "input_crs") -> None:
        try:
            self.crs = pyproj.CRS.from_user_input(_LOCAL if isinstance(crs, str) and crs.lower() == "local" else crs)
        except pyproj.exceptions.CRSError:
            raise OptionError(f"`{option}` {crs} is not a CRS. Give a code such as EPSG:4326, WKT, or local.") from None
        if self.crs.is_compound:
            self.crs = self.crs.sub_crs_list[0]
        if len(self.crs.axis_info) > 2:
            self.crs = self.crs.to_2d()
        self.local = self.crs.is_engineering and self.crs.name == "local"
        if not (self.local or self.crs.is_geographic or self.crs.is_projected):
            raise InputError(f"The CRS {self.crs.name} is not a map of the Earth. Give `{option}` a code, or local.")
        self.surface = Flat() if self.local else Surface()
        factor = self.crs.axis_info[0].unit_conversion_factor
        self.unit_m: float = factor * RADIUS_M if self.crs.is_geographic else factor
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
        return crs.name.lower() != "undefined geographic srs" and (crs.name == "local" or not crs.is_engineering)

    def for_output(self, crs: Any) -> "Ground":
        """The ground of the result: this one, unless the user gave another ``crs``."""
        other = self if crs is None else Ground(crs, "crs")
        if other.local != self.local:
            raise OptionError(f"{self.crs.name} coordinates cannot be turned into `crs` {crs}. Leave `crs` out.")
        return self if other == self else other

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ground) and (self is other or self.crs.equals(other.crs, ignore_axis_order=True))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.crs.to_wkt(),)

    @property
    def label(self) -> str:
        """A short name for messages."""
        code = self.crs.to_json_dict().get("id")
        if code:
            return f"{self.crs.name} ({code['authority']}:{code['code']})"
        operation = self.crs.coordinate_operation
        return operation.method_name if operation and self.crs.name in ("unknown", "undefined") else self.crs.name

    @cached_property
    def _transformer(self) -> pyproj.Transformer:
        try:
            return pyproj.Transformer.from_crs(self.crs, "EPSG:4326", always_xy=True)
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
        if self.local:  # beyond this lie fill values such as 1e20, at which a millimetre is lost in rounding
            return np.where(np.abs(lon) < 1e10, lon, np.nan), np.where(np.abs(lat) < 1e10, lat, np.nan)
        off = ~(np.isfinite(lon) & (np.abs(lat) <= 90 + 1e-6))
        if off.any() or (self.crs.is_geographic and (off := np.abs(lon) > 720).any()):
            lon, lat = np.where(off, np.nan, lon), np.where(off, np.nan, lat)
        return np.where(np.abs(lon) > 180, (lon + 180) % 360 - 180, lon), np.clip(lat, -90, 90)

    def lonlat(self, x: np.ndarray, y: np.ndarray) -> Pair:
        """Longitude and latitude on WGS 84."""
        lon, lat = self.try_lonlat(x, y)
        off = np.flatnonzero(~np.isfinite(lon + lat))
        if len(off):
            raise InputError(
                f"The point ({x[off[0]]:.10g}, {y[off[0]]:.10g}) is not on the Earth in {self.label}. Check that x and "
                "y are not swapped, and give the true CRS as `input_crs`."
            )
        return lon, lat

    def xy(self, lon: np.ndarray, lat: np.ndarray) -> Pair:
        """Coordinates in this CRS."""
        x, y = self._transform(lon, lat, "INVERSE")
        off = np.flatnonzero(~np.isfinite(x + y))
        if len(off):
            raise OptionError(
                f"{self.label} cannot show longitude {lon[off[0]]:.3f}, latitude {lat[off[0]]:.3f}. Choose another "
                "`crs`, such as EPSG:4326."
            )
        return x, y

    @cached_property
    def period(self) -> float:
        """How far x runs before the world repeats: 360 in degrees, 40,075 km in Mercator, and 0 if it never does."""
        if self.crs.is_geographic:
            return round(2 * math.pi * RADIUS_M / self.unit_m, 6)
        if self.local:
            return 0.0
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            x, y = self._transform(np.tile([5.0, 95, -175, -85], 2), np.repeat([0.0, 50], 4), "INVERSE")
            cylindrical = np.isfinite(x).all() and np.allclose(x[:4], x[4:]) and np.allclose(y[4:], y[4])
        return 4 * float(np.median(np.abs(x[:4] - np.roll(x[:4], 1)))) if cylindrical else 0.0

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
        return x - self.period * np.round((x - to) / self.period) if self.period else x

    def unbroken(self, x: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """``x`` of many lines, each running past the seam rather than jumping across the map."""
        if not self.period or not len(x):
            return x
        turns = np.concatenate([[0], np.cumsum(np.round(np.diff(x) / self.period))])
        return x - self.period * (turns - turns[offsets[owners(offsets)]])

    def convert(self, geometries: np.ndarray, source: "Ground") -> np.ndarray:
        """2-D geometries in the CRS of ``source``, in this one. Long edges keep their course."""
        from sthelix_geo.ground.seams import mend

        if source == self or not len(geometries):
            return geometries
        if source.local or self.local:
            raise InputError(f"Inputs in {source.label} and {self.label} cannot be combined. Give them one CRS.")
        west, south, east, north = shapely.bounds(geometries).T
        step = source.straight_step(np.nan_to_num(np.hypot(east - west, north - south)))
        moved = shapely.transform(
            shapely.segmentize(geometries, step), lambda xy: np.column_stack(self.xy(*source.lonlat(*xy.T)))
        )
        polygonal = shapely.get_dimensions(moved) == 2
        moved[polygonal] = mend(moved[polygonal], self)[0]
        return moved

    def straight_step(self, size: np.ndarray) -> np.ndarray:
        """The longest edge, in an outline of each size, that is straight in any projection to a part in 10,000."""
        if self.local:
            return np.full(len(size), np.inf)
        return np.maximum(np.sqrt(size * 1000 / self.unit_m), np.maximum(size / 2000, 1 / self.unit_m))


@lru_cache(16)
def _unpickled(wkt: str) -> Ground:
    """A worker is sent the same CRS with every task, and setting up its transformation is slow."""
    return Ground(wkt)
