"""Layers as flat arrays."""

import pandas as pd

import sthelix_geo
from sthelix_geo import synthetic
from sthelix_geo.reconstruct.history import by_object


def test_rows_are_put_in_the_order_of_the_spines_and_of_time():
    helixes = sthelix_geo.build(synthetic.scene(3), id_field="name")
    first, second = helixes.spines["id"]
    layer = pd.DataFrame({"id": [second, "no such object", first, first], "t_s": [0, 0, 60, 30]})
    rows, offsets = by_object(helixes, layer)
    assert rows.index.tolist() == [3, 2, 0]
    assert offsets.tolist() == [0, 2, 3]
