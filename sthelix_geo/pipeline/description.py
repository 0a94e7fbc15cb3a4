"""`describe`: what an input holds, and how to build it."""

import textwrap
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from sthelix_geo._core.times import span_text, time_text, to_micros, to_stamps
from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.errors import InputError, SthelixWarning, counted, listed
from sthelix_geo.ground.grid import Grid
from sthelix_geo.io.rasters.frames import open_frames
from sthelix_geo.io.sources import expand, holds_frames, is_path
from sthelix_geo.io.tables.points import read_points
from sthelix_geo.io.tables.polygons import read_outlines
from sthelix_geo.io.tables.table import Table, read_table
from sthelix_geo.io.tables.timefields import time_candidates
from sthelix_geo.io.tables.trackids import id_candidates
from sthelix_geo.options import keywords_from
from sthelix_geo.options.helixes import ReadOptions
from sthelix_geo.options.scopes import InputKind
from sthelix_geo.pipeline.suggestions import (
    NO_CRS_NOTE,
    SAMPLED_FRAMES,
    sample_values,
    suggest_command,
    suggest_crs,
    suggest_threshold,
)
from sthelix_geo.summary import length_text

_LINE_CHARACTERS = 110
_LABEL_CHARACTERS = 11
_FIELDS_LISTED = 200
_CHOICES_LISTED = 40
_GAP_STEPS = 1.5  # a step longer than this many usual steps is mentioned: one missing frame makes two

# The notes on options for which the value taken is only a stand-in.
_STAND_IN_NOTES = {
    "input_crs": NO_CRS_NOTE,
    "step": "No times are stated. Put the true `step` in place of 1h, and add `start`.",
    "single": "All points are taken as one track. If a field tells several apart, give it as `id_field` instead.",
}


@dataclass(repr=False)
class Description:
    """What an input holds, and how to build it. `describe` returns one, and printing it gives a short report.

    Attributes
    ----------
    kind : str
        ``"frames"``, ``"outlines"`` or ``"points"``.
    size : str
        How much the input holds, in words.
    crs : pyproj.CRS
        The CRS in which it is read.
    crs_label : str
        A short name for that CRS.
    times : pandas.DatetimeIndex
        Its distinct times in order, in UTC.
    fields : list of str
        The fields of a table, with the time marked, or the variable of frames.
    value_range : tuple of float or None
        The least and the greatest physical value in a sample of the frames.
    unit : str
        The unit of those values, if the input states one.
    threshold : float or None
        The value that best parts the high values of the frames from the low.
    options : dict
        The options with which `build` would read the input: those given, and those assumed.
    notes : list of str
        What was assumed or left out, and should be checked.
    command : str
        A shell command that builds the input. It is empty for a source in memory.
    """

    kind: str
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
        lines = [_labelled(label, text) for label, text in self._rows() if text]
        if self.command:
            lines += ["", "To build it:", self.command]
        return "\n".join(lines)

    def _rows(self) -> list[tuple[str, str]]:
        """The label and the text of each row of the report."""
        rows = [
            (self.kind.capitalize(), self.size),
            ("CRS", self.crs_label),
            ("Times", _times_text(to_micros(self.times))),
            ("Variable" if self.kind == "frames" else "Fields", listed(self.fields, _FIELDS_LISTED)),
        ]
        if self.value_range:
            lowest, highest = self.value_range
            rows.append(("Values", f"{lowest:.6g} to {highest:.6g} {self.unit}"))
        if self.threshold is not None:
            advice = "it best parts high values from low. Your field may have its own."
            rows.append(("Threshold", f"{self.threshold:g} is suggested: {advice}"))
        return rows + [("Check", note) for note in self.notes]


def _labelled(label: str, text: str) -> str:
    return textwrap.fill(
        text,
        _LINE_CHARACTERS,
        initial_indent=label.ljust(_LABEL_CHARACTERS),
        subsequent_indent=" " * _LABEL_CHARACTERS,
    )


def _times_text(micros: np.ndarray) -> str:
    if len(micros) == 0:
        return "none"
    if len(micros) == 1:
        return f"{time_text(micros[0])} UTC"
    steps_s = np.diff(micros) / MICROS_PER_S
    usual_s = float(np.median(steps_s))
    period = f"from {time_text(micros[0])} to {time_text(micros[-1])} UTC"
    text = f"{len(micros):,} {period}, usually {span_text(usual_s)} apart"
    if steps_s.max() > _GAP_STEPS * usual_s:
        text += f" and at most {span_text(steps_s.max())}"
    return text


@keywords_from(ReadOptions)
def describe(source: Any, **options: Any) -> Description:
    """Tell an input's times, CRS, fields or variable and range of values, and suggest a threshold.

    Where `build` would ask for an option, this takes the likeliest value, and says so in its notes.

    Parameters
    ----------
    source : path, list of paths, DataFrame, fiona collection or xarray object
        Anything that `build` reads. A path may be a file, a folder or a pattern.

    Returns
    -------
    Description
        What was found, with the options and the command that build it.

    Examples
    --------
    >>> import pandas as pd
    >>> fixes = pd.DataFrame({"t_s": [0, 60], "lon": [24.94, 24.95], "lat": [60.17, 60.17]})
    >>> found = describe(fixes)
    >>> found.kind, found.size, found.options
    ('points', '2 fixes in 1 track', {'time_unit': 's'})
    """
    given = {name: value for name, value in options.items() if value is not None}
    files = expand(source) if is_path(source) else []
    is_frames = holds_frames(source, files, threshold_given=False)
    description = _describe_by_assuming(files or source, given, is_frames)
    if files:
        description.command = suggest_command(source, files, description.options)
    return description


