import tracemalloc

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
import xarray as xr
from pyproj import Geod, Transformer

from sthelix_geo import LimitError, OptionError, OutputError, SthelixWarning, read_file, strands
from sthelix_geo.commands.cli import main
from sthelix_geo.schema.video import STRANDS
from sthelix_geo.synthetic.clips import Patch, moving_patches
from sthelix_geo.video import Strands
from tests.support.clip_files import UTM, write_rasters, write_video

BLUE = (60, 90, 220)
PASSING = [Patch((45, 40), (3, 0)), Patch((90, 67), (-2.5, 0))]
TOGETHER = [Patch((35, 45), (2, 1)), Patch((63, 45), (2, 1), 14, BLUE)]


def strand_on(found, mask):
    """The strand that covers most of a mask."""
    return found.strands.set_index("id").loc[np.bincount(found.labels()[mask]).argmax()]


@pytest.fixture(scope="module")
def scene():
    pictures, truth = moving_patches(frames=8, seed=11)
    return pictures, truth, strands(pictures)


@pytest.mark.parametrize(("pan", "texture"), [((0, 0), 8), ((-1.5, 0.7), 8), ((0, 0), 0), ((2, 0), 18)])
@pytest.mark.parametrize("patches", [PASSING, TOGETHER], ids=["one colour", "one motion"])
def test_two_touching_patches_are_two_strands(patches, pan, texture):
    pictures, truth = moving_patches(patches, pan=pan, texture=texture, seed=21)
    found = strands(pictures)
    one, other = (strand_on(found, truth == number) for number in (1, 2))
    assert one.name != other.name
    for strand, patch in zip((one, other), patches, strict=True):
        error = np.hypot(strand.v_east - patch.velocity[0], strand.v_north + patch.velocity[1])
        assert error < 0.05 * np.hypot(*patch.velocity)
        assert strand.radius_m == pytest.approx(patch.radius, rel=0.1)
    assert (one.colour_id == other.colour_id) == (patches is PASSING)
    assert (one.motion_id == other.motion_id) == (patches is TOGETHER)
    ground = strand_on(found, truth == 0)
    assert (ground.v_east, -ground.v_north) == pytest.approx(pan, abs=0.15)


def test_motion_alone_shows_a_camouflaged_patch():
    pictures, truth = moving_patches([Patch((40, 60), (3, 0), 20, (110, 135, 100))], texture=12, seed=3)
    assert strand_on(strands(pictures), truth == 1).v_east == pytest.approx(3, rel=0.05)
    assert strand_on(strands(pictures, motion=0), truth == 1).radius_m > 40


def test_the_axis_and_fields_of_a_strand(scene):
    _, truth, found = scene
    strand = strand_on(found, truth == 1)
    z = found.meta["z_per_s"]
    assert shapely.get_coordinates(strand.geometry, include_z=True) == pytest.approx(
        np.array([[40, 80, 0], [61, 76.5, 7 * z]]), abs=0.2
    )
    assert strand.heading == pytest.approx(np.degrees(np.arctan2(3, -0.5)), abs=1)
    assert list(bytes.fromhex(strand.colour[1:])) == pytest.approx([210, 60, 50], abs=8)
    assert max(map(len, found.strands.columns)) <= 10
    assert strand.name not in found.prongs["id"].to_numpy()


def test_the_result_has_the_declared_layer(scene):
    found = scene[2]
    assert isinstance(found, Strands)
    assert list(found.strands.columns) == [*STRANDS.field_names, "geometry"]


def test_outlines_are_the_labels(scene):
    found = scene[2]
    labels = found.labels()
    assert [(labels[row.frame - 1] == row.id).sum() for row in found.outlines.itertuples()] == pytest.approx(
        found.outlines.area_m2
    )
    assert found.outlines.is_valid.all()
    assert found.outlines.groupby("frame").area_m2.sum().tolist() == pytest.approx([120 * 160] * 8)


def test_other_levels_need_no_clustering(scene, monkeypatch):
    pictures, truth, found = scene
    direct = strands(pictures, count=3, coarseness=4, threads=1)
    monkeypatch.delattr("sthelix_geo.video.segmentation.windows.build_hierarchy")
    three = found.take(count=3, coarseness=4)
    assert np.array_equal(three.labels(), direct.labels())
    assert (three.labels() - 1 == truth).mean() > 0.995
    assert [len(found.take(count=count)) for count in (1, 2)] == [1, 2]


