"""Groups are the kinds of behaviour."""

from sthelix_geo import cluster, compare


def test_groups_are_the_behaviours_and_each_has_one_typical_member(helixes):
    groups = cluster(helixes).assign(behaviour=helixes.spines["behaviour"])
    assert groups.groupby("group")["behaviour"].nunique().tolist() == [1] * 9
    pairs = (
        compare(helixes, top=44)
        .merge(groups[["id", "group"]])
        .merge(groups[["id", "group"]].rename(columns={"id": "other_id"}))
    )
    central = pairs.groupby(["group", "id"])["distance"].sum().groupby("group").idxmin()
    assert sorted(groups["id"][groups["typical"]]) == sorted(name for _, name in central)
