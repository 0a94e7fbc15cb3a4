"""The cheap half of finding strands: one level of each window's hierarchy, with ids carried from window to window.

A patch is numbered three times. Within a window it is a *region*. Regions that continue each other through the windows
form a *chain*. Chains, merged down to the ``count`` that was asked for, are the *strands*, whose ids count from 1.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sthelix_geo._core import progress
from sthelix_geo._core.ragged import argmax_by, group_offsets
from sthelix_geo._core.spool import Spool
from sthelix_geo.errors import counted, warn
from sthelix_geo.video.segmentation import traits
from sthelix_geo.video.segmentation.group_means import means_by
from sthelix_geo.video.segmentation.region_merging import merge_down_to, merge_fragments, merge_successors
from sthelix_geo.video.segmentation.regions import (
    UNSEEN,
    Regions,
    borders_of,
    connected_components,
    label_sizes,
    relabelled,
)
from sthelix_geo.video.segmentation.windows import ClusteredClip, ClusteredWindow

REGIONS_PER_WINDOW = 200
"""How many regions a window keeps at most, unless ``count`` asks for more."""

# When a region continues one of the window before. Stricter values break more strands, and swap fewer.
_LEAST_IOU = 0.2
_SAME_COLOUR_DISTANCE = 2.0  # in the units of the features
_SAME_PATCH_DISTANCE = 0.8  # of colour and motion together, for a part that lies within the earlier region

_TOKEN_PIXELS = 1e-9  # the size of a region that lies only in frames left to another window, so that its mean exists
_NO_CHAIN = -1


class FrameStrands(NamedTuple):
    """The strands in one frame, at the working size."""

    labels: np.ndarray
    """The id at each pixel, or 0 for no strand."""
    ids: np.ndarray
    """The ids that occur, rising."""
    flow: np.ndarray
    """The flow of each of them, in columns and rows a step, including the camera's."""


@dataclass(frozen=True)
class LinkedStrands:
    """The strands of a whole clip, at the working size."""

    traits: np.ndarray
    """A row of means for each id from 1."""
    id_of_chain: np.ndarray
    """By chain counted from 1. Entry 0 is for unseen pixels."""
    spool: Spool
    """A record for each window, as `_spool_record` makes it."""

    def frames(self) -> Iterator[FrameStrands]:
        for record in self.spool:
            id_of_region = self.id_of_chain[record["chains"]]
            for regions, camera_flow in zip(record["labels"], record["camera_flow"], strict=True):
                sizes = np.bincount(regions.ravel(), minlength=len(id_of_region))
                is_shown = (sizes > 0) & (id_of_region > 0)
                ids, strand_of_region = np.unique(id_of_region[is_shown], return_inverse=True)
                own_flow = means_by(strand_of_region, record["flow"][is_shown], sizes[is_shown])
                yield FrameStrands(labels=id_of_region[regions], ids=ids, flow=own_flow + camera_flow)


class _Tail(NamedTuple):
    """What a window hands to the next: the labels of the frames that they share, and its regions' chains and traits."""

    labels: np.ndarray
    chains: np.ndarray
    traits: np.ndarray


class _Overlaps(NamedTuple):
    """Pairs of regions, of one window and the next, that have pixels in common."""

    old: np.ndarray
    new: np.ndarray
    continues: np.ndarray
    """Whether the new region continues the old one."""


