import cv2
import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr

from sthelix_geo import InputError, OptionError
from sthelix_geo.ground import Ground
from sthelix_geo.ground.grid import Grid
from sthelix_geo.ground.locate import pixels_at
from sthelix_geo.options.video import ClipOptions
from sthelix_geo.synthetic.clips import Patch, moving_patches
from sthelix_geo.video.clips.opening import open_clip
from tests.support.clip_files import write_rasters, write_video

PICTURES, TRUTH = moving_patches([Patch((12, 14), (2, 1), 7)], frames=4, shape=(32, 48))


def opened(source, **options):
    return open_clip(source, ClipOptions.parse(options))


def colours(clip):
    return np.array([clip.colours(values)[0] for values in clip.read()])


def data_array():
    axes = {"time": pd.date_range("2020", periods=4), "lat": np.arange(32.0), "lon": np.arange(48.0)}
    return xr.DataArray(PICTURES, axes, ("time", "lat", "lon", "band"), name="light")


def write_pictures(folder, names):
    for name, picture in zip(names, PICTURES, strict=True):
        cv2.imwrite(str(folder / name), picture[..., ::-1])
    return folder


@pytest.mark.parametrize("numbers", [(1, 2, 10, 11), (1999, 2000, 2001, 2002)])
def test_pictures_are_in_natural_order_a_second_apart(tmp_path, numbers):
    clip = opened(write_pictures(tmp_path, [f"{number}.png" for number in numbers]))
    assert np.array_equal(colours(clip), PICTURES)
    assert (clip.times / 1e6).tolist() == [0, 1, 2, 3]
    assert not clip.georeferenced


def test_times_from_names_or_from_start_and_step(tmp_path):
    write_pictures(tmp_path, [f"cam_2023-06-0{day}.png" for day in (1, 2, 3, 7)])
    assert opened(tmp_path).steps.tolist() == [0, 1, 2, 6]
    clip = opened(PICTURES, start="1970-01-02", step="2min", first=2, stride=2)
    assert (clip.times / 1e6).tolist() == [86400 + 120, 86400 + 360]
    assert np.array_equal(colours(clip), PICTURES[1::2])


def test_a_video_reads_the_same_backwards(tmp_path):
    pictures = moving_patches([Patch((5, 14), (0.25, 0), 7)], frames=150, shape=(32, 48))[0]
    clip = opened(write_video(tmp_path / "é 100%d.mp4", pictures, rate=10))
    assert clip.times / 1e6 == pytest.approx(np.arange(150) / 10)
    assert np.abs(colours(clip).astype(int) - pictures).mean() < 6
    assert np.array_equal(list(clip.read_back(150))[::-1], list(clip.read()))


def test_many_bands_become_colours_that_keep_the_contrast(tmp_path):
    bands = np.random.default_rng(0).normal(3000, 20, (*TRUTH.shape, 6))
    bands[..., 4] += 900.0 * TRUTH
    folder = write_rasters(tmp_path / "in", bands.astype("uint16"))
    mixed, chosen = colours(opened(folder)), colours(opened(folder, bands="1,5,2"))
    assert mixed[TRUTH == 1].mean() - mixed[TRUTH == 0].mean() > 150
    assert chosen[TRUTH == 1].mean(axis=0) - chosen[TRUTH == 0].mean(axis=0) == pytest.approx([0, 225, 0], abs=15)


def test_a_palette_gives_its_colours(tmp_path):
    folder = write_rasters(tmp_path / "in", TRUTH)
    for path in folder.iterdir():
        with rasterio.open(path, "r+") as file:
            file.write_colormap(1, {0: (1, 2, 3, 255), 1: (200, 100, 0, 255)})
    assert np.array_equal(colours(opened(folder)), np.array([[1, 2, 3], [200, 100, 0]])[TRUTH])


def test_a_frame_on_another_grid_is_put_in_its_place(tmp_path):
    write_rasters(tmp_path, PICTURES[:1])
    write_rasters(tmp_path, PICTURES[1:2, :, 5:], [1], transform=rasterio.Affine(10, 0, 499_250, 0, -10, 6_000_000))
    second = list(opened(tmp_path).read())[1]
    assert np.isnan(second[:, :5]).all()
    assert np.array_equal(second[:, 5:], PICTURES[1, :, 5:])


def test_a_data_array_with_bands():
    clip = opened(data_array())
    assert np.array_equal(colours(clip), PICTURES)
    assert clip.step_s == 86400


