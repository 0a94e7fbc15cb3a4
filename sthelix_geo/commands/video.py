"""``sthelix strands`` and ``sthelix follow``, which find objects without a threshold."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from sthelix_geo.commands import Argument, Command, Output, QgisAlgorithm, Topic, closing_message
from sthelix_geo.errors import counted
from sthelix_geo.options.video import FollowOptions, StrandOptions
from sthelix_geo.schema.helixes import HELIX_LAYER_NAMES, HELIXES

if TYPE_CHECKING:
    from sthelix_geo.video import Strands
    from sthelix_geo.video.clips.clip import Clip


def _strands(source: list[str], *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.io.results.atomic import whole_file
    from sthelix_geo.io.results.writing import check_target
    from sthelix_geo.video.clips.opening import open_clip
    from sthelix_geo.video.segmentation.finding import find_strands
    from sthelix_geo.video.segmentation.labels import write_labels

    settings = StrandOptions.parse(options)
    check_target(output, overwrite=overwrite, layers=HELIXES.layer_names)
    clip = open_clip(source, settings)
    strands = find_strands(clip, settings, overwrite)
    summary = _with_note_on_units(_strands_summary(strands, clip), clip)
    if settings.labels is None:
        strands.to_file(output, overwrite=overwrite)
        return closing_message(summary, output)
    # The labels take their place only once the layers have, so that a failure leaves neither.
    with whole_file(Path(settings.labels), overwrite=overwrite, inputs=clip.files) as draft:
        write_labels(draft, strands.label_frames(settings.labels_by), clip)
        strands.to_file(output, overwrite=overwrite)
    return closing_message(summary, output, settings.labels)


def _strands_summary(strands: "Strands", clip: "Clip") -> str:
    colour_groups = strands.strands["colour_id"].nunique()
    motion_groups = strands.strands["motion_id"].nunique()
    return (
        f"{counted(len(strands), 'strand')} in {counted(len(clip), 'frame')}: "
        f"{counted(colour_groups, 'group')} by colour and {motion_groups:,} by motion, "
        f"with {counted(len(strands.prongs), 'prong')}."
    )


def _follow(source: list[str], *, output: str, overwrite: bool, **options: Any) -> str:
    from sthelix_geo.io.results.writing import check_target
    from sthelix_geo.video.clips.opening import open_clip
    from sthelix_geo.video.snakes.following import follow_clip

    settings = FollowOptions.parse(options)
    check_target(output, overwrite=overwrite, layers=HELIX_LAYER_NAMES)
    clip = open_clip(source, settings)
    helixes = follow_clip(clip, settings)
    summary = _with_note_on_units(helixes.summary(), clip)
    helixes.to_file(output, overwrite=overwrite)
    return closing_message(summary, output)


def _with_note_on_units(summary: str, clip: "Clip") -> str:
    if clip.georeferenced:
        return summary
    return f"{summary}\nThe frames have no georeferencing, so a metre here is a pixel, and north is up."


_CLIP = Argument(
    "input", "frames", "A video, or frames: pictures or rasters, as files, a folder or a pattern.", many=True
)

COMMANDS = (
    Command(
        name="strands",
        summary="Find patches of like colour and motion in a video or in colour frames, and build their helixes.",
        example="sthelix strands flight.mp4 -o strands.gpkg --count 50 --labels labels.tif",
        run=_strands,
        topic=Topic.BUILD,
        arguments=(_CLIP,),
        options=StrandOptions,
        output=Output(result=HELIXES),
        python={
            "strands": "sthelix_geo.video",
            "Strands": "sthelix_geo.video",
            "mean_shift": "sthelix_geo.video.segmentation.meanshift",
            "MeanShiftHierarchy": "sthelix_geo.video",
        },
        qgis=(
            QgisAlgorithm(
                title="Strands from video",
                layers_first=("strands",),
                layers_on_request=("spines", "nodes", "prongs", "events"),
            ),
        ),
    ),
    Command(
        name="follow",
        summary="Follow an outline, drawn on one frame, through the other frames, and build its helix.",
        example="sthelix follow frames/ --outline drawn.gpkg -o followed.gpkg",
        run=_follow,
        topic=Topic.BUILD,
        arguments=(_CLIP,),
        options=FollowOptions,
        output=Output(result=HELIXES),
        python={"follow": "sthelix_geo.video"},
        qgis=(QgisAlgorithm(title="Follow an outline", required=("outline",), layers_left_out=("strands",)),),
    ),
)
