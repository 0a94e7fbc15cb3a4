import numpy as np
import pytest

from sthelix_geo._core import ragged

COUNTS = [1, 2, 3, 8, 1, 17, 64]
OFFSETS = ragged.offsets_of(COUNTS)
VALUES = np.random.default_rng(0).integers(0, 30, OFFSETS[-1])
GROUPS = np.split(VALUES, OFFSETS[1:-1])


def test_reductions_agree_with_numpy_on_each_group():
    assert ragged.median_by(VALUES, OFFSETS).tolist() == [np.median(group) for group in GROUPS]
    assert (ragged.argmax_by(VALUES, OFFSETS) - OFFSETS[:-1]).tolist() == [np.argmax(group) for group in GROUPS]


@pytest.mark.parametrize("groups", [1, len(COUNTS)])
def test_the_grouped_search_agrees_with_searchsorted_and_broadcasts(groups):
    ordered = [np.sort(group) for group in GROUPS[:groups]]
    asked = np.arange(-1, 32, 0.5)
    owner = np.arange(groups)[:, None]
    found = ragged.last_before(np.concatenate(ordered), OFFSETS, owner, asked)
    expected = [np.maximum(np.searchsorted(times, asked, "right") - 1, 0) for times in ordered]
    np.testing.assert_array_equal(found - OFFSETS[owner], expected)


def test_a_bracket_interpolates_as_numpy_does():
    times = np.array([0.0, 10, 40, 5, 6])
    values = np.array([1.0, 3, -3, 7, 9])
    asked = np.array([-5.0, 0, 4, 10, 25, 40, 99])
    before, after, share = ragged.bracket(times, np.array([0, 3, 5]), np.zeros(len(asked), int), asked)
    found = (1 - share) * values[before] + share * values[after]
    np.testing.assert_allclose(found, np.interp(asked, times[:3], values[:3]))


def test_no_rows_have_no_groups():
    nothing = np.empty(0, np.int64)
    offsets = ragged.group_offsets(nothing)
    assert offsets.tolist() == [0]
    assert ragged.batches(offsets, 10) == []
    assert not len(ragged.last_before(nothing, offsets, nothing, nothing))
