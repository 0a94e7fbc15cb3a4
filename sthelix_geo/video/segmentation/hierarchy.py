"""The result of hierarchical mean shift."""

from dataclasses import dataclass

import numpy as np

from sthelix_geo.errors import OptionError


@dataclass(frozen=True)
class MeanShiftLevel:
    """The clusters after one pass of mean shift, heaviest first.

    Attributes
    ----------
    radius : float
        The radius of the pass.
    centres : numpy.ndarray
        The mode of each cluster, one to a row.
    weights : numpy.ndarray
        The total weight of each cluster's points.
    parents : numpy.ndarray
        For each cluster of the level below, the cluster of this level that it joined.
    """

    radius: float
    centres: np.ndarray
    weights: np.ndarray
    parents: np.ndarray


@dataclass(frozen=True)
class MeanShiftHierarchy:
    """The nested clusterings that `mean_shift` finds.

    Attributes
    ----------
    leaves : numpy.ndarray
        For each point, the group that it was pooled into before the first pass.
    levels : tuple of MeanShiftLevel
        The clusters after each pass, from the smallest radius to the largest.
    """

    leaves: np.ndarray
    levels: tuple[MeanShiftLevel, ...]

    @property
    def labels(self) -> np.ndarray:
        """Each point's cluster at the final radius.

        Returns
        -------
        numpy.ndarray
            A cluster for each point. The heaviest is 0.
        """
        return self.labels_at(-1)

    @property
    def centres(self) -> np.ndarray:
        """The modes at the final radius.

        Returns
        -------
        numpy.ndarray
            A row for each cluster.
        """
        return self.levels[-1].centres

    def labels_at(self, level: int) -> np.ndarray:
        """Each point's cluster at one level.

        Parameters
        ----------
        level : int
            Counted from 0, the finest, or back from −1, the coarsest.

        Returns
        -------
        numpy.ndarray
            A cluster for each point. The heaviest is 0.

        Examples
        --------
        >>> from sthelix_geo import mean_shift
        >>> found = mean_shift([0, 0, 3], first_radius=1, radius=4)
        >>> found.labels_at(0).tolist(), found.labels_at(-1).tolist()
        ([0, 0, 1], [0, 0, 0])
        """
        return self.clusters_of_leaves(level)[self.leaves]

    def clusters_of_leaves(self, level: int) -> np.ndarray:
        """Each leaf's cluster at one level. A leaf is a group of points that were pooled before the first pass.

        Parameters
        ----------
        level : int
            Counted from 0, the finest, or back from −1, the coarsest.

        Returns
        -------
        numpy.ndarray
            A cluster for each leaf.
        """
        level_count = len(self.levels)
        is_whole_number = isinstance(level, int | np.integer)
        if not is_whole_number or not -level_count <= level < level_count:
            raise OptionError(f"There is no level {level!r}. Choose from 0 to {level_count - 1}.")
        last = level % level_count
        clusters = self.levels[0].parents
        for coarser in self.levels[1 : last + 1]:
            clusters = coarser.parents[clusters]
        return clusters

    def level_for(self, count: int) -> int:
        """Find the finest level that has at most ``count`` clusters.

        Parameters
        ----------
        count : int
            The most clusters that are wanted.

        Returns
        -------
        int
            The level, for `labels_at`.
        """
        for index, level in enumerate(self.levels):
            if len(level.centres) <= count:
                return index
        raise OptionError(f"No level has at most {count} clusters: the last has {len(self.centres):,}. Raise `radius`.")

    def __repr__(self) -> str:
        passes = ", ".join(f"{len(level.centres):,} at {level.radius:.3g}" for level in self.levels)
        return f"<MeanShiftHierarchy of {len(self.leaves):,} points; clusters by radius: {passes}>"
