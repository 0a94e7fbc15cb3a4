import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sthelix_geo as sx
from tests.support.scenes import GEOD, START, star, table, track


def wander(seed, count, noise=0.5):
    random = np.random.default_rng(seed)
    pace = np.repeat(random.choice([0, 1, 3], count), 7)[:count]
    heading = np.cumsum(random.normal(0, 0.25, count))
    xy = np.cumsum(pace * [np.sin(heading), np.cos(heading)], axis=1).T + random.normal(0, noise, (count, 2))
    return xy, np.cumsum(random.integers(1, 4, count)).astype(float)


def flat_misses(xy, seconds, nodes):
    return np.hypot(*(xy - np.column_stack([np.interp(seconds, seconds[nodes], axis[nodes]) for axis in xy.T])).T)


def geodesic_misses(lon, lat, seconds, i, j):
    heading, _, length = GEOD.inv(lon[i], lat[i], lon[j], lat[j])
    share, ones = (seconds[i : j + 1] - seconds[i]) / (seconds[j] - seconds[i]), np.ones(j + 1 - i)
    there = GEOD.fwd(lon[i] * ones, lat[i] * ones, heading * ones, length * share)
    return GEOD.inv(there[0], there[1], lon[i : j + 1], lat[i : j + 1])[2]


def fewest_by_brute_force(count, fits):
    fewest = [1]
    for j in range(1, count):
        fewest.append(1 + next(fewest[i] for i in np.argsort(fewest, kind="stable") if fits(i, j)))
    return fewest[-1]


def spine(xy, seconds, **options):
    helixes = sx.build(track(*xy.T, seconds), input_crs="local", **options)
    return helixes, np.searchsorted(seconds - seconds[0], helixes.nodes.t_s)


@given(st.integers(0, 10**6), st.integers(2, 90), st.sampled_from([0.3, 1.2, 2.0, 6.0]))
def test_the_optimal_spine_has_the_fewest_nodes(seed, count, tolerance):
    xy, seconds = wander(seed, count)
    helixes, nodes = spine(xy, seconds, tolerance=tolerance)

    def fits(i, j):
        return flat_misses(xy[i : j + 1], seconds[i : j + 1], [0, j - i]).max() <= tolerance

    assert len(nodes) == fewest_by_brute_force(count, fits)
    assert flat_misses(xy, seconds, nodes).max() == pytest.approx(helixes.spines.max_err_m[0], abs=1e-6)
    assert helixes.spines.max_err_m[0] <= tolerance


@pytest.mark.parametrize(("seed", "degrees"), [(0, 0.001), (1, 0.1), (2, 0.3), (3, 0.5), (4, 0.5)])
def test_nodes_are_fewest_and_joined_along_geodesics(seed, degrees):
    xy, seconds = wander(seed, 70, noise=0.2)
    lon, lat = (175 + 2 * degrees * xy[:, 0] + 180) % 360 - 180, np.clip(55 + degrees * xy[:, 1], -89, 89)
    tolerance = 2e5 * degrees
    helixes = sx.build(track(lon, lat, seconds), input_crs=4326, tolerance=tolerance)
    nodes = np.searchsorted(seconds - seconds[0], helixes.nodes.t_s)
    worst = max(geodesic_misses(lon, lat, seconds, i, j).max() for i, j in itertools.pairwise(nodes))
    assert worst <= tolerance and helixes.spines.max_err_m[0] == pytest.approx(worst, rel=1e-6)
    assert len(nodes) == fewest_by_brute_force(
        70, lambda i, j: geodesic_misses(lon, lat, seconds, i, j).max() <= tolerance
    )


@given(st.integers(0, 10**6), st.integers(1, 200), st.sampled_from([0.0, 1.2, 6.0]))
def test_the_som_spine_keeps_its_tolerance(seed, count, tolerance):
    xy, seconds = wander(seed, count)
    _, nodes = spine(xy, seconds, spine="som", tolerance=tolerance)
    assert nodes[0] == 0 and nodes[-1] == count - 1 and (np.diff(nodes) > 0).all()
    assert flat_misses(xy, seconds, nodes).max() <= tolerance + 1e-6


