import numpy as np
import pytest

from sthelix_geo.helix.replay import SectorRuns, replay_prongs


@pytest.mark.parametrize("sectors", [1, 4, 7, 36])
def test_every_run_comes_back_from_its_azimuths(sectors):
    first = np.repeat(np.arange(sectors), sectors)
    span = np.tile(np.arange(1, sectors + 1), sectors)
    runs = SectorRuns(first, span, sectors)
    read = SectorRuns.from_azimuths(runs.az_from, runs.az_to, sectors)
    assert read.first.tolist() == first.tolist()
    assert read.span.tolist() == span.tolist()


def test_runs_list_their_sectors_across_north():
    runs = SectorRuns.from_azimuths(np.array([270.0, 90.0]), np.array([90.0, 180.0]), 4)
    assert runs.covering_prongs().tolist() == [0, 0, 1]
    assert runs.covered_sectors().tolist() == [3, 0, 1]


def replay(first_radii, *, rows, first, span, factor, mean_base=None):
    radii = np.zeros((max(rows) + 1, len(first_radii)))
    radii[0] = first_radii
    mean_base = np.zeros(len(rows)) if mean_base is None else np.array(mean_base)
    replay_prongs(np.array(rows), np.array(first), np.array(span), np.array(factor), mean_base, radii)
    return radii[1:].tolist()


def test_each_moment_starts_from_the_one_before():
    radii = replay([8, 8, 8, 8], rows=[1, 1, 2], first=[3, 1, 0], span=[2, 1, 1], factor=[0.5, -0.25, 1.0])
    assert radii == [[12, 6, 8, 12], [24, 6, 8, 12]]


def test_an_empty_sector_grows_from_a_quarter_of_the_equivalent_radius():
    assert replay([16, 0, 0, 0], rows=[1], first=[1], span=[1], factor=[3.0]) == [[16, 6, 0, 0]]


def test_a_run_is_scaled_to_the_radius_that_its_prong_was_measured_against():
    radii = replay([8, 8, 8, 8], rows=[1], first=[0], span=[2], factor=[0.5], mean_base=[16.0])
    assert radii == [[24, 24, 8, 8]]
