"""Pictures, animations and reports as files."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shapely
from PIL import Image

from sthelix_geo import OptionError, OutputError
from tests.support.uses_trials import (
    disc,
    hours,
    seen,
)

AWKWARD = {
    "empty": lambda: seen([disc(0, 0, 9)]).select([]),
    "seen once": lambda: seen([disc(0, 0, 9)]),
    "points": lambda: seen(shapely.points([(0, 0), (0, 5), (0, 9)]), times=hours(0, 1e-4, 2e-4)),
    "compact across 180°": lambda: seen([disc(179 + x, 60, 1 + x / 2) for x in (0, 2, 4)], crs=4326, compact=True),
    "centuries": lambda: seen([disc(0, 0, 9), disc(0, 0, 5)], times=["1500-01-01", "2400-01-01"], compact=True),
}


@pytest.mark.parametrize("case", AWKWARD)
@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
def test_awkward_sets_are_drawn(tmp_path, case):
    helixes = AWKWARD[case]()
    for view in ("sheet", "rose", "azimuth"):
        path = helixes.save_picture(tmp_path / f"{view}.png", view=view, title=r"$\broken{$")
        assert np.ptp(Image.open(path).convert("L")) > 100
    assert "<canvas" in helixes.save_picture(tmp_path / "report.html").read_text(encoding="utf-8")
    if len(helixes):
        film = Image.open(helixes.save_picture(tmp_path / "a.gif", frames=3))
        assert film.n_frames == (1 if case == "seen once" else 3)


def test_nothing_is_overwritten_unasked(scene, tmp_path):
    (tmp_path / "mine.svg").write_text("mine")
    for name, words in (("mine.svg", "exists"), ("a.bmp", "must end in")):
        with pytest.raises(OutputError, match=words):
            scene.save_picture(tmp_path / name, view="rose")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def plot_without(module, output, folder):
    """Plot ``in.gpkg`` in a new process, and fail if that loads a module."""
    code = f"import sys, sthelix_geo.commands.cli as c; sys.exit(c.main(sys.argv[1:]) or {module!r} in sys.modules)"
    subprocess.run([sys.executable, "-c", code, "plot", "in.gpkg", "-o", output], cwd=folder, check=True)


def test_the_command_needs_no_pyplot(scene, tmp_path):
    scene.to_file(tmp_path / "in.gpkg")
    plot_without("matplotlib.pyplot", "a.svg", tmp_path)
    assert "<svg" in (tmp_path / "a.svg").read_text(encoding="utf-8")


def test_a_report_needs_no_matplotlib(scene, tmp_path):
    scene.to_file(tmp_path / "in.gpkg")
    plot_without("matplotlib", "a.html", tmp_path)


@pytest.mark.parametrize(
    ("name", "options", "refused"),
    [
        ("a.png", {"frames": 5}, "`frames`"),
        ("a.gif", {"view": "map"}, "`view`"),
        ("a.gif", {"view": "rose", "frames": 5}, "`view`"),
        ("a.html", {"view": "cube", "frames": 5}, "`view` and `frames`"),
    ],
)
def test_an_option_for_another_kind_of_file_is_refused(scene, tmp_path, name, options, refused):
    with pytest.raises(OptionError, match=f"^{refused} cannot apply"):
        scene.save_picture(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_defaults_are_never_refused(scene, tmp_path):
    assert scene.save_picture(tmp_path / "a.html", view="sheet", frames=40).exists()


def with_more_in_it(helixes):
    """The helixes with a further layer, and with a further field ahead of the others in reverse order."""
    layers = {}
    for name in ("spines", "nodes", "prongs", "outlines"):
        layer = helixes.layers[name].assign(further=1.0)
        layers[name] = layer[layer.columns[::-1]]
    return replace(helixes, **layers, extras={"notes": pd.DataFrame({"note": ["no id and no geometry"]})})


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize(("ending", "options"), [("png", {}), ("gif", {"frames": 3}), ("html", {})])
def test_further_layers_and_fields_change_no_picture(scene, tmp_path, ending, options, compact):
    helixes = scene.compacted() if compact else scene
    plain = helixes.save_picture(tmp_path / f"plain.{ending}", **options)
    extended = with_more_in_it(helixes).save_picture(tmp_path / f"extended.{ending}", **options)
    assert extended.read_bytes() == plain.read_bytes()
