"""The cheap half of finding strands: one level of each window's hierarchy, with ids carried from window to window."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sthelix_geo._core import progress
from sthelix_geo._core.ragged import argmax_by, group_offsets
from sthelix_geo._core.spool import Spool
from sthelix_geo.errors import counted, warn
from sthelix_geo.video.segmentation.meanshift import means_by
from sthelix_geo.video.segmentation.regions import Regions, connected_pieces, fewer, successions, tidy, touching
from sthelix_geo.video.segmentation.windows import ANGLES, FLOW, LUV, TRAITS, Clustered, Window

AT_A_TIME = 200
_LEAST_IOU = 0.2
# In the units of the features:
_SAME_COLOUR = 2.0
_SAME_PATCH = 0.8


@dataclass(frozen=True)
class Linked:
    """Strands at the working size. Ids count from 1, and 0 is no strand."""

    traits: np.ndarray
    """The means of each id from 1."""
    _ids: np.ndarray
    _spool: Spool

    def frames(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each frame: its labels, the ids in it, and the flow of each in columns and rows a step."""
        for record in self._spool:
            ids = self._ids[record["numbers"]]
            for local, camera in zip(record["labels"], record["camera"], strict=True):
                sizes = np.bincount(local.ravel(), minlength=len(ids))
                here = (sizes > 0) & (ids > 0)
                present, groups = np.unique(ids[here], return_inverse=True)
                yield ids[local], present, means_by(groups, record["flow"][here], sizes[here]) + camera


def link_windows(found: Clustered, level: int, count: int | None) -> Linked:
    spool, parts = Spool(), []
    tail, tail_numbers, tail_traits = np.empty(0, int), np.empty(0, int), np.empty((0, TRAITS))
    made = 0
    for window in progress.steps(found.windows(), "Linking windows", len(found.spool)):
        labels, regions = _regions(window, found.clip.steps, level, max(AT_A_TIME, count or 0))
        behind, ahead = window.shared
        numbers = np.full(len(regions.sizes), -1)
        old, new, carried = _overlaps(tail, labels[:behind], tail_traits, regions.traits)
        numbers[new[carried]] = tail_numbers[old[carried]]
        fresh = np.flatnonzero(numbers < 0)
        numbers[fresh], made = made + np.arange(len(fresh)), made + len(fresh)
        borders = np.vstack([numbers[regions.borders], np.column_stack([tail_numbers[old], numbers[new]])])
        tail, tail_numbers, tail_traits = labels[len(labels) - ahead :], numbers, regions.traits
        # Each shared frame goes to the window whose middle is nearer.
        own = slice(behind // 2, len(labels) - (ahead + 1) // 2)
        shown = np.bincount(labels[own].ravel() + 1, minlength=len(numbers) + 1)[1:]
        parts.append((numbers, shown + 1e-9, regions.traits, borders))
        flow = np.vstack([[0, 0], regions.traits[:, FLOW]])
        record = {"labels": labels[own] + 1, "camera": window.camera[own], "numbers": np.append(0, numbers + 1)}
        spool.append(record | {"flow": flow})
    numbers, sizes, traits, borders = (np.concatenate(part) for part in zip(*parts, strict=True))
    ids, traits = _number(Regions(np.bincount(numbers, sizes), means_by(numbers, traits, sizes), borders), count)
    return Linked(traits, np.append(0, ids).astype(np.int32), spool)


def _regions(window: Window, steps: np.ndarray, level: int, count: int) -> tuple[np.ndarray, Regions]:
    """A window's strands: the connected pieces of its clusters, tidied. They are numbered as they first appear."""
    seen = window.leaves >= 0
    if not seen.any():
        return window.leaves, Regions(np.empty(0), np.empty((0, TRAITS)), np.empty((0, 2), int))
    leaves, clusters = window.leaves[seen], window.clusters[level]
    shifts = means_by(clusters, window.traits[:, FLOW], np.bincount(leaves))
    gaps = np.diff(steps[window.first : window.first + len(seen)])
    pieces = connected_pieces(np.append(clusters, -1)[window.leaves], shifts, window.camera, gaps)
    pairs, sizes = np.unique(pieces[seen] * len(clusters) + leaves, return_counts=True)
    piece, leaf = np.divmod(pairs, len(clusters))
    regions = Regions(np.bincount(piece, sizes), means_by(piece, window.traits[leaf], sizes), touching(pieces))
    groups = tidy(regions, count)
    groups = successions(np.append(groups, -1)[pieces], regions.grouped(groups).traits[:, :3])[groups]
    return np.append(groups, -1).astype(np.int32)[pieces], regions.grouped(groups)


def _overlaps(
    before: np.ndarray, after: np.ndarray, traits_before: np.ndarray, traits_after: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of regions that overlap in two labellings of the same frames, and which pairs are one strand."""
    before, after = before[before >= 0].astype(np.int64), after[after >= 0]
    if not len(before):
        return before, before, np.empty(0, bool)
    pairs, common = np.unique(before * len(traits_after) + after, return_counts=True)
    old, new = np.divmod(pairs, len(traits_after))
    iou = common / (np.bincount(before)[old] + np.bincount(after)[new] - common)
    change = traits_before[old] - traits_after[new]
    recoloured, turned = (np.linalg.norm(change[:, part], axis=1) for part in (LUV, ANGLES))
    iou[recoloured > _SAME_COLOUR] = 0
    best = np.zeros(len(pairs), int)
    for side in (old, new):
        order = np.argsort(side, kind="stable")
        best[order[argmax_by(iou[order], group_offsets(side[order]))]] += 1
    matched = (best == 2) & (iou >= _LEAST_IOU)
    # Windows divide a large even patch differently. A part that is like the whole stays in it.
    inherits = (2 * common > np.bincount(after)[new]) & (np.hypot(recoloured, turned) < _SAME_PATCH)
    return old, new, matched | (inherits & ~np.isin(new, new[matched]))


def _number(regions: Regions, count: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The id of each region, with at most ``count`` ids, and the traits of each id."""
    groups = np.arange(len(regions.sizes)) if count is None else fewer(regions, count)
    regions = regions.grouped(groups)
    kept = regions.sizes >= 1
    if count is not None and kept.sum() > count:
        warn(
            f"Cuts or gaps divide the clip into {kept.sum():,} parts, which is more than `count` {count:,}. "
            f"The smallest {counted(int(kept.sum()) - count, 'part')} got no strand."
        )
        kept[np.argsort(-regions.sizes, kind="stable")[count:]] = False
    return (np.cumsum(kept) * kept)[groups], regions.traits[kept]
