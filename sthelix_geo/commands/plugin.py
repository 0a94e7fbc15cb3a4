"""``sthelix plugin``."""

from sthelix_geo.commands import Command, Output, Topic, wrote


def _plugin(*, output: str, overwrite: bool) -> str:
    from sthelix_geo.commands.plugin_zip import write_plugin

    write_plugin(output, overwrite=overwrite)
    return f"{wrote(output)}. In QGIS, choose Plugins > Manage and Install Plugins > Install from ZIP."


COMMANDS = (
    Command(
        name="plugin",
        summary="Write the QGIS plugin, ready for Install from ZIP.",
        example="sthelix plugin -o sthelix.zip",
        run=_plugin,
        topic=Topic.GETTING_STARTED,
        output=Output("The ZIP file to write.", default="sthelix.zip"),
        qgis=(),
    ),
)
