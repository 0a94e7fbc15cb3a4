"""Prongs: the runs of sectors whose radius has left the model's.

Each outline is compared with the *model*, which is what the helix has said so far. So slow growth adds up to a prong,
where a comparison with the previous outline, as Stefanidis, Eickhorst and Agouris (2004) make it, never sees it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sthelix_geo._core.compiled import innermost, kernel
from sthelix_geo._core.ragged import offsets_of
from sthelix_geo._core.units import PERCENT
from sthelix_geo.helix.factors import Changes, allowed_factors, longest_run, opening_sector, shared_factor
from sthelix_geo.helix.replay import LEAST_FLOOR_M, SectorRuns, floor_of, radius_after
from sthelix_geo.helix.visibility import HIDDEN, NEW


class OutlineFacts(NamedTuple):
    """What is known of each outline beside its radii. An object's outlines are a group of ``offsets``."""

    state: np.ndarray  # of each sector: see `sthelix_geo.helix.visibility`
    is_whole: np.ndarray  # nothing cuts it
    seconds: np.ndarray
    resolution: np.ndarray  # the change of radius, in metres, that is noise
    offsets: np.ndarray


@dataclass(frozen=True)
class Prongs:
    """Each prong's outline ``row``, its sectors, and its ``fields`` for the layer.

    The radii have an entry for each sector of each prong, and a prong's entries are a group of ``offsets``.
    """

    row: np.ndarray
    runs: SectorRuns
    offsets: np.ndarray
    old_radii: np.ndarray
    new_radii: np.ndarray
    fields: dict[str, np.ndarray]


class _Findings(NamedTuple):
    """What the kernel writes, with a row for each outline. All but ``floor`` have a column for each sector."""

    span: np.ndarray  # of the prong that begins in this sector, or 0
    factor: np.ndarray  # of that prong
    old_radius: np.ndarray  # the model, before the outline's prongs
    rate: np.ndarray  # in m/s, since the sector was last seen
    floor: np.ndarray


class _Memory(NamedTuple):
    """What is carried from one outline to the next, for each sector.

    While outlines are cut, ``model`` takes on radii that no prong reports. ``replayed`` never does: it is what a reader
    of the prongs would have, and the model returns to it at the next whole outline.
    """

    model: np.ndarray
    replayed: np.ndarray
    last_radius: np.ndarray
    last_seconds: np.ndarray


def find_prongs(radii: np.ndarray, observed: OutlineFacts, *, change_pct: float, against: str) -> Prongs:
    """Compare each outline's sector ``radii`` with the ``model`` of its object, or with the ``previous`` outline."""
    found = _Findings(
        span=np.zeros(radii.shape, np.int64),
        factor=np.zeros(radii.shape),
        old_radius=np.zeros(radii.shape),
        rate=np.zeros(radii.shape),
        floor=np.zeros(len(radii)),
    )
    _compare(radii.ravel(), observed, change_pct / PERCENT, against == "previous", found)
    return _collect(found)


def _collect(found: _Findings) -> Prongs:
    row, first = np.nonzero(found.span)
    runs = SectorRuns(first, found.span[row, first], sectors=found.span.shape[1])
    factor = found.factor[row, first]

    prong = runs.covering_prongs()
    sector = runs.covered_sectors()
    outline = row[prong]
    old = found.old_radius[outline, sector]
    base = np.maximum(old, found.floor[outline])
    new = np.maximum(0, old + factor[prong] * base)  # `radius_after`, for all sectors at once

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(prong, values, len(row))

    fields = {
        "r_pct": PERCENT * factor,
        "az_from": runs.az_from,
        "az_to": runs.az_to,
        "dr_m": total(new - old) / runs.span,
        "rate_m_s": total(found.rate[outline, sector]) / runs.span,
        "area_pct": PERCENT * total(new**2 - old**2) / total(base**2),
    }
    return Prongs(row=row, runs=runs, offsets=offsets_of(runs.span), old_radii=old, new_radii=new, fields=fields)


