import subprocess
import sys

import numpy as np
import pytest
import shapely
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from PIL import Image

import sthelix_geo
from sthelix_geo import OptionError, OutputError, synthetic
from sthelix_geo.plot import appearance as style
from sthelix_geo.plot import marks
from tests.support.uses_trials import disc, hours, seen


@pytest.fixture(scope="module")
def scene():
    return sthelix_geo.build(synthetic.scene(5), id_field="name")


def axes(projection=None):
    return Figure().add_subplot(projection=projection)


def running_east():
    return seen([disc(0, 0, 100) | shapely.box(0, -15, end, 15) for end in (90, 90, 400)])


def test_a_fire_reads_as_its_progression():
    ax = seen([disc(0, 0, radius) for radius in (100, 200, 300)]).plot(axes(), legend=False)
    (canvas := FigureCanvasAgg(ax.figure)).draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1]
    for distance, share in ((50, 0.0), (150, 0.5), (250, 1.0)):
        column, row = ax.transData.transform((distance, 10)).astype(int)
        assert pixels[row, column] / 255 == pytest.approx(style.SPREAD(share), abs=0.01)


def test_a_crossing_of_the_seam_is_drawn_in_one_piece():
    helixes = seen([shapely.box(x, 0, x + 4, 4) for x in (174, 178, -178)], crs=4326)
    assert np.ptp(helixes.plot(axes()).get_xlim()) < 15


def test_the_rose_and_the_chart_point_the_way_it_grew():
    rose = running_east().plot_rose(axes("polar"))
    tallest = max(rose.patches, key=lambda bar: bar.get_height())
    assert abs(np.degrees(tallest.get_center()[0]) - 90) == pytest.approx(5)
    assert to_hex(tallest.get_facecolor()) == style.EXPANSION
    chart = running_east().plot_azimuth(axes()).collections[0].get_array()
    assert set(np.argwhere(chart[:, -1] > 50).ravel()) == {8, 9}


def test_arrows_point_out_for_expansion_and_in_for_collapse():
    helixes = seen([disc(0, 0, radius) for radius in (100, 200, 150)])
    arrows = marks.arrows(helixes, helixes.prongs)
    assert np.hypot(arrows["x0"], arrows["y0"]).tolist() == pytest.approx([0] * 4 + [200] * 4, abs=1)
    assert np.hypot(arrows["x1"], arrows["y1"]).tolist() == pytest.approx([200] * 4 + [50] * 4, abs=1)


def test_the_cube_is_drawn_on_the_axes_given_if_they_are_3d(scene):
    assert scene.plot_cube(ax := axes("3d")) is ax
    assert ax.get_zlim() == (0, 8 * 3600)
    with pytest.raises(OptionError, match="3d"):
        scene.plot_cube(axes())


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
        assert Image.open(helixes.save_picture(tmp_path / "a.gif", frames=3)).n_frames == (
            1 if case == "seen once" else 3
        )


def test_the_animation_shows_the_fire_growing(scene, tmp_path):
    film, orange = Image.open(scene.save_picture(tmp_path / "a.gif", frames=4)), []
    for frame in range(film.n_frames):
        film.seek(frame)
        pixels = np.asarray(film.convert("RGB"), int)
        orange.append((pixels[..., 0] > pixels[..., 2] + 40).sum())
    assert len(orange) == 4
    assert (np.diff(orange) > 500).all()


def test_nothing_is_overwritten_unasked(scene, tmp_path):
    (tmp_path / "mine.svg").write_text("mine")
    for name, words in (("mine.svg", "exists"), ("a.bmp", "must end in")):
        with pytest.raises(OutputError, match=words):
            scene.save_picture(tmp_path / name, view="rose")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_command_needs_no_pyplot(scene, tmp_path):
    scene.to_file(tmp_path / "in.gpkg")
    code = "import sys, sthelix_geo.commands.cli as c; sys.exit(c.main(sys.argv[1:]) or 'matplotlib.pyplot' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, "plot", "in.gpkg", "-o", "a.svg"], cwd=tmp_path, check=True)
    assert "<svg" in (tmp_path / "a.svg").read_text(encoding="utf-8")
