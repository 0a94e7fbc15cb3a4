"""Every kernel gives the same bits compiled and as plain Python.

Small jobs run both ways through the public API. If a new kernel is reached by none of them, add a job.
"""

import functools
import importlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely

import sthelix_geo as sx
from sthelix_geo import synthetic
from sthelix_geo._core import compiled
from tests.support.scenes import discs, stack

ROUTE = [("straight", 6), ("left", 90, 1), ("straight", 5), ("circle", 380, 1.5), ("straight", 5), ("stop", 4)]


def walkers(count=3):
    return synthetic.walks(count, plan=ROUTE, heading=0)


def outlines(**options):
    return sx.build(synthetic.scene(7), id_field="name", **options)


def frames_in_which_cells_cross():
    frames = [discs((20 + 7 * i, 30, 9), (90 - 7 * i, 34, 8), (20 + 7 * i, 52, 6), shape=(64, 110)) for i in range(10)]
    return sx.build(stack(frames), threshold=10).layers


def frames_of_crowded_cells():
    frames = [discs(*((10 + 11 * cell + 5 * i, 12, 4) for cell in range(4)), shape=(24, 80)) for i in range(4)]
    return sx.build(stack(frames), threshold=10).layers


def frames_that_cut_a_spreading_object():
    frames = [discs((30, 14, 10 + 3 * i), shape=(50, 60)) for i in range(5)]
    return sx.build(stack(frames), threshold=10, origin="fixed").layers


def outlines_with_ids():
    return outlines().layers


def points():
    return sx.build(walkers(), id_field="id", tolerance=0.3).layers


def self_organising_map():
    return outlines(spine="som", tolerance=300).layers


def outlines_at_any_time():
    helixes = outlines()
    return {
        "between": helixes.outlines_at(every="3h"),
        "ahead": helixes.outlines_at(ahead="1h"),
        "rebuilt": helixes.compacted().outlines_at(every="3h"),
    }


def arrival_times():
    return {"times": sx.build(synthetic.fire(4)).arrival_times(cell=1000).values}


def strands():
    patch = synthetic.Patch(centre=(20, 24), velocity=(2, 0), radius=9)
    pictures, _ = synthetic.moving_patches([patch], frames=4, shape=(48, 64))
    return sx.strands(pictures, count=2, detail=32).layers


def follow():
    pictures, _ = synthetic.drifting_blob(frames=3)
    return sx.follow(pictures, shapely.Point(60, 105).buffer(28)).layers


def mean_shift():
    cloud = np.random.default_rng(0).normal([[0, 0], [12, 0]], 1, (100, 2, 2)).reshape(-1, 2)
    found = sx.mean_shift(cloud, radius=4, first_radius=1)
    return {"labels": found.labels, "centres": found.centres}


def patterns_of_broken_tracks():
    fixes = walkers()
    number = fixes.groupby("id").cumcount()
    fixes["piece"] = 2 * fixes["id"] + (number >= 40)
    fixes = fixes[~number.between(30, 39)]
    return sx.patterns(fixes, id_field="piece", join_gap="3s").layers


def prediction():
    return {"ahead": sx.predict(walkers(), id_field="id", ahead="2s")}


def scene():
    usual = sx.Scene.learn(walkers(12), id_field="id")
    return usual.score(synthetic.walks(1, seed=1), id_field="id").layers


JOBS = [
    frames_in_which_cells_cross,
    frames_of_crowded_cells,
    frames_that_cut_a_spreading_object,
    outlines_with_ids,
    points,
    self_organising_map,
    outlines_at_any_time,
    arrival_times,
    strands,
    follow,
    mean_shift,
    patterns_of_broken_tracks,
    prediction,
    scene,
]


def plain_calls():
    return {name: kernel.plain_calls for name, kernel in compiled.KERNELS.items()}


@functools.cache
def run(job, mode):
    """A job's results by name, and the kernels that it ran as plain Python."""
    before = plain_calls()
    with compiled.running(mode):
        results = job()
    interpreted = {name for name, calls in plain_calls().items() if calls > before.get(name, 0)}
    return results, interpreted


def assert_identical(first, second, name):
    if isinstance(first, pd.DataFrame):
        pd.testing.assert_frame_equal(first.to_wkb(), second.to_wkb(), check_exact=True, obj=name)
    else:
        np.testing.assert_array_equal(first, second, err_msg=name, strict=True)


def import_all_kernels():
    package = Path(sx.__file__).parent
    for file in package.rglob("*.py"):
        if "@kernel(" in file.read_text(encoding="utf-8"):
            parts = file.relative_to(package.parent).with_suffix("").parts
            importlib.import_module(".".join(parts))


@pytest.mark.parametrize("job", JOBS)
def test_a_job_gives_the_same_result_both_ways(job):
    plain, _ = run(job, "python")
    fast, interpreted = run(job, "compiled")
    assert not interpreted
    assert plain.keys() == fast.keys()
    for name in plain:
        assert_identical(plain[name], fast[name], name)


def test_the_jobs_run_every_kernel():
    import_all_kernels()
    unreached = set(compiled.KERNELS)
    assert unreached
    for job in JOBS:
        _, interpreted = run(job, "python")
        unreached -= interpreted
    assert not unreached
