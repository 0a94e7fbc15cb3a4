"""Gait, from the sway that alternate steps give a walker. One sway cycle is two steps.

Sway as the sign of gait is from Kuntzsch and Sester, "Pattern recognition in pedestrian movement trajectories", 2011.
Here a polynomial is fitted to each 4 s of steady movement. The sideways movement that it leaves is fitted with a sine
of each frequency, and a track sways at the frequency that explains most over all of its windows.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sthelix_geo._core.compiled import inner, kernel
from sthelix_geo._core.ragged import group_offsets, offsets_of, owners, ranges
from sthelix_geo._core.units import MICROS_PER_S
from sthelix_geo.movement.array_columns import TIME, X, Y
from sthelix_geo.movement.unrolled import UnrolledTracks

_BIN_RATE_HZ = 8  # over four bins to a cycle of the fastest sway
_WINDOW_BINS = 32  # 4 s: long enough for several cycles, and short enough for the path to be a polynomial
_HOP_BINS = 8  # a window starts every second
_TREND_DEGREE = 4  # a lower one leaves curves in the sway, and a higher one takes slow sway for the path
_FREQUENCIES_HZ = np.arange(0.45, 1.86, 0.04)  # human sway, with room for a peak at either end
_MAX_FIX_STEP_US = 340_000.0  # a longer step, about a third of a second, can hide half a cycle

# A window is used only if it shows steady walking or running.
_MIN_WINDOW_FIXES = 15  # about four a second
_MIN_SPEED_M_S = 0.25
_MAX_SPEED_M_S = 8
_MIN_STEADINESS = 0.7  # the least speed in a window, as a share of its mean
_EDGE_BINS = 3  # left out of the speed, since a polynomial is least sure at its ends
_MIN_SWAY_M = 0.001  # root mean square; less is rounding
# A corner leaves a slow wave of its own, so a window counts less the more its direction changes.
_DIRECTION_BIN = 5  # the direction is taken so far from each end
_HALF_WEIGHT_BEND_RAD = 0.35
_BEND_FALLOFF_POWER = 4

# Wandering makes slow waves too. Only a frequency that would mean a human step can be sway.
_MIN_STEP_M = 0.2
_MAX_WALKING_STEP_M = 1.05
_MAX_RUNNING_STEP_S = 0.5  # a runner's step may be longer: as far as the runner gets in this time

# How clearly a peak must stand out. Lower values find more gaits, and more of them in mere noise.
_INDEPENDENT_FIX_SHARE = 0.8  # resampling blurs the fixes, so they count for less than their number
_MIN_PEAK_OVER_CHANCE = 1.4
_EXTRA_PEAK_FOR_ONE_WINDOW = 4.2  # shrinks with the square root of the number of independent windows
_MIN_PEAK_OVER_SLOWEST = 1.5  # wandering has most power at the lowest frequency

_TINY = 1e-12  # keeps a divisor from being zero
_TINY_SQUARE_M2 = 1e-18
_WINDOWS_AT_ONCE = 1024  # keeps the temporary arrays small
_PRODUCT_ROWS = 64  # BLAS starts no threads for a product this small

_BIN_WIDTH = 3
_BIN_X, _BIN_Y, _BIN_FIXES = range(_BIN_WIDTH)
_RUN_WIDTH = 3
_RUN_TRACK, _RUN_FIRST_BIN, _RUN_BINS = range(_RUN_WIDTH)

# The columns of a window's measures. Each is multiplied by the window's weight, so that a track's add up.
_EXPLAINED_SHARES = slice(0, len(_FREQUENCIES_HZ))
_SQUARED_HEIGHTS = slice(len(_FREQUENCIES_HZ), 2 * len(_FREQUENCIES_HZ))
_MEASURE_WIDTH = _SQUARED_HEIGHTS.stop + 4
_SPEED, _FIX_COUNT, _SQUARED_WEIGHT, _WEIGHT = range(_SQUARED_HEIGHTS.stop, _MEASURE_WIDTH)


class Gait(NamedTuple):
    """Each track's sway frequency, sway amplitude and step length. They are NaN where no sway shows."""

    sway_hz: np.ndarray
    sway_m: np.ndarray
    step_m: np.ndarray


