"""The search finds the nearest helixes, in any set and in little memory."""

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
from sthelix_geo.similarity import neighbours
from sthelix_geo.similarity.descriptors import descriptors_of
from sthelix_geo.similarity.lives import Lives
from tests.support.uses_trials import hours, matching


@pytest.mark.parametrize("options", [{}, {"any_direction": True}, {"measure": "abstract"}])
def test_the_search_in_blocks_finds_what_measuring_every_pair_does(helixes, options, monkeypatch):
    monkeypatch.setattr(neighbours, "BLOCK_PAIRS", 300)
    found = compare(helixes, top=3, **options)
    described = descriptors_of(Lives.of(helixes), MeasureOptions.parse(options))
    rows, columns = np.indices((45, 45)).reshape(2, -1)
    table = described.take(rows).paired_distances(described.take(columns)).reshape(45, 45)
    assert table == pytest.approx(table.T, abs=1e-6)
    assert described.distance_table(described) == pytest.approx(table, abs=0.1)
    assert found["distance"].to_numpy() == pytest.approx(
        np.sort(table + np.diag([np.inf] * 45))[:, :3].ravel(), abs=1e-6
    )
    assert found["rank"].tolist() == [1, 2, 3] * 45
    assert (found["id"] != found["other_id"]).all()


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
