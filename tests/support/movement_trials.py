"""Trials of the movement tools on tables of ``id``, ``t_s``, ``x_m`` and ``y_m``, for the tests and the benchmark."""

import warnings

import geopandas as gpd
import numpy as np
import pandas as pd

import sthelix_geo as sg

READ = {"id_field": "id", "time_field": "t_s", "time_unit": "s", "input_crs": "local"}
PLANTED = {"runner": "fast", "zigzag": "zigzag", "loiterer": "loiter", "wrong way": "wrong_way"}


def load(data, name):
    table = pd.read_csv(next((data / name).glob("*.csv")))
    return table.groupby(["id", "t_s"], as_index=False)[["x_m", "y_m"]].mean()


def points(table):
    return gpd.GeoDataFrame(table[["id", "t_s"]], geometry=gpd.points_from_xy(table.x_m, table.y_m))


def planted_sequences(count, seed, **how):
    """The share of walks whose segments are the planted ones; the share with a gait; and the errors of step length."""
    walks = sg.synthetic.walks(count, seed=seed, **how)
    found = sg.patterns(walks, id_field="id")
    truth = walks.drop_duplicates(["id", "part"]).groupby("id").planted.agg(" ".join)
    errors = (found.tracks.set_index("id").step_m - walks.groupby("id").step_m.first()).abs()
    return (found.segments.groupby("id").kind.agg(" ".join) == truth).mean(), errors.notna().mean(), errors.dropna()


def rejoined(table, gap_s, seed=None):
    """Cut each track that is long enough, in the middle or at random. The share rightly joined, and other joins."""
    number = table.groupby("id").ngroup().to_numpy()
    start, end = table.groupby("id").t_s.agg(["min", "max"]).to_numpy().T
    room = end - start - gap_s - 2
    share = 0.5 if seed is None else np.random.default_rng(seed).uniform(size=len(room))
    since = table.t_s - np.where(room > 0.4, start + 1 + share * room, np.inf)[number]
    pieces = table.assign(id=2 * number + (since > 0))[(since <= 0) | (since >= gap_s)]
    joins = sg.patterns(points(pieces), **READ, join_gap=gap_s + 1).joins
    right = ((joins.id % 2 == 0) & (joins.next_id == joins.id + 1)).sum()
    return right / (room > 0.4).sum(), len(joins) - right


def predicted(table, most=3000):
    """8 fixes in and 12 out, each half of a recording predicted from the other.

    Gives our mean error, that of constant velocity, and how often the truth lies within the radius.
    """
    step = table.groupby("id").t_s.diff().median()
    begins = table.groupby("id").t_s.transform("min")
    early, ours, steady, inside = begins < begins.drop_duplicates().median(), [], [], []
    for train, test in ((table[early], table[~early]), (table[~early], table[early])):
        ids, time, xy = test.id.to_numpy(), test.t_s.to_numpy(), test[["x_m", "y_m"]].to_numpy()
        rows = np.arange(len(test) - 19)[:, None] + np.arange(20)
        rows = rows[ids[rows[:, 0]] == ids[rows[:, -1]]]
        rows = rows[time[rows[:, -1]] - time[rows[:, 7]] >= 11.9 * step]
        rows = rows[np.diff(time[rows]).max(axis=1) < 10 * step]
        rows = rows[:: len(rows) // most + 1]
        seen = test.iloc[rows[:, :8].ravel()].assign(id=np.repeat(np.arange(len(rows)), 8))
        ahead = sg.predict(points(seen), **READ, train=points(train), every=step)
        seconds = step * np.arange(1, 13)
        truth = np.array([[np.interp(time[r[7]] + seconds, time[r], xy[r, k]) for k in (0, 1)] for r in rows])
        truth = truth.transpose(0, 2, 1)
        velocity = (xy[rows[:, 7]] - xy[rows[:, 6]]) / (time[rows[:, 7]] - time[rows[:, 6]])[:, None]
        steady.append(np.linalg.norm(xy[rows[:, 7], None] + velocity[:, None] * seconds[:, None] - truth, axis=2))
        ours.append(np.linalg.norm(ahead.get_coordinates().to_numpy().reshape(-1, 12, 2) - truth, axis=2))
        inside.append(ours[-1] <= ahead.radius_m.to_numpy().reshape(-1, 12))
    return tuple(np.concatenate(values).mean() for values in (ours, steady, inside))


def plant(track, kind, random):
    """One real track, changed into an odd one and sampled as before."""
    time, place = track.t_s.to_numpy() - track.t_s.iloc[0], (track.x_m + 1j * track.y_m).to_numpy()
    step = np.median(np.diff(time))
    if kind == "wrong way":
        time, place = time[-1] - time[::-1], place[::-1]
    elif kind == "runner":
        pace = random.uniform(2.2, 3)
        time, place = (new := np.arange(0, time[-1] / pace, step)), np.interp(new * pace, time, place)
    elif kind == "zigzag":
        forward = (place[-1] - place[0]) / abs(place[-1] - place[0])
        wave = np.arcsin(np.sin(2 * np.pi * ((place - place[0]) / forward).real / random.uniform(3, 5))) * 2 / np.pi
        place = place + 1j * forward * random.uniform(0.5, 0.9) * wave
    else:
        middle, stay = len(time) // 2, np.arange(step, random.uniform(20, 40), step)
        drift = 0.5 * np.sin(np.pi * stay / stay[-1]) * np.exp(1j * stay * random.uniform(-0.5, 0.5))
        time = np.concatenate([time[:middle], time[middle - 1] + stay, time[middle:] + stay[-1]])
        place = np.concatenate([place[:middle], place[middle - 1] + drift, place[middle:]])
    return pd.DataFrame({"t_s": time + track.t_s.iloc[0], "x_m": place.real, "y_m": place.imag})


def scene_trial(table, seed, kinds=tuple(PLANTED)):
    """A scene of 60 tracks; the other tracks; and odd ones made from those that cross at least 6 m."""
    random = np.random.default_rng(seed)
    learned = table.id.isin(random.permutation(table.id.unique())[:60])
    long = [
        t for _, t in table[~learned].groupby("id") if np.hypot(*(t[["x_m", "y_m"]].iloc[[0, -1]].diff().iloc[1])) > 6
    ]
    odd = [
        plant(long[i], kind, random).assign(id=f"{kind}:{i}")
        for kind in kinds
        for i in random.permutation(len(long))[:15]
    ]
    return sg.Scene.learn(points(table[learned]), **READ), points(table[~learned]), points(pd.concat(odd))


def scene_figures(table, seed, kinds=tuple(PLANTED)):
    """The AUC of all planted tracks and of each kind, and the share of ordinary tracks with p under 0.05."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sg.SthelixWarning)
        scene, ordinary, odd = scene_trial(table, seed, kinds)
        ordinary, odd = scene.score(ordinary, **READ).tracks, scene.score(odd, **READ).tracks
    wins = pd.Series((np.sign(odd.score.to_numpy()[:, None] - ordinary.score.to_numpy()).mean(axis=1) + 1) / 2)
    by_kind = wins.groupby(odd.id.str.partition(":")[0]).mean().to_dict()
    return {"auc": wins.mean(), **by_kind, "false alarms": (ordinary.p_value < 0.05).mean()}


def one_way(table):
    """The tracks that end east of where they start. Where people go both ways, neither is the wrong one."""
    return table[table.groupby("id").x_m.transform("last") > table.groupby("id").x_m.transform("first")]
