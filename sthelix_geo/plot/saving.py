"""A picture, an animation or a report, by the ending of its name.

Each is imported only when it is asked for. So a report does not wait for matplotlib to load.
"""

from pathlib import Path

from sthelix_geo.errors import OutputError
from sthelix_geo.helixset import HelixSet
from sthelix_geo.io.results.atomic import whole_file
from sthelix_geo.options.uses import PlotOptions

_STILL_ENDINGS = (".png", ".svg", ".pdf")


def save_picture(helixes: HelixSet, path: Path, overwrite: bool, options: PlotOptions) -> Path:
    """Write the file whole or not at all, and return its path."""
    if options.ids:
        helixes = helixes.select(options.ids)
    ending = path.suffix.lower()
    if ending in _STILL_ENDINGS:
        _save_still(helixes, path, overwrite, options)
    elif ending == ".gif":
        _save_animation(helixes, path, overwrite, options)
    elif ending == ".html":
        _save_report(helixes, path, overwrite, options)
    else:
        raise OutputError(f"The output {path} must end in {', '.join(_STILL_ENDINGS)}, .gif or .html.")
    return path


def _save_still(helixes: HelixSet, path: Path, overwrite: bool, options: PlotOptions) -> None:
    options.refuse_chosen(["frames"], "a still picture")
    from sthelix_geo.plot.sheet import save_sheet, save_view

    if options.view == "sheet":
        save_sheet(helixes, path, title=options.title, overwrite=overwrite)
    else:
        save_view(helixes, path, options.view, title=options.title, overwrite=overwrite)


def _save_animation(helixes: HelixSet, path: Path, overwrite: bool, options: PlotOptions) -> None:
    options.refuse_chosen(["view"], "a GIF, which always shows the map")
    from sthelix_geo.plot.animation import write_gif

    with whole_file(path, overwrite=overwrite, inputs=helixes.files) as draft:
        write_gif(helixes, draft, frames=options.frames, title=options.title)


def _save_report(helixes: HelixSet, path: Path, overwrite: bool, options: PlotOptions) -> None:
    options.refuse_chosen(["view", "frames"], "a report")
    from sthelix_geo.plot.report import report_page

    with whole_file(path, overwrite=overwrite, inputs=helixes.files) as draft:
        draft.write_text(report_page(helixes, options.title), encoding="utf-8", newline="\n")
