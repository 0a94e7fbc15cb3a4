"""The message with which a command ends."""

import os
from pathlib import Path


def closing_message(summary: str, *outputs: str | os.PathLike[str], layer: str = "*") -> str:
    """A summary, and under it where the outputs are. Give the name of the ``layer`` of a result that has only one.

    >>> print(closing_message("2 tracks.", "walks.shp", "labels.tif"))
    2 tracks.
    Wrote walks_*.shp and labels.tif
    """
    from sthelix_geo.io.results.stored import layer_path

    files = [layer_path(Path(output), layer) for output in outputs]
    return f"{summary}\n{wrote(*files)}"


def wrote(*files: object) -> str:
    """The words that name what was written. They have no full stop, which would be copied with the path."""
    return "Wrote " + " and ".join(str(file) for file in files)
