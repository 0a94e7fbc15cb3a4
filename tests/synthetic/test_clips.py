import numpy as np
import pytest
from scipy.ndimage import center_of_mass

from sthelix_geo import synthetic


def test_a_patch_is_painted_where_its_truth_says():
    patch = synthetic.Patch(centre=(20, 30), velocity=(4, -2), radius=8, colour=(200, 0, 0))
    pictures, truth = synthetic.moving_patches([patch], frames=3, texture=0, noise=0)
    assert center_of_mass(truth[2]) == pytest.approx((25.5, 27.5))
    assert truth[2].sum() == pytest.approx(np.pi * 8**2, rel=0.05)
    assert pictures[2, 26, 28].tolist() == [200, 0, 0]


def test_the_blob_drifts_at_its_velocity():
    _, truth = synthetic.drifting_blob(frames=3, velocity=(5, 1), deform=0)
    assert center_of_mass(truth[2]) == pytest.approx((56.5, 69.5))
