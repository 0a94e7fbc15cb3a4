"""The declarations keep the rules of the formats, and tables follow them."""

import dataclasses
import importlib
import pkgutil

import numpy as np
import pytest
import shapely

import sthelix_geo as sx
from sthelix_geo import schema
from sthelix_geo.schema.dataframes import make_layer
from sthelix_geo.schema.helixes import EVENTS, HELIX_LAYER_NAMES, HELIXES
from sthelix_geo.schema.outline_table import combine_measures, observed_columns

MODULES = [importlib.import_module(f"{schema.__name__}.{item.name}") for item in pkgutil.iter_modules(schema.__path__)]
KINDS = {item.name: item for module in MODULES for item in vars(module).values() if isinstance(item, schema.ResultKind)}
TYPE_KINDS = {"id": "iO", "time": "M", "text": "O", "real": "f", "integer": "i", "flag": "b"}


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_every_field_is_explained_and_fits_a_shapefile(kind):
    for layer in kind.layers:
        fields = [*layer.fields, *layer.optional_fields]
        assert layer.row and all(field.meaning for field in fields), layer.name
        assert len({field.name for field in fields}) == len(fields)
        assert max(len(field.name) for field in fields) <= 10


def test_a_helix_set_has_an_attribute_for_each_declared_layer():
    attributes = [field.name for field in dataclasses.fields(sx.HelixSet)]
    assert attributes[: len(HELIX_LAYER_NAMES)] == HELIX_LAYER_NAMES


@pytest.mark.parametrize("make", [sx.synthetic.storm, lambda: sx.synthetic.walks(1)], ids=["outlines", "points"])
def test_the_layers_have_the_declared_fields_and_types(make):
    layers = sx.build(make(), single=True).layers
    for declared in HELIXES.required_layers:
        layer = layers[declared.name]
        assert list(layer)[: len(declared.fields)] == declared.field_names
        assert all(layer[field.name].dtype.kind in TYPE_KINDS[field.type] for field in declared.fields)


def test_a_layer_takes_its_columns_in_any_order_but_no_others():
    columns = {name: [1] for name in reversed(EVENTS.field_names)}
    point = shapely.points([[0, 0]])
    assert list(make_layer(EVENTS, columns, point)) == ["id", "other_id", "time", "t_s", "kind", "geometry"]
    with pytest.raises(KeyError, match="spare"):
        make_layer(EVENTS, columns | {"spare": [1]}, point)
    del columns["kind"]
    with pytest.raises(KeyError, match="kind"):
        make_layer(EVENTS, columns, point)


def test_united_shares_combine_their_pixel_measures():
    given = {"pixels": [1, 3], "v_min": [2, 5], "v_mean": [2, 6], "v_max": [2, 9]}
    columns = observed_columns(geometry=np.full(2, None), **{name: np.array(given[name], float) for name in given})
    combine_measures(columns, np.array([0, 1]), 0)
    assert [columns[name][0] for name in given] == [4, 2, 5, 9]
