import numpy as np

from sthelix_geo.video.segmentation.regions import Regions, connected_components


def components(clusters, flow_of_cluster_1):
    cluster_flow = np.array([[0, 0], flow_of_cluster_1])
    still_camera = np.zeros((len(clusters), 2))
    return connected_components(np.array(clusters), cluster_flow, still_camera, np.ones(len(clusters) - 1)).tolist()


def test_distant_patches_of_one_cluster_are_two_components():
    assert components([[[1, 0, 1, -1]]], [0, 0]) == [[[0, 1, 2, -1]]]


def test_a_patch_is_connected_to_where_its_flow_takes_it():
    jump = [[[1, -1, -1]], [[-1, -1, 1]]]
    assert components(jump, [2, 0]) == [[[0, -1, -1]], [[-1, -1, 0]]]
    assert components(jump, [0, 0]) == [[[0, -1, -1]], [[-1, -1, 1]]]


def test_merged_regions_add_their_sizes_and_keep_their_outer_borders():
    regions = Regions(np.array([1, 3, 5]), np.array([[0.0], [4.0], [9.0]]), np.array([[0, 1], [0, 2], [1, 2]]))
    merged = regions.merged(np.array([0, 0, 1]))
    assert merged.sizes.tolist() == [4, 5]
    assert merged.traits.tolist() == [[3], [9]]
    assert merged.borders.tolist() == [[0, 1]]
