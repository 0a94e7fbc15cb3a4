"""Joining broken tracks."""

import pandas as pd
import pytest

import sthelix_geo as sg
from tests.support.movement_trials import READ, load, piece, points, rejoined


def joined(*pieces, gap=4):
    return sg.patterns(points(pd.concat(pieces)), **READ, join_gap=gap)


def test_pieces_form_a_chain_and_strangers_stay_alone():
    found = joined(
        piece("c", 0, 0, 0), piece("b", 7, 9.1, 0), piece("a", 14, 18.2, 0),
        piece("far", 7, 9.1, 30), piece("oncoming", 21, 27.3, 0, east=-1.3), piece("late", 30, 39, 0),
    )  # fmt: skip
    assert found.joins[["id", "next_id"]].to_numpy().tolist() == [["b", "a"], ["c", "b"]]
    assert (found.joins.confidence > 0.95).all()
    assert found.tracks.chain.tolist() == ["c", "c", "c", "far", "late", "oncoming"]


def test_walkers_who_cross_unseen_keep_their_course():
    found = joined(
        piece(1, 0, 0, -6, north=1),
        piece(2, 0, 0, 6, north=-1),
        piece(3, 7, 9.1, -1, north=-1),
        piece(4, 7, 9.1, 1, north=1),
    )
    assert found.joins.next_id.tolist() == [4, 3]


def test_gait_decides_where_position_cannot():
    def pair(first_hz, second_hz):
        return joined(
            piece(1, 0, 0, 0, sway_hz=first_hz),
            piece(2, 7, 9.1, 0.3, sway_hz=second_hz),
            piece(3, 7, 9.1, -0.3, sway_hz=1.2),
        ).joins

    assert pair(0.8, 0.8).next_id.tolist() == [2]
    assert pair(1.2, 0.8).next_id.tolist() == [3]
    assert pair(0, 0).confidence[0] == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize(("gap_s", "share"), [(2, 0.99), (4, 0.95)])
def test_real_tracks_are_rejoined(data, gap_s, share):
    assert rejoined(load(data, "ped-eth"), gap_s).share_right >= share