def _describe_by_assuming(source: Any, options: dict[str, Any], is_frames: bool) -> Description:
    """Read the source again and again, each time with the option that the last refusal asked for."""
    read = _describe_frames if is_frames else _describe_table
    assumptions = []
    while True:
        try:
            description = _with_warnings_as_notes(read, source, ReadOptions.parse(options))
        except InputError as error:
            name, choices = error.asks or ("", ())
            if not choices or not _may_assume(name, choices[0], options):
                raise
            options = options | {name: choices[0]}
            if name == "input_crs" and not is_frames:
                options[name], note = suggest_crs(source, ReadOptions.parse(options))
            else:
                note = _assumption_note(name, choices)
            assumptions.append(note)
        else:
            return replace(description, options=options | description.options, notes=assumptions + description.notes)


def _may_assume(name: str, value: Any, options: dict[str, Any]) -> bool:
    """An option is never changed once it has a value. Only ``level`` grows, by one axis at a time."""
    if name == "level":
        return options.get(name) != value
    return name not in options


def _assumption_note(name: str, choices: Any) -> str:
    if name in _STAND_IN_NOTES:
        return _STAND_IN_NOTES[name]
    note = f"`{name}` could be {listed(choices, _CHOICES_LISTED)}. The first is taken here."
    if name == "time_unit":
        note += " Add `start` to give the numbers a date."
    return note


def _with_warnings_as_notes(
    read: Callable[[Any, ReadOptions], Description], source: Any, options: ReadOptions
) -> Description:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SthelixWarning)
        description = read(source, options)
    warned = [str(warning.message) for warning in caught if warning.category is SthelixWarning]
    return replace(description, notes=warned + description.notes)


def _describe_table(source: Any, options: ReadOptions) -> Description:
    table = read_table(source, options)
    kind = _kind_of_table(table, options)
    options.refuse_inapplicable(kind)
    if kind is InputKind.POINTS:
        fixes = read_points(table, options)
        times = fixes.time
        size = f"{counted(len(times), 'fix', 'fixes')} in {counted(len(fixes.ids), 'track')}"
    else:
        times = read_outlines(table, options).table["time"].to_numpy()
        size = counted(len(times), "outline")
    time_field = _time_field(table, options)
    return Description(
        kind="points" if kind is InputKind.POINTS else "outlines",
        size=size,
        crs=table.ground.crs,
        crs_label=table.ground.label,
        times=to_stamps(np.unique(times)),
        fields=[f"{name} (the time)" if name == time_field else name for name in table.fields],
        notes=_notes_on_tracking(table) if kind is InputKind.OUTLINES else [],
    )


def _kind_of_table(table: Table, options: ReadOptions) -> InputKind:
    if table.holds_points:
        return InputKind.POINTS
    return InputKind.OUTLINES_WITH_IDS if options.id_field or options.single else InputKind.OUTLINES


def _time_field(table: Table, options: ReadOptions) -> str | None:
    if options.time_field or options.step:
        return options.time_field
    candidates = time_candidates(table.fields, options)
    return candidates[0] if candidates else None


def _notes_on_tracking(table: Table) -> list[str]:
    names = id_candidates(table.fields)
    if not names:
        return []
    return [f"Outlines will be tracked. If {listed(names)} tells the objects apart, give it as `id_field`."]


def _describe_frames(source: Any, options: ReadOptions) -> Description:
    options.refuse_inapplicable(InputKind.FRAMES)
    frames = open_frames(source, options)
    first = frames[0]
    sample = sample_values(frames, find_fill=options.nodata is None)
    description = Description(
        kind="frames",
        size=_frames_text(len(frames), first.grid),
        crs=first.grid.ground.crs,
        crs_label=first.grid.ground.label,
        times=to_stamps(np.array([frame.time for frame in frames])),
        fields=[first.variable] if first.variable else [],
        value_range=sample.value_range,
        unit=first.unit,
    )
    if sample.fill is not None:
        description.options["nodata"] = sample.fill
        description.notes.append(
            f"The value {sample.fill:.10g} looks like a fill, and is taken as `nodata`, though no file says so."
        )
    if sample.value_range is None:
        description.options["threshold"] = 1.0
        description.notes.append(
            "Every pixel that was looked at is nodata, so the `threshold` of 1 is only a stand-in."
        )
        return description
    description.threshold = suggest_threshold(sample.values)
    description.options["threshold"] = description.threshold
    if len(frames) > SAMPLED_FRAMES:
        description.notes.append(f"The values are those of {SAMPLED_FRAMES} frames, evenly spread.")
    return description


def _frames_text(count: int, grid: Grid) -> str:
    """The size of the frames, and of the pixel in their middle."""
    height, width = grid.shape
    longest_sides = grid.pixel_sizes(np.array([width / 2]), np.array([height / 2]))[0]
    return f"{count:,} of {width:,} × {height:,} pixels, each up to {length_text(longest_sides[0])} wide"
