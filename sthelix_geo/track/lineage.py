"""Splits and merges: dating a merge from first contact, and marking the outlines that they changed."""

import numpy as np
import pandas as pd
import shapely

from sthelix_geo._core.shapes.repair import as_multipolygons
from sthelix_geo.detect.snapshot import only_lines
from sthelix_geo.schema.outline_table import combine_measures


def event_table(events: list[tuple[int, int, int, str]]) -> pd.DataFrame:
    table = pd.DataFrame(events, columns=["id", "other_id", "time", "kind"])
    return table.astype({"id": np.int64, "other_id": np.int64, "time": np.int64, "kind": object})


def fold_merged_shares(outlines: pd.DataFrame, events: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give back the shares of every object that turned out to have merged, so that no false border is left."""
    merges = events[events["kind"] == "merge"]
    ended = outlines["id"].map(merges.groupby("other_id")["time"].min().astype("Int64"))
    folded = (outlines["time"] >= ended).to_numpy(bool, na_value=False)
    if not folded.any():
        return outlines, events
    keys = pd.MultiIndex.from_frame(outlines[["time", "blob"]])
    involved = np.flatnonzero(keys.isin(keys[folded]))
    columns = {name: outlines[name].to_numpy(copy=True) for name in outlines}
    keep, heirs = np.ones(len(outlines), bool), {}
    hosts = dict(zip(merges["other_id"], merges["id"], strict=True))
    present = set(zip(columns["id"], columns["time"], strict=True))
    for (time, _), rows in pd.Series(involved).groupby([columns["time"][involved], columns["blob"][involved]]):
        rows = rows.to_numpy()
        target = rows[np.lexsort((shapely.area(columns["geometry"][rows]), ~folded[rows]))[-1]]
        giving = np.union1d(rows[folded[rows]], [target])
        if folded[target]:  # the host had no share of its own here
            host = hosts[columns["id"][target]]
            heirs[columns["id"][target], time] = host
            columns["id"][target] = columns["id"][target] if (host, time) in present else host
            present.add((host, time))
        heirs |= {(columns["id"][row], time): columns["id"][target] for row in giving if row != target}
        _unite(columns, giving, target)
        keep[giving], columns["shared"][rows] = giving == target, len(rows) > len(giving)
    ids = [heirs.get(key, key[0]) for key in zip(events["id"], events["time"], strict=True)]
    events = events.assign(id=np.array(ids, np.int64))
    return pd.DataFrame(columns)[keep], events[events["id"] != events["other_id"]]


def _unite(columns: dict[str, np.ndarray], rows: np.ndarray, target: int) -> None:
    columns["geometry"][target] = as_multipolygons(np.array([shapely.union_all(columns["geometry"][rows])]))[0]
    cuts = shapely.get_parts(columns["cut"][rows])
    columns["cut"][target] = only_lines(np.array([shapely.geometrycollections(cuts)]))[0] if len(cuts) else None
    combine_measures(columns, rows, target)


def causes(outlines: pd.DataFrame, events: pd.DataFrame) -> np.ndarray:
    """For outlines in order of id and time: ``merge`` or ``split`` where that, and not growth, changed the shape.

    A share of a joint outline counts as merged for as long as the contact lasts, and as split on parting.
    """
    cause = np.full(len(outlines), None)
    sharing, ids = outlines["shared"].to_numpy(), outlines["id"].to_numpy()
    cause[1:][sharing[:-1] & (ids[1:] == ids[:-1])] = "split"
    cause[sharing] = "merge"
    index = pd.MultiIndex.from_frame(outlines[["id", "time"]])
    for kind in ("split", "merge"):
        cause[index.isin(pd.MultiIndex.from_frame(events.loc[events["kind"] == kind, ["id", "time"]]))] = kind
    return cause
