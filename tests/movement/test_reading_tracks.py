"""Helixes as a source of tracks, and the options that cannot apply to them."""

import geopandas as gpd
import pandas as pd
import pytest
import shapely

import sthelix_geo as sg
from sthelix_geo.synthetic import walks
from tests.support.movement_trials import (
    kinds,
)


@pytest.fixture(scope="module")
def outlines():
    """A disc that goes 9 km east, and then 9 km north."""
    eastward = [(1000 * i, 0) for i in range(10)]
    northward = [(9000, 1000 * i) for i in range(1, 10)]
    discs = [shapely.Point(500_000 + x, 5_000_000 + y).buffer(800) for x, y in eastward + northward]
    times = pd.date_range("2024", periods=len(discs), freq="10min")
    return gpd.GeoDataFrame({"time": times}, geometry=discs, crs=32632)


@pytest.fixture(scope="module")
def helixes(outlines):
    return sg.build(outlines, single=True)


@pytest.fixture(scope="module")
def helix_file(helixes, tmp_path_factory):
    path = tmp_path_factory.mktemp("helixes") / "helixes.gpkg"
    helixes.to_file(path)
    return path


def test_the_centres_of_helixes(outlines, helixes, helix_file):
    assert kinds(sg.patterns(helixes)) == "straight left straight"
    assert kinds(sg.patterns(helix_file)) == "straight left straight"
    from_points = sg.build(outlines.assign(geometry=outlines.centroid), single=True)
    assert kinds(sg.patterns(from_points, corridor=500)) == "straight left straight"


@pytest.mark.parametrize(
    "options",
    [
        {"id_field": "id"},
        {"single": True},
        {"time_field": "time"},
        {"time_format": "%Y"},
        {"time_unit": "s"},
        {"timezone": "Europe/Helsinki"},
        {"start": "2024"},
        {"step": "1min"},
        {"input_crs": 4326},
        {"x_field": "lon", "y_field": "lat"},
        {"encoding": "cp1252"},
        {"engine": "fiona"},
    ],
    ids=lambda options: next(iter(options)),
)
def test_reading_options_are_refused_for_helixes(helixes, helix_file, options):
    name = next(iter(options))
    for source in (helixes, helix_file, [str(helix_file)]):
        with pytest.raises(sg.OptionError, match=f"`{name}`.* cannot apply to helixes"):
            sg.patterns(source, **options)


def test_every_tool_refuses_them(helixes):
    scene = sg.Scene.learn(walks(5), id_field="id")
    for tool in (sg.predict, sg.Scene.learn, scene.add, scene.score):
        with pytest.raises(sg.OptionError, match="`id_field` cannot apply to helixes"):
            tool(helixes, id_field="id")
    with pytest.raises(sg.OptionError, match="`id_field` cannot apply to helixes"):
        sg.PatternStream(id_field="id").push(helixes)
    assert len(sg.PatternStream().push(helixes))


def test_a_layer_can_be_chosen_only_in_a_file(helixes, helix_file):
    nodes = sg.patterns(helix_file, layer="nodes", id_field="id", time_field="time")
    assert nodes.tracks.n_fixes.tolist() == [len(helixes.nodes)]
    with pytest.raises(sg.OptionError, match="`layer` cannot apply to helixes"):
        sg.patterns(helixes, layer="nodes")


@pytest.mark.filterwarnings("ignore:There are too few fixes")
def test_an_option_may_apply_to_the_input_or_to_the_training_tracks_alone(helixes):
    assert len(sg.predict(helixes, train=walks(3), id_field="id"))
    assert len(sg.predict(walks(3), train=helixes, id_field="id"))
    with pytest.raises(sg.OptionError, match="`id_field` cannot apply to helixes"):
        sg.predict(helixes, train=helixes, id_field="id")


def test_an_option_of_one_format_is_refused_only_if_neither_source_takes_it(tmp_path):
    source = walks(3)
    source.to_file(tmp_path / "train.gpkg", layer="walks")
    assert len(sg.predict(source, train=tmp_path / "train.gpkg", layer="walks", id_field="id"))
    with pytest.raises(sg.OptionError, match="`layer` cannot apply"):
        sg.predict(source, train=source, layer="walks", id_field="id")


def test_a_scene_of_helixes_has_a_time_zone(helixes):
    scene = sg.Scene.learn(helixes, timezone="UTC+2")
    assert scene.samples.hour[0] == 2
    with pytest.warns(sg.SthelixWarning, match="already learned"):
        scene.add(helixes, timezone="UTC+2")
    with pytest.raises(sg.OptionError, match="`timezone` cannot apply to helixes"):
        scene.add(helixes, timezone="UTC+3")
