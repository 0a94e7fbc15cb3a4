"""``sthelix plugin``."""

from sthelix_geo.commands import Command


def _plugin(*, output: str, overwrite: bool) -> str:
    from sthelix_geo.commands.plugin_zip import write_plugin

    write_plugin(output, overwrite=overwrite)
    return f"Wrote {output}. In QGIS, choose Plugins > Manage and Install Plugins > Install from ZIP."


COMMANDS = (
    Command(
        "plugin",
        "Write the QGIS plugin, ready for Install from ZIP.",
        "sthelix plugin -o sthelix.zip",
        _plugin,
        output="The ZIP file to write.",
        default_output="sthelix.zip",
    ),
)
