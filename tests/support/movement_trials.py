"""Trials of the movement tools on tables of ``id``, ``t_s``, ``x_m`` and ``y_m``, for the tests and the benchmark."""

import warnings
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

import sthelix_geo as sg

READ = {"id_field": "id", "time_field": "t_s", "time_unit": "s", "input_crs": "local"}
AHEAD = ("straight", 8)

# Prediction is tried as in pedestrian benchmarks.
FIXES_SEEN = 8
FIXES_PREDICTED = 12

TRAINING_TRACKS = 60
PLANTED_PER_KIND = 15
MIN_CROSSING_M = 6  # a shorter track leaves no room for an oddity


def load(data, name):
    """A real set, with one row for each id and time."""
    table = pd.read_csv(next((data / name).glob("*.csv")))
    return table.groupby(["id", "t_s"], as_index=False)[["x_m", "y_m"]].mean()


def points(table):
    """A table as a source for the tools, to be read with `READ`."""
    return gpd.GeoDataFrame(table[["id", "t_s"]], geometry=gpd.points_from_xy(table.x_m, table.y_m))


def piece(name, start_s, x, y, east=1.3, north=0.0, seconds=5, sway_hz=0):
    """A table of one track at a steady velocity."""
    time = np.arange(0, seconds + 0.01, 0.1)
    sway = 0.04 * np.sin(2 * np.pi * sway_hz * time)
    return pd.DataFrame({"id": name, "t_s": start_s + time, "x_m": x + east * time, "y_m": y + north * time + sway})


def of_plan(*plan, options=None, **how):
    """The patterns of one generated walk."""
    return sg.patterns(sg.synthetic.walks(1, plan=plan, **how), id_field="id", **(options or {}))


def of_path(t, x, y, **options):
    """The patterns of one track through the given fixes."""
    table = pd.DataFrame({"id": 1, "t_s": t, "x_m": x, "y_m": y})
    return sg.patterns(points(table), **READ, **options)


def kinds(found):
    """The kinds of all segments, as one text."""
    return " ".join(found.segments.kind)


class SequenceFigures(NamedTuple):
    share_right: float
    share_with_gait: float
    step_errors_m: pd.Series


def planted_sequences(count, seed, **how):
    """How well the segments and the steps of generated walks are found."""
    walks = sg.synthetic.walks(count, seed=seed, **how)
    found = sg.patterns(walks, id_field="id")
    planted_kinds = walks.drop_duplicates(["id", "part"]).groupby("id").planted.agg(" ".join)
    found_kinds = found.segments.groupby("id").kind.agg(" ".join)
    planted_steps = walks.groupby("id").step_m.first()
    step_errors = (found.tracks.set_index("id").step_m - planted_steps).abs()
    return SequenceFigures(
        share_right=(found_kinds == planted_kinds).mean(),
        share_with_gait=step_errors.notna().mean(),
        step_errors_m=step_errors.dropna(),
    )


class JoinFigures(NamedTuple):
    share_right: float
    other_joins: int


def rejoined(table, gap_s, seed=None):
    """Cut a gap into each track that is long enough, in the middle or at random, and join the pieces again."""
    margin_s = 1  # the least that is left on each side
    by_id = table.groupby("id")
    track = by_id.ngroup().to_numpy()
    start_s = by_id.t_s.min().to_numpy()
    end_s = by_id.t_s.max().to_numpy()
    room_s = end_s - start_s - gap_s - 2 * margin_s
    is_cut = room_s > 0.4
    share = 0.5 if seed is None else np.random.default_rng(seed).uniform(size=len(room_s))
    cut_s = np.where(is_cut, start_s + margin_s + share * room_s, np.inf)

    # The first piece of a track gets an even id, and the second the next one.
    since_cut_s = table.t_s - cut_s[track]
    is_seen = (since_cut_s <= 0) | (since_cut_s >= gap_s)
    pieces = table.assign(id=2 * track + (since_cut_s > 0))[is_seen]
    joins = sg.patterns(points(pieces), **READ, join_gap=gap_s + 1).joins
    right_count = ((joins.id % 2 == 0) & (joins.next_id == joins.id + 1)).sum()
    return JoinFigures(right_count / is_cut.sum(), len(joins) - right_count)


class PredictionFigures(NamedTuple):
    error_m: float
    constant_velocity_error_m: float
    share_in_radius: float


def prediction_errors(table, most=3000):
    """Predict up to ``most`` stretches in each half of a recording, after training on the other half."""
    step_s = table.groupby("id").t_s.diff().median()
    start_s = table.groupby("id").t_s.transform("min")
    is_early = start_s < start_s.drop_duplicates().median()
    early = table[is_early]
    late = table[~is_early]
    errors = pd.concat([_predict_half(early, late, step_s, most), _predict_half(late, early, step_s, most)])
    return PredictionFigures(
        error_m=errors.ours.mean(),
        constant_velocity_error_m=errors.constant_velocity.mean(),
        share_in_radius=(errors.ours <= errors.radius).mean(),
    )


