"""``sthelix demo``."""

from pathlib import Path

from sthelix_geo.commands import Command


def _demo(*, output: str, overwrite: bool) -> str:
    from sthelix_geo import synthetic
    from sthelix_geo.io.results.atomic import refuse_loss
    from sthelix_geo.io.results.stored import read_meta
    from sthelix_geo.pipeline.building import build
    from sthelix_geo.plot.sheet import save_sheet

    layers, picture = Path(output, "demo.gpkg"), Path(output, "demo.png")
    # The demo may be run again and again, but it replaces only itself.
    overwrite = overwrite or bool((read_meta(layers) or {}).get("generated"))
    refuse_loss([layers, picture], overwrite=overwrite, inputs=())
    helixes = build(synthetic.scene(), id_field="name")
    helixes.meta["generated"] = True
    helixes.to_file(layers, overwrite=overwrite)
    save_sheet(helixes, picture, title="A generated storm and fire (not real data)", overwrite=overwrite)
    return (
        f"This scene is generated: it is no real storm or fire.\n{helixes.summary()}\n"
        f"Wrote {picture} (look at it) and {layers} (drop it on QGIS).\n"
        "For your own data, begin with: sthelix info FILE"
    )


COMMANDS = (
    Command(
        "demo",
        "Generate a travelling storm and a spreading fire, and write their helixes and a picture.",
        "sthelix demo -o sthelix-demo",
        _demo,
        output="A folder for demo.gpkg and demo.png.",
        default_output="sthelix-demo",
    ),
)