class _Basis(NamedTuple):
    smoothing: np.ndarray
    """The matrix that turns a window into the polynomial that fits it."""
    waves: np.ndarray
    """A sine and then a cosine of each frequency, less their polynomials, as columns of length 1."""
    wave_energy: np.ndarray
    """By frequency, the energy that the polynomial leaves of a wave of height 1."""


def measure_gait(tracks: UnrolledTracks) -> Gait:
    """The gait of each track."""
    bins, runs = _resample(tracks.rows, tracks.offsets)
    window_track, window_starts = _place_windows(runs)
    measured_tracks, slots = np.unique(window_track, return_inverse=True)
    sums = np.zeros((len(measured_tracks), _MEASURE_WIDTH))
    for start in range(0, len(window_starts), _WINDOWS_AT_ONCE):
        part = slice(start, start + _WINDOWS_AT_ONCE)
        measures = _measure_windows(bins, window_starts[part])
        first_of_track = group_offsets(slots[part])[:-1]
        sums[slots[part][first_of_track]] += np.add.reduceat(measures, first_of_track)

    has_steady_window = sums[:, _WEIGHT] > 0
    gait = np.full((len(Gait._fields), len(tracks)), np.nan)
    gait[:, measured_tracks[has_steady_window]] = _gait_from_spectra(sums[has_steady_window])
    return Gait(*gait)


