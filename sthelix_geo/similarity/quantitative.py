"""The default measure: the distance between two signatures of motion and deformation, sampled evenly over each life.

A signature is a few blocks of complex numbers, one for each order of a Fourier series round the compass. Turning a
helix by θ multiplies the block of order m by e^(imθ). So the best turn between two helixes is the peak of a short
Fourier series.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sthelix_geo._core.ragged import bracket, group_offsets
from sthelix_geo.ground.steps import steps_between
from sthelix_geo.options.uses import MeasureOptions
from sthelix_geo.similarity.lives import FULL_TURN_RAD, Lives

_STAGES = 16  # more would show finer detail of a life, and make every comparison slower
_MOMENTS = _STAGES + 1  # the borders of the stages
_HARMONICS = np.array([1, 2, 3])  # of the radius: one-sided, oblong and three-lobed growth

_DEFAULT_DEFORMATION_WEIGHT = 0.5  # as much as motion
# How much a change of the radius counts against a change of the path. Greater weights tell kinds of growth apart
# better, and let the noise of outlines count for more.
_MEAN_RADIUS_WEIGHT = 3.0
_HARMONIC_WEIGHT = 2.0

# What counts as a distance of 1 in the things that `keep` names.
_DOUBLINGS_PER_UNIT = 2  # a factor of four in size or duration
_EARTH_PLACE_UNIT_M = 1e6
_LOCAL_PLACE_UNIT_M = 1e3

# The least values, so that nothing is divided by 0, and 0 has no logarithm taken.
_MIN_SCALE_M = 1e-2
_MIN_RADIUS_M = 1e-9
_MIN_DURATION_S = 1e-3
_MIN_STEP_SHARE = 1e-9
_MIN_CURVATURE = 1e-12

_TRIAL_TURNS = np.linspace(0, FULL_TURN_RAD, 36, endpoint=False)  # every 10°: twelve to a wave of the third harmonic
_TRIAL_WAVES = np.exp(1j * np.outer(_HARMONICS, _TRIAL_TURNS))
_NEWTON_STEPS = 4  # each about doubles the correct digits of a turn
_MAX_NEWTON_STEP_RAD = _TRIAL_TURNS[1] / 2  # so that a step stays near the peak that the trial turns found


@dataclass(frozen=True)
class Signatures:
    """The `Descriptors` of the quantitative measure. ``blocks[m]`` is of order m, and has a row for each helix."""

    blocks: tuple[np.ndarray, ...]
    any_direction: bool

    def __len__(self) -> int:
        return len(self.blocks[0])

    def take(self, rows: np.ndarray | slice) -> "Signatures":
        return Signatures(tuple(block[rows] for block in self.blocks), self.any_direction)

    def paired_distances(self, others: "Signatures") -> np.ndarray:
        pairs = list(zip(self.blocks, others.blocks, strict=True))
        turn = np.zeros((len(self), 1))
        if self.any_direction:
            series = [(mine * theirs.conj()).sum(axis=1) for mine, theirs in pairs[1:]]
            turn = _best_turn(np.column_stack(series))
        differences = []
        for order, (mine, theirs) in enumerate(pairs):
            rotation = np.exp(1j * order * turn)
            differences.append(mine * rotation - theirs)
        return np.linalg.norm(np.hstack(differences), axis=1)

    def distance_table(self, others: "Signatures") -> np.ndarray:
        """Exact, except that with ``any_direction`` only the trial turns are tried."""
        if not self.any_direction:
            return np.sqrt(self.squared_lower_bounds(others))
        by_order = [mine @ theirs.conj().T for mine, theirs in zip(self.blocks, others.blocks, strict=True)]
        at_best_turn = np.empty(by_order[0].shape)
        for row in range(len(self)):  # a row at a time, since each pair has a value for every turn
            series = np.column_stack([products[row] for products in by_order[1:]])
            at_best_turn[row] = (series @ _TRIAL_WAVES).real.max(axis=1)
        return np.sqrt(self._squared_distances(others, by_order[0].real + at_best_turn))

    def squared_lower_bounds(self, others: "Signatures") -> np.ndarray:
        """Exact, except that with ``any_direction`` each order is given the turn that suits it best."""
        if not self.any_direction:
            return self._squared_distances(others, self._vectors @ others._vectors.T)
        dot_products = self.blocks[0].view(float) @ others.blocks[0].view(float).T
        for mine, theirs in zip(self.blocks[1:], others.blocks[1:], strict=True):
            dot_products += np.abs(mine.conj() @ theirs.T)
        return self._squared_distances(others, dot_products)

    @cached_property
    def _vectors(self) -> np.ndarray:
        """Each signature as one row of real numbers."""
        return np.hstack(self.blocks).view(float)

    @cached_property
    def _squared_norms(self) -> np.ndarray:
        return (self._vectors**2).sum(axis=1)

    def _squared_distances(self, others: "Signatures", dot_products: np.ndarray) -> np.ndarray:
        """|a − b|² is |a|² + |b|² − 2a·b. The table is large, so ``dot_products`` is overwritten with the result."""
        table = dot_products
        table *= -2
        table += others._squared_norms
        table += self._squared_norms[:, None]
        return np.maximum(table, 0, out=table)


def _best_turn(series: np.ndarray) -> np.ndarray:
    """Where each row's Fourier series peaks, as a column: the best trial turn, refined by Newton's method."""
    best_trial = (series @ _TRIAL_WAVES).real.argmax(axis=1)
    turn = _TRIAL_TURNS[best_trial][:, None]
    for _ in range(_NEWTON_STEPS):
        terms = series * np.exp(1j * _HARMONICS * turn)
        slope = -(terms.imag @ _HARMONICS)
        curvature = np.maximum(terms.real @ _HARMONICS**2, _MIN_CURVATURE)
        step = np.clip(slope / curvature, -_MAX_NEWTON_STEP_RAD, _MAX_NEWTON_STEP_RAD)
        turn = turn + step[:, None]
    return turn


def signatures_of(lives: Lives, options: MeasureOptions) -> Signatures:
    """The signature of each helix, scaled so that its size does not count."""
    weight = _DEFAULT_DEFORMATION_WEIGHT if options.deformation is None else options.deformation
    steps = _spine_steps(lives)
    radii = _radius_series(lives)

    path_m = np.abs(steps).sum(axis=1)
    peak_radius_m = radii[0].real.max(axis=1, initial=0)
    # The centre of what stays in place only wanders. Scaled by its own short path, that would look like a journey.
    scale_m = np.maximum(np.maximum(path_m, peak_radius_m), _MIN_SCALE_M)

    # With these factors a straight, steady path has a squared norm of 1 − weight, and a steady radius one of weight.
    motion_factor = np.sqrt((1 - weight) * _STAGES) / scale_m
    radius_factor = np.sqrt(weight / _MOMENTS) / np.maximum(peak_radius_m, _MIN_RADIUS_M)
    motion = steps * motion_factor[:, None]
    radii *= radius_factor[:, None]

    mean_radius = _MEAN_RADIUS_WEIGHT * radii[0]
    first_harmonic, *higher_harmonics = _HARMONIC_WEIGHT * radii[1:]
    blocks = [
        np.hstack([mean_radius, *_kept_columns(lives, scale_m, options.keep)]),
        np.hstack([motion, first_harmonic]),  # a step turns with its helix as the first harmonic does
        *higher_harmonics,
    ]
    return Signatures(tuple(np.ascontiguousarray(block) for block in blocks), options.any_direction)


def _kept_columns(lives: Lives, scale_m: np.ndarray, keep: tuple[str, ...]) -> list[np.ndarray]:
    """Further columns of a signature, for what counts only if the user keeps it."""
    columns = []
    if "size" in keep:
        columns.append(np.log2(scale_m)[:, None] / _DOUBLINGS_PER_UNIT)
    if "duration" in keep:
        duration_s = np.maximum(lives.duration_s, _MIN_DURATION_S)
        columns.append(np.log2(duration_s)[:, None] / _DOUBLINGS_PER_UNIT)
    if "place" in keep:
        is_on_earth = lives.helixes.ground.surface.curvature
        unit_m = _EARTH_PLACE_UNIT_M if is_on_earth else _LOCAL_PLACE_UNIT_M
        columns.append(lives.start_places() / unit_m)
    return columns


def _spine_steps(lives: Lives) -> np.ndarray:
    """How far each spine goes in each stage of its life, as north + i·east in metres."""
    lon, lat = _positions_at_moments(lives)
    heading, _, length_m = steps_between(
        lives.helixes.ground.surface,
        lon[:, :-1].ravel(),
        lat[:, :-1].ravel(),
        lon[:, 1:].ravel(),
        lat[:, 1:].ravel(),
    )
    steps = length_m * np.exp(1j * np.radians(heading))
    return steps.reshape(-1, _STAGES)


def _positions_at_moments(lives: Lives) -> tuple[np.ndarray, np.ndarray]:
    """The longitude and latitude of each spine at the borders of its stages, as tables of helixes by moments."""
    spines = lives.spines
    surface = lives.helixes.ground.surface
    owner = np.repeat(np.arange(len(lives)), _MOMENTS)
    shares = np.tile(np.linspace(0, 1, _MOMENTS), len(lives))
    before, after, part = bracket(lives.nodes["share"].to_numpy(), spines.offsets, owner, shares)

    places = surface.places(spines.lon, spines.lat)
    between = places[before] + part[:, None] * (places[after] - places[before])
    lon, lat = surface.lonlat(between)
    return lon.reshape(-1, _MOMENTS), lat.reshape(-1, _MOMENTS)


def _radius_series(lives: Lives) -> np.ndarray:
    """The radius round the compass as a Fourier series, by order, helix and moment.

    Order 0 is the mean radius. The harmonics hold only what prongs have changed, so the first outline counts as a disc.
    """
    series = np.zeros((1 + len(_HARMONICS), len(lives), _MOMENTS), complex)
    if len(lives.prongs):
        _add_prongs(series, lives)
    series[0] += lives.radius_m[:, None]
    return series


def _add_prongs(series: np.ndarray, lives: Lives) -> None:
    """Fill in, for each moment, the change of radius that the prongs have made by then."""
    prong_owner = lives.prongs["owner"].to_numpy()
    prong_share = lives.prongs["share"].to_numpy()

    # From here on there is a row for each observation that has prongs.
    first_prongs = group_offsets(prong_owner, prong_share)[:-1]
    changes = _change_series(lives, first_prongs)
    owner = prong_owner[first_prongs]
    share = prong_share[first_prongs]

    # A prong grew during the step before its observation. So it is spread over that step, however long steps are.
    step_counts = np.maximum(lives.helixes.spines["n_obs"].to_numpy() - 1, 1)
    step_share = np.clip(1 / step_counts[owner], _MIN_STEP_SHARE, share + _MIN_STEP_SHARE)

    first_rows = group_offsets(owner)[:-1]
    for moment in range(1, _MOMENTS):
        steps_since = (moment / _STAGES - share) / step_share
        grown = np.clip(1 + steps_since, 0, 1)
        series[:, owner[first_rows], moment] = np.add.reduceat(changes * grown, first_rows, axis=1)


def _change_series(lives: Lives, first_prongs: np.ndarray) -> np.ndarray:
    """The Fourier series of the change of radius, by order and observation. A prong is one even change over its arc."""
    begin, end = lives.prong_arcs()
    at_begin = np.exp(1j * begin)
    at_end = np.exp(1j * end)
    integrals = [(end - begin) / 2]  # halved, since order 0 is divided by 2π and the others by π
    for order in _HARMONICS.tolist():
        integrals.append((at_end**order - at_begin**order) / (1j * order))

    change_m = lives.prongs["dr_m"].to_numpy()
    sums = [np.add.reduceat(change_m * integral, first_prongs) for integral in integrals]
    return np.array(sums) / np.pi