def test_labels_follow_the_edges_at_full_size():
    pictures, truth = moving_patches([Patch((90, 120), (7, 2), 41)], frames=5, shape=(301, 403), seed=5)
    found = strands(pictures, detail=90, count=2)
    ours = found.labels() == strand_on(found, truth == 1).name
    assert (ours & (truth == 1)).sum() / (ours | (truth == 1)).sum() > 0.98


def test_ids_carry_across_windows_and_end_at_a_cut():
    first, truth = moving_patches([Patch((20, 30), (1.5, 0.3), 10)], frames=31, shape=(64, 96), seed=6)
    second, _ = moving_patches([Patch((66, 39), (1, 0), 10)], frames=6, shape=(64, 96), ground=(150, 120, 160), seed=7)
    with pytest.warns(SthelixWarning, match="cut before frame 32"):
        found = strands(np.concatenate([first, second]))
    labels = found.labels()
    assert len({np.bincount(labels[t][truth[t] == 1]).argmax() for t in range(31)}) == 1
    assert not set(labels[:31].ravel()) & set(labels[31:].ravel())
    with pytest.warns(SthelixWarning, match="got no strand"):
        assert len(found.take(count=1)) == 1
    assert strands(np.concatenate([first[-6:], second]), ignore_cuts=True).strands.n_obs.max() > 6