def test_pixels_at_inverts_every_kind_of_grid():
    row, column = np.indices((20, 30)) + 0.5
    grids = [
        Grid.regular(Ground("EPSG:3857"), (20, 30), (8, 6, 100, 5, -8, 200)),
        Grid.from_axes(Ground("EPSG:4326"), 170 + np.arange(30.0), -(np.arange(20.0) ** 1.3)),
        Grid.curvilinear(178 + column / 10 + row / 30, 50 + row / 10 + column**2 / 2000),
    ]
    points = np.random.default_rng(0).uniform(0, 20, (2, 50))
    for grid in grids:
        assert np.array(pixels_at(grid, *grid.xy(*points))) == pytest.approx(points, abs=0.01)


def test_refusals(tmp_path):
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    (tmp_path / "broken.png").write_bytes(b"not a picture")
    sizes = tmp_path / "sizes"
    sizes.mkdir()
    cv2.imwrite(str(write_pictures(sizes, ["a.png", "b.png", "c.png", "d.png"]) / "e.png"), PICTURES[0, :20])
    for source, options, error, words in [
        (tmp_path / "broken.mp4", {}, InputError, "no frame that can be decoded"),
        (tmp_path / "broken.png", {}, InputError, "broken.png cannot be read"),
        ([tmp_path / "broken.mp4", tmp_path / "broken.png"], {}, InputError, "one video"),
        (sizes, {}, InputError, "e.png differs"),
        (np.zeros((9, 9)), {}, InputError, "shape"),
        (np.zeros((9, 9, 3)), {}, InputError, "at least 8"),
        (PICTURES, {"bands": "1,7"}, OptionError, "bands 1 to 3"),
        (PICTURES, {"first": 9}, OptionError, "4 frames"),
        (PICTURES, {"input_crs": 4326}, InputError, "no georeferencing"),
    ]:
        with pytest.raises(error, match=words):
            opened(source, **options)


@pytest.mark.parametrize(
    ("name", "value"),
    [("variable", "rain"), ("level", "850"), ("time_field", "t"), ("time_format", "%Y"), ("time_unit", "s")],
)
def test_a_video_and_an_array_refuse_the_options_of_raster_formats(tmp_path, name, value):
    with pytest.raises(OptionError, match=f"`{name}` cannot apply to a video"):
        opened(write_video(tmp_path / "clip.mp4", PICTURES), **{name: value})
    with pytest.raises(OptionError, match=f"`{name}` cannot apply to a plain array"):
        opened(PICTURES, **{name: value})


def test_bands_is_refused_where_a_frame_has_one_value(tmp_path):
    grey = data_array().isel(band=0)
    grey.to_netcdf(tmp_path / "grey.nc")
    with pytest.raises(OptionError, match="`bands` cannot apply to an array without"):
        opened(grey, bands="1,2,3")
    with pytest.raises(OptionError, match=r"`bands` cannot apply to .*NetCDF"):
        opened(tmp_path / "grey.nc", bands="1,2,3")
    with pytest.raises(OptionError, match="`bands` cannot apply to a single `variable`"):
        opened(write_rasters(tmp_path / "in", PICTURES), bands="1,2,3", variable="red")


def test_band_reads_one_channel_of_an_array_or_a_video(tmp_path):
    assert np.array_equal(colours(opened(PICTURES, band=2)), PICTURES[..., [1, 1, 1]])
    video = write_video(tmp_path / "clip.mp4", PICTURES)
    assert np.array_equal(colours(opened(video, band=2)), colours(opened(video))[..., [1, 1, 1]])


@pytest.mark.parametrize(("name", "value"), [("level", "850"), ("time_field", "t"), ("time_unit", "s")])
def test_pictures_and_geotiffs_refuse_the_options_of_other_formats(tmp_path, name, value):
    with pytest.raises(OptionError, match=f"`{name}` cannot apply to a picture"):
        opened(write_pictures(tmp_path, ["a.png", "b.png", "c.png", "d.png"]), **{name: value})
    with pytest.raises(OptionError, match=f"`{name}` cannot apply to a GeoTIFF"):
        opened(write_rasters(tmp_path / "in", PICTURES), **{name: value})


def test_start_alone_dates_only_frames_that_have_no_times(tmp_path):
    undated = write_pictures(tmp_path, ["a.png", "b.png", "c.png", "d.png"])
    assert opened(undated, start="1970-01-02").times[0] == 86400e6
    dated = write_rasters(tmp_path / "in", PICTURES)
    assert opened(dated, start="1970-01-02", step="1h").times[0] == 86400e6
    with pytest.raises(OptionError, match="`start` cannot apply to frames that have their own times"):
        opened(dated, start="1970-01-02")
