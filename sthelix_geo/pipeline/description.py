"""`describe`: what an input holds, and how to build it."""

import os
import shlex
import textwrap
import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.times import span_text, time_text, to_micros, to_stamps
from sthelix_geo.detect.mask import undeclared_nodata
from sthelix_geo.errors import InputError, SthelixWarning, counted, listed
from sthelix_geo.io.rasters.frames import open_frames
from sthelix_geo.io.sources import expand, holds_frames, is_path
from sthelix_geo.io.tables.fields import time_candidates
from sthelix_geo.io.tables.points import read_points
from sthelix_geo.io.tables.polygons import read_outlines
from sthelix_geo.io.tables.table import read_table
from sthelix_geo.io.tables.trackids import id_candidates
from sthelix_geo.options import keywords_from
from sthelix_geo.options.helixes import ReadOptions
from sthelix_geo.summary import length_text

_SAMPLED_FRAMES, _SAMPLED_PIXELS = 5, 500_000
_WHY = {
    "input_crs": "No CRS is stated. Put the true one in place of local, unless the data lie on a flat plane in metres.",
    "step": "No times are stated. Put the true `step` in place of 1h, and add `start`.",
    "single": "All points are taken as one track. If a field tells several apart, give it as `id_field` instead.",
}


@dataclass(repr=False)
class Description:
    """What an input holds. ``options`` are those with which `build` would read it, and ``notes`` what to check."""

    kind: str  # "frames", "outlines" or "points"
    size: str
    crs: Any
    crs_label: str
    times: pd.DatetimeIndex
    fields: list[str]
    value_range: tuple[float, float] | None = None
    unit: str = ""
    threshold: float | None = None
    options: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    command: str = ""

    def __repr__(self) -> str:
        lines = {self.kind.capitalize(): self.size, "CRS": self.crs_label, "Times": self._times()}
        lines["Variable" if self.kind == "frames" else "Fields"] = listed(self.fields, 200)
        if self.value_range:
            lines["Values"] = f"{self.value_range[0]:.6g} to {self.value_range[1]:.6g} {self.unit}"
        if self.threshold is not None:
            lines["Threshold"] = (
                f"{self.threshold:g} is suggested: it best parts high values from low. Your field may have its own."
            )
        rows = [*lines.items(), *(("Check", note) for note in self.notes)]
        text = [
            textwrap.fill(value, 110, initial_indent=f"{key:<11}", subsequent_indent=" " * 11) for key, value in rows
        ]
        return "\n".join([*filter(None, text), *(["", "To build it:", self.command] if self.command else [])])

    def _times(self) -> str:
        micros = to_micros(self.times)
        if len(micros) < 2:
            return f"{time_text(micros[0])} UTC" if len(micros) else "none"
        steps = np.diff(micros) / 1e6
        longest = f" and at most {span_text(steps.max())}" if steps.max() > 1.5 * np.median(steps) else ""
        ends = f"from {time_text(micros[0])} to {time_text(micros[-1])} UTC"
        return f"{len(micros):,} {ends}, usually {span_text(float(np.median(steps)))} apart{longest}"


@keywords_from(ReadOptions)
def describe(source: Any, **options: Any) -> Description:
    """Tell an input's times, CRS, fields or variable and range of values, and suggest a threshold.

    Where `build` would ask for an option, this takes the likeliest value, and says so in its notes.
    """
    options, notes = {name: value for name, value in options.items() if value is not None}, []
    files = expand(source) if is_path(source) else []
    look = _frames if holds_frames(source, files, False) else _table
    while True:
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", SthelixWarning)
                found = look(files or source, ReadOptions.parse(options))
            break
        except InputError as error:
            name, values = error.asks or ("", ())
            if not values or (name in options and name != "level") or options.get(name) == values[0]:
                raise
            note = _WHY.get(name) or f"`{name}` could be {listed(values, 40)}. The first is taken here."
            options[name] = values[0]
            if name == "input_crs" and look is _table:
                options[name], note = _likely_crs(files or source, ReadOptions.parse(options))
            elif name == "time_unit":
                note += " Add `start` to give the numbers a date."
            notes.append(note)
    notes += [str(warning.message) for warning in caught if warning.category is SthelixWarning]
    options |= found.options
    command = _command(source, files, options) if files else ""
    return replace(found, options=options, notes=notes + found.notes, command=command)


