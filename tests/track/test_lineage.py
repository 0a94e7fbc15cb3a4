import numpy as np
import shapely

from sthelix_geo.schema.outline_table import outline_table
from sthelix_geo.track.lineage import MERGE, SPLIT, Event, causes, event_table, fold_merged_shares


def contact():
    """Object 2 is apart from object 1 at time 0, and shares its blob at times 1 and 2."""
    host = shapely.MultiPolygon([shapely.box(0, 0, 2, 2)])
    apart = shapely.MultiPolygon([shapely.box(3, 0, 4, 1)])
    beside = shapely.MultiPolygon([shapely.box(2, 0, 3, 1)])
    return outline_table(
        id=np.array([1, 1, 1, 2, 2, 2]),
        time=np.array([0, 1, 2, 0, 1, 2]),
        blob=np.array([0, 0, 0, 1, 0, 0]),
        shared=np.array([False, True, True, False, True, True]),
        geometry=np.array([host, host, host, apart, beside, beside]),
    )


def test_a_merge_gives_back_the_shares_and_their_events():
    found = event_table([Event(id=2, other_id=3, time=2, kind=SPLIT), Event(id=1, other_id=2, time=1, kind=MERGE)])
    outlines, folded = fold_merged_shares(contact(), found)
    assert outlines["id"].tolist() == [1, 1, 1, 2]
    assert shapely.area(outlines["geometry"].to_numpy()).tolist() == [4, 5, 5, 1]
    assert not outlines["shared"].any()
    assert folded.to_numpy().tolist() == [[1, 3, 2, SPLIT], [1, 2, 1, MERGE]]


def test_a_host_without_a_share_takes_that_of_its_guest():
    outlines, _ = fold_merged_shares(contact().drop(index=2), event_table([Event(1, 2, 1, MERGE)]))
    assert outlines[["id", "time"]].to_numpy().tolist() == [[1, 0], [1, 1], [2, 0], [1, 2]]


def test_sharing_counts_as_a_merge_and_parting_as_a_split():
    outlines = contact().assign(shared=[False, True, False, False, False, False])
    found = event_table([Event(id=2, other_id=3, time=2, kind=SPLIT)])
    assert causes(outlines, found).tolist() == [None, MERGE, SPLIT, None, None, SPLIT]
