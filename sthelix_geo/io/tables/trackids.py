"""Which field tells point tracks apart. One is taken unasked only where it can mean nothing else."""

import re

import numpy as np
import pandas as pd

from sthelix_geo.errors import InputError, listed, warn
from sthelix_geo.io.tables.cells import NO_ID, RowIds, to_ids
from sthelix_geo.io.tables.table import Table
from sthelix_geo.options.inputs import TableOptions

_MOVERS = (
    "track|trip|traj|trajectory|journey|flight|voyage|storm|cyclone|object|obj|agent|target|ped|pedestrian|person|user"
    "|individual|animal|bird|collar|tag|vehicle|car|taxi|bus|ship|vessel|aircraft|device|buoy|drifter|float|particle"
)
_CLEAR_NAME = re.compile(
    rf"(?i)s?id|mmsi|icao24|callsign|(?:{_MOVERS})(?:[\W_]*(?:local[\W_])?(?:id|identifier|name|no|number))?"
)
_POSSIBLE_NAME = re.compile(r"(?i:(^|[\W_])(id|identifier|name|folder)$)|[a-z](Id|ID|Name)$")
_GPX_TRACK_FIELD = "track_fid"  # GDAL numbers the tracks of a GPX file in this field
_ASK_FOR_SINGLE = ("single", [True])

_MIN_FILLED_SHARE = 0.9  # an emptier field is not taken unasked, since its rows without an id would be left out
_SAMPLE_ROWS = 100_000  # enough to suggest a field, and few enough to try every field
_MAX_REPEATED_SHARE = 0.05  # a field that parts the tracks leaves few rows with the same id and time


def track_ids(table: Table, options: TableOptions) -> tuple[RowIds, str | None]:
    """The track of each row, and the field that says so, if there is one."""
    if options.id_field and len(table.fields):
        column = table.id_column(options.id_field)
        return to_ids(column), column.name
    one_track = RowIds.of_one_object(len(table.fields))
    if options.single:
        return one_track, None
    if _GPX_TRACK_FIELD in table.fields:
        return to_ids(_gpx_tracks(table)), _GPX_TRACK_FIELD
    candidates = id_candidates(table.fields)
    if not candidates:
        return one_track, None
    name = _only_clear_field(table, candidates)
    warn(f"{table.name}: the field {name} tells the tracks apart. `id_field` or `single` would change that.")
    return to_ids(table.fields[name]), name


def _gpx_tracks(table: Table) -> pd.Series:
    """Each file numbers its tracks from 0, so with several files the id has the file's name too."""
    tracks = table.fields[_GPX_TRACK_FIELD]
    if len(table.files) > 1:
        return table.file_names + "/" + tracks.astype(str).astype(object)
    return tracks


def _only_clear_field(table: Table, candidates: list[str]) -> str:
    fields = table.fields
    clear = [name for name in candidates if _is_clear(fields[name])]
    if len(clear) == 1:
        return clear[0]
    finest_first = sorted(clear, key=lambda name: -fields[name].nunique())
    raise InputError(
        f"{table.name}: {listed(clear or candidates)} may tell several tracks apart. Give the field that does as "
        "`id_field`, or `single` if all is one track.",
        asks=("id_field", finest_first) if clear else _ASK_FOR_SINGLE,
    )


def _is_clear(column: pd.Series) -> bool:
    if not _CLEAR_NAME.fullmatch(str(column.name)):
        return False
    has_id = to_ids(column).codes != NO_ID
    return has_id.mean() >= _MIN_FILLED_SHARE


def id_candidates(fields: pd.DataFrame) -> list[str]:
    """The fields that are named as ids and cut the rows into several groups. Those that cut alike count once."""
    clear = [name for name in fields if _CLEAR_NAME.fullmatch(name)]
    possible = [name for name in fields if name not in clear and _POSSIBLE_NAME.search(name)]
    field_of_grouping: dict[bytes, str] = {}
    for name in clear + possible:
        ids = to_ids(fields[name])
        filled = (ids.codes != NO_ID).sum()
        # Row numbers repeat too, where a row was saved twice. So a field whose name may mean a row number needs two
        # rows for each id on average. For a field that is named after a mover, one repeat is enough.
        may_number_rows = name not in clear or name.lower() == "id" or name.isupper()
        most_ids = filled / 2 if may_number_rows else filled - 1
        if 1 < len(ids.labels) <= most_ids:
            grouping, _ = pd.factorize(ids.codes)
            field_of_grouping.setdefault(grouping.tobytes(), name)
    return list(field_of_grouping.values())


def several_tracks_error(table: Table, rows: np.ndarray, time: np.ndarray) -> InputError:
    """The refusal of one track that is in two places at once. It names the fields that would part its ``rows``."""
    names = _parting_fields(table, rows[:_SAMPLE_ROWS], time[:_SAMPLE_ROWS])
    such_as = f" (such as {listed(names, most=3)})" if names else ""
    return InputError(
        f"{table.name} has points in different places at the same time, so it holds several tracks. Give `id_field`"
        f"{such_as}, or `single` to merge them.",
        asks=("id_field", names) if names else _ASK_FOR_SINGLE,
    )


def _parting_fields(table: Table, rows: np.ndarray, time: np.ndarray) -> list[str]:
    """The fields that would leave each track in one place at a time. Those that make the fewest tracks come first."""
    columns = {"file": table.file_names} if len(table.files) > 1 else {}
    columns.update(table.fields.items())
    track_counts = {}
    for name, column in columns.items():
        ids = to_ids(column.iloc[rows])
        if len(ids.labels) > len(rows) / 2:  # most of its tracks would be single fixes
            continue
        is_repeated = pd.MultiIndex.from_arrays([ids.codes, time]).duplicated()
        if is_repeated.mean() < _MAX_REPEATED_SHARE:
            track_counts[name] = len(ids.labels)
    return sorted(track_counts, key=lambda name: track_counts[name])
