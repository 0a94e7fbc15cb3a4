import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from scipy import ndimage

from sthelix_geo import InputError, OptionError, OutputError, SthelixWarning, follow, read_file
from sthelix_geo.commands.cli import main
from sthelix_geo.options.video import ClipOptions
from sthelix_geo.synthetic.clips import Patch, drifting_blob, moving_patches
from sthelix_geo.video.clips.opening import open_clip
from tests.support.clip_files import UTM, drawn, ious, write_rasters, write_video


@pytest.fixture(scope="module")
def blob():
    return drifting_blob(frames=12, seed=30)


@pytest.mark.parametrize("seed", [31, 32])
def test_follows_a_blob_that_no_threshold_finds(seed):
    pictures, truth = drifting_blob(seed=seed)
    for level in np.linspace(pictures.min(), pictures.max(), 12):
        assert ((pictures > level) & truth).sum() / ((pictures > level) | truth).sum() < 0.3
    helixes = follow(pictures, drawn(truth[0]))
    assert len(helixes.outlines) == 50
    assert ious(helixes.outlines, truth).mean() > 0.95
    assert len(helixes.prongs)


@pytest.mark.parametrize(("noise", "sloppy"), [(0.3, 0), (0.3, 2.5), (0.3, -2.5), (0.9, 0)])
def test_a_still_blob_gives_no_prongs(noise, sloppy):
    pictures, truth = drifting_blob(frames=30, velocity=(0, 0), deform=0, noise=noise, seed=33)
    helixes = follow(pictures, drawn(truth[0]).buffer(sloppy))
    assert (len(helixes.outlines), len(helixes.prongs)) == (30, 0)


def test_a_still_hump_with_no_edge_keeps_the_drawn_size():
    y, x = np.indices((140, 140)) - 69.5
    pictures = 2 ** (-(x**2 + y**2) / 24**2) + np.random.default_rng(1).normal(0, 0.1, (25, 140, 140))
    helixes = follow(pictures, shapely.Point(70, 70).buffer(24))
    assert np.sqrt(helixes.outlines.area_m2 / np.pi).tolist() == pytest.approx([24] * 25, rel=0.08)
    assert len(helixes.prongs) == 0


def test_uncertainty_grows_with_noise_and_silences_prongs():
    runs = [drifting_blob(frames=10, velocity=(0, 0), deform=0, noise=noise, seed=34) for noise in (0.1, 0.9)]
    clean, noisy = (follow(pictures, drawn(truth[0]), change=1) for pictures, truth in runs)
    assert noisy.outlines.uncert_m.mean() > 1.3 * clean.outlines.uncert_m.mean()
    assert len(noisy.prongs) < len(follow(runs[1][0], drawn(runs[1][1][0]), change=1, resolution=0).prongs) / 20


def test_growth_to_the_north_is_a_prong_to_the_north():
    y, x = np.indices((120, 100)) + 0.5
    masks = np.array([np.hypot(x - 50, (y - 80) / np.where(y < 80, 1 + t / 10, 1)) < 20 for t in range(10)])
    prongs = follow(masks + np.random.default_rng(0).normal(0, 0.2, masks.shape), drawn(masks[0])).prongs
    assert set(prongs.kind) == {"expansion"}
    assert ((prongs.az_from >= 290) | (prongs.az_from <= 60)).all()


def test_backwards_from_a_later_frame_and_in_any_units(blob):
    pictures, truth = blob
    outlines = follow(pictures, drawn(truth[7]), frame=8).outlines
    assert outlines.frame.tolist() == list(range(1, 13))
    assert ious(outlines, truth).min() > 0.95
    darker = follow(pictures * -1e-4, drawn(truth[7]), at="1970-01-01 00:00:07").outlines
    assert darker.area_m2.tolist() == pytest.approx(outlines.area_m2.tolist(), rel=0.005)


def test_a_large_object_and_a_small_fast_one():
    large, small = Patch((200, 200), (9, 4), 150), Patch((30, 440), (17, -1), 5, (60, 90, 220))
    pictures, truth = moving_patches([large, small], frames=5, shape=(480, 480))
    outlines = follow(pictures, gpd.GeoSeries([drawn(truth[0] == 1), drawn(truth[0] == 2)])).outlines
    assert ious(outlines[outlines.id == 1], truth == 1).min() > 0.98
    assert ious(outlines[outlines.id == 2], truth == 2).min() > 0.75
    assert len(outlines) == 10


