import pickle
from dataclasses import FrozenInstanceError, replace

import pytest

from sthelix_geo import OptionError
from sthelix_geo.options import Options, option
from sthelix_geo.options.helixes import BuildOptions
from sthelix_geo.options.scopes import ANY_INPUT, AREAS, FRAMES, POINTS, InputKind


class Shared(Options):
    """Shared."""

    title: str | None = option("text", None, "A heading.")


class OfAreas(Shared):
    """Of areas."""

    APPLIES_TO = AREAS

    sides: int = option("integer", 4, "How many sides.")
    level: float | None = option("number", None, "A level.", applies_to=FRAMES)


class Job(OfAreas):
    """The job."""

    quick: bool = option("flag", False, "Be quick.")


def test_a_groups_scope_covers_only_its_own_options():
    scopes = {item.name: item.applies_to for item in Job.declared()}
    assert scopes == {"quick": ANY_INPUT, "sides": AREAS, "level": FRAMES, "title": ANY_INPUT}


def test_a_value_equal_to_the_default_is_not_chosen():
    options = Job.parse({"sides": "4", "quick": False, "level": None, "title": "Fire"})
    assert options.chosen == {"title"}
    options.refuse_inapplicable(InputKind.POINTS)


def test_zero_is_chosen_where_the_default_is_none():
    assert Job.parse({"level": 0}).chosen == {"level"}


def test_options_that_cannot_apply_are_refused_by_name():
    options = Job.parse({"sides": 6, "level": 2, "quick": True})
    options.refuse_inapplicable(InputKind.FRAMES)
    with pytest.raises(OptionError, match=r"^`level` cannot apply to outlines with ids\. Leave it out\.$"):
        options.refuse_inapplicable(InputKind.OUTLINES_WITH_IDS)
    with pytest.raises(OptionError, match=r"^`sides` and `level` cannot apply to points\. Leave them out\.$"):
        options.refuse_inapplicable(InputKind.POINTS)


def test_a_group_taken_out_of_a_job_knows_what_was_chosen():
    group = OfAreas.within(Job.parse({"sides": 6}))
    with pytest.raises(OptionError, match="`sides` cannot apply to a circle"):
        group.refuse_chosen(["sides", "level"], "a circle")


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("threshold", FRAMES),
        ("level", FRAMES),
        ("x_field", POINTS),
        ("sectors", AREAS),
        ("max_speed", (InputKind.FRAMES, InputKind.OUTLINES)),
        ("id_field", (InputKind.OUTLINES, InputKind.OUTLINES_WITH_IDS, InputKind.POINTS)),
        ("time_field", ANY_INPUT),
        ("min_lifetime", ANY_INPUT),
        ("aoi", ANY_INPUT),
        ("tolerance", ANY_INPUT),
    ],
)
def test_where_the_options_of_build_apply(name, kinds):
    scopes = {item.name: item.applies_to for item in BuildOptions.declared()}
    assert scopes[name] == kinds


def test_options_are_frozen_and_can_be_copied_and_sent():
    options = Job.parse({"sides": 6})
    with pytest.raises(FrozenInstanceError):
        options.sides = 5
    changed = pickle.loads(pickle.dumps(replace(options, quick=True)))
    assert (changed.sides, changed.quick, changed.level, changed.chosen) == (6, True, None, {"sides"})
    assert not options.quick