def _likely_crs(source: Any, local: ReadOptions) -> tuple[str, str]:
    """What coordinates without a CRS look like. This is only ever a suggestion: `build` takes none unasked."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SthelixWarning)
        table = read_table(source, local)
    xy = shapely.get_coordinates(table.geometry) if table.xy is None else table.xy
    if not len(xy := xy[np.isfinite(xy).all(axis=1)]):
        return "local", _WHY["input_crs"]
    low, high = xy.min(axis=0), xy.max(axis=0)
    found = f"No CRS is stated, and x runs from {low[0]:.7g} to {high[0]:.7g}, y from {low[1]:.7g} to {high[1]:.7g}."
    if low[0] < -180 or high[0] > 360 or low[1] < -90 or high[1] > 90:
        return "local", f"{found} Put the true CRS in place of local, unless that is a flat plane in metres."
    # As metres, these would be steps of millimetres, or a small scene far from its own origin.
    steps = np.hypot(*np.diff(xy, axis=0).T)
    if (steps.any() and np.median(steps[steps > 0]) < 0.005) or np.abs(xy).min(axis=0).max() > max(high - low) + 10:
        return "EPSG:4326", f"{found} They look like degrees, so EPSG:4326 is taken. If they are metres, put local."
    return "local", f"{found} They are taken as metres on a flat plane. If they are degrees, put EPSG:4326 for local."


def _command(source: Any, files: list[Path], options: dict[str, Any]) -> str:
    given = [os.fspath(item) for item in (source if isinstance(source, list | tuple) else [source])]
    if (
        len(given) > 3
        and len(pattern := sorted(files[0].parent.glob("*" + files[0].suffix))) == len(files)
        and set(pattern) == set(files)
    ):
        given = [str(files[0].with_name("*" + files[0].suffix))]
    words = ["sthelix", "build", *(os.curdir + os.sep + name if name.startswith("-") else name for name in given)]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        words += (
            [flag] * value
            if isinstance(value, bool)
            else [flag, f"{value:.10g}" if isinstance(value, float) else str(value)]
        )
    output = next(name for n in range(1, 10**6) if not Path(name := f"helixes{n if n > 1 else ''}.gpkg").exists())
    return " ".join(map(_quoted, [*words, "-o", output]))


def _quoted(word: str) -> str:
    quoted = shlex.quote(word)
    return f'"{word}"' if os.name == "nt" and quoted != word else quoted


def _table(source: Any, options: ReadOptions) -> Description:
    table = read_table(source, options)
    fields, notes = list(table.fields), []
    if table.holds_points:
        fixes = read_points(table, options)
        kind, times = "points", fixes.time
        size = f"{counted(len(times), 'fix', 'fixes')} in {counted(len(fixes.ids), 'track')}"
    else:
        kind, times = "outlines", read_outlines(table, options).table["time"].to_numpy()
        size = counted(len(times), "outline")
        if not (options.id_field or options.single) and (names := id_candidates(table.fields)):
            notes.append(
                f"Outlines will be tracked. If {listed(names)} tells the objects apart, give it as `id_field`."
            )
    dated = options.time_field or (not options.step and next(iter(time_candidates(table.fields, options)), None))
    fields = [f"{name} (the time)" if name == dated else name for name in fields]
    return Description(
        kind, size, table.ground.crs, table.ground.label, to_stamps(np.unique(times)), fields, notes=notes
    )


def _frames(source: Any, options: ReadOptions) -> Description:
    frames = open_frames(source, options)
    grid, values, ends, fill = frames[0].grid, [], [], None
    for index in np.unique(np.linspace(0, len(frames) - 1, _SAMPLED_FRAMES).astype(int)):
        pixels = frames[index].read()
        if fill is None and options.nodata is None:
            fill = next(iter(undeclared_nodata(pixels)), None)
        seen = pixels.raw[replace(pixels, fills=(*pixels.fills, *([] if fill is None else [fill]))).seen()]
        values.append(seen[:: len(seen) // _SAMPLED_PIXELS + 1].astype(float) * pixels.scale + pixels.offset)
        ends += [float(end(seen)) * pixels.scale + pixels.offset for end in (np.min, np.max) if len(seen)]
    side = grid.pixel_sizes(np.array([grid.shape[1] / 2]), np.array([grid.shape[0] / 2]))[0][0]
    size = f"{len(frames):,} of {grid.shape[1]:,} × {grid.shape[0]:,} pixels, each up to {length_text(side)} wide"
    times, variables = to_stamps(np.array([frame.time for frame in frames])), list(filter(None, [frames[0].variable]))
    found = Description("frames", size, grid.ground.crs, grid.ground.label, times, variables, unit=frames[0].unit)
    if fill is not None:
        found.options["nodata"] = fill
        found.notes.append(
            f"The value {fill:.10g} looks like a fill, and is taken as `nodata`, though no file says so."
        )
    if ends:
        found.value_range, found.threshold = (min(ends), max(ends)), suggest_threshold(np.concatenate(values))
        found.options["threshold"] = found.threshold
        if len(frames) > _SAMPLED_FRAMES:
            found.notes.append(f"The values are those of {_SAMPLED_FRAMES} frames, evenly spread.")
    else:
        found.options["threshold"] = 1.0
        found.notes.append("Every pixel that was looked at is nodata, so the `threshold` of 1 is only a stand-in.")
    return found


def suggest_threshold(values: np.ndarray) -> float:
    """Otsu's threshold, rounded to a figure that one would type.

    >>> suggest_threshold(np.array([0, 0, 0, 1, 1, 39, 40, 41.0]))
    20.0
    """
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) == 1:
        return float(levels[0])
    below, sums = np.cumsum(counts)[:-1], np.cumsum(counts * (levels - levels[0]))
    gap = (sums[-1] - sums[:-1]) / (len(values) - below) - sums[:-1] / below
    best = np.argmax(below * (len(values) - below) * gap**2)
    middle = (levels[best] + levels[best + 1]) / 2
    return float(round(middle, -int(np.floor(np.log10(gap[best] / 4)))))
