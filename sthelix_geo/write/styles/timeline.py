"""What the styles need to know of a run's times."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd

from sthelix_geo.times import MISSING, to_micros

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SAMPLE = 20_000


@dataclass(frozen=True)
class Timeline:
    """The run's last time and its usual step, in microseconds."""

    last: int
    step: int

    @classmethod
    def of(cls, layers: Mapping[str, pd.DataFrame]) -> "Timeline":
        for name in ("outlines", *layers):
            for field in ("time", "t_end"):
                if len(times := _times(layers.get(name), field)):
                    steps = np.diff(pd.unique(np.sort(times[:_SAMPLE])))
                    return cls(int(times.max()), max(1000, int(np.median(steps))) if len(steps) else 10**6)
        return cls(0, 10**6)

    def after(self, field: str) -> str:
        """An expression for one step after a field's time."""
        return f'to_datetime("{field}") + make_interval(seconds:={self.step / 1e6:f})'

    @property
    def end(self) -> str:
        """An expression for when the run is over."""
        return f"to_datetime('{np.datetime64(self.last + self.step, 'us').astype('datetime64[ms]')}Z')"


def periods(layer: pd.DataFrame, most: int) -> list[tuple[str, str]]:
    """A label and a filter for spans of time that hold equally many of the layer's distinct times."""
    seconds, rows = np.unique(layer["t_s"].to_numpy(float), return_index=True)
    if not len(seconds):
        return [("", "")]
    times = [_EPOCH + timedelta(microseconds=int(t)) for t in to_micros(layer["time"].iloc[_ends(rows, most)])]
    starts = _starts(len(seconds), most)[1:-1]
    # Halfway between two times, so that the digits which a Shapefile drops move nothing across.
    borders = [repr(float(border)) for border in (seconds[starts - 1] + seconds[starts]) / 2]
    lower, upper = ["", *(f'"t_s" >= {b}' for b in borders)], [*(f'"t_s" < {b}' for b in borders), ""]
    form = _form((seconds[-1] - seconds[0]) / (len(borders) + 1), times)
    return [
        (" – ".join(dict.fromkeys(f"{time:{form}}" for time in span)), " AND ".join(filter(None, limits)))
        for span, limits in zip(zip(times[::2], times[1::2], strict=True), zip(lower, upper, strict=True), strict=True)
    ]


def _starts(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count, min(count, most) + 1).round().astype(int)


def _ends(rows: np.ndarray, most: int) -> np.ndarray:
    """The first and the last row of each period, in turn."""
    starts = _starts(len(rows), most)
    return rows[np.column_stack([starts[:-1], starts[1:] - 1]).ravel()]


def _form(period_s: float, times: list[datetime]) -> str:
    if 0 < period_s < 120:
        return "%H:%M:%S"
    if period_s > 20 * 86400:
        return "%Y-%m-%d"
    return "%H:%M" if times[0].date() == times[-1].date() else "%d %b %H:%M"


def _times(layer: pd.DataFrame | None, field: str) -> np.ndarray:
    if layer is None or field not in layer or layer[field].dtype.kind != "M":
        return np.zeros(0, np.int64)
    times = to_micros(layer[field])
    return times[times != MISSING]
