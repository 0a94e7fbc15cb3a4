"""Distances that can be worked out by hand, and what they must ignore."""

from dataclasses import replace

import numpy as np
import pytest

from sthelix_geo import compare, synthetic
from tests.support.uses_trials import disc, seen


def path(turn=90, growth=2, *, count=9, size=1.0, heading=0, place=0, step=1, name=1):
    """Five units along ``heading``, then five more after a turn."""
    share = np.linspace(0, 1, count)
    way = (np.minimum(share, 0.5) + np.maximum(share - 0.5, 0) * np.exp(1j * np.radians(turn))) * np.exp(
        1j * np.radians(heading)
    )
    outlines = [
        disc(place + 1e3 * size * z.imag, 1e3 * size * z.real, 100 * size * growth**s)
        for z, s in zip(way, share, strict=True)
    ]
    helixes = seen(outlines, step=step, change=2)
    return replace(helixes, **{key: layer.assign(id=name) for key, layer in helixes.layers.items()})


def distance(first, second, **options):
    return compare(path(**first), path(**second, name=2), **options)["distance"].item()


@pytest.mark.parametrize(
    ("change", "kept"), [({"size": 40}, "size"), ({"place": 1e4}, "place"), ({"step": 30}, "duration")]
)
def test_place_size_and_duration_count_only_if_kept(change, kept):
    assert distance({}, change) == pytest.approx(0, abs=1e-6)
    assert distance({}, change, keep=kept) > 1


def test_sampling_hardly_counts():
    assert distance({}, {"count": 33}) < 0.03


def test_orientation_counts_unless_ignored_and_a_mirror_image_always_does():
    # Unit steps at right angles are √2 apart, and motion has half the weight.
    assert distance({}, {"heading": 90}) == pytest.approx(1, abs=1e-3)
    assert distance({}, {"heading": 137}, any_direction=True) < 1e-3
    assert distance({}, {"turn": -90}, any_direction=True) > 0.9


def test_deformation_can_be_weighed():
    assert distance({}, {"growth": 0.5}, deformation=0) < 1e-6 < 0.5 < distance({}, {"growth": 0.5})
    assert distance({}, {"turn": 0}, deformation=1) < 1e-6


def test_fires_are_told_apart_by_which_way_they_ran():
    fire = synthetic.fire(9).translate(-422_000, -3_832_000)
    first, turned = seen(fire.to_numpy()), seen(fire.rotate(120, origin=(0, 0)).translate(9e4).to_numpy())
    assert compare(first, turned)["distance"].item() > 0.5
    assert compare(first, turned, any_direction=True)["distance"].item() < 0.05


def test_the_abstract_measure_costs_states_and_ignores_sizes():
    def cost(turn):
        return distance({"growth": 1}, {"growth": 1, "turn": turn}, measure="abstract")

    assert [cost(45), cost(0), cost(-90)] == pytest.approx([0, 1 / 3, 2 / 3])
    assert distance({"turn": 0}, {"turn": 0, "growth": 0.5}, measure="abstract") == pytest.approx(2 / 3)


def test_an_object_is_not_its_own_match_but_a_namesake_may_be(helixes):
    assert 7 not in compare(helixes.select(7), helixes, top=99)["other_id"].tolist()
    assert compare(path(), path(place=5e3))["other_id"].tolist() == [1]
