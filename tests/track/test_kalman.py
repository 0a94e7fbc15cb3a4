import numpy as np
import pytest

from sthelix_geo.track import kalman


def estimate(position, velocity, variance=0.0):
    motion = np.array([[position, velocity, (0, 0)]], float)
    return kalman.Estimate(motion, np.diag([variance, 0.0, 0.0])[None])


def predict(start, steps, shape_iou=1.0):
    return kalman.predict(start, np.array([steps]), np.array([10.0]), np.array([shape_iou]))


def test_a_steady_object_is_predicted_along_a_line():
    assert predict(estimate((1, 2), (3, -1)), 2.5).position.tolist() == [[8.5, -0.5]]


def test_a_prediction_is_less_sure_later_and_for_a_changing_shape():
    start = estimate((0, 0), (3, 0))
    soon = predict(start, 1.0).position_variance
    assert predict(start, 2.0).position_variance == pytest.approx(8 * soon)
    assert predict(start, 1.0, shape_iou=0.5).position_variance > soon


def test_equally_sure_prediction_and_measurement_meet_half_way():
    corrected = kalman.correct(estimate((0, 0), (3, 0), variance=4.0), np.array([[2.0, -2.0]]), np.array([2.0]))
    assert corrected.position.tolist() == [[1, -1]]
    assert corrected.position_variance.tolist() == [2]


def test_a_manoeuvre_changes_the_velocity_at_once():
    corrected = kalman.correct(estimate((0, 0), (3, 0), variance=0.01), np.array([[-3.0, 3.0]]), np.array([0.1]))
    np.testing.assert_allclose(corrected.motion[0, kalman.VELOCITY], [0, 3], atol=0.01)


@pytest.mark.parametrize(("noise", "velocity"), [(0.0, [0, 4]), (1e6, [2, 0])])
def test_the_first_velocity_keeps_more_of_the_guess_the_more_noise_there_is(noise, velocity):
    initiated = kalman.initiate(
        first=np.array([[1.0, 1.0]]),
        guess=np.array([[3.0, 1.0]]),
        measured=np.array([[1.0, 5.0]]),
        noise=np.array([noise]),
    )
    np.testing.assert_allclose(initiated.motion[0], [[1, 5], velocity, [0, 0]], atol=1e-9)
