import numpy as np
import pytest
import rasterio

from sthelix_geo import synthetic


def test_the_storm_travels_from_its_first_centre_to_its_last():
    centres = synthetic.storm(5).centroid.get_coordinates().to_numpy()
    assert centres[-1] - centres[0] == pytest.approx([64_000, 34_000], abs=1000)


def test_the_fire_never_loses_ground():
    perimeters = synthetic.fire(6).geometry.to_numpy()
    assert all(perimeters[i].within(perimeters[i + 1]) for i in range(5))


def test_radar_frames_are_named_by_time_and_their_rain_drifts_east_north_east(tmp_path):
    paths = synthetic.radar(tmp_path / "new", 3, cells=1)
    assert [path.name for path in paths] == [f"rain_20240601T12{minute}.tif" for minute in ("00", "05", "10")]
    centres = []
    for path in paths:
        with rasterio.open(path) as file:
            rows, columns = np.nonzero(file.read(1) > 10)
            centres.append(file.xy(rows.mean(), columns.mean()))
    assert np.diff(centres, axis=0).mean(axis=0) == pytest.approx([2500, 1000], abs=900)
