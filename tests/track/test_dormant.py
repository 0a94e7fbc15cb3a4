import numpy as np
import pandas as pd

import sthelix_geo as sx
from sthelix_geo.ground import Ground
from sthelix_geo.track.dormant import Dormant
from sthelix_geo.track.overlap import Shapes
from sthelix_geo.track.tracks import Tracks
from tests.support.scenes import START, lobe, star, table


def test_nested_outlines_link_across_any_gap():
    times = START + pd.to_timedelta([0, 1, 2, 3, 5000, 5001], "h")
    fire = [star(1000 + 700 * i * lobe(30)) for i in range(6)]
    assert len(sx.build(table(fire, times=times), input_crs="local")) == 1
    moved = [star(1000, 600 * (i > 3)) for i in range(6)]
    assert len(sx.build(table(moved, times=times), input_crs="local")) == 2


def test_fires_that_are_mapped_at_their_own_times_stay_apart():
    random = np.random.default_rng(0)
    shapes = [star(500 + 400 * day * lobe(70 * fire), 20_000 * fire) for fire in range(15) for day in range(6)]
    times = START + pd.to_timedelta(np.tile(np.arange(6), 15) + random.uniform(0, 0.5, 90), "D")
    helixes = sx.build(table(shapes, times=times), input_crs="local")
    assert helixes.spines.n_obs.tolist() == [6] * 15 and helixes.events.empty


def test_only_the_tracks_that_nest_with_an_outline_are_woken():
    ground = Ground("local")

    def shapes(radius, *places):
        return Shapes.of(np.array([star(radius, x) for x in places], object), ground)

    def tracks(*ids):
        return Tracks.born(shapes(10, *(100 * i for i in ids)), np.array(ids), 0, np.zeros(len(ids)))

    dormant = Dormant(tracks(7, 3, 5, 6, 4), ground)
    dormant.add(tracks(2))
    dormant.add(tracks(1))
    blobs = shapes(20, 700, 100, 320)
    assert dormant.wake(blobs).id.tolist() == [1, 7]
    assert len(dormant.wake(blobs)) == 0
    assert dormant.everything().id.tolist() == [2, 3, 4, 5, 6]
