"""The scene model, and the commands."""

import geopandas as gpd
import matplotlib
import numpy as np
import pandas as pd
import pytest

import sthelix_geo as sg
from sthelix_geo.commands.cli import main
from sthelix_geo.synthetic import walks
from tests.support.frozen import FILES
from tests.support.movement_trials import load, one_way, scene_figures

EAST = {"plan": [("straight", 20)], "heading": 90}
BY_ID = {"id_field": "id"}


@pytest.fixture(scope="module")
def scene():
    return sg.Scene.learn(walks(60, **EAST), **BY_ID)


@pytest.fixture(scope="module")
def odd():
    zigzag = [("straight", 1), *[("left", 90, 0.2), ("straight", 2), ("right", 90, 0.2), ("straight", 2)] * 6]
    back = walks(1, **EAST, seed=4)
    made = {
        "fast": walks(1, **EAST, speed_m_s=3.5, seed=1),
        "loiter": walks(1, plan=[("straight", 10), ("stop", 40), ("straight", 10)], heading=90, seed=1),
        "zigzag": walks(1, plan=zigzag, heading=135, seed=1),
        "wrong_way": back.assign(time=back.time.to_numpy()[::-1]),
        "place": back.assign(geometry=back.translate(0, 30)),
    }
    return pd.concat([walk.assign(id=kind) for kind, walk in made.items()])


def test_each_kind_is_named_and_located(scene, odd):
    scores = scene.score(odd, **BY_ID)
    assert scores.tracks.kind.tolist() == scores.tracks.id.tolist()
    assert (scores.tracks.p_value < 0.02).all()
    assert "3.5 m/s" in scores.tracks.set_index("id").reason["fast"]
    stop = odd[odd.planted == "stop"].geometry.iloc[0]
    assert scores.alerts[scores.alerts.kind == "loiter"].distance(stop).max() < 0.5


def test_p_values_are_calibrated():
    ordinary = walks(150, **EAST, seed=99, rate_hz=4)
    scenes = [sg.Scene.learn(walks(60, **EAST, seed=seed, rate_hz=4), **BY_ID) for seed in range(6)]
    p_values = np.concatenate([scene.score(ordinary, **BY_ID).tracks.p_value for scene in scenes])
    assert 0.02 < (p_values < 0.05).mean() < 0.08
    assert 0.4 < (p_values < 0.5).mean() < 0.6


def test_an_irrelevant_kind_goes_quiet_and_no_other(scene, odd):
    before = scene.score(odd, **BY_ID).alerts
    quiet = scene.label("fast", "irrelevant")
    after = quiet.score(odd, **BY_ID).alerts
    assert "fast" in set(before.kind)
    pd.testing.assert_frame_equal(after, before[before.kind != "fast"].reset_index(drop=True))
    pd.testing.assert_frame_equal(quiet.label("fast", "neutral").score(odd, **BY_ID).alerts, before)


def test_a_label_can_be_local(scene, odd):
    stop = odd[odd.planted == "stop"].geometry.iloc[0]
    here = scene.label("loiter", "irrelevant", near=(stop.x, stop.y))
    there = scene.label("loiter", "irrelevant", near=(stop.x + 20, stop.y))
    assert "loiter" not in set(here.score(odd, **BY_ID).alerts.kind)
    assert "loiter" in set(there.score(odd, **BY_ID).alerts.kind)


def test_a_relevant_kind_is_raised_sooner(scene):
    brisk = pd.concat([walks(1, **EAST, speed_m_s=v, seed=1).assign(id=v) for v in np.arange(1.3, 2, 0.02)])
    before = scene.score(brisk, **BY_ID)
    after = scene.label("fast", "relevant").score(brisk, **BY_ID)
    assert (after.alerts.kind == "fast").sum() > (before.alerts.kind == "fast").sum()
    assert after.tracks.p_value.equals(before.tracks.p_value)


def test_time_of_day():
    def at(hour, days, speed):
        some = walks(days, **EAST, speed_m_s=speed, seed=hour + days)
        return some.assign(id=some.id + 100 * hour, time=some.time + pd.to_timedelta(24 * some.id + hour - 12, "h"))

    scene = sg.Scene.learn(pd.concat([at(7, 30, 3.0), at(17, 30, 1.2)]), **BY_ID)
    found = scene.score(pd.concat([at(2, 1, 1.2), at(7, 1, 3.0), at(17, 1, 3.0)]), **BY_ID, level=0.015).tracks
    assert found.kind.fillna("").tolist() == ["hour", "", "fast"]
    assert scene.usual_by_hour.groupby("hour_from").speed_m_s.median().to_dict() == pytest.approx(
        {6: 3, 15: 1.2}, abs=0.05
    )


def test_the_map_shows_the_usual(scene):
    busy = scene.usual[scene.usual.n_tracks >= 10]
    assert busy.heading.to_numpy() == pytest.approx(90, abs=5)
    assert busy.speed_m_s.between(1.1, 1.5).all() and (busy.one_way > 0.95).all()
    assert scene.usual[["n_entries", "n_exits", "n_stops"]].sum().tolist() == [60, 60, 0]
    assert scene.usual.union_all().buffer(1e-6).contains(scene.samples.union_all())