@given(st.integers(0, 10**6), st.integers(1, 60), st.integers(2, 70), st.sampled_from(["optimal", "som"]))
def test_a_count_of_nodes_is_met(seed, count, wanted, method):
    helixes, nodes = spine(*wander(seed, count, noise=seed % 2), spine=method, nodes=wanted)
    assert len(set(nodes)) == min(count, wanted) and nodes[-1] == count - 1 and np.isnan(helixes.spines.tol_m[0])


def test_three_optimal_nodes_stray_least():
    xy, seconds = wander(5, 50)
    least = min(flat_misses(xy, seconds, [0, k, 49]).max() for k in range(1, 49))
    assert spine(xy, seconds, nodes=3)[0].spines.max_err_m[0] == pytest.approx(least, rel=2e-3)


@pytest.mark.parametrize("noise", [0.0, 0.1, 0.3])
def test_a_long_rest_takes_few_nodes(noise):
    x = np.r_[np.arange(500.0), np.full(60_000, 500.0), 500 + np.arange(500.0)]
    xy = np.column_stack([x, 0 * x]) + np.random.default_rng(0).normal(0, noise, (len(x), 2))
    seconds = np.arange(len(x), dtype=float)
    _, nodes = spine(xy, seconds, tolerance=1.5)
    assert len(nodes) <= (4 if noise < 0.2 else 12) and flat_misses(xy, seconds, nodes).max() <= 1.5


def test_nodes_sit_on_the_corners_and_are_named_for_the_larger_change():
    legs = [(0, 1), (0, 3), (3, 0), (1, 0), (0, 0), (0, 2), (-2, 0)]
    xy = np.cumsum(np.vstack([[0, 0], np.repeat(legs, 20, axis=0)]), axis=0).astype(float)
    helixes, rows = spine(xy, np.arange(len(xy), dtype=float), tolerance=1.5)
    nodes = helixes.nodes
    assert rows.tolist() == list(range(0, 141, 20))
    names = "start acceleration rotation deceleration deceleration acceleration rotation end"
    assert nodes.qualifier.tolist() == names.split()
    np.testing.assert_allclose(nodes.speed_out, [1, 3, 3, 1, 0, 2, 2, np.nan])
    np.testing.assert_allclose(nodes.heading, [0, 0, 90, 90, np.nan, 0, 270, 270])
    np.testing.assert_allclose(nodes.turn_deg, [np.nan, 0, 90, 0, np.nan, np.nan, -90, np.nan])
    assert helixes.spines.length_m[0] == 240 and helixes.prongs.empty


@pytest.mark.parametrize("count", [1, 3])
def test_what_never_moves_still_gets_a_valid_line(count):
    helixes = sx.build(table([star(0.01, 10, 50)] * count, 4326))
    line = helixes.spines.geometry[0]
    assert line.is_valid and line.has_z and helixes.spines.n_nodes[0] == min(count, 2)
    assert GEOD.geometry_length(line) < 0.002 and helixes.nodes.heading.isna().all()


def test_default_tolerances_and_z():
    outlines = sx.build(table([star(100, 500 * i) for i in range(5)]), input_crs="local", single=True)
    assert outlines.spines.tol_m[0] == pytest.approx(10, rel=1e-3)
    assert outlines.nodes.geometry.z.max() == pytest.approx(2200, rel=0.01)
    points = sx.build(track([0, 300, 300], [0, 0, 400]), input_crs="local", z_scale=1)
    assert points.spines.tol_m[0] == 5 and points.nodes.geometry.z.tolist() == [0, 1, 2]
    assert points.spines.t_end[0] == START + pd.Timedelta(2, "s")
