"""From a clip to strands and their helixes."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from sthelix_geo._core import progress
from sthelix_geo._core.parallel import in_order
from sthelix_geo._core.spool import Spool
from sthelix_geo.errors import LimitError, listed, warn
from sthelix_geo.helixset import HelixSet
from sthelix_geo.io.results.writing import whole_file
from sthelix_geo.options import keywords_from
from sthelix_geo.options.video import LabelOptions, LevelOptions, StrandOptions
from sthelix_geo.pipeline.assemble import helixes_from_outlines
from sthelix_geo.schema.outline_table import outline_table
from sthelix_geo.schema.video import FRAME
from sthelix_geo.video.clips.clip import Clip
from sthelix_geo.video.clips.opening import open_clip
from sthelix_geo.video.segmentation.axes import strands_layer
from sthelix_geo.video.segmentation.labels import check_labels, write_labels
from sthelix_geo.video.segmentation.linking import AT_A_TIME, link_windows
from sthelix_geo.video.segmentation.tracing import MEASURES, trace_frame
from sthelix_geo.video.segmentation.windows import Clustered, cluster_clip

MOST_OUTLINES = 1_000_000


@dataclass(eq=False, repr=False, kw_only=True)
class Strands(HelixSet):
    """A clip's helixes, with their strands, their label images and the hierarchy that they were taken from."""

    _found: Clustered
    _options: StrandOptions
    _labels: Spool

    @property
    def strands(self) -> gpd.GeoDataFrame:
        return self.extras["strands"]

    def take(self, *, count: int | None = None, coarseness: int | None = None) -> "Strands":
        """Another level of the hierarchy, or at most ``count`` strands, without clustering again."""
        level = self._options.coarseness if coarseness is None else coarseness
        chosen = LevelOptions.parse({"count": count, "coarseness": level})
        options = replace(self._options, count=chosen.count, coarseness=chosen.coarseness)
        _check_size(self._found.clip, options)
        return _take(self._found, options)

    def label_frames(self, by: str = "strand") -> Iterator[np.ndarray]:
        """Each frame's labels at full size: strand ids, or their groups ``by`` colour or motion. 0 is no strand."""
        by = LabelOptions.parse({"labels_by": by}).labels_by
        ids = self.strands["id"].to_numpy(int)
        lookup = np.zeros(ids.max(initial=0) + 1, np.uint16 if ids.max(initial=0) < 2**16 else np.uint32)
        lookup[ids] = ids if by == "strand" else self.strands[f"{by}_id"]
        return (lookup[record["ids"]][record["labels"]] for record in self._labels)

    def labels(self, by: str = "strand") -> np.ndarray:
        """All of `label_frames` as one array of (frame, row, column)."""
        return np.stack(list(self.label_frames(by)))

    def write_labels(self, path: str | os.PathLike[str], *, by: str = "strand", overwrite: bool = False) -> Path:
        """Write `label_frames` to a GeoTIFF, a band a frame, whole or not at all."""
        check_labels(path, self._found.clip, overwrite)
        with whole_file(path, overwrite=overwrite, inputs=self.files) as partial:
            write_labels(partial, self.label_frames(by), self._found.clip)
        return Path(path)


@keywords_from(StrandOptions)
def strands(source: Any, *, overwrite: bool = False, **options: Any) -> Strands:
    """Find the patches of like colour and motion in a clip, and build their helixes.

    ``source`` is a video; pictures or rasters, as paths, a folder or a pattern; a DataArray; or an array of (frame,
    row, column) or (frame, row, column, channel). ``overwrite`` lets ``labels`` replace an earlier file.
    """
    chosen = StrandOptions.parse(options)
    found = find_strands(open_clip(source, chosen), chosen, overwrite)
    if chosen.labels is not None:
        found.write_labels(chosen.labels, by=chosen.labels_by, overwrite=overwrite)
    return found


def find_strands(clip: Clip, options: StrandOptions, overwrite: bool) -> Strands:
    """Refuse what can be refused at once, then do the work. Nothing is written."""
    _check_size(clip, options)
    clip.grid.ground.for_output(options.crs)
    if options.labels is not None:
        check_labels(options.labels, clip, overwrite)
    found = cluster_clip(clip, options)
    if found.cuts:
        warn(
            f"Strands end at a cut before frame {listed(clip.numbers[found.cuts] + 1)}. If the view stays the same, "
            "give `ignore_cuts`."
        )
    return _take(found, options)


def _check_size(clip: Clip, options: StrandOptions) -> None:
    each = options.count or AT_A_TIME
    if len(clip) * each > MOST_OUTLINES:
        raise LimitError(
            f"{len(clip):,} frames of {each:,} strands are past the limit of {MOST_OUTLINES:,} outlines. Give a lower "
            "`count`, or `stride`, `first` or `last`."
        )


def _take(found: Clustered, options: StrandOptions) -> Strands:
    clip, spool, parts = found.clip, Spool(), []
    linked = link_windows(found, options.coarseness, options.count)
    frames = enumerate(zip(clip.read(), linked.frames(), strict=True))
    traced = in_order(lambda item: trace_frame(clip, item[0], item[1][0], *item[1][1]), frames, found.threads)
    for labels, rows in progress.steps(traced, "Tracing strands", len(clip)):
        spool.append({"labels": labels, "ids": np.append(0, rows["id"])})
        parts.append(rows)
    table = pd.DataFrame({name: np.concatenate([rows[name] for rows in parts]) for name in parts[0]})
    table = table.sort_values(["id", "time"], ignore_index=True)
    if table.empty:
        warn("Every pixel is nodata, so there are no strands.")
    outlines = outline_table(**table.drop(columns=[*MEASURES, "frame"])).assign(frame=clip.numbers[table["frame"]] + 1)
    helixes = helixes_from_outlines(outlines, clip.grid.ground, options, fields=(FRAME,), epoch=int(clip.times[0]))
    helixes.extras, helixes.files = {"strands": strands_layer(table, linked.traits, helixes, clip)}, clip.files
    own = {field.name: getattr(helixes, field.name) for field in fields(helixes)}
    return Strands(**own, _found=found, _options=options, _labels=spool)