class _Chains:
    """The chains so far, which grow window by window."""

    def __init__(self) -> None:
        self._count = 0
        self._chains: list[np.ndarray] = []
        self._sizes: list[np.ndarray] = []
        self._traits: list[np.ndarray] = []
        self._borders: list[np.ndarray] = []

    def add(self, regions: Regions, overlaps: _Overlaps, old_chains: np.ndarray) -> np.ndarray:
        """Add a window's regions, and return the chain of each. One that continues no region begins a chain."""
        chains = np.full(len(regions.sizes), _NO_CHAIN)
        continued = overlaps.old[overlaps.continues]
        continuing = overlaps.new[overlaps.continues]
        chains[continuing] = old_chains[continued]
        beginning = np.flatnonzero(chains == _NO_CHAIN)
        chains[beginning] = self._count + np.arange(len(beginning))
        self._count += len(beginning)

        borders_within = chains[regions.borders]
        borders_between = np.column_stack([old_chains[overlaps.old], chains[overlaps.new]])
        self._chains.append(chains)
        self._sizes.append(regions.sizes)
        self._traits.append(regions.traits)
        self._borders += [borders_within, borders_between]
        return chains

    def as_regions(self) -> Regions:
        """Each chain as one region of the whole clip."""
        chains = np.concatenate(self._chains)
        sizes = np.concatenate(self._sizes)
        return Regions(
            sizes=np.bincount(chains, sizes),
            traits=means_by(chains, np.concatenate(self._traits), sizes),
            borders=np.concatenate(self._borders),
        )