def _predict_half(train, test, step_s, most):
    """The errors and the radius of each predicted position."""
    stretches = _stretches(test, step_s, most)
    seen_rows = stretches[:, :FIXES_SEEN]
    seen = test.iloc[seen_rows.ravel()].assign(id=np.repeat(np.arange(len(stretches)), FIXES_SEEN))
    predictions = sg.predict(points(seen), **READ, train=points(train), every=step_s)
    predicted = (predictions.geometry.x + 1j * predictions.geometry.y).to_numpy()

    time = test.t_s.to_numpy()
    position = (test.x_m + 1j * test.y_m).to_numpy()
    last = seen_rows[:, -1]
    ahead_s = step_s * np.arange(1, FIXES_PREDICTED + 1)
    truth = [np.interp(time[rows[FIXES_SEEN - 1]] + ahead_s, time[rows], position[rows]) for rows in stretches]
    truth = np.concatenate(truth)

    velocity = (position[last] - position[last - 1]) / (time[last] - time[last - 1])
    at_constant_velocity = position[last, None] + velocity[:, None] * ahead_s
    columns = {
        "ours": np.abs(predicted - truth),
        "constant_velocity": np.abs(at_constant_velocity.ravel() - truth),
        "radius": predictions.radius_m.to_numpy(),
    }
    return pd.DataFrame(columns)


def _stretches(table, step_s, most):
    """The rows of up to ``most`` stretches, each within one track, long enough, and without a long gap."""
    ids = table.id.to_numpy()
    time = table.t_s.to_numpy()
    size = FIXES_SEEN + FIXES_PREDICTED
    rows = np.arange(len(table) - size + 1)[:, None] + np.arange(size)
    is_one_track = ids[rows[:, 0]] == ids[rows[:, -1]]
    future_s = time[rows[:, -1]] - time[rows[:, FIXES_SEEN - 1]]
    is_long_enough = future_s >= (FIXES_PREDICTED - 0.1) * step_s
    has_no_gap = np.diff(time[rows]).max(axis=1) < 10 * step_s
    rows = rows[is_one_track & is_long_enough & has_no_gap]
    return rows[:: len(rows) // most + 1]


# Each of these changes a real track into an odd one that is sampled as before. Time counts from 0, and positions are
# complex, x + iy.


def _runner(time, position, random):
    speed_up = random.uniform(2.2, 3)
    new_time = np.arange(0, time[-1] / speed_up, np.median(np.diff(time)))
    return new_time, np.interp(new_time * speed_up, time, position)


def _zigzag(time, position, random):
    wavelength_m = random.uniform(3, 5)
    amplitude_m = random.uniform(0.5, 0.9)
    chord = position[-1] - position[0]
    forward = chord / abs(chord)
    along_m = ((position - position[0]) / forward).real
    triangle_wave = np.arcsin(np.sin(2 * np.pi * along_m / wavelength_m)) * 2 / np.pi
    return time, position + 1j * forward * amplitude_m * triangle_wave


def _loiterer(time, position, random):
    step_s = np.median(np.diff(time))
    stay_s = np.arange(step_s, random.uniform(20, 40), step_s)
    turn_rate = random.uniform(-0.5, 0.5)
    drift_m = 0.5 * np.sin(np.pi * stay_s / stay_s[-1])
    drift = drift_m * np.exp(1j * stay_s * turn_rate)
    middle = len(time) // 2
    new_time = np.concatenate([time[:middle], time[middle - 1] + stay_s, time[middle:] + stay_s[-1]])
    new_position = np.concatenate([position[:middle], position[middle - 1] + drift, position[middle:]])
    return new_time, new_position


def _wrong_way(time, position, random):
    return time[-1] - time[::-1], position[::-1]


ODDITIES = {"runner": _runner, "zigzag": _zigzag, "loiterer": _loiterer, "wrong way": _wrong_way}


def _plant(track, oddity, random):
    start_s = track.t_s.iloc[0]
    position = (track.x_m + 1j * track.y_m).to_numpy()
    time, position = oddity(track.t_s.to_numpy() - start_s, position, random)
    return pd.DataFrame({"t_s": time + start_s, "x_m": position.real, "y_m": position.imag})


def _crossing_m(track):
    return np.hypot(track.x_m.iloc[-1] - track.x_m.iloc[0], track.y_m.iloc[-1] - track.y_m.iloc[0])


def _odd_tracks(ordinary, random):
    """Odd tracks of each kind, made from ordinary ones. Their ids begin with the kind."""
    long_tracks = [track for _, track in ordinary.groupby("id") if _crossing_m(track) > MIN_CROSSING_M]
    odd = []
    for kind, oddity in ODDITIES.items():
        for number in random.permutation(len(long_tracks))[:PLANTED_PER_KIND]:
            odd.append(_plant(long_tracks[number], oddity, random).assign(id=f"{kind}:{number}"))
    return pd.concat(odd)


def scene_figures(table, seed):
    """The AUC of all planted tracks and of each kind, and the share of ordinary tracks with p under 0.05."""
    random = np.random.default_rng(seed)
    is_training = table.id.isin(random.permutation(table.id.unique())[:TRAINING_TRACKS])
    others = table[~is_training]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sg.SthelixWarning)
        scene = sg.Scene.learn(points(table[is_training]), **READ)
        ordinary = scene.score(points(others), **READ).tracks
        odd = scene.score(points(_odd_tracks(others, random)), **READ).tracks

    # For each odd track, the share of ordinary ones that score lower. A tie counts half.
    outcomes = np.sign(odd.score.to_numpy()[:, None] - ordinary.score.to_numpy())
    wins = pd.Series((outcomes.mean(axis=1) + 1) / 2)
    kind = odd.id.str.partition(":")[0]
    return {"auc": wins.mean(), **wins.groupby(kind).mean().to_dict(), "false alarms": (ordinary.p_value < 0.05).mean()}


def one_way(table):
    """The tracks that end east of where they start. Where people go both ways, neither is the wrong one."""
    x_by_id = table.groupby("id").x_m
    return table[x_by_id.transform("last") > x_by_id.transform("first")]
