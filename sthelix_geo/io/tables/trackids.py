"""Which field tells point tracks apart. One is taken unasked only where it can mean nothing else."""

import re

import numpy as np
import pandas as pd

from sthelix_geo.errors import InputError, listed, warn
from sthelix_geo.io.tables.cells import to_ids
from sthelix_geo.io.tables.table import Table
from sthelix_geo.options.inputs import TableOptions

_MOVERS = (
    "track|trip|traj|trajectory|journey|flight|voyage|storm|cyclone|object|obj|agent|target|ped|pedestrian|person|user"
    "|individual|animal|bird|collar|tag|vehicle|car|taxi|bus|ship|vessel|aircraft|device|buoy|drifter|float|particle"
)
_CLEAR = re.compile(
    rf"(?i)s?id|mmsi|icao24|callsign|(?:{_MOVERS})(?:[\W_]*(?:local[\W_])?(?:id|identifier|name|no|number))?"
)
_POSSIBLE = re.compile(r"(?i:(^|[\W_])(id|identifier|name|folder)$)|[a-z](Id|ID|Name)$")
_FILLED = 0.9


def track_ids(table: Table, options: TableOptions) -> tuple[np.ndarray, np.ndarray, str | None]:
    """Each row's place among the ids, those ids, and their field."""
    fields, name = table.fields, None
    if options.id_field and len(fields):
        return *to_ids(table.id_column(options.id_field)), table.id_column(options.id_field).name
    if not options.single and "track_fid" in fields:  # GPX: each track of each file
        tracks = fields["track_fid"]
        if len(table.files) > 1:
            tracks = table.file_names + "/" + tracks.astype(str).astype(object)
        return *to_ids(tracks), "track_fid"
    if not options.single and (names := id_candidates(fields)):
        clear = [name for name in names if _is_clear(fields[name])]
        if len(clear) != 1:
            raise InputError(
                f"{table.name}: {listed(clear or names)} may tell several tracks apart. Give the field that does as "
                "`id_field`, or `single` if all is one track.",
                asks=("id_field", sorted(clear, key=lambda name: -fields[name].nunique()))
                if clear
                else ("single", [True]),
            )
        name = clear[0]
        warn(f"{table.name}: the field {name} tells the tracks apart. `id_field` or `single` would change that.")
        return *to_ids(fields[name]), name
    return np.zeros(len(fields), np.int64), np.ones(1, np.int64), None


def _is_clear(column: pd.Series) -> bool:
    return bool(_CLEAR.fullmatch(str(column.name))) and (to_ids(column)[0] >= 0).mean() >= _FILLED


def id_candidates(fields: pd.DataFrame) -> list[str]:
    """The fields that are named as ids and cut the rows into several groups. Those that cut alike count once."""
    found: dict[bytes, str] = {}
    for name in sorted(fields, key=lambda name: not _CLEAR.fullmatch(name)):
        if _CLEAR.fullmatch(name) or _POSSIBLE.search(name):
            ranks, ids = to_ids(fields[name])
            filled = (ranks >= 0).sum()
            # Row numbers repeat too, where a row was saved twice.
            most = filled - 1 if _CLEAR.fullmatch(name) and name.lower() != "id" and not name.isupper() else filled / 2
            if 1 < len(ids) <= most:
                found.setdefault(pd.factorize(ranks)[0].tobytes(), name)
    return list(found.values())


def several_tracks(table: Table, rows: np.ndarray, time: np.ndarray) -> InputError:
    """The refusal of one track that is in two places at once. It names the fields that would part its ``rows``."""
    columns = {name: table.fields[name] for name in table.fields}
    columns = ({"file": table.file_names} if len(table.files) > 1 else {}) | columns
    counts = {}
    for name, column in columns.items():
        codes, ids = to_ids(column.iloc[rows[:100_000]])
        if len(ids) <= len(codes) / 2 and pd.MultiIndex.from_arrays([codes, time[:100_000]]).duplicated().mean() < 0.05:
            counts[name] = len(ids)
    names = sorted(counts, key=counts.__getitem__)
    return InputError(
        f"{table.name} has points in different places at the same time, so it holds several tracks. Give `id_field`"
        f"{f' (such as {listed(names, 3)})' if names else ''}, or `single` to merge them.",
        asks=("id_field", names) if names else ("single", [True]),
    )