@kernel(cost_us=5)
def _compare(
    flat_radii: np.ndarray, observed: OutlineFacts, change: float, against_previous: bool, found: _Findings
) -> None:
    """Go through each object's outlines in order. The radii are flat because the kernel's cost is by the sector."""
    sectors = observed.state.shape[1]
    memory = _Memory(
        model=np.zeros(sectors),
        replayed=np.zeros(sectors),
        last_radius=np.zeros(sectors),
        last_seconds=np.zeros(sectors),
    )
    changes = Changes(sign=np.zeros(sectors, np.int64), low=np.zeros(sectors), high=np.zeros(sectors))
    offsets = observed.offsets
    for obj in range(len(offsets) - 1):
        has_been_whole = False
        for row in range(offsets[obj], offsets[obj + 1]):
            radii = flat_radii[row * sectors : (row + 1) * sectors]
            is_whole = observed.is_whole[row]
            resumes_replay = is_whole and has_been_whole and not against_previous
            if resumes_replay:
                _copy(memory.replayed, memory.model)
            elif row == offsets[obj]:
                _copy(radii, memory.model)
            else:
                _adopt_new_sectors(radii, observed.state, row, memory.model)
            floor = max(floor_of(memory.model), LEAST_FLOOR_M)
            replayed_floor = floor if resumes_replay else floor_of(memory.replayed)
            found.floor[row] = floor

            _find_changes(radii, observed, row, change, memory, changes, found)
            _make_prongs(radii, row, changes, replayed_floor, memory, found)

            if against_previous:
                _adopt_seen_sectors(radii, observed.state, row, memory.model)
            if is_whole:
                _copy(memory.model, memory.replayed)
                has_been_whole = True


@innermost
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """A loop compiles much sooner than an assignment to a slice."""
    for sector in range(len(source)):
        target[sector] = source[sector]


@innermost
def _adopt_new_sectors(radii: np.ndarray, state: np.ndarray, row: int, model: np.ndarray) -> None:
    """Sectors that come into view join the model without a prong."""
    for sector in range(len(radii)):
        if state[row, sector] == NEW:
            model[sector] = radii[sector]


@innermost
def _adopt_seen_sectors(radii: np.ndarray, state: np.ndarray, row: int, model: np.ndarray) -> None:
    for sector in range(len(radii)):
        if state[row, sector] != HIDDEN:
            model[sector] = radii[sector]


@innermost
def _find_changes(
    radii: np.ndarray,
    observed: OutlineFacts,
    row: int,
    change: float,
    memory: _Memory,
    changes: Changes,
    found: _Findings,
) -> None:
    """Fill ``changes`` with the sectors that are too far from the model, and note their old radii and their rates."""
    floor = found.floor[row]
    resolution = observed.resolution[row]
    seconds = observed.seconds[row]
    for sector in range(len(radii)):
        model = memory.model[sector]
        found.old_radius[row, sector] = model
        changes.sign[sector] = 0
        if observed.state[row, sector] == HIDDEN:
            continue

        radius = radii[sector]
        tolerance = max(change * max(model, floor), resolution)
        if abs(radius - model) > tolerance:
            low, high = allowed_factors(radius, model, floor, change, resolution)
            changes.sign[sector] = 1 if radius > model else -1
            changes.low[sector] = low
            changes.high[sector] = high
            elapsed_s = seconds - memory.last_seconds[sector]
            found.rate[row, sector] = (radius - memory.last_radius[sector]) / elapsed_s
        memory.last_radius[sector] = radius
        memory.last_seconds[sector] = seconds


@innermost
def _make_prongs(
    radii: np.ndarray, row: int, changes: Changes, replayed_floor: float, memory: _Memory, found: _Findings
) -> None:
    """Go once round the compass, make each run of changed sectors a prong, and apply it to the memory."""
    sectors = len(radii)
    model = memory.model
    replayed = memory.replayed
    floor = found.floor[row]
    opening = opening_sector(changes)
    done = 0
    while done < sectors:
        first = (opening + done) % sectors
        if changes.sign[first] == 0:
            done += 1
            continue

        run = longest_run(changes, first, sectors - done)
        factor = shared_factor(run, radii, model, floor)
        found.span[row, first] = run.span
        found.factor[row, first] = factor
        for position in range(first, first + run.span):
            sector = position % sectors
            model[sector] = radius_after(model[sector], factor, floor)
            replayed[sector] = radius_after(replayed[sector], factor, replayed_floor)
        done += run.span
