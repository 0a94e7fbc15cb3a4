"""Rows of times and positions as layers whose Z is time, and the columns that those layers share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd

from sthelix_geo._core.times import to_stamps
from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.ground import Ground, spacetime
from sthelix_geo.ground.surface import azimuth
from sthelix_geo.movement.array_columns import LAT, LON, TIME
from sthelix_geo.options.inputs import OutputOptions
from sthelix_geo.schema import Layer
from sthelix_geo.schema.dataframes import TEXT, make_layer

if TYPE_CHECKING:
    from sthelix_geo.io.tables.points import Fixes

NULL_CODE = -1  # what `text_column` turns into null


@dataclass(frozen=True)
class Canvas:
    """The CRS of a result, and how its time becomes Z. Its methods take rows that begin with TIME, LON and LAT."""

    ground: Ground
    epoch_us: int
    z_per_s: float

    @classmethod
    def for_fixes(cls, fixes: "Fixes", options: OutputOptions) -> "Canvas":
        """The canvas whose time begins at the first of the fixes."""
        first_us = last_us = 0
        if len(fixes.time):
            first_us = int(fixes.time.min())
            last_us = int(fixes.time.max())
        duration_s = (last_us - first_us) / MICROS_PER_S
        z_per_s = options.z_scale or spacetime.default_z_per_s(fixes.ground, fixes.lon, fixes.lat, duration_s)
        return cls(fixes.ground.for_output(options.crs), first_us, z_per_s)

    def meta(self) -> dict[str, Any]:
        """What a result stores so that its Z can be read as time."""
        return {"epoch_us": self.epoch_us, "z_per_s": self.z_per_s}

    def seconds(self, time: np.ndarray) -> np.ndarray:
        """Times as seconds since the epoch."""
        return (time - self.epoch_us) / MICROS_PER_S

    def span_columns(self, rows: np.ndarray, offsets: np.ndarray) -> dict[str, Any]:
        """The fields that say when each group of rows begins and ends."""
        start = rows[offsets[:-1], TIME]
        end = rows[offsets[1:] - 1, TIME]
        return {
            "t_start": time_column(start),
            "t_end": time_column(end),
            "t_s": self.seconds(start),
            "duration_s": (end - start) / MICROS_PER_S,
        }

    def line_layer(
        self, layer: Layer, columns: Mapping[str, Any], rows: np.ndarray, offsets: np.ndarray
    ) -> gpd.GeoDataFrame:
        """A layer with a line through each group of rows."""
        x, y, z = self._coordinates(rows)
        lines = spacetime.lines(self.ground, x, y, z, offsets)
        return self._layer(layer, columns, lines)

    def point_layer(self, layer: Layer, columns: Mapping[str, Any], rows: np.ndarray) -> gpd.GeoDataFrame:
        """A layer with a point for each row."""
        x, y, z = self._coordinates(rows)
        return self._layer(layer, columns, spacetime.points(x, y, z))

    def _layer(self, layer: Layer, columns: Mapping[str, Any], geometry: np.ndarray) -> gpd.GeoDataFrame:
        # Ids get the type that pandas infers, which files record. In a layer with no rows, text ids stay objects.
        ids = {field.name: pd.Series(columns[field.name]) for field in layer.fields if field.type == "id"}
        return make_layer(layer, {**columns, **ids}, geometry, self.ground.crs)

    def _coordinates(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        x, y = self.ground.xy(rows[:, LON], rows[:, LAT])
        z = self.seconds(rows[:, TIME]) * self.z_per_s
        return x, y, z


def time_column(time: np.ndarray) -> pd.DatetimeIndex:
    """Timestamps from microseconds that are held as floats."""
    return to_stamps(np.round(time).astype(np.int64))


def text_column(choices: Sequence[str], codes: np.ndarray) -> Any:
    """The choice that each code stands for, or null for `NULL_CODE`."""
    texts = pd.Series([*choices, None], dtype=TEXT)
    return texts.array.take(codes.astype(int))


def heading_column(vectors: np.ndarray) -> np.ndarray:
    """The azimuths of vectors given as north + i·east. One of no length has none."""
    return np.where(vectors != 0, azimuth(np.angle(vectors, deg=True)), np.nan)


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """The quotient, or NaN where the denominator is not positive."""
    return numerator / np.where(denominator > 0, denominator, np.nan)
