"""A picture, an animation or a report, by the ending of its name."""

from pathlib import Path

from sthelix_geo.errors import OptionError, OutputError
from sthelix_geo.helixset import HelixSet
from sthelix_geo.io.results.writing import whole_file
from sthelix_geo.options.uses import PlotOptions

_STILLS = (".png", ".svg", ".pdf")
_VIEWS = {
    "map": (HelixSet.plot, None),
    "cube": (HelixSet.plot_cube, "3d"),
    "rose": (HelixSet.plot_rose, "polar"),
    "azimuth": (HelixSet.plot_azimuth, None),
}


def save_picture(helixes: HelixSet, path: Path, overwrite: bool, options: PlotOptions) -> Path:
    ending, helixes = path.suffix.lower(), helixes.select(options.ids) if options.ids else helixes
    if ending not in (*_STILLS, ".gif", ".html"):
        raise OutputError(f"The output {path} must end in {', '.join(_STILLS)}, .gif or .html.")
    if ending in _STILLS:
        from sthelix_geo.plot.sheet import save_sheet, save_view

        if options.view == "sheet":
            save_sheet(helixes, path, title=options.title, overwrite=overwrite)
        else:
            save_view(helixes, path, *_VIEWS[options.view], title=options.title, overwrite=overwrite)
        return path
    if options.view not in ("sheet", "map" if ending == ".gif" else "cube"):
        raise OptionError(f"A {ending} file cannot show the `view` {options.view}. Leave that out, or write a .png.")
    with whole_file(path, overwrite=overwrite, inputs=helixes.files) as draft:
        if ending == ".gif":
            from sthelix_geo.plot.animation import write_gif

            write_gif(helixes, draft, frames=options.frames, title=options.title)
        else:
            from sthelix_geo.plot.report import report_page

            draft.write_text(report_page(helixes, options.title), encoding="utf-8", newline="\n")
    return path
