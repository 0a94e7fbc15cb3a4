"""The stream gives what the batch run gives."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import sthelix_geo as sg
from sthelix_geo.synthetic import walks
from tests.support.movement_trials import READ, points


def assert_streams_alike(source, cuts, **options):
    batch = sg.patterns(source, **options, z_scale=1)
    stream = sg.PatternStream(**options, **batch.scale)
    bounds = [0, *cuts, len(source)]
    parts = [stream.push(source[a:b]) for a, b in pairwise(bounds)]
    streamed = pd.concat([*parts, stream.close()]).sort_values("id", kind="stable", ignore_index=True)
    pd.testing.assert_frame_equal(
        streamed.drop(columns="geometry"), batch.segments.drop(columns="geometry"), check_exact=True
    )
    assert streamed.get_coordinates(include_z=True).equals(batch.segments.get_coordinates(include_z=True))


@pytest.mark.parametrize("seed", range(4))
def test_any_chunks(seed):
    source = walks(8, seed=seed, noise_m=0.03 * seed, crs=4326).sort_values("time", kind="stable")
    assert_streams_alike(source, np.sort(np.random.default_rng(seed).integers(1, len(source), 30)), id_field="id")


def test_one_fix_at_a_time():
    plan = [("straight", 4), ("circle", 720, 1), ("straight", 3), ("stop", 4), ("straight", 3), ("left", 90, 1)]
    source = walks(1, plan=plan, rate_hz=3)
    assert_streams_alike(source, range(1, len(source)), id_field="id")


@pytest.mark.parametrize("seed", range(4))
def test_erratic_tracks_with_gaps(seed):
    random = np.random.default_rng(seed)
    size = 4000
    pace = random.choice([0, 0.02, 0.1, 0.4], size // 20).repeat(20)
    headings = random.normal(0.05 * seed, 0.3, size).cumsum()
    path = np.cumsum(pace * np.exp(1j * headings)) + random.normal(0, 0.05, size)
    time = random.choice([0.1, 0.2, 30], size, p=[0.8, 0.195, 0.005]).cumsum()
    table = pd.DataFrame({"id": np.arange(size) // 1333, "t_s": time, "x_m": path.real, "y_m": path.imag})
    assert_streams_alike(points(table), np.sort(random.integers(1, size, 40)), **READ)


@pytest.mark.filterwarnings("ignore::sthelix_geo.SthelixWarning")
def test_a_repeated_fix_split_between_pushes():
    source = pd.concat([walks(1, rate_hz=3, noise_m=noise) for noise in (0, 0.02, 0.1)]).sort_values("time")
    stream = sg.PatternStream()
    parts = [stream.push(source[start : start + 7]) for start in range(0, len(source), 7)]
    streamed = pd.concat([*parts, stream.close()])
    batch = sg.patterns(source, id_field="id").segments
    np.testing.assert_allclose(streamed.get_coordinates(), batch.get_coordinates(), rtol=0, atol=1e-3)


@pytest.mark.parametrize("part", [("straight", 8000), ("stop", 6000), ("circle", 360 * 300, 4)])
def test_memory_does_not_grow_with_a_track(part):
    source = walks(1, plan=[part], speed_m_s=1.3)
    stream = sg.PatternStream(id_field="id")
    held = []
    for start in range(0, len(source), 5000):
        stream.push(source[start : start + 5000])
        held.append(stream.nbytes)
    assert len(source) > 50_000
    assert max(held) < 160_000


def test_segments_come_before_the_end():
    source = walks(1, plan=[("straight", 6), ("left", 90, 1), ("straight", 16)] * 4)
    stream = sg.PatternStream(id_field="id")
    assert stream.push(source).kind.tolist().count("left") == 4
    assert stream.close(1).kind.tolist() == ["straight"]
    assert stream.close().empty and stream.nbytes == 0


def test_silent_tracks_are_closed():
    source = walks(10, plan=[("straight", 6)]).sort_values("time")
    stream = sg.PatternStream(id_field="id", close_after="12s")
    given = pd.concat([stream.push(track) for _, track in source.groupby("id")])
    assert stream.open_ids == [9, 10]
    assert given.id.tolist() == list(range(1, 9))


def test_late_fixes_are_left_out_with_a_warning():
    source = walks(1, plan=[("straight", 20)])
    stream = sg.PatternStream(id_field="id")
    stream.push(source[50:])
    with pytest.warns(sg.SthelixWarning, match="50 fixes"):
        assert stream.push(source[:50]).empty
    assert stream.close().t_start[0] == source.time[50]


def test_a_change_of_world_is_refused():
    stream = sg.PatternStream(id_field="id")
    stream.push(walks(1))
    with pytest.raises(sg.InputError, match="same CRS"):
        stream.push(walks(1, crs="local"))


@pytest.mark.parametrize(
    ("options", "name"), [({"step": "1s"}, "step"), ({"single": True, "close_after": "1min"}, "close_after")]
)
def test_options_that_cannot_apply_to_a_stream_are_refused(options, name):
    with pytest.raises(sg.OptionError, match=f"`{name}`"):
        sg.PatternStream(**options)
