"""The default measure: the distance between two signatures of motion and deformation, sampled evenly over each life.

A signature is a few blocks of complex numbers. Turning a helix by θ multiplies block ``m`` by e^(imθ), so the best
turn between two helixes is the peak of a short Fourier series.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sthelix_geo._core.ragged import bracket, group_offsets
from sthelix_geo.ground.steps import steps_between
from sthelix_geo.options.uses import MeasureOptions
from sthelix_geo.similarity.lives import Lives

_STAGES = 16
_ORDERS = np.arange(4)
_SIZE_WEIGHT, _SHAPE_WEIGHT = 3.0, 2.0
_TURNS = np.linspace(0, 2 * np.pi, 36, endpoint=False)
_WAVES = np.exp(1j * np.outer(_ORDERS[1:], _TURNS))


@dataclass(frozen=True)
class Signatures:
    """``blocks[m]`` has a row for each helix."""

    blocks: tuple[np.ndarray, ...]
    any_direction: bool

    def __len__(self) -> int:
        return len(self.blocks[0])

    @cached_property
    def _flat(self) -> np.ndarray:
        return np.hstack(self.blocks).view(float)

    @cached_property
    def _norms(self) -> np.ndarray:
        return (self._flat**2).sum(axis=1)

    def take(self, rows: np.ndarray | slice) -> "Signatures":
        return Signatures(tuple(block[rows] for block in self.blocks), self.any_direction)

    def least(self, others: "Signatures") -> np.ndarray:
        """No more than the squared distance to each of ``others``, and just that if they are not to be turned."""
        if not self.any_direction:
            return self._squared(others, self._flat @ others._flat.T)
        likeness = self.blocks[0].view(float) @ others.blocks[0].view(float).T
        for mine, theirs in zip(self.blocks[1:], others.blocks[1:], strict=True):
            likeness += np.abs(mine.conj() @ theirs.T)
        return self._squared(others, likeness)

    def paired(self, others: "Signatures") -> np.ndarray:
        """The distance from each helix to the one in the same row of ``others``."""
        pairs, turn = list(zip(self.blocks, others.blocks, strict=True)), np.zeros((len(self), 1))
        if self.any_direction:
            turn = _best_turn(np.column_stack([(mine * theirs.conj()).sum(axis=1) for mine, theirs in pairs[1:]]))
        gaps = np.hstack([mine * np.exp(1j * order * turn) - theirs for order, (mine, theirs) in enumerate(pairs)])
        return np.linalg.norm(gaps, axis=1)

    def table(self, others: "Signatures") -> np.ndarray:
        """The distance to each of ``others``. Turns are tried every 10°, which is close enough to form groups."""
        if not self.any_direction:
            return np.sqrt(self.least(others))
        level, *waves = (mine @ theirs.conj().T for mine, theirs in zip(self.blocks, others.blocks, strict=True))
        best = [(np.column_stack(row) @ _WAVES).real.max(axis=1) for row in zip(*waves, strict=True)]
        return np.sqrt(self._squared(others, level.real + np.reshape(best, level.shape)))

    def _squared(self, others: "Signatures", likeness: np.ndarray) -> np.ndarray:
        likeness *= -2
        likeness += others._norms
        likeness += self._norms[:, None]
        return np.maximum(likeness, 0, out=likeness)


def _best_turn(series: np.ndarray) -> np.ndarray:
    """The peak of each row's Fourier series: the best of a few turns, refined by Newton's method."""
    turn, orders = _TURNS[(series @ _WAVES).real.argmax(axis=1)][:, None], _ORDERS[1:]
    for _ in range(4):
        terms = series * np.exp(1j * orders * turn)
        step = -(terms.imag @ orders) / np.maximum(terms.real @ orders**2, 1e-12)
        turn = turn + np.clip(step, -_TURNS[1] / 2, _TURNS[1] / 2)[:, None]
    return turn


def signatures(lives: Lives, options: MeasureOptions) -> Signatures:
    share = 0.5 if options.deformation is None else options.deformation
    moves, form = _moves(lives), _form(lives)
    size, path = form[0].real.max(axis=1, initial=0), np.abs(moves).sum(axis=1)
    # The centre of what stays in place only wanders, and that must not be blown up into a journey.
    scale = np.maximum(np.maximum(path, size), 1e-2)
    motion = moves * (np.sqrt((1 - share) * _STAGES) / scale)[:, None]
    form *= (np.sqrt(share / (_STAGES + 1)) / np.maximum(size, 1e-9))[:, None]
    kept = {
        "size": np.log2(scale)[:, None] / 2,
        "duration": np.log2(np.maximum(lives.duration, 1e-3))[:, None] / 2,
        "place": lives.places() / (1e6 if lives.helixes.ground.surface.curvature else 1e3),
    }
    level = np.hstack([_SIZE_WEIGHT * form[0], *(values for name, values in kept.items() if name in options.keep)])
    blocks = level, np.hstack([motion, _SHAPE_WEIGHT * form[1]]), *(_SHAPE_WEIGHT * form[2:])
    return Signatures(tuple(np.ascontiguousarray(block) for block in blocks), options.any_direction)


def _moves(lives: Lives) -> np.ndarray:
    """How far each spine goes in each stage of its life, as north + i·east in metres."""
    spines, surface = lives.spines, lives.helixes.ground.surface
    owner, asked = np.repeat(np.arange(len(lives)), _STAGES + 1), np.tile(np.linspace(0, 1, _STAGES + 1), len(lives))
    a, b, part = bracket(lives.nodes["share"].to_numpy(), spines.offsets, owner, asked)
    places = surface.places(spines.lon, spines.lat)
    lon, lat = (
        axis.reshape(-1, _STAGES + 1) for axis in surface.lonlat(places[a] + part[:, None] * (places[b] - places[a]))
    )
    heading, _, length = steps_between(
        surface, *(axis[:, ends].ravel() for ends in (np.s_[:-1], np.s_[1:]) for axis in (lon, lat))
    )
    return (length * np.exp(1j * np.radians(heading))).reshape(-1, _STAGES)


def _form(lives: Lives) -> np.ndarray:
    """By order, helix and stage, the radius round the compass as a Fourier series: its mean, and its deformation."""
    form = np.zeros((len(_ORDERS), len(lives), _STAGES + 1), complex)
    if len(lives.prongs):
        owner, share, change = (lives.prongs[name].to_numpy() for name in ("owner", "share", "dr_m"))
        (begin, end), moments = lives.arcs(), group_offsets(owner, share)[:-1]
        first, last = np.exp(1j * begin), np.exp(1j * end)
        terms = [(end - begin) / 2, *((last**m - first**m) / (1j * m) for m in _ORDERS[1:].tolist())]
        sums = np.array([np.add.reduceat(change * term, moments) for term in terms]) / np.pi
        owner, share = owner[moments], share[moments]
        # A prong came about during the step before it, however long steps are.
        step = np.clip(1 / np.maximum(lives.helixes.spines["n_obs"].to_numpy() - 1, 1)[owner], 1e-9, share + 1e-9)
        starts = group_offsets(owner)[:-1]
        for stage in range(1, _STAGES + 1):
            done = np.clip(1 + (stage / _STAGES - share) / step, 0, 1)
            form[:, owner[starts], stage] = np.add.reduceat(sums * done, starts, axis=1)
    form[0] += lives.radius[:, None]
    return form