def test_leaving_the_frame_is_no_collapse():
    pictures, truth = moving_patches([Patch((120, 60), (4, 0), 18)], frames=22)
    with pytest.warns(SthelixWarning, match="Lost outline 1"):
        helixes = follow(pictures, drawn(truth[0] == 1))
    assert helixes.outlines.at_edge.tolist()[4:8] == [False, False, True, True]
    assert helixes.outlines.total_bounds[2] <= 160
    assert len(helixes.prongs) == 0


def test_blank_frames_and_nodata_are_passed_over(blob):
    pictures, truth = blob[0].copy(), blob[1].copy()
    pictures[4], pictures[5] = np.nan, 0
    pictures[8:, :45], truth[8:, :45] = np.nan, False
    outlines = follow(pictures, drawn(truth[0])).outlines
    assert outlines.frame.tolist() == [1, 2, 3, 4, 7, 8, 9, 10, 11, 12]
    assert outlines.at_edge.tolist() == [False] * 6 + [True] * 4
    assert ious(outlines, truth).min() > 0.93


@pytest.mark.parametrize("noise", [0.02, 0.2])
def test_an_object_that_vanishes_is_reported_lost(noise):
    masks = drifting_blob(frames=12, seed=35)[1] & (np.arange(12) < 6)[:, None, None]
    with pytest.warns(SthelixWarning, match="beyond frame 6"):
        assert (
            len(follow(masks + np.random.default_rng(0).normal(0, noise, masks.shape), drawn(masks[0])).outlines) == 6
        )


def test_the_command_with_an_outline_in_another_crs(blob, tmp_path):
    folder, outline = write_rasters(tmp_path / "in", blob[0]), tmp_path / "drawn.gpkg"
    gpd.GeoSeries([drawn(blob[1][0], UTM["transform"])], crs=UTM["crs"]).to_crs(4326).to_file(outline)
    assert main(["follow", str(folder), "--outline", str(outline), "-o", str(tmp_path / "out.gpkg")]) == 0
    outlines = read_file(tmp_path / "out.gpkg").outlines
    assert ious(outlines, blob[1], UTM["transform"]).min() > 0.95
    assert outlines.uncert_m.between(15, 40).all()
    with pytest.raises(OutputError, match="is an input"):
        follow(folder, outline, last=2).to_file(outline, overwrite=True)


def test_geojson_drawn_in_qgis_on_a_video(tmp_path):
    pictures, truth = moving_patches()
    hanging = rasterio.Affine(1, 0, 0, 0, -1, 0)
    (tmp_path / "drawn.geojson").write_text(shapely.to_geojson(drawn(truth[0] == 1, hanging)))
    outlines = follow(write_video(tmp_path / "clip.mp4", pictures), tmp_path / "drawn.geojson").outlines
    assert ious(outlines, truth == 1, hanging).min() > 0.9


def test_refusals(blob):
    outline = drawn(blob[1][0])
    for pictures, options, error, words in [
        (blob[0], {}, OptionError, "`outline` is needed"),
        (blob[0], {"outline": shapely.Point(3, 3)}, InputError, "no polygon"),
        (blob[0], {"outline": shapely.box(900, 900, 950, 950)}, InputError, "off the frames"),
        (blob[0], {"outline": shapely.box(9, 9, 10, 10)}, InputError, "3 pixels"),
        (np.full((3, 160, 240), 7.0), {"outline": outline}, InputError, "no edge"),
        (blob[0], {"outline": outline, "frame": 13}, OptionError, "to 12"),
        (blob[0], {"outline": outline, "at": "2020-01-01"}, OptionError, "No frame"),
    ]:
        with pytest.raises(error, match=words):
            follow(pictures, **options)


def test_a_brisbane_storm_cell(data):
    source, options = data / "radar-bom-brisbane", {"variable": "precipitation", "first": 13, "last": 18}
    clip = open_clip(source, ClipOptions.parse(options))
    cells = np.array([ndimage.label(rain[..., 0] >= 2, np.ones((3, 3)))[0] for rain in clip.read()])
    transform = rasterio.Affine(*clip.grid.affine)
    outlines = follow(source, drawn(cells[0] == cells[0, 179, 79], transform), **options).outlines
    outlines["frame"] -= 12
    best = np.max([ious(outlines, cells == number, transform) for number in range(1, cells.max() + 1)], axis=0)
    assert len(outlines) == 6
    assert best.mean() > 0.75
