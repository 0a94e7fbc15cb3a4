import tracemalloc
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import sthelix_geo
from sthelix_geo import InputError, OptionError, SthelixWarning, cluster, compare, synthetic
from sthelix_geo.commands.cli import main
from sthelix_geo.options.uses import MeasureOptions
from sthelix_geo.similarity import matches
from sthelix_geo.similarity.lives import Lives
from tests.support.uses_trials import disc, hours, matching, seen


@pytest.fixture(scope="module")
def helixes():
    return sthelix_geo.build(synthetic.behaviours(45, seed=1), id_field="name")


def path(turn=90, growth=2, *, count=9, size=1.0, heading=0, place=0, step=1, name=1):
    """Five units along ``heading``, then five more after a turn."""
    share = np.linspace(0, 1, count)
    way = (np.minimum(share, 0.5) + np.maximum(share - 0.5, 0) * np.exp(1j * np.radians(turn))) * np.exp(
        1j * np.radians(heading)
    )
    outlines = [
        disc(place + 1e3 * size * z.imag, 1e3 * size * z.real, 100 * size * growth**s)
        for z, s in zip(way, share, strict=True)
    ]
    helixes = seen(outlines, step=step, change=2)
    return replace(helixes, **{key: layer.assign(id=name) for key, layer in helixes.layers.items()})


def distance(first, second, **options):
    return compare(path(**first), path(**second, name=2), **options)["distance"].item()


@pytest.mark.parametrize(
    ("change", "kept"), [({"size": 40}, "size"), ({"place": 1e4}, "place"), ({"step": 30}, "duration")]
)
def test_place_size_and_duration_count_only_if_kept(change, kept):
    assert distance({}, change) == pytest.approx(0, abs=1e-6)
    assert distance({}, change, keep=kept) > 1


def test_sampling_hardly_counts():
    assert distance({}, {"count": 33}) < 0.03


def test_orientation_counts_unless_ignored_and_a_mirror_image_always_does():
    # Unit steps at right angles are √2 apart, and motion has half the weight.
    assert distance({}, {"heading": 90}) == pytest.approx(1, abs=1e-3)
    assert distance({}, {"heading": 137}, any_direction=True) < 1e-3
    assert distance({}, {"turn": -90}, any_direction=True) > 0.9


def test_deformation_can_be_weighed():
    assert distance({}, {"growth": 0.5}, deformation=0) < 1e-6 < 0.5 < distance({}, {"growth": 0.5})
    assert distance({}, {"turn": 0}, deformation=1) < 1e-6


def test_fires_are_told_apart_by_which_way_they_ran():
    fire = synthetic.fire(9).translate(-422_000, -3_832_000)
    first, turned = seen(fire.to_numpy()), seen(fire.rotate(120, origin=(0, 0)).translate(9e4).to_numpy())
    assert compare(first, turned)["distance"].item() > 0.5
    assert compare(first, turned, any_direction=True)["distance"].item() < 0.05


def test_the_abstract_measure_costs_states_and_ignores_sizes():
    def cost(turn):
        return distance({"growth": 1}, {"growth": 1, "turn": turn}, measure="abstract")

    assert [cost(45), cost(0), cost(-90)] == pytest.approx([0, 1 / 3, 2 / 3])
    assert distance({"turn": 0}, {"turn": 0, "growth": 0.5}, measure="abstract") == pytest.approx(2 / 3)


@pytest.mark.parametrize("options", [{}, {"any_direction": True}, {"measure": "abstract"}])
def test_the_search_in_blocks_finds_what_measuring_every_pair_does(helixes, options, monkeypatch):
    monkeypatch.setattr(matches, "BLOCK", 300)
    found = compare(helixes, top=3, **options)
    described = matches.described(Lives.of(helixes), MeasureOptions.parse(options))
    rows, columns = np.indices((45, 45)).reshape(2, -1)
    table = described.take(rows).paired(described.take(columns)).reshape(45, 45)
    assert table == pytest.approx(table.T, abs=1e-6)
    assert described.table(described) == pytest.approx(table, abs=0.1)
    assert found["distance"].to_numpy() == pytest.approx(
        np.sort(table + np.diag([np.inf] * 45))[:, :3].ravel(), abs=1e-6
    )
    assert found["rank"].tolist() == [1, 2, 3] * 45
    assert (found["id"] != found["other_id"]).all()