def link_windows(clustered: ClusteredClip, level: int, count: int | None) -> LinkedStrands:
    """The strands at one ``level`` of the hierarchy, and at most ``count`` of them if that is given."""
    regions_per_window = max(REGIONS_PER_WINDOW, count or 0)
    spool = Spool()
    all_chains = _Chains()
    tail = _Tail(labels=np.empty(0, int), chains=np.empty(0, int), traits=np.empty((0, traits.COUNT)))
    for window in progress.steps(clustered.windows(), "Linking windows", len(clustered.spool)):
        labels, regions = _window_regions(window, clustered.clip.steps, level, regions_per_window)
        shared_before, shared_after = window.shared_frames
        overlaps = _find_overlaps(tail, labels[:shared_before], regions.traits)

        # Each shared frame goes to the window whose middle is nearer.
        own_frames = slice(shared_before // 2, len(labels) - (shared_after + 1) // 2)
        own_sizes = label_sizes(labels[own_frames], len(regions.sizes)) + _TOKEN_PIXELS
        chains = all_chains.add(regions._replace(sizes=own_sizes), overlaps, tail.chains)
        spool.append(_spool_record(labels[own_frames], window.camera_flow[own_frames], chains, regions))
        tail = _Tail(labels[len(labels) - shared_after :], chains, regions.traits)

    ids, strand_traits = _number_strands(all_chains.as_regions(), count)
    return LinkedStrands(strand_traits, np.append(0, ids).astype(np.int32), spool)


def _spool_record(
    labels: np.ndarray, camera_flow: np.ndarray, chains: np.ndarray, regions: Regions
) -> dict[str, np.ndarray]:
    """A window's own frames. Regions and chains count from 1 here, so that 0 can stand for unseen pixels."""
    no_flow = [0, 0]
    return {
        "labels": labels + 1,
        "camera_flow": camera_flow,
        "chains": np.append(0, chains + 1),
        "flow": np.vstack([no_flow, regions.traits[:, traits.FLOW]]),
    }


def _window_regions(window: ClusteredWindow, steps: np.ndarray, level: int, count: int) -> tuple[np.ndarray, Regions]:
    """A window's labels, and its at most ``count`` regions. They are numbered as they first appear."""
    seen = window.leaves != UNSEEN
    if not seen.any():
        no_regions = Regions(sizes=np.empty(0), traits=np.empty((0, traits.COUNT)), borders=np.empty((0, 2), int))
        return window.leaves, no_regions
    labels, components = _cluster_components(window, seen, steps, level)
    groups = merge_fragments(components, count)
    colours = components.merged(groups).traits[:, traits.COLOUR]
    successors = merge_successors(relabelled(labels, groups), colours)
    groups = successors[groups]
    return relabelled(labels, groups).astype(np.int32), components.merged(groups)


def _cluster_components(
    window: ClusteredWindow, seen: np.ndarray, steps: np.ndarray, level: int
) -> tuple[np.ndarray, Regions]:
    """Split the clusters of one level into connected components, since patches far apart can share a cluster."""
    leaf_of_pixel = window.leaves[seen]
    cluster_of_leaf = window.clusters[level]
    leaf_count = len(cluster_of_leaf)
    cluster_flow = means_by(cluster_of_leaf, window.traits[:, traits.FLOW], np.bincount(leaf_of_pixel))
    window_steps = steps[window.first_frame : window.first_frame + len(seen)]
    clusters = relabelled(window.leaves, cluster_of_leaf)
    labels = connected_components(clusters, cluster_flow, window.camera_flow, np.diff(window_steps))

    # Only the leaves have traits. So a component's are the mean of its leaves', by the pixels that it has of each.
    pairs, pixels = np.unique(labels[seen] * leaf_count + leaf_of_pixel, return_counts=True)
    component, leaf = np.divmod(pairs, leaf_count)
    components = Regions(
        sizes=np.bincount(component, pixels),
        traits=means_by(component, window.traits[leaf], pixels),
        borders=borders_of(labels),
    )
    return labels, components


def _find_overlaps(tail: _Tail, new_labels: np.ndarray, new_traits: np.ndarray) -> _Overlaps:
    """Compare two windows' labels of the frames that they share."""
    old_of_pixel = tail.labels[tail.labels != UNSEEN].astype(np.int64)
    new_of_pixel = new_labels[new_labels != UNSEEN]
    if not len(old_of_pixel):
        no_regions = np.empty(0, np.int64)
        return _Overlaps(no_regions, no_regions, continues=np.empty(0, bool))
    new_count = len(new_traits)
    pairs, common = np.unique(old_of_pixel * new_count + new_of_pixel, return_counts=True)
    old, new = np.divmod(pairs, new_count)
    old_sizes = np.bincount(old_of_pixel)[old]
    new_sizes = np.bincount(new_of_pixel)[new]
    change = tail.traits[old] - new_traits[new]
    colour_change = np.linalg.norm(change[:, traits.LUV], axis=1)
    motion_change = np.linalg.norm(change[:, traits.ANGLES], axis=1)

    iou = common / (old_sizes + new_sizes - common)
    iou[colour_change > _SAME_COLOUR_DISTANCE] = 0
    is_mutual_best = _is_best_of(old, iou) & _is_best_of(new, iou)
    is_match = is_mutual_best & (iou >= _LEAST_IOU)

    # Windows divide a large even patch differently. A part that is like the whole stays in its chain.
    lies_mostly_within = 2 * common > new_sizes
    is_alike = np.hypot(colour_change, motion_change) < _SAME_PATCH_DISTANCE
    has_match = np.isin(new, new[is_match])
    is_part = lies_mostly_within & is_alike & ~has_match
    return _Overlaps(old, new, continues=is_match | is_part)


def _is_best_of(regions: np.ndarray, iou: np.ndarray) -> np.ndarray:
    """For each pair, whether it has the highest IoU among the pairs of its region."""
    order = np.argsort(regions, kind="stable")
    best = argmax_by(iou[order], group_offsets(regions[order]))
    is_best = np.zeros(len(regions), bool)
    is_best[order[best]] = True
    return is_best


def _number_strands(chains: Regions, count: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The id of each chain, or 0 if it gets no strand; and the traits of each id."""
    groups = np.arange(len(chains.sizes)) if count is None else merge_down_to(chains, count)
    strands = chains.merged(groups)
    is_kept = strands.sizes >= 1  # any other has only token pixels
    kept_count = int(is_kept.sum())
    if count is not None and kept_count > count:
        warn(
            f"Cuts or gaps divide the clip into {kept_count:,} parts, which is more than `count` {count:,}. "
            f"The smallest {counted(kept_count - count, 'part')} got no strand."
        )
        largest_first = np.argsort(-strands.sizes, kind="stable")
        is_kept[largest_first[count:]] = False
    ids = np.where(is_kept, np.cumsum(is_kept), 0)
    return ids[groups], strands.traits[is_kept]
