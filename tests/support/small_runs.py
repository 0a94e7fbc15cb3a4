"""Small scenes, built into helixes, for the tests of tracking and of prongs."""

import numpy as np
import pandas as pd
import pytest
import shapely

import sthelix_geo as sx
from tests.support.scenes import START, discs, stack, star, table

both_kinds = pytest.mark.parametrize("kind", ["frames", "outlines"])


def tracked(circles, kind="frames", minutes=None, **options):
    """The same discs, a list for each time, as raster frames or as polygons without ids."""
    if kind == "frames":
        return sx.build(stack([discs(*some) for some in circles], minutes), threshold=25, **options)
    minutes = 5 * np.arange(len(circles)) if minutes is None else minutes
    united = [
        shapely.union_all([star(1000 * r, 1000 * (x - 80), 1000 * (50 - y)) for x, y, r in some]) for some in circles
    ]
    shapes, frame = shapely.get_parts(united, return_index=True)
    return sx.build(
        table(shapes, times=START + pd.to_timedelta(np.array(minutes)[frame], "min")), input_crs="local", **options
    )


def events(helixes):
    """Each event's kind and ids, and the number of its frame."""
    return [(e.kind, e.id, e.other_id, round(e.t_s / 300)) for e in helixes.events.itertuples()]


def helix(shapes, **options):
    """The helix of one object on a flat ground, by default with an outline every hour."""
    return sx.build(table(shapes, times=options.pop("times", None)), input_crs="local", single=True, **options)
