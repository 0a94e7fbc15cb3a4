"""What the ``strands`` and ``follow`` commands do."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from sthelix_geo.errors import counted, listed
from sthelix_geo.io.results.writing import check_target, whole_file
from sthelix_geo.options.video import FollowOptions, StrandOptions
from sthelix_geo.schema.helixes import HELIX_LAYER_NAMES
from sthelix_geo.video.clips.clip import Clip
from sthelix_geo.video.clips.opening import open_clip
from sthelix_geo.video.segmentation.finding import find_strands
from sthelix_geo.video.segmentation.labels import write_labels
from sthelix_geo.video.snakes.following import follow_clip


def write_strands(source: Any, output: str, overwrite: bool, given: dict[str, Any]) -> str:
    options = StrandOptions.parse(given)
    check_target(output, overwrite=overwrite, layers=[*HELIX_LAYER_NAMES, "strands"])
    clip = open_clip(source, options)
    found = find_strands(clip, options, overwrite)
    labels = [] if options.labels is None else [Path(options.labels)]
    with ExitStack() as stack:  # the labels take their place only once the layers have
        for path in labels:
            partial = stack.enter_context(whole_file(path, overwrite=overwrite, inputs=clip.files))
            write_labels(partial, found.label_frames(options.labels_by), clip)
        written = found.to_file(output, overwrite=overwrite)
    colours, motions = (found.strands[name].nunique() for name in ("colour_id", "motion_id"))
    words = (
        f"{counted(len(found), 'strand')} in {counted(len(clip), 'frame')}: {counted(colours, 'group')} by colour and "
        f"{motions:,} by motion, with {counted(len(found.prongs), 'prong')}."
    )
    return _closing(words, clip, written + labels)


def write_followed(source: Any, output: str, overwrite: bool, given: dict[str, Any]) -> str:
    options = FollowOptions.parse(given)
    check_target(output, overwrite=overwrite, layers=HELIX_LAYER_NAMES)
    clip = open_clip(source, options)
    helixes = follow_clip(clip, options)
    return _closing(helixes.summary(), clip, helixes.to_file(output, overwrite=overwrite))


def _closing(words: str, clip: Clip, written: list[Path]) -> str:
    units = (
        []
        if clip.georeferenced
        else ["The frames have no georeferencing, so a metre here is a pixel, and north is up."]
    )
    return "\n".join([words, *units, f"Wrote {listed(written)}."])
