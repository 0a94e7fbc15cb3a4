"""``sthelix demo``."""

from pathlib import Path

from sthelix_geo.commands import Command, Output, QgisAlgorithm, Topic, wrote
from sthelix_geo.schema.helixes import HELIXES

_RESULT_NAME = "demo.gpkg"
_PICTURE_NAME = "demo.png"


def _demo(*, output: str, overwrite: bool) -> str:
    from sthelix_geo import synthetic
    from sthelix_geo.io.results.atomic import refuse_loss
    from sthelix_geo.io.results.stored import read_meta
    from sthelix_geo.pipeline.building import build
    from sthelix_geo.plot.sheet import save_sheet

    result = Path(output, _RESULT_NAME)
    picture = Path(output, _PICTURE_NAME)
    # The demo may be run again and again, but it replaces only itself.
    earlier_meta = read_meta(result) or {}
    overwrite = overwrite or bool(earlier_meta.get("generated"))
    refuse_loss([result, picture], overwrite=overwrite, inputs=())

    helixes = build(synthetic.scene(), id_field="name")
    helixes.meta["generated"] = True
    helixes.to_file(result, overwrite=overwrite)
    save_sheet(helixes, picture, title="A generated storm and fire (not real data)", overwrite=overwrite)
    lines = [
        "This scene is generated: it is no real storm or fire.",
        helixes.summary(),
        wrote(f"{picture} (look at it)", f"{result} (drop it on QGIS)."),
        "For your own data, begin with: sthelix info FILE",
    ]
    return "\n".join(lines)


COMMANDS = (
    Command(
        name="demo",
        summary="Generate a travelling storm and a spreading fire, and write their helixes and a picture.",
        example="sthelix demo -o sthelix-demo",
        run=_demo,
        topic=Topic.GETTING_STARTED,
        output=Output(
            f"A folder for {_RESULT_NAME} and {_PICTURE_NAME}.",
            result=HELIXES,
            default="sthelix-demo",
            folder_holds={"result": _RESULT_NAME, "picture": _PICTURE_NAME},
        ),
        qgis=(
            QgisAlgorithm(
                summary="Generate a travelling storm and a spreading fire, and build their helixes. It needs no input.",
                example="SPINES=spines.gpkg PRONGS=prongs.gpkg",
                layers_left_out=("strands",),
            ),
        ),
    ),
)