def test_adding_tracks_is_learning_them_together(scene, odd):
    source = walks(60, **EAST)
    with pytest.warns(sg.SthelixWarning, match="10 tracks"):
        grown = sg.Scene.learn(source[source.id <= 30], **BY_ID).add(source[source.id > 20], **BY_ID)
    pd.testing.assert_frame_equal(grown.score(odd, **BY_ID).tracks, scene.score(odd, **BY_ID).tracks)


def test_a_stored_scene_scores_alike_in_any_crs(scene, odd, tmp_path):
    scene.to_file(tmp_path / "scene.gpkg")
    found = sg.Scene.read_file(tmp_path / "scene.gpkg").score(odd.to_crs(3413), **BY_ID).tracks
    np.testing.assert_allclose(found.score, scene.score(odd, **BY_ID).tracks.score, rtol=1e-4)


def test_a_scene_of_format_1_opens(odd):
    stored = sg.Scene.read_file(FILES / "v1" / "scene.gpkg")
    raised = set(stored.score(odd, **BY_ID).alerts.kind)
    assert len(stored) == 8 and stored.labels.kind.tolist() == ["loiter"]
    assert "fast" in raised and "loiter" not in raised


def test_a_large_scene_is_thinned(monkeypatch):
    monkeypatch.setattr("sthelix_geo.movement.training.MOST_SAMPLES", 800)
    with pytest.warns(sg.SthelixWarning, match="of 60 tracks"):
        assert len(sg.Scene.learn(walks(60, **EAST), **BY_ID).samples) <= 800


def test_refusals_and_empty_input(scene, odd, tmp_path):
    empty = sg.Scene.learn(odd[:0], **BY_ID)
    empty.to_file(tmp_path / "empty.gpkg")
    assert len(sg.Scene.read_file(tmp_path / "empty.gpkg").add(odd, **BY_ID)) == 5
    assert scene.score(odd[:0], **BY_ID).alerts.empty
    with pytest.raises(sg.InputError, match="0 tracks"):
        empty.score(odd, **BY_ID)
    with pytest.raises(sg.InputError, match="input_crs"):
        scene.score(walks(1, crs="local"), **BY_ID)
    with pytest.raises(sg.OptionError, match="x,y"):
        scene.label("fast", "irrelevant", near="the door")
    with pytest.raises(sg.OutputError, match="gpkg"):
        scene.to_file(tmp_path / "scene.shp")


def test_tracks_that_never_move():
    still = walks(8, plan=[("stop", 5)], noise_m=0)
    scores = sg.Scene.learn(still, **BY_ID).score(pd.concat([still, still[:1].assign(id=0)]), **BY_ID)
    assert scores.alerts.empty and np.isfinite(scores.tracks[["score", "p_value"]]).all(axis=None)


def test_the_commands(odd, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    source = walks(30, **EAST)
    for name, table in {"a": source[source.id <= 15], "b": source[source.id > 15], "odd": odd}.items():
        table.to_file(f"{name}.gpkg")

    def run(line):
        reading = [] if "label" in line else ["--id-field", "id"]
        return main([*line.split(), *reading])

    assert run("patterns odd.gpkg -o p.shp --fixes --join-gap 2") == 0
    assert "stop" in set(gpd.read_file("p_segments.shp").kind)
    assert run("predict odd.gpkg -o ahead.gpkg --train a.gpkg --ahead 2s") == 0
    assert len(gpd.read_file("ahead.gpkg", layer="predictions")) == 5 * 12
    assert run("scene learn a.gpkg -o scene.gpkg") == run("scene learn b.gpkg -o scene.gpkg --append") == 0
    assert "holds 30 tracks" in capsys.readouterr().out
    assert run("scene label scene.gpkg --kind fast --verdict irrelevant") == 0
    assert run("scene score scene.gpkg odd.gpkg -o out.gpkg") == 0
    assert {"loiter", "fast"} & set(gpd.read_file("out.gpkg", layer="alerts").kind) == {"loiter"}
    for refused in (
        "scene learn a.gpkg -o scene.gpkg",
        "scene learn b.gpkg -o scene.gpkg --append --corridor 3",
        "scene score scene.gpkg odd.gpkg -o scene.gpkg --overwrite",
        "scene score out.gpkg odd.gpkg -o other.gpkg",
        "scene label scene.gpkg --kind fast",
        "predict odd.gpkg --train a.gpkg -o a.gpkg --overwrite",
    ):
        assert run(refused) == 2
    assert len(sg.Scene.read_file("scene.gpkg")) == 30


def test_plots_show_what_was_found(scene, odd):
    matplotlib.use("agg")
    drawn = (sg.patterns(odd, **BY_ID).plot(), scene.plot(), scene.score(odd, **BY_ID).plot())
    for ax, label in zip(drawn, ("stop", "entry", "wrong way"), strict=True):
        assert label in ax.get_legend_handles_labels()[1]
        assert 15 < np.ptp(ax.get_xlim()) < 100
    assert not sg.patterns(odd[:0], **BY_ID).plot().collections
    matplotlib.pyplot.close("all")


@pytest.mark.parametrize("name", ["ped-eth", "ped-juelich-corridor"])
def test_planted_oddities_among_real_tracks(data, name):
    table = load(data, name)
    figures = scene_figures(one_way(table) if name == "ped-eth" else table, 50)
    assert figures["auc"] >= 0.95
    assert figures["false alarms"] < 0.15
