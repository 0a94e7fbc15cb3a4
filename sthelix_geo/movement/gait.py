"""Gait, from the sway that alternate steps give a walker. One sway cycle is two steps.

Each 4 s of steady movement is seen from its own chord. What a polynomial leaves of the sideways movement is fitted with
a sine of each frequency, and a track sways at the frequency that explains most over all of its windows.
"""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sthelix_geo._core.compiled import kernel
from sthelix_geo._core.ragged import group_offsets, offsets_of, owners, ranges
from sthelix_geo.movement.corridor import TIME, X, Y
from sthelix_geo.movement.unrolled import Tracks

_RATE_HZ = 8
_WINDOW = 32
_HOP = 8
_DEGREE = 4
_HZ = np.arange(0.45, 1.86, 0.04)
_LONGEST_STEP_US = 340_000.0
_FEWEST_FIXES = 15
_WINDOWS_AT_ONCE = 1024
_BLOCK = 64


def gait(tracks: Tracks) -> np.ndarray:
    """Each track's sway frequency, sway amplitude and step length. They are NaN where no sway shows."""
    result = np.full((len(tracks), 3), np.nan)
    bins, runs = _resample(tracks.rows, tracks.offsets)
    counts = np.maximum((runs[:, 2] - _WINDOW) // _HOP + 1, 0)
    run = owners(offsets_of(counts))
    starts = runs[run, 1] + _HOP * ranges(np.zeros(len(counts), int), counts)
    seen, slot = np.unique(runs[run, 0], return_inverse=True)
    sums = np.zeros((len(seen), 2 * len(_HZ) + 4))
    for at in range(0, len(starts), _WINDOWS_AT_ONCE):
        part = slice(at, at + _WINDOWS_AT_ONCE)
        first = group_offsets(slot[part])[:-1]
        sums[slot[part][first]] += np.add.reduceat(_windows(bins, starts[part]), first)
    used = sums[:, -1] > 0
    result[seen[used]] = _peaks(sums[used])
    return result


@kernel(cost_us=5)
def _resample(rows: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean x and y, and the number of fixes, in even bins of time; and the track, first bin and size of each run."""
    width = 1e6 / _RATE_HZ
    size = 1.0
    for i in range(1, len(rows)):
        step = rows[i, TIME] - rows[i - 1, TIME]
        size += step / width if 0 < step <= _LONGEST_STEP_US else 0
    bins = np.zeros((int(size) + 2, 3))
    runs = np.zeros((len(bins) // _WINDOW + 1, 3), np.int64)
    used = count = 0
    for track in range(len(offsets) - 1):
        first = offsets[track]
        while first < offsets[track + 1]:
            last = first
            while last + 1 < offsets[track + 1] and rows[last + 1, TIME] - rows[last, TIME] <= _LONGEST_STEP_US:
                last += 1
            whole = int((rows[last, TIME] - rows[first, TIME]) / width)
            if whole >= _WINDOW:
                for i in range(first, last):
                    a, b = (rows[i, TIME] - rows[first, TIME]) / width, (rows[i + 1, TIME] - rows[first, TIME]) / width
                    for k in range(int(a), min(int(b) + 1, whole)):
                        low, high = max(a, k), min(b, k + 1)
                        share = ((low + high) / 2 - a) / (b - a)
                        bins[used + k, 0] += (high - low) * (rows[i, X] + share * (rows[i + 1, X] - rows[i, X]))
                        bins[used + k, 1] += (high - low) * (rows[i, Y] + share * (rows[i + 1, Y] - rows[i, Y]))
                        bins[used + k, 2] += (high - low) / (b - a)
                runs[count, 0], runs[count, 1], runs[count, 2] = track, used, whole
                used, count = used + whole, count + 1
            first = last + 1
    return bins, runs[:count]


@functools.cache
def _bases() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The matrix that fits the polynomial; orthonormal waves beside it; and the energy left of a wave of height 1."""
    seconds = (np.arange(_WINDOW) - (_WINDOW - 1) / 2) / _RATE_HZ
    trend = np.linalg.qr(np.vander(seconds, _DEGREE + 1))[0]
    smooth = trend @ trend.T
    phase = 2 * np.pi * np.outer(seconds, _HZ)
    # Sines are odd and cosines even about the middle, so they stay orthogonal.
    waves = (np.eye(_WINDOW) - smooth) @ np.hstack([np.sin(phase), np.cos(phase)])
    energy = (waves**2).sum(axis=0)
    return smooth, waves / np.sqrt(energy), energy.reshape(2, -1).mean(axis=0)


def _windows(bins: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each window's weight times: the share explained and the squared height by frequency; speed, fixes, weight, 1."""
    smooth, waves, energy = _bases()
    x, y, fixes = (sliding_window_view(column, _WINDOW)[starts] for column in bins.T)
    x, y, fixes = x - x[:, :1], y - y[:, :1], fixes.sum(axis=1)
    path_x, path_y = _times(x, smooth), _times(y, smooth)
    dx, dy = np.gradient(path_x, axis=1), np.gradient(path_y, axis=1)
    pace = np.sqrt(dx * dx + dy * dy) + 1e-12
    beside = ((x - path_x) * dy - (y - path_y) * dx) / pace
    beside -= _times(beside, smooth)
    fitted = _times(beside, waves) ** 2
    power = fitted[:, : len(_HZ)] + fitted[:, len(_HZ) :]
    left = (beside**2).sum(axis=1)
    middle = pace[:, 3:-3] * _RATE_HZ
    speed = middle.mean(axis=1)
    steady = (middle.min(axis=1) > 0.7 * speed) & (speed > 0.25) & (speed < 8) & (fixes >= _FEWEST_FIXES)
    # A corner leaves a slow wave of its own, so windows count less the more they bend.
    bend = np.hypot(*(d[:, 5] / pace[:, 5] - d[:, -6] / pace[:, -6] for d in (dx, dy)))
    weight = (steady & (left > _WINDOW * 0.001**2)) / (1 + (bend / 0.35) ** 4)
    columns = [power / (left[:, None] + 1e-18), power / energy, speed, fixes, weight, np.ones(len(starts))]
    return np.column_stack(columns) * weight[:, None]


def _times(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """The product, in blocks so small that BLAS starts no threads. They would cost several times what they save."""
    whole = len(rows) // _BLOCK * _BLOCK
    blocks = rows[:whole].reshape(-1, _BLOCK, _WINDOW) @ matrix
    return np.concatenate([blocks.reshape(whole, matrix.shape[1]), rows[whole:] @ matrix])


def _peaks(sums: np.ndarray) -> np.ndarray:
    means = sums / sums[:, -1:]
    shares, heights = means[:, : len(_HZ)], means[:, len(_HZ) : 2 * len(_HZ)]
    speed, fixes = means[:, -4], means[:, -3]
    independent = 1 + (sums[:, -1] ** 2 / sums[:, -2] - 1) * _HOP / _WINDOW
    # Wandering makes slow waves too. Only a frequency that would mean a human step can be sway.
    step = speed[:, None] / (2 * _HZ)
    possible = (step > 0.2) & (step < np.maximum(1.05, 0.5 * speed[:, None]))
    inner = shares[:, 1:-1]
    crest = (inner > shares[:, :-2]) & (inner >= shares[:, 2:]) & possible[:, 1:-1]
    row, best = np.arange(len(sums)), np.argmax(inner * crest, axis=1) + 1
    before, peak, after = (shares[row, best + shift] for shift in (-1, 0, 1))
    hz = _HZ[best] + (_HZ[1] - _HZ[0]) * (after - before) / np.maximum(2 * (2 * peak - before - after), 1e-12)
    chance = 2 / (np.minimum(fixes * 0.8, _WINDOW) - _DEGREE - 1)
    clear = crest.any(axis=1) & (peak > chance * (1.4 + 4.2 / np.sqrt(independent))) & (peak > 1.5 * shares[:, 0])
    # Joining the fixes with lines, and averaging them in bins, each flatten the wave by a known factor.
    kept = np.sinc(hz / _RATE_HZ) * np.sinc(hz * _WINDOW / _RATE_HZ / fixes) ** 2
    height = np.sqrt(np.maximum(heights[row, best] - np.median(heights, axis=1), 0)) / kept
    return np.where(clear[:, None], np.column_stack([hz, height, speed / (2 * hz)]), np.nan)
