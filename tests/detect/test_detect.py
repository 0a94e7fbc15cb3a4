import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import sthelix_geo as sx
from sthelix_geo.detect import mask
from sthelix_geo.detect.trace import label_outlines
from sthelix_geo.ground import Ground
from sthelix_geo.ground.grid import Grid
from sthelix_geo.io.rasters.pixels import Pixels
from tests.support.scenes import discs, stack, star, table


@given(st.integers(0, 10**6), st.integers(1, 14), st.integers(1, 14), st.integers(2, 4))
def test_traced_outlines_are_valid_and_exactly_their_pixels(seed, height, width, kinds):
    labels = (np.random.default_rng(seed).random((height, width)) ** 1.5 * kinds).astype(int)
    values, outlines = label_outlines(labels, Grid(Ground("local"), labels.shape, (1, 0, 0, 0, 1, 0)))
    assert values.tolist() == np.unique(labels).tolist() and shapely.is_valid(outlines).all()
    for value, outline in zip(values, outlines, strict=True):
        row, col = np.nonzero(labels == value)
        assert outline.equals(shapely.union_all(shapely.box(col, row, col + 1, row + 1)))


@pytest.mark.parametrize("seed", range(4))
def test_objects_are_the_pieces_that_touch_at_corners_with_their_values(seed):
    values = np.random.default_rng(seed).random((30, 40))
    labels, count = ndimage.label(values >= 0.68, np.ones((3, 3)))
    outlines = sx.build(stack([values]), threshold=0.68, min_area=0).outlines.sort_values("v_max")
    index = np.arange(1, count + 1)
    order = np.argsort(ndimage.maximum(values, labels, index))
    for field, measure in (("v_min", ndimage.minimum), ("v_mean", ndimage.mean), ("v_max", ndimage.maximum)):
        np.testing.assert_allclose(outlines[field], measure(values, labels, index)[order])
    np.testing.assert_allclose(outlines.area_m2, np.bincount(labels.ravel())[1:][order] * 1e6, rtol=1e-5)
    border = np.r_[labels[0], labels[-1], labels[:, 0], labels[:, -1]]
    assert outlines.at_edge.tolist() == np.isin(index, border)[order].tolist()


@given(st.integers(0, 10**6), st.sampled_from([3, 5, 9, 17]), st.booleans())
def test_the_median_filter_equals_scipys(seed, size, below):
    values = np.random.default_rng(seed).integers(0, 9, (70, 23))
    smooth, found = ndimage.median_filter(values, size), np.zeros(values.shape, bool)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mask, "_STRIP_PIXELS", 100)
        found[mask.object_runs(Pixels(values), 4, below, size, False).pixels()] = True
    assert (found == (smooth <= 4 if below else smooth >= 4)).all()


def test_the_minimum_area_is_nine_pixels_or_square_metres():
    frame = np.zeros((20, 20))
    frame[2:4, 2:6] = frame[8:11, 2:5] = frame[14:18, 2:6] = 1
    for min_area, sizes in ((None, [9, 16]), (0, [8, 9, 16]), (9e6, [9, 16]), (9.1e6, [16])):
        outlines = sx.build(stack([frame]), threshold=1, min_area=min_area).outlines
        assert sorted(np.round(outlines.area_m2 / 1e6)) == sizes


@pytest.mark.parametrize("sign", [1, -1])
def test_a_core_keeps_the_whole_envelope_of_strong_objects_only(sign):
    frame = discs((40, 50, 10), (100, 50, 10)) + discs((40, 50, 1))
    options = {"threshold": 25 * sign, "below": sign < 0}
    both, strong = (sx.build(stack([frame * sign]), core=core, **options).outlines for core in (None, 80 * sign))
    assert len(both) == 2 and len(strong) == 1 and strong.geometry[0].equals(both.geometry[0])


def test_outside_the_area_of_interest_nothing_is_seen():
    frames = stack([discs((60 + 3 * i, 50, 15), (140, 20, 8)) for i in range(10)])
    helixes = sx.build(frames, threshold=25, aoi="-80000,-50000,0,50000")
    assert len(helixes) == 1 and helixes.outlines.total_bounds[2] <= 500
    assert helixes.outlines.at_edge.iloc[-1] and not helixes.outlines.at_edge[0] and helixes.prongs.empty
    drawn = sx.build(
        table([star(100, 30 * i) for i in range(8)]), input_crs="local", aoi=shapely.box(-500, -500, 180, 500)
    )
    assert drawn.outlines.at_edge.tolist() == [False] * 3 + [True] * 5 and drawn.prongs.empty


def test_the_2004_papers_set_up():
    """Five noisy frames of one shape that rises and falls, with a 9 × 9 median, quadrants and three nodes."""
    row, col = np.indices((400, 400))
    path = [(110, 260, 1.0), (155, 205, 1.0), (200, 150, 1.3), (245, 205, 1.05), (290, 260, 1.05)]
    corners = np.array([70, 55, 75, 60, 68, 50, 72])
    clean = np.array([shapely.contains_xy(star(corners * size, x, y), col, row) for x, y, size in path], np.uint8)
    noise = np.random.default_rng(2004).random(clean.shape)
    noisy = np.where(noise < 0.05, 0, np.where(noise > 0.95, 1, clean))
    options = {"threshold": 1, "spine": "som", "nodes": 3, "sectors": 4, "origin": "centre", "against": "previous"}
    truth, found = (
        sx.build(
            stack(frames, 10 * np.arange(1, 6), pixel=1.0), input_crs="local", change=9.5, median=median, **options
        )
        for frames, median in ((clean, None), (noisy, 9))
    )
    assert len(found) == 1
    assert np.hypot(found.outlines.lon - truth.outlines.lon, found.outlines.lat - truth.outlines.lat).max() < 0.5
    assert found.nodes[["t_s", "qualifier"]].to_numpy().tolist() == [[0, "start"], [1200, "rotation"], [2400, "end"]]
    assert found.prongs[["t_s", "kind", "az_to"]].to_numpy().tolist() == [
        [1200, "expansion", 360],
        [1800, "collapse", 360],
    ]
