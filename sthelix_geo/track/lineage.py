"""Splits and merges: their table, dating a merge from first contact, and marking the outlines that they changed."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.shapes.repair import as_multipolygons
from sthelix_geo.detect.snapshot import only_lines
from sthelix_geo.schema.outline_table import COLUMNS, combine_measures

SPLIT = "split"
MERGE = "merge"


class Event(NamedTuple):
    """The object ``other_id`` split from the object ``id``, or merged into it. ``time`` is in microseconds."""

    id: int
    other_id: int
    time: int
    kind: str


def event_table(events: list[Event]) -> pd.DataFrame:
    """The events as a table, whose columns have the same types when it is empty."""
    table = pd.DataFrame(events, columns=list(Event._fields))
    return table.astype({"id": np.int64, "other_id": np.int64, "time": np.int64, "kind": object})


def causes(outlines: pd.DataFrame, events: pd.DataFrame) -> np.ndarray:
    """For outlines in order of id and time: ``merge`` or ``split`` where that, and not growth, changed the shape.

    A share of a joint outline counts as merged for as long as the contact lasts, and as split on parting.
    """
    ids = outlines["id"].to_numpy()
    is_shared = outlines["shared"].to_numpy()
    was_shared = np.zeros(len(outlines), bool)
    was_shared[1:] = is_shared[:-1] & (ids[1:] == ids[:-1])

    cause = np.full(len(outlines), None)
    cause[was_shared] = SPLIT
    cause[is_shared] = MERGE
    observations = pd.MultiIndex.from_frame(outlines[["id", "time"]])
    for kind in (SPLIT, MERGE):  # where both happen at once, the merge is named
        of_kind = events.loc[events["kind"] == kind, ["id", "time"]]
        cause[observations.isin(pd.MultiIndex.from_frame(of_kind))] = kind
    return cause


def fold_merged_shares(outlines: pd.DataFrame, events: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give back the shares of every object that turned out to have merged, so that no false border is left.

    A guest has its own share of a blob while it seems to be passing. If it never comes out, its merge is dated from
    first contact, and the shares that it has had since then are *void*. Its events in that time go with its shares.
    """
    merges = events[events["kind"] == MERGE]
    merge_time_by_id = merges.groupby("other_id")["time"].min().astype("Int64")
    merge_time = outlines["id"].map(merge_time_by_id)
    is_void = (outlines["time"] >= merge_time).to_numpy(bool, na_value=False)
    if not is_void.any():
        return outlines, events

    folding = _Folding(outlines, merges, is_void)
    for rows in _blobs_with_void_shares(outlines, is_void):
        folding.fold_blob(rows)
    return folding.outlines(), folding.reassigned(events)


def _blobs_with_void_shares(outlines: pd.DataFrame, is_void: np.ndarray) -> list[np.ndarray]:
    """For each such blob, in order of time, the rows of all its shares."""
    blob_keys = pd.MultiIndex.from_frame(outlines[["time", "blob"]])
    rows = np.flatnonzero(blob_keys.isin(blob_keys[is_void]))
    time = outlines["time"].to_numpy()[rows]
    blob = outlines["blob"].to_numpy()[rows]
    return [shares.to_numpy() for _, shares in pd.Series(rows).groupby([time, blob])]


class _Folding:
    """A copy of the table of outlines, in which void shares are given back one blob at a time."""

    def __init__(self, outlines: pd.DataFrame, merges: pd.DataFrame, is_void: np.ndarray) -> None:
        self._columns = {column.name: outlines[column.name].to_numpy(copy=True) for column in COLUMNS}
        self._is_void = is_void
        self._is_kept = np.ones(len(outlines), bool)
        self._host_of = dict(zip(merges["other_id"], merges["id"], strict=True))
        self._observations = set(zip(self._columns["id"], self._columns["time"], strict=True))
        self._receiver_of: dict[tuple[int, int], int] = {}  # by the id and time of a void share, the id that took it

    def fold_blob(self, rows: np.ndarray) -> None:
        """Unite the void shares among ``rows`` with the largest share that is not void, or else with each other."""
        ids = self._columns["id"]
        time = self._columns["time"][rows[0]]
        is_void = self._is_void[rows]
        areas = shapely.area(self._columns["geometry"][rows])
        receiver = rows[np.lexsort((areas, ~is_void))[-1]]
        if self._is_void[receiver]:
            self._give_to_host(receiver, time)

        united = np.union1d(rows[is_void], [receiver])
        for giver in united[united != receiver]:
            self._receiver_of[ids[giver], time] = ids[receiver]
            self._is_kept[giver] = False
        self._unite(united, receiver)
        self._columns["shared"][rows] = len(rows) > len(united)

    def _give_to_host(self, row: int, time: int) -> None:
        """The host has no share in this blob. It takes this one, unless it has another outline at that time."""
        ids = self._columns["id"]
        host = self._host_of[ids[row]]
        self._receiver_of[ids[row], time] = host
        if (host, time) not in self._observations:
            ids[row] = host
            self._observations.add((host, time))

    def _unite(self, rows: np.ndarray, receiver: int) -> None:
        columns = self._columns
        union = shapely.union_all(columns["geometry"][rows])
        columns["geometry"][receiver] = as_multipolygons(np.array([union]))[0]
        columns["cut"][receiver] = _joined_cuts(columns["cut"][rows])
        combine_measures(columns, rows, receiver)

    def outlines(self) -> pd.DataFrame:
        return pd.DataFrame(self._columns)[self._is_kept]

    def reassigned(self, events: pd.DataFrame) -> pd.DataFrame:
        """The events, with those of a void share passed to the object that took it. None joins an object to itself."""
        observations = zip(events["id"], events["time"], strict=True)
        ids = [self._receiver_of.get((object_id, time), object_id) for object_id, time in observations]
        events = events.assign(id=np.array(ids, np.int64))
        return events[events["id"] != events["other_id"]]


def _joined_cuts(cuts: np.ndarray) -> shapely.MultiLineString | None:
    lines = shapely.get_parts(cuts)
    if not len(lines):
        return None
    collection = shapely.geometrycollections(lines)
    return only_lines(np.array([collection]))[0]
