"""An option that cannot apply to the kind of input is refused by name."""

import pytest

import sthelix_geo as sx
from tests.support.scenes import discs, stack, star, table, track

LOCAL = {"input_crs": "local"}
INPUTS = {
    "raster frames": (lambda: stack([discs((50, 50, 9))] * 2), {"threshold": 25}),
    "outlines without ids": (lambda: table([star(9), star(10)]), LOCAL),
    "outlines with ids": (lambda: table([star(9), star(10)], name="a"), LOCAL | {"id_field": "name"}),
    "points": (lambda: track([0, 5, 5], [0, 0, 9]), LOCAL),
}


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        ("raster frames", "id_field", "name"),
        ("raster frames", "single", True),
        ("outlines without ids", "threshold", 3),
        ("outlines without ids", "min_area", 0),
        ("outlines without ids", "nodata", 0),
        ("outlines with ids", "max_speed", 30),
        ("outlines with ids", "max_gap", "1h"),
        ("points", "sectors", 8),
        ("points", "origin", "fixed"),
        ("points", "max_speed", 30),
    ],
)
def test_an_option_for_another_kind_of_input_is_refused(kind, name, value):
    make, options = INPUTS[kind]
    assert len(sx.build(make(), **options)) == 1
    with pytest.raises(sx.OptionError, match=f"`{name}` cannot apply to {kind}"):
        sx.build(make(), **options, **{name: value})


def test_a_default_that_is_spelled_out_asks_for_nothing():
    assert len(sx.build(track([0, 5, 5], [0, 0, 9]), sectors=36, below=False, max_speed=None, **LOCAL)) == 1


def test_a_feed_that_stored_an_idle_option_still_takes_an_append():
    """0.1.0 stored whatever it was given."""
    frames = stack([discs((50 + step, 50, 9)) for step in range(4)])
    earlier = sx.build(frames[:2], threshold=25)
    earlier.meta["options"] |= {"id_field": "name", "layer": "cells"}
    assert sx.build(frames[2:], append=earlier).spines.n_obs.tolist() == [4]


def test_tracked_objects_cannot_be_carried_on_by_ids():
    outlines = table([star(9), star(10), star(11)], number=1)
    earlier = sx.build(outlines[:2], **LOCAL)
    with pytest.raises(sx.OptionError, match="Leave out `id_field`"):
        sx.build(outlines[2:], append=earlier, id_field="number")
