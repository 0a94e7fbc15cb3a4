"""What `describe` suggests: a CRS, a fill value, a threshold and a command. `build` takes none of them unasked."""

import os
import shlex
import warnings
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from sthelix_geo._core.units import FULL_TURN_DEG, HALF_TURN_DEG, QUARTER_TURN_DEG
from sthelix_geo.detect.fills import undeclared_nodata
from sthelix_geo.errors import SthelixWarning
from sthelix_geo.io.rasters.pixels import Frame
from sthelix_geo.io.sources import items_of
from sthelix_geo.io.tables.table import read_table
from sthelix_geo.options.durations import parse_duration
from sthelix_geo.options.inputs import TableOptions

NO_CRS_NOTE = "No CRS is stated. Put the true one in place of local, unless the data lie on a flat plane in metres."

# A larger sample would show rare values more surely, and make `describe` slower.
SAMPLED_FRAMES = 5
_SAMPLED_PIXELS = 500_000  # of each frame

# Coordinates are unlikely to be metres if they move by only millimetres, or lie far from their own origin.
_LEAST_STEP_M = 0.005
_ORIGIN_MARGIN_M = 10  # a scene may begin this much farther from its origin than it is wide

_ROUNDING_SHARE = 0.25  # the last digit of a threshold is worth at most this share of the gap between the two classes
_FILES_NAMED = 3  # a command names more files than this by a pattern, if one fits


class CrsSuggestion(NamedTuple):
    input_crs: str
    note: str


class ValueSample(NamedTuple):
    """The physical values of a few frames."""

    values: np.ndarray
    """An even selection of them."""
    value_range: tuple[float, float] | None
    """Of all their pixels. None if none holds data."""
    fill: float | None
    """A stored value that looks like a fill though it is not declared, and was left out."""


def suggest_crs(source: Any, on_local_plane: TableOptions) -> CrsSuggestion:
    """Whether the coordinates of a table without a CRS look like degrees or like metres."""
    xy = _finite_coordinates(source, on_local_plane)
    if not len(xy):
        return CrsSuggestion("local", NO_CRS_NOTE)
    west, south = xy.min(axis=0)
    east, north = xy.max(axis=0)
    found = f"No CRS is stated, and x runs from {west:.7g} to {east:.7g}, y from {south:.7g} to {north:.7g}."
    could_be_longitudes = west >= -HALF_TURN_DEG and east <= FULL_TURN_DEG
    could_be_latitudes = south >= -QUARTER_TURN_DEG and north <= QUARTER_TURN_DEG
    if not (could_be_longitudes and could_be_latitudes):
        advice = "Put the true CRS in place of local, unless that is a flat plane in metres."
        return CrsSuggestion("local", f"{found} {advice}")
    if _is_unlikely_as_metres(xy):
        advice = "They look like degrees, so EPSG:4326 is taken. If they are metres, put local."
        return CrsSuggestion("EPSG:4326", f"{found} {advice}")
    advice = "They are taken as metres on a flat plane. If they are degrees, put EPSG:4326 for local."
    return CrsSuggestion("local", f"{found} {advice}")


def _finite_coordinates(source: Any, options: TableOptions) -> np.ndarray:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SthelixWarning)  # they come again when the table is described
        table = read_table(source, options)
    xy = shapely.get_coordinates(table.geometry) if table.xy is None else table.xy
    return xy[np.isfinite(xy).all(axis=1)]


def _is_unlikely_as_metres(xy: np.ndarray) -> bool:
    steps = np.hypot(*np.diff(xy, axis=0).T)
    if steps.any() and np.median(steps[steps > 0]) < _LEAST_STEP_M:
        return True
    distance_from_origin = np.abs(xy).min(axis=0).max()
    width = np.ptp(xy, axis=0).max()
    return distance_from_origin > width + _ORIGIN_MARGIN_M


def sample_values(frames: list[Frame], find_fill: bool) -> ValueSample:
    """Read a few frames, evenly spread. With ``find_fill``, also look for a fill value that is not declared."""
    fill = None
    samples = []
    extremes = []
    for index in np.unique(np.linspace(0, len(frames) - 1, SAMPLED_FRAMES).astype(int)):
        pixels = frames[index].read()
        if find_fill and fill is None:
            fill = next(iter(undeclared_nodata(pixels)), None)
        stored = pixels.raw[pixels.with_fill(fill).seen()]
        stride = len(stored) // _SAMPLED_PIXELS + 1
        samples.append(stored[::stride].astype(float) * pixels.scale + pixels.offset)
        if len(stored):
            extremes.append(float(stored.min()) * pixels.scale + pixels.offset)
            extremes.append(float(stored.max()) * pixels.scale + pixels.offset)
    value_range = (min(extremes), max(extremes)) if extremes else None
    return ValueSample(np.concatenate(samples), value_range, fill)


def suggest_threshold(values: np.ndarray) -> float:
    """Otsu's threshold, which gives the greatest variance between the two classes, rounded as one would type it.

    >>> suggest_threshold(np.array([0, 0, 0, 1, 1, 39, 40, 41.0]))
    20.0
    """
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) == 1:
        return float(levels[0])
    # Element i is for the cut between the levels i and i + 1.
    count_below = np.cumsum(counts)[:-1]
    count_above = len(values) - count_below
    running_sums = np.cumsum(counts * (levels - levels[0]))
    sum_below = running_sums[:-1]
    sum_above = running_sums[-1] - sum_below
    gap_between_means = sum_above / count_above - sum_below / count_below
    best = np.argmax(count_below * count_above * gap_between_means**2)
    threshold = (levels[best] + levels[best + 1]) / 2
    decimals = -int(np.floor(np.log10(gap_between_means[best] * _ROUNDING_SHARE)))
    return float(round(threshold, decimals))


def suggest_command(source: Any, files: list[Path], options: dict[str, Any]) -> str:
    """The shell command that builds ``source``, which names the ``files``, into a file that does not exist yet."""
    words = ["sthelix", "build", *_input_words(source, files)]
    for name, value in options.items():
        words += _option_words(name, value)
    words += ["-o", _free_output_name()]
    return " ".join(map(_quoted, words))


def _input_words(source: Any, files: list[Path]) -> list[str]:
    names = [os.fspath(item) for item in items_of(source)]
    if len(names) > _FILES_NAMED:
        folder = files[0].parent
        pattern = f"*{files[0].suffix}"
        if set(folder.glob(pattern)) == set(files):
            names = [str(folder / pattern)]
    # A name that begins with a hyphen would be taken for a flag.
    return [os.curdir + os.sep + name if name.startswith("-") else name for name in names]


def _option_words(name: str, value: Any) -> list[str]:
    flag = "--" + name.replace("_", "-")
    if isinstance(value, bool):
        return [flag] if value else []
    if isinstance(value, timedelta):  # it would print as 0:05:00, which `build` does not read
        value = parse_duration(value)
    return [flag, f"{value:.10g}" if isinstance(value, float) else str(value)]


def _free_output_name() -> str:
    name = "helixes.gpkg"
    number = 1
    while Path(name).exists():
        number += 1
        name = f"helixes{number}.gpkg"
    return name


def _quoted(word: str) -> str:
    """The shells of Windows do not all know single quotes."""
    quoted = shlex.quote(word)
    return f'"{word}"' if os.name == "nt" and quoted != word else quoted
