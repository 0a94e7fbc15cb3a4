"""The styles as they are stored. What QGIS draws from them is tested in test_qgis.py."""

import re
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyogrio
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sthelix_geo as sg
from sthelix_geo import synthetic
from sthelix_geo.io.results.styles.by_kind import STYLE_SHEETS
from sthelix_geo.io.results.styles.timeline import periods
from sthelix_geo.io.results.writing import write_layers
from sthelix_geo.schema.helixes import HELIXES
from sthelix_geo.schema.similarity import COMPARISON

HELIX = {"spines", "nodes", "prongs", "outlines", "events"}


@pytest.fixture(scope="module")
def fire():
    return sg.build(synthetic.fire())


def sql(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


def styles(path):
    return dict(sql(path, "SELECT f_table_name, styleQML FROM layer_styles WHERE useAsDefault"))


def test_both_formats_carry_the_same_styles(fire, tmp_path):
    fire.to_file(tmp_path / "a.gpkg")
    fire.to_file(tmp_path / "a.shp")
    assert styles(tmp_path / "a.gpkg") == {name: (tmp_path / f"a_{name}.qml").read_text("utf-8") for name in HELIX}
    assert len(pyogrio.read_dataframe(tmp_path / "a.gpkg", layer="layer_styles")) == len(HELIX)


@pytest.mark.parametrize("count", [0, 1, 2, 17])
def test_styles_use_only_fields_that_exist(tmp_path, count):
    helixes = sg.build(synthetic.storm()[:count], output=tmp_path / "a.gpkg")
    assert set(styles(tmp_path / "a.gpkg")) == HELIX
    for name, qml in styles(tmp_path / "a.gpkg").items():
        root = ElementTree.fromstring(qml)
        text = " ".join(part for node in root.iter() for part in (*node.attrib.values(), node.text or ""))
        assert set(re.findall(r'"(\w+)"', text)) <= set(helixes.layers[name])
        assert root.find("temporal").get("enabled") == "1"
        assert (root.find("renderer-3d") is not None) == (name != "outlines")


@given(st.lists(st.integers(0, 10**14), min_size=1, max_size=40), st.integers(-(10**16), 10**16))
def test_periods_hold_every_row_once_and_in_order(micros, epoch):
    micros = np.array(micros)
    layer = pd.DataFrame({"t_s": micros / 1e6, "time": pd.to_datetime(epoch + micros, unit="us", utc=True)})
    tests = [text.replace('"', "").replace("AND", "and") or "t_s >= 0" for _, text in periods(layer, 8)]
    members = np.array([layer.eval(test) for test in tests])
    assert (members.sum(axis=0) == 1).all() and members.any(axis=1).all()
    assert len(tests) == min(8, len(set(micros)))
    assert (np.diff(members.argmax(axis=0)[np.argsort(micros)]) >= 0).all()


def test_the_legend_gives_times(fire):
    labels = [label for label, _ in periods(fire.prongs, 8)]
    assert (labels[0], labels[-1]) == ("12:30 – 13:00", "19:30 – 20:00")


def test_an_append_renews_our_styles_and_keeps_the_users(tmp_path):
    path, outlines = tmp_path / "a.gpkg", synthetic.fire()
    sg.build(outlines[:9], output=path)
    assert "20:00" not in styles(path)["prongs"]
    # QGIS saves a style under a new name, or in place of the one that is loaded.
    sql(path, "UPDATE layer_styles SET useAsDefault = 0 WHERE f_table_name = 'nodes'")
    sql(
        path,
        "INSERT INTO layer_styles (f_table_name, styleName, styleQML, useAsDefault) VALUES ('nodes', 'a', 'new', 1)",
    )
    sql(path, "UPDATE layer_styles SET styleQML = 'edited' WHERE f_table_name = 'spines'")
    sg.build(outlines[9:], output=path, append=True)
    now = styles(path)
    assert "20:00" in now["prongs"] and (now["nodes"], now["spines"]) == ("new", "edited")
    assert sql(path, "SELECT count(*), sum(useAsDefault) FROM layer_styles") == [(6, 5)]


def test_another_kind_of_result_leaves_no_style_behind(fire, tmp_path):
    fire.to_file(tmp_path / "a.gpkg")
    write_layers(tmp_path / "a.gpkg", {"matches": pd.DataFrame({"id": [1]})}, kind=COMPARISON, overwrite=True)
    assert styles(tmp_path / "a.gpkg") == {}


def test_a_users_style_beside_a_shapefile_survives(fire, tmp_path):
    (tmp_path / "a_prongs.qml").write_text("mine")
    sg.build(synthetic.storm(), output=tmp_path / "a.shp")
    earlier = (tmp_path / "a_outlines.qml").read_text("utf-8")
    fire.to_file(tmp_path / "a.shp", overwrite=True)
    assert (tmp_path / "a_prongs.qml").read_text() == "mine"
    assert (tmp_path / "a_outlines.qml").read_text("utf-8") != earlier


def test_edited_layers_are_still_written(fire, tmp_path):
    """A user may drop or retype fields before writing. Then the style gives way, not the data."""
    layers = fire.layers | {
        "nodes": fire.nodes.drop(columns="qualifier"),
        "prongs": fire.prongs.assign(time="noon", t_s=np.nan),
    }
    write_layers(tmp_path / "a.gpkg", layers, kind=HELIXES, meta=fire.meta)
    assert len(pyogrio.read_dataframe(tmp_path / "a.gpkg", layer="prongs")) == len(fire.prongs)
    assert "nodes" not in styles(tmp_path / "a.gpkg") and "spines" in styles(tmp_path / "a.gpkg")


def test_a_style_depends_on_neither_further_fields_nor_the_order_of_layers(fire, tmp_path):
    fire.to_file(tmp_path / "a.gpkg")
    layers = fire.layers | {"outlines": fire.outlines.assign(basis="mine"), "spines": fire.spines.assign(t_s=1.0)}
    write_layers(tmp_path / "b.gpkg", dict(reversed(layers.items())), kind=HELIXES, meta=fire.meta)
    assert styles(tmp_path / "b.gpkg") == styles(tmp_path / "a.gpkg")


@pytest.mark.parametrize("kind_name", STYLE_SHEETS)
def test_a_style_sheet_names_only_declared_layers_and_fields(kind_name):
    sheet = STYLE_SHEETS[kind_name]
    declared = {layer.name: set(layer.field_names) for layer in sheet.kind.layers}
    for name, design in sheet.designs.items():
        assert set(design.fields) <= declared[name]
    for name, field in sheet.time_fields:
        assert field in declared[name]
