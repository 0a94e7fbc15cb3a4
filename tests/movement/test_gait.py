"""Sway and step length, against planted ones and on real walkers."""

import numpy as np
import pandas as pd
import pytest

import sthelix_geo as sg
from sthelix_geo.synthetic import walks
from tests.support.movement_trials import READ, load, planted_sequences, points


def test_sway_has_the_planted_frequency_and_height():
    walk = walks(1, plan=[("straight", 30)], speed_m_s=1.4, sway_m=0.05, noise_m=0.005)
    track = sg.patterns(walk, id_field="id").tracks.iloc[0]
    assert track.sway_hz == pytest.approx(1.4 / (2 * walk.step_m[0]), abs=0.01)
    assert track.sway_m == pytest.approx(0.05, abs=0.004)


@pytest.mark.parametrize("how", [{"rate_hz": 2.5}, {"sway_m": 0}, {"sway_m": 0, "noise_m": 0}])
def test_no_gait_without_sway_or_sampling(how):
    assert planted_sequences(50, 2, **how).share_with_gait <= 0.02


def test_wandering_is_no_gait():
    random = np.random.default_rng(0)
    time = np.tile(np.arange(200) / 10, 100)
    table = {"id": np.repeat(np.arange(100), 200), "t_s": time, "x_m": 1.3 * time}
    table["y_m"] = random.normal(0, 0.015, (100, 200)).cumsum(axis=1).ravel()
    assert sg.patterns(points(pd.DataFrame(table)), **READ).tracks.step_m.notna().mean() <= 0.05


def test_real_gait(data):
    corridor = sg.patterns(points(load(data, "ped-juelich-corridor")), **READ).tracks
    assert corridor.step_m.notna().mean() > 0.85
    assert 0.85 < corridor.sway_hz.median() < 1.05 and 0.6 < corridor.step_m.median() < 0.85
    assert corridor.n_turns.sum() <= 2
    assert sg.patterns(points(load(data, "ped-eth")), **READ).tracks.step_m.isna().all()
