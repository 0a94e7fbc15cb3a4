"""From a clip to strands and their helixes."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np

from sthelix_geo._core import progress
from sthelix_geo._core.parallel import in_order
from sthelix_geo._core.spool import Spool
from sthelix_geo.errors import LimitError, listed, warn
from sthelix_geo.helixset import HelixSet
from sthelix_geo.io.results.atomic import whole_file
from sthelix_geo.options import keywords_from
from sthelix_geo.options.video import LabelRasterOptions, StrandLevelOptions, StrandOptions
from sthelix_geo.pipeline.assemble import helixes_from_outlines
from sthelix_geo.schema.outline_table import outline_table
from sthelix_geo.schema.video import FRAME, STRANDS
from sthelix_geo.video.clips.clip import Clip
from sthelix_geo.video.clips.opening import open_clip
from sthelix_geo.video.segmentation.axes import strands_layer
from sthelix_geo.video.segmentation.labels import check_labels, write_labels
from sthelix_geo.video.segmentation.tracing import StrandOutlines, by_strand, trace_frame
from sthelix_geo.video.segmentation.window_links import REGIONS_PER_WINDOW, FrameStrands, LinkedStrands, link_windows
from sthelix_geo.video.segmentation.windows import ClusteredClip, cluster_clip

MOST_OUTLINES = 1_000_000

_FIELD_OF_LABELS = {"strand": "id", "colour": "colour_id", "motion": "motion_id"}


@dataclass(eq=False, repr=False, kw_only=True)
class Strands(HelixSet):
    """What `strands` finds: a `HelixSet` with one more layer, `strands`, and a label image for each frame.

    It keeps the hierarchy of clusters in a temporary file, so that `take` can choose other strands quickly.
    """

    _clustered: ClusteredClip
    _options: StrandOptions
    _label_spool: Spool

    @property
    def strands(self) -> gpd.GeoDataFrame:
        """The layer of strands.

        Returns
        -------
        geopandas.GeoDataFrame
            A row for each strand, with its straight axis, colour, radius and velocity.
        """
        return self.extras[STRANDS.name]

    def take(self, *, count: int | None = None, coarseness: int | None = None) -> "Strands":
        """Choose other strands from the same hierarchy, without clustering again.

        Parameters
        ----------
        count : int, optional
            The most strands in the whole clip. By default up to 200 at a time.
        coarseness : int, optional
            The level of the hierarchy, from 0, the finest, to 7. By default that of this result.

        Returns
        -------
        Strands
            A new result. This one stays as it is.
        """
        if coarseness is None:
            coarseness = self._options.coarseness
        level = StrandLevelOptions.parse({"count": count, "coarseness": coarseness})
        options = replace(self._options, count=level.count, coarseness=level.coarseness)
        _check_outline_count(self._clustered.clip, options)
        return _strands_of(self._clustered, options)

    def label_frames(self, by: str = "strand") -> Iterator[np.ndarray]:
        """The label images one at a time, for a clip that is too long for `labels`.

        Parameters
        ----------
        by : {"strand", "colour", "motion"}
            What a label is: the strand's id, or its group of like colour or like motion.

        Returns
        -------
        iterator of numpy.ndarray
            An array of (row, column) for each frame, at full size. 0 is no strand.
        """
        by = LabelRasterOptions.parse({"labels_by": by}).labels_by
        ids = self.strands["id"].to_numpy(int)
        highest_id = ids.max(initial=0)
        dtype = np.uint16 if highest_id <= np.iinfo(np.uint16).max else np.uint32
        label_of_id = np.zeros(highest_id + 1, dtype)
        label_of_id[ids] = self.strands[_FIELD_OF_LABELS[by]]
        return (label_of_id[record["ids"]][record["labels"]] for record in self._label_spool)

    def labels(self, by: str = "strand") -> np.ndarray:
        """The label images of all frames.

        Parameters
        ----------
        by : {"strand", "colour", "motion"}
            What a label is: the strand's id, or its group of like colour or like motion.

        Returns
        -------
        numpy.ndarray
            An array of (frame, row, column), at full size. 0 is no strand.
        """
        return np.stack(list(self.label_frames(by)))

    def write_labels(self, path: str | os.PathLike[str], *, by: str = "strand", overwrite: bool = False) -> Path:
        """Write the label images to a GeoTIFF, with a band for each frame. The file is written whole or not at all.

        Parameters
        ----------
        path : str or os.PathLike
            A name that ends in ``.tif``.
        by : {"strand", "colour", "motion"}
            What a label is: the strand's id, or its group of like colour or like motion.
        overwrite : bool
            Whether an earlier file may be replaced. An input never is.

        Returns
        -------
        pathlib.Path
            The file that was written.
        """
        clip = self._clustered.clip
        check_labels(path, clip, overwrite)
        with whole_file(path, overwrite=overwrite, inputs=self.files) as partial:
            write_labels(partial, self.label_frames(by), clip)
        return Path(path)


@keywords_from(StrandOptions)
def strands(source: Any, *, overwrite: bool = False, **options: Any) -> Strands:
    """Find the patches of like colour and motion in a clip, and build their helixes.

    A strand is the tube that such a patch sweeps through the stack of frames. Every pixel that was seen is in one.

    Parameters
    ----------
    source : path, list of paths, xarray.DataArray or numpy.ndarray
        A video; pictures or rasters, as files, a folder or a pattern; a DataArray; or an array of (frame, row, column)
        or (frame, row, column, channel).
    overwrite : bool
        Whether ``labels`` may replace an earlier file.

    Returns
    -------
    Strands
        A helix for each strand, the layer ``strands``, and the label images.

    Examples
    --------
    >>> from sthelix_geo import synthetic
    >>> pictures, truth = synthetic.moving_patches(frames=4)
    >>> found = strands(pictures, count=3)
    >>> len(found.strands), found.labels().shape
    (3, (4, 120, 160))
    """
    settings = StrandOptions.parse(options)
    clip = open_clip(source, settings)
    found = find_strands(clip, settings, overwrite)
    if settings.labels is not None:
        found.write_labels(settings.labels, by=settings.labels_by, overwrite=overwrite)
    return found


def find_strands(clip: Clip, options: StrandOptions, overwrite: bool) -> Strands:
    """`strands` for a clip that is open. It writes nothing, but refuses ``labels`` that could not be written later."""
    _check_outline_count(clip, options)
    clip.grid.ground.for_output(options.crs)  # refuses a CRS that cannot be used, before the long work
    if options.labels is not None:
        check_labels(options.labels, clip, overwrite)
    clustered = cluster_clip(clip, options)
    if clustered.cuts:
        frames = listed(clip.numbers[clustered.cuts])
        warn(f"Strands end at a cut before frame {frames}. If the view stays the same, give `ignore_cuts`.")
    return _strands_of(clustered, options)


def _check_outline_count(clip: Clip, options: StrandOptions) -> None:
    strands_per_frame = options.count or REGIONS_PER_WINDOW
    if len(clip) * strands_per_frame > MOST_OUTLINES:
        raise LimitError(
            f"{len(clip):,} frames of {strands_per_frame:,} strands are past the limit of {MOST_OUTLINES:,} outlines. "
            "Give a lower `count`, or `stride`, `first` or `last`."
        )


def _strands_of(clustered: ClusteredClip, options: StrandOptions) -> Strands:
    """The result at the ``coarseness`` and ``count`` that the options choose."""
    clip = clustered.clip
    linked = link_windows(clustered, options.coarseness, options.count)
    outlines, label_spool = _trace_clip(clip, linked, clustered.threads)
    if not len(outlines.id):
        warn("Every pixel is nodata, so there are no strands.")
    helixes = _helixes_of(outlines, clip, options)
    helixes.extras = {STRANDS.name: strands_layer(outlines, linked.traits, helixes, clip)}
    helixes.files = clip.files
    inherited = {field.name: getattr(helixes, field.name) for field in fields(helixes)}
    return Strands(**inherited, _clustered=clustered, _options=options, _label_spool=label_spool)


def _trace_clip(clip: Clip, linked: LinkedStrands, threads: int) -> tuple[StrandOutlines, Spool]:
    """All outlines, and a spool with each frame's label image and the id that each label stands for."""

    def trace(task: tuple[int, np.ndarray, FrameStrands]) -> tuple[np.ndarray, StrandOutlines]:
        frame, values, frame_strands = task
        return trace_frame(clip, frame, values, frame_strands)

    tasks = zip(range(len(clip)), clip.read(), linked.frames(), strict=True)
    traced = in_order(trace, tasks, threads)
    label_spool = Spool()
    frames = []
    for labels, outlines in progress.steps(traced, "Tracing strands", len(clip)):
        label_spool.append({"labels": labels, "ids": np.append(0, outlines.id)})
        frames.append(outlines)
    return by_strand(frames), label_spool


def _helixes_of(outlines: StrandOutlines, clip: Clip, options: StrandOptions) -> HelixSet:
    table = outline_table(
        id=outlines.id,
        time=clip.times[outlines.frame],
        geometry=outlines.geometry,
        cut=outlines.cut,
        resolution=outlines.resolution_m,
        pixels=outlines.pixels,
    )
    table[FRAME.name] = clip.numbers[outlines.frame]
    return helixes_from_outlines(table, clip.grid.ground, options, fields=(FRAME,), epoch=int(clip.times[0]))