def test_working_memory_does_not_grow_with_the_clip():
    pictures = moving_patches([Patch((20, 30), (0.3, 0), 10)], frames=120, shape=(64, 96))[0]
    strands(pictures[:24])
    peaks = []
    for last in (24, 120):
        tracemalloc.start()
        strands(pictures, last=last, count=2, threads=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.25 * peaks[0]


def test_a_patch_that_turns_back_stays_one_strand():
    pictures, truth = moving_patches([Patch((40, 60), (3, 1))], frames=7, seed=8)
    there_and_back = [*range(7), *range(5, -1, -1)]
    found = strands(pictures[there_and_back])
    strand = strand_on(found, truth[there_and_back] == 1)
    assert (strand.n_obs, strand.radius_m) == pytest.approx((13, 14), rel=0.03)
    assert found.select(strand.name).nodes.t_s.tolist() == [0, 6, 12]


def test_a_change_of_exposure_is_no_cut(scene):
    pictures = scene[0].copy()
    pictures[4:] = (pictures[4:] * 0.85).astype(np.uint8)
    assert strands(pictures, count=3).strands.n_obs.tolist() == [8, 8, 8]


@pytest.mark.parametrize(
    "place",
    [
        UTM,
        {"crs": "EPSG:3413", "transform": rasterio.Affine(30, 0, 1_500_000, 0, -30, -1_500_000)},
        {"crs": "EPSG:4326", "transform": rasterio.Affine(0.001, 0, 179.95, 0, 0.001, 60)},
        {"crs": "EPSG:2227", "transform": rasterio.Affine(8, 6, 6_000_000, 6, -8, 2_000_000)},
    ],
    ids=["UTM", "polar", "south-up across 180", "rotated feet"],
)
def test_ground_speed_and_true_azimuth(scene, tmp_path, place):
    pictures, truth, _ = scene
    kept = [0, 1, 2, 4, 5, 6, 7]
    found = strands(write_rasters(tmp_path / "in", pictures[kept], kept, **place), labels=tmp_path / "labels.tif")
    to_lonlat = Transformer.from_crs(place["crs"], "EPSG:4326", always_xy=True).transform
    ends = [to_lonlat(*rasterio.transform.xy(place["transform"], *at, offset="ul")) for at in ((40, 40), (43.5, 61))]
    azimuth, _, length = Geod(ellps="WGS84").inv(*ends[0], *ends[1])
    strand = strand_on(found, truth[kept] == 1)
    assert strand.speed_m_s == pytest.approx(length / 420, rel=0.01)
    assert strand.heading == pytest.approx(azimuth % 360, abs=0.5)
    assert strand.geometry.intersects(found.outlines.geometry[found.outlines.id == strand.name].iloc[0])
    with rasterio.open(tmp_path / "labels.tif") as file:
        assert np.array_equal(file.read(), found.labels())
        assert (file.transform, file.crs) == (place["transform"], place["crs"])
        assert file.descriptions[3] == "2024-05-01T12:04:00+00:00"


def test_nodata_gets_no_strand_and_cuts_outlines(scene, tmp_path):
    pictures = np.maximum(scene[0], 1)
    pictures[:, :, 62:75] = 0
    found = strands(write_rasters(tmp_path / "in", pictures, nodata=0))
    assert np.array_equal(found.labels() == 0, pictures[..., 0] == 0)
    number = strand_on(found, scene[1] * (pictures[..., 0] > 0) == 1).name
    assert found.outlines.at_edge[found.outlines.id == number].tolist() == [False] * 3 + [True] * 5


def test_clips_with_nothing_in_them(tmp_path):
    with pytest.warns(SthelixWarning, match="nodata"):
        empty = strands(np.full((3, 20, 20), np.nan))
    empty.to_file(tmp_path / "empty.gpkg")
    blank = strands(np.zeros((3, 9, 200), np.uint8))
    assert empty.strands.dtypes.equals(blank.strands.dtypes)
    assert (len(empty), len(blank), len(blank.prongs)) == (0, 1, 0)
    assert blank.strands.heading.isna().all() and blank.strands.is_valid.all()
    assert strands(moving_patches(frames=1)[0]).strands.speed_m_s.isna().all()


def test_the_command_writes_layers_and_labels(scene, tmp_path, capsys):
    video = write_video(tmp_path / "clip.mp4", scene[0])
    out = tmp_path / "out.gpkg"
    labels = tmp_path / "labels.tif"
    command = ["strands", str(video), "-o", str(out), "--count", "3", "--labels", str(labels)]
    assert main(command) == 0
    assert "3 strands in 8 frames" in capsys.readouterr().out
    assert sorted(read_file(out).extras["strands"].v_east) == pytest.approx([-50, 0, 75], abs=2.5)
    with rasterio.open(labels) as file:
        assert file.read().shape == (8, 120, 160)
    out.unlink()
    assert main(command) == 2
    assert "labels.tif exists" in capsys.readouterr().err
    assert not out.exists()


def test_refusals(scene, tmp_path):
    folder = write_rasters(tmp_path / "in", scene[0][:2])
    with pytest.raises(OutputError, match="is an input"):
        strands(folder, labels=next(folder.iterdir()), overwrite=True)
    with pytest.raises(OutputError, match="GeoTIFF"):
        strands(folder, labels=tmp_path / "labels.png")
    with pytest.raises(LimitError, match="`count`"):
        strands(np.zeros((6000, 8, 8), np.uint8))
    with pytest.raises(LimitError, match="`detail`"):
        strands(np.broadcast_to(np.uint8(0), (20, 1024, 1024)), detail=1024, window=20)
    with pytest.raises(OptionError, match="`coarseness`"):
        scene[2].take(coarseness=99)


def test_labels_by_is_refused_without_labels(scene):
    with pytest.raises(OptionError, match="`labels_by` cannot apply to a run without `labels`"):
        strands(scene[0], labels_by="colour")


@pytest.mark.parametrize("channels", [1, 2, 4])
def test_other_numbers_of_channels(scene, channels):
    pictures, truth, _ = scene
    found = strands(pictures[..., [0, 2, 1, 1][:channels]], count=3)
    assert strand_on(found, truth == 1).v_east == pytest.approx(3, rel=0.05)


def test_a_data_array_of_one_value(scene):
    axes = {"time": pd.date_range("2020", periods=8), "lat": -np.arange(120) / 100, "lon": np.arange(160) / 100}
    found = strands(xr.DataArray(scene[0][..., 0] / 7, axes), count=3)
    assert strand_on(found, scene[1] == 1).v_east == pytest.approx(3 * 1113.2 / 86400, rel=0.02)


def test_real_clips(data):
    import cv2

    found = strands(data / "video-davis-tennis/frames", first=15, last=26, count=200)
    masks = np.array([cv2.imread(str(path), 0) > 0 for path in sorted(data.glob("video-davis-tennis/masks/*"))[14:26]])
    labels = found.labels()
    mostly_inside = np.bincount(labels.ravel(), masks.ravel()) > 0.4 * np.bincount(labels.ravel())
    assert len(found) <= 200
    assert (mostly_inside[labels] & masks).sum() / (mostly_inside[labels] | masks).sum() > 0.45
    talking = strands(data / "video-carphone", last=28)
    assert talking.outlines.t_s.max() == pytest.approx(27 * 1001 / 30000)
    assert (talking.strands.n_obs == 28).sum() > 20
