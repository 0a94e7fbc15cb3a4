"""What the styles need to know of a run's times."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sthelix_geo._core.times import MISSING, to_micros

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
    numeric = layer["t_s"].dtype.kind in "iuf" and layer["t_s"].notna().all()
    if not (len(layer) and numeric and len(_times(layer, "time")) == len(layer)):
        return [("", "")]
    seconds, rows = np.unique(layer["t_s"].to_numpy(float), return_index=True)
    times = to_micros(layer["time"].iloc[_ends(rows, most)])
    starts = _starts(len(seconds), most)[1:-1]
    # Halfway between two times, so that the digits which a Shapefile drops move nothing across.
    borders = [repr(float(border)) for border in (seconds[starts - 1] + seconds[starts]) / 2]
    lower, upper = ["", *(f'"t_s" >= {b}' for b in borders)], [*(f'"t_s" < {b}' for b in borders), ""]
    texts = _texts(times, (seconds[-1] - seconds[0]) / (len(borders) + 1))
    return [
        (_label(*span), " AND ".join(filter(None, limits)))
        for span, limits in zip(zip(texts[::2], texts[1::2], strict=True), zip(lower, upper, strict=True), strict=True)
    ]


def _label(first: str, last: str) -> str:
    """
    >>> _label("2022-04-19 23:49", "2022-04-20 02:49"), _label("12:00", "12:00")
    ('2022-04-19 23:49 – 04-20 02:49', '12:00')
    """
    return first if first == last else f"{first} – {last.removeprefix(first[:5]) if ' ' in first else last}"


def _starts(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count, min(count, most) + 1).round().astype(int)


def _ends(rows: np.ndarray, most: int) -> np.ndarray:
    """The first and the last row of each period, in turn."""
    starts = _starts(len(rows), most)
    return rows[np.column_stack([starts[:-1], starts[1:] - 1]).ravel()]


def _texts(micros: np.ndarray, period_s: float) -> list[str]:
    """Times with no more detail than tells the periods apart, and without the date if they all share it."""
    unit = "ms" if 0 < period_s < 2 else "s" if 0 < period_s < 120 else "D" if period_s > 20 * 86400 else "m"
    parts = [str(time).partition("T") for time in micros.view("datetime64[us]").astype(f"datetime64[{unit}]")]
    return [clock if parts[0][0] == parts[-1][0] else f"{day} {clock}".strip() for day, _, clock in parts]


def _times(layer: pd.DataFrame | None, field: str) -> np.ndarray:
    if layer is None or field not in layer or layer[field].dtype.kind != "M":
        return np.zeros(0, np.int64)
    times = to_micros(layer[field])
    return times[times != MISSING]