@kernel(cost_us=5)
def _resample(rows: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Even bins of time, each with the mean x and y and the number of fixes; and the unbroken runs of those bins."""
    bin_us = MICROS_PER_S / _BIN_RATE_HZ
    room = 1.0
    for row in range(1, len(rows)):
        step_us = rows[row, TIME] - rows[row - 1, TIME]
        if 0 < step_us <= _MAX_FIX_STEP_US:
            room += step_us / bin_us
    bins = np.zeros((int(room) + 2, _BIN_WIDTH))
    runs = np.zeros((len(bins) // _WINDOW_BINS + 1, _RUN_WIDTH), np.int64)

    bin_count = 0
    run_count = 0
    for track in range(len(offsets) - 1):
        first = offsets[track]
        track_end = offsets[track + 1]
        while first < track_end:
            last = first
            while last + 1 < track_end and rows[last + 1, TIME] - rows[last, TIME] <= _MAX_FIX_STEP_US:
                last += 1
            whole_bins = int((rows[last, TIME] - rows[first, TIME]) / bin_us)
            if whole_bins >= _WINDOW_BINS:
                _fill_bins(rows[first : last + 1], bin_us, bins[bin_count : bin_count + whole_bins])
                runs[run_count, _RUN_TRACK] = track
                runs[run_count, _RUN_FIRST_BIN] = bin_count
                runs[run_count, _RUN_BINS] = whole_bins
                bin_count += whole_bins
                run_count += 1
            first = last + 1
    return bins, runs[:run_count]


@inner
def _fill_bins(fixes: np.ndarray, bin_us: float, bins: np.ndarray) -> None:
    """Spread each step of a run over the bins that it overlaps. Time is counted in bins since the first fix."""
    for fix in range(len(fixes) - 1):
        step_start = (fixes[fix, TIME] - fixes[0, TIME]) / bin_us
        step_end = (fixes[fix + 1, TIME] - fixes[0, TIME]) / bin_us
        duration = step_end - step_start
        x, y = fixes[fix, X], fixes[fix, Y]
        dx = fixes[fix + 1, X] - x
        dy = fixes[fix + 1, Y] - y
        for number in range(int(step_start), min(int(step_end) + 1, len(bins))):
            low = max(step_start, number)
            high = min(step_end, number + 1)
            overlap = high - low
            share = ((low + high) / 2 - step_start) / duration
            bins[number, _BIN_X] += overlap * (x + share * dx)
            bins[number, _BIN_Y] += overlap * (y + share * dy)
            bins[number, _BIN_FIXES] += overlap / duration


def _place_windows(runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The track and the first bin of every window that fits into the runs."""
    counts = np.maximum((runs[:, _RUN_BINS] - _WINDOW_BINS) // _HOP_BINS + 1, 0)
    run = owners(offsets_of(counts))
    number_in_run = ranges(np.zeros(len(counts), int), counts)
    return runs[run, _RUN_TRACK], runs[run, _RUN_FIRST_BIN] + _HOP_BINS * number_in_run


@functools.cache
def _basis() -> _Basis:
    seconds = (np.arange(_WINDOW_BINS) - (_WINDOW_BINS - 1) / 2) / _BIN_RATE_HZ
    polynomials, _ = np.linalg.qr(np.vander(seconds, _TREND_DEGREE + 1))
    smoothing = polynomials @ polynomials.T
    phase = 2 * np.pi * np.outer(seconds, _FREQUENCIES_HZ)
    # Sines are odd and cosines even about the middle, so they stay orthogonal.
    waves = (np.eye(_WINDOW_BINS) - smoothing) @ np.hstack([np.sin(phase), np.cos(phase)])
    energy = (waves**2).sum(axis=0)
    return _Basis(smoothing, waves / np.sqrt(energy), energy.reshape(2, -1).mean(axis=0))


def _measure_windows(bins: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """A row of weighted measures for the window that begins at each of the ``starts``."""
    basis = _basis()

    def windows_of(column: int) -> np.ndarray:
        return sliding_window_view(bins[:, column], _WINDOW_BINS)[starts]

    x, y = windows_of(_BIN_X), windows_of(_BIN_Y)
    x = x - x[:, :1]
    y = y - y[:, :1]
    fix_count = windows_of(_BIN_FIXES).sum(axis=1)

    path_x = _product(x, basis.smoothing)
    path_y = _product(y, basis.smoothing)
    dx = np.gradient(path_x, axis=1)
    dy = np.gradient(path_y, axis=1)
    metres_per_bin = np.sqrt(dx * dx + dy * dy) + _TINY
    sideways = ((x - path_x) * dy - (y - path_y) * dx) / metres_per_bin
    sideways -= _product(sideways, basis.smoothing)

    sine_power, cosine_power = np.hsplit(_product(sideways, basis.waves) ** 2, 2)
    power = sine_power + cosine_power
    energy = (sideways**2).sum(axis=1)

    speeds = metres_per_bin[:, _EDGE_BINS:-_EDGE_BINS] * _BIN_RATE_HZ
    speed = speeds.mean(axis=1)
    is_usable = (
        (speeds.min(axis=1) > _MIN_STEADINESS * speed)
        & (speed > _MIN_SPEED_M_S)
        & (speed < _MAX_SPEED_M_S)
        & (fix_count >= _MIN_WINDOW_FIXES)
        & (energy > _WINDOW_BINS * _MIN_SWAY_M**2)
    )
    bend = _change_of_direction(dx, dy, metres_per_bin)
    weight = is_usable / (1 + (bend / _HALF_WEIGHT_BEND_RAD) ** _BEND_FALLOFF_POWER)

    explained_shares = power / (energy[:, None] + _TINY_SQUARE_M2)
    squared_heights = power / basis.wave_energy
    measures = np.column_stack([explained_shares, squared_heights, speed, fix_count, weight, np.ones(len(starts))])
    return measures * weight[:, None]


def _change_of_direction(dx: np.ndarray, dy: np.ndarray, length: np.ndarray) -> np.ndarray:
    """The distance between the unit vectors of each window's path near its two ends: about the angle, in radians."""
    early = _DIRECTION_BIN
    late = -1 - _DIRECTION_BIN
    change_x = dx[:, early] / length[:, early] - dx[:, late] / length[:, late]
    change_y = dy[:, early] / length[:, early] - dy[:, late] / length[:, late]
    return np.hypot(change_x, change_y)


def _product(windows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """The matrix product, in blocks so small that BLAS starts no threads. They would cost more than they save."""
    blocked_rows = len(windows) // _PRODUCT_ROWS * _PRODUCT_ROWS
    blocks = windows[:blocked_rows].reshape(-1, _PRODUCT_ROWS, _WINDOW_BINS) @ matrix
    rest = windows[blocked_rows:] @ matrix
    return np.concatenate([blocks.reshape(blocked_rows, matrix.shape[1]), rest])


def _gait_from_spectra(sums: np.ndarray) -> np.ndarray:
    """The fields of `Gait` as rows, from the summed measures of each track's windows."""
    means = sums / sums[:, _WEIGHT, None]
    shares = means[:, _EXPLAINED_SHARES]
    speed = means[:, _SPEED]
    fix_count = means[:, _FIX_COUNT]

    track = np.arange(len(sums))
    best, has_peak = _highest_peak(shares, speed)
    peak = shares[track, best]
    sway_hz = _refine_frequency(best, shares[track, best - 1], peak, shares[track, best + 1])
    is_clear = has_peak & (peak > _noise_ceiling(sums, fix_count)) & (peak > _MIN_PEAK_OVER_SLOWEST * shares[:, 0])

    squared_heights = means[:, _SQUARED_HEIGHTS]
    over_noise = squared_heights[track, best] - np.median(squared_heights, axis=1)
    # Averaging in bins, and joining the fixes with lines, each flatten the wave by a known factor.
    bin_gain = np.sinc(sway_hz / _BIN_RATE_HZ)
    line_gain = np.sinc(sway_hz * _WINDOW_BINS / _BIN_RATE_HZ / fix_count) ** 2
    sway_m = np.sqrt(np.maximum(over_noise, 0)) / (bin_gain * line_gain)

    step_m = speed / (2 * sway_hz)
    return np.where(is_clear, [sway_hz, sway_m, step_m], np.nan)


def _highest_peak(shares: np.ndarray, speed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The index of each spectrum's highest peak among those that would mean a human step, and whether it has one."""
    step_m = speed[:, None] / (2 * _FREQUENCIES_HZ)
    max_step_m = np.maximum(_MAX_WALKING_STEP_M, _MAX_RUNNING_STEP_S * speed[:, None])
    is_human = (step_m > _MIN_STEP_M) & (step_m < max_step_m)
    middle = shares[:, 1:-1]
    is_peak = (middle > shares[:, :-2]) & (middle >= shares[:, 2:]) & is_human[:, 1:-1]
    best = np.argmax(middle * is_peak, axis=1) + 1
    return best, is_peak.any(axis=1)


def _refine_frequency(best: np.ndarray, before: np.ndarray, peak: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The frequency at the top of the parabola through a peak and its two neighbours."""
    spacing_hz = _FREQUENCIES_HZ[1] - _FREQUENCIES_HZ[0]
    sharpness = np.maximum(2 * (2 * peak - before - after), _TINY)
    return _FREQUENCIES_HZ[best] + spacing_hz * (after - before) / sharpness


def _noise_ceiling(sums: np.ndarray, fix_count: np.ndarray) -> np.ndarray:
    """The share of each track's sideways movement that the best frequency might explain in mere noise."""
    independent_fixes = np.minimum(fix_count * _INDEPENDENT_FIX_SHARE, _WINDOW_BINS)
    # A sine and a cosine take two of the degrees of freedom that the polynomial leaves.
    by_chance = 2 / (independent_fixes - _TREND_DEGREE - 1)
    effective_windows = sums[:, _WEIGHT] ** 2 / sums[:, _SQUARED_WEIGHT]
    independent_windows = 1 + (effective_windows - 1) * _HOP_BINS / _WINDOW_BINS
    return by_chance * (_MIN_PEAK_OVER_CHANCE + _EXTRA_PEAK_FOR_ONE_WINDOW / np.sqrt(independent_windows))
