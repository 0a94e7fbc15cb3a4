import numpy as np

from sthelix_geo.video.flow import Flow
from sthelix_geo.video.flow_picture import flow_picture
from sthelix_geo.video.segmentation.features import stack_features


def test_the_motion_features_are_constant_along_a_steady_path():
    picture = flow_picture(np.zeros((40, 40, 3), np.uint8), np.ones((40, 40), bool))
    flow = Flow(np.array([1.0, 0]), np.full((40, 40, 2), [2.0, -1]), np.zeros((40, 40)))
    features = stack_features([picture] * 5, [flow] * 5, np.arange(5.0), 1)
    path = np.array([features[t, 30 - t, 4 + 3 * t] for t in range(5)])
    assert np.ptp(path, axis=0).max() < 1e-9
    assert abs(features[0, 30, 9, 5] - path[0, 5]) > 0.1
