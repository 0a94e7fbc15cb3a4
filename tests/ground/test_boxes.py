import numpy as np
import pytest
import shapely

from sthelix_geo.ground import Ground
from sthelix_geo.ground.boxes import BoxIndex, meeting_boxes


def test_boxes_meet_across_the_seam_only_where_there_is_one():
    boxes = np.array([[0.0, 0, 1, 1], [178, 0, 182, 1]])
    others = np.array([[-179.0, 0, -177, 1]])
    assert np.column_stack(meeting_boxes(boxes, others, Ground(4326))).tolist() == [[1, 0]]
    assert np.column_stack(meeting_boxes(boxes, others, Ground("local"))).tolist() == []


@pytest.mark.parametrize("count", [30, 200])
def test_few_boxes_and_many_meet_as_geos_says(count):
    corners = np.random.default_rng(0).uniform([-180, -60], [180, 30], (2, count, 2))
    boxes, others = np.concatenate([corners, corners + 30], axis=2)
    polygons = shapely.box(*boxes.T)[:, None]
    meets = np.zeros((count, count), bool)
    for shift in (-360, 0, 360):
        meets |= shapely.intersects(polygons, shapely.box(*(others + np.array([shift, 0, shift, 0])).T))
    ground = Ground(4326)
    np.testing.assert_array_equal(meeting_boxes(boxes, others, ground), np.nonzero(meets))
    np.testing.assert_array_equal(BoxIndex(others, ground).meeting(boxes), np.nonzero(meets))
