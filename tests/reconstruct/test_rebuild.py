"""Outlines from the helix alone, and compact archives."""

import numpy as np
import pytest
import shapely

import sthelix_geo
from sthelix_geo import SthelixError, synthetic
from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.commands.cli import main
from sthelix_geo.helix.sectors import sector_radii
from tests.support.uses_trials import disc, iou, real, rebuilding, seen, shapes


def test_a_compact_file_rebuilds_as_the_whole_one_and_refuses_append(tmp_path):
    source = tmp_path / "scene.gpkg"
    small = tmp_path / "small.gpkg"
    synthetic.scene().to_file(source)
    assert main(["build", str(source), "--id-field", "name", "--compact", "-o", str(small)]) == 0
    stored = sthelix_geo.read_file(small)
    whole = sthelix_geo.build(source, id_field="name")
    assert stored.outlines["t_s"].tolist() == [0, 0]
    found = stored.outlines_at(every="30min")
    assert found["basis"].tolist() == 2 * (["observed"] + 16 * ["rebuilt"])
    assert iou(shapes(found), shapes(whole.outlines_at(every="30min", compact=True))).min() > 1 - 1e-9
    assert iou(shapes(found), shapes(whole.outlines)).min() > 0.8
    for options in ({"output": small}, {"output": tmp_path / "new.gpkg", "compact": True}):
        with pytest.raises(SthelixError, match="append"):
            sthelix_geo.build(source, append=True, **options)


def test_a_rigid_shape_is_rebuilt_whole():
    shape = (disc(0, 0, 100) - disc(50, 0, 80)) | disc(300, 0, 20)
    truth = [shapely.affinity.translate(shape, 500 * step, 0) for step in range(5)]
    assert iou(shapes(seen(truth).outlines_at(every="1h", compact=True)), truth).min() > 0.9999


@pytest.mark.parametrize("shift", [0, 1000])
@pytest.mark.parametrize("last", [30, 200])
def test_a_sudden_change_is_rebuilt_at_its_time_and_not_before(shift, last):
    truth = [disc(shift * step, 0, radius) for step, radius in enumerate([100, 100, 100, last, last])]
    assert iou(shapes(seen(truth).outlines_at(every="1h", compact=True)), truth).min() > 0.99


def radii_about(origin, outlines):
    centred = shapely.transform(outlines, lambda xy: xy - origin)
    return sector_radii(Rings.of_polygons(centred), 36)


def test_rebuilt_radii_keep_the_guarantee_and_never_shrink():
    fire = synthetic.fire().translate(-422_000, -3_832_000).to_numpy()
    helixes = seen(fire)
    found = shapes(helixes.outlines_at(every="30min", compact=True))
    origin = helixes.prongs[["origin_lon", "origin_lat"]].to_numpy()[0]
    true = radii_about(origin, fire)
    rebuilt = radii_about(origin, found[::2])
    floor = np.sqrt((true**2).mean(axis=1, keepdims=True)) / 4
    assert (np.abs(rebuilt - true) / np.maximum(rebuilt, floor)).max() < 0.13  # 10%, and the easing between sectors
    assert shapely.area(shapely.difference(found[:-1], found[1:])).max() < 1e-6 * found[0].area


@pytest.mark.parametrize(("name", "least"), [("Katrina", 0.9), ("Crooks fire", 0.78), ("Black fire", 0.78)])
def test_real_outlines_are_rebuilt_from_far_fewer_numbers(data, name, least):
    score = rebuilding(real(data, name))
    assert score.iou >= least
    assert score.saving >= 25
