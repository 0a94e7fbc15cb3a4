import numpy as np

from sthelix_geo.video.segmentation import traits
from sthelix_geo.video.segmentation.region_merging import merge_down_to, merge_fragments, merge_successors
from sthelix_geo.video.segmentation.regions import Regions


def in_a_row(sizes, lightness):
    """Still regions without grain, each of which touches the next."""
    table = np.zeros((len(sizes), traits.COUNT))
    table[:, 0] = lightness
    borders = np.array([[region, region + 1] for region in range(len(sizes) - 1)])
    return Regions(np.array(sizes, float), table, borders)


def test_the_most_similar_neighbours_merge_first():
    assert merge_down_to(in_a_row([900, 900, 900], [0, 5, 6]), 2).tolist() == [0, 1, 1]


def test_a_speck_merges_however_unlike_it_is():
    assert merge_fragments(in_a_row([50_000, 10, 50_000], [0, 20, 50]), 3).tolist() == [0, 0, 1]


def test_a_halo_merges_unless_its_texture_shows_that_it_moves():
    regions = in_a_row([50_000, 1000], [0, 0.1])
    regions.traits[1, traits.ANGLE_X] = 3
    assert merge_fragments(regions, 2).tolist() == [0, 0]
    regions.traits[1, traits.MOTION_EVIDENCE] = 1
    assert merge_fragments(regions, 2).tolist() == [0, 1]


def test_a_region_merges_with_its_successor_only_if_they_have_one_colour():
    labels = np.array([[[0, 0, 2]], [[1, 1, 2]]])
    assert merge_successors(labels, np.zeros((3, 3))).tolist() == [0, 0, 1]
    assert merge_successors(labels, np.eye(3)).tolist() == [0, 1, 2]