def test_an_object_is_not_its_own_match_but_a_namesake_may_be(helixes):
    assert 7 not in compare(helixes.select(7), helixes, top=99)["other_id"].tolist()
    assert compare(path(), path(place=5e3))["other_id"].tolist() == [1]


def test_a_compact_set_in_another_crs_matches_alike(helixes):
    other = sthelix_geo.build(synthetic.behaviours(45, seed=1), id_field="name", crs=3857, compact=True)
    pd.testing.assert_frame_equal(compare(other), compare(helixes), atol=1e-5)


@pytest.mark.parametrize("options", [{}, {"turned": True, "any_direction": True}])
def test_the_nearest_helix_shares_the_behaviour(options):
    assert matching(45, 11, **options) >= 0.95


def test_memory_stays_far_below_the_table_of_all_pairs(helixes):
    copies = range(110)
    many = replace(
        helixes,
        **{
            name: pd.concat([layer.assign(id=layer["id"] + 100 * n) for n in copies], ignore_index=True)
            for name, layer in helixes.compacted().layers.items()
        },
    )
    tracemalloc.start()
    found = compare(many, top=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found["id"] % 100 == found["other_id"] % 100).all()
    assert peak < 8 * len(many) ** 2 / 2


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


@pytest.mark.parametrize("options", [{}, {"any_direction": True}, {"measure": "abstract"}])
def test_none_one_and_motionless_helixes(helixes, options):
    for ids in ([], [3]):
        assert list(compare(helixes.select(ids), **options)) == ["id", "other_id", "rank", "distance"]
        assert compare(helixes.select(ids), **options).empty
        assert cluster(helixes.select(ids), **options)["typical_id"].tolist() == ids
    assert compare(helixes, helixes.select([]), **options).empty
    points = gpd.GeoDataFrame({"name": list("abcc"), "time": hours(0, 0, 0, 1)}, geometry=[shapely.Point(1, 1)] * 4)
    still = sthelix_geo.build(points, id_field="name", input_crs="local")
    assert compare(still, **options)["distance"].tolist() == [0] * 6
    with pytest.warns(SthelixWarning, match="too few different"):
        assert cluster(still, groups=2, **options)["group"].tolist() == [1, 1, 1]


def test_refusals(helixes):
    with pytest.raises(OptionError, match="fewer"):
        cluster(helixes, groups=46)
    with pytest.raises(InputError, match="holds no helixes"):
        compare(helixes.spines)


@pytest.mark.parametrize("ending", ["gpkg", "shp"])
def test_the_commands(helixes, tmp_path, ending):
    helixes.to_file(source := tmp_path / "in.gpkg")
    assert main(["compare", str(source), "--ids", "3", "--top", "2", "-o", str(tmp_path / f"m.{ending}")]) == 0
    assert main(["cluster", str(source), "--groups", "3", "-o", str(tmp_path / f"g.{ending}")]) == 0
    assert main(["compare", str(source), "-o", str(source), "--overwrite"]) == 2
    files = [("m.gpkg", "g.gpkg"), ("m_matches.dbf", "g_groups.shp")][ending == "shp"]
    found, groups = (
        gpd.read_file(tmp_path / file, layer=name if ending == "gpkg" else 0)
        for file, name in zip(files, ("matches", "groups"), strict=True)
    )
    assert found["other_id"].tolist() == compare(helixes, ids=3, top=2)["other_id"].tolist()
    assert sorted(set(groups["group"])) == [1, 2, 3]
