"""An option of time that has nothing to act on is refused by name."""

import pandas as pd
import pytest

import sthelix_geo as sx
from tests.support.scenes import discs, stack, star, table

NOON = pd.Timestamp("2024-06-01 12:00", tz="UTC")
DATES = pd.date_range(NOON, periods=3, freq="D")


def fixes(**times):
    return pd.DataFrame({"lon": [10, 10.1, 10.2], "lat": 50.0, **times})


def frames():
    return stack([discs((50, 50, 9))] * 3)


FORMS_OF_DATES = {
    "typed": {"time": DATES},
    "text": {"time": DATES.strftime("%Y-%m-%d")},
    "digits": {"time": [20240601, 20240602, 20240603]},
    "parts": {"year": 2024, "month": 6, "day": [1, 2, 3]},
}


@pytest.mark.parametrize("form", FORMS_OF_DATES)
def test_dates_do_not_count_from_a_start(form):
    source = fixes(**FORMS_OF_DATES[form])
    assert sx.build(source).spines.t_start[0].date() == NOON.date()
    with pytest.raises(sx.OptionError, match="`start` cannot apply to times that are given as dates"):
        sx.build(source, start="2001-01-01")


@pytest.mark.parametrize(
    ("times", "options", "refused"),
    [
        (DATES, {"time_unit": "h"}, "time_unit"),
        (DATES, {"time_format": "%d/%m/%Y"}, "time_format"),
        (DATES, {"time_field": "time", "step": "1h"}, "step"),
        ([0, 1, 2], {"time_field": "time", "time_unit": "min", "step": "1h"}, "step"),
        ([0, 1, 2], {"time_unit": "min", "step": "1h"}, "time_unit"),
    ],
)
def test_a_table_refuses_what_its_times_leave_unused(times, options, refused):
    with pytest.raises(sx.OptionError, match=f"`{refused}` cannot apply to"):
        sx.build(fixes(time=times), **options)


def test_times_from_file_names_have_no_unit(tmp_path):
    for day in (1, 2):
        outline = table([star(9)]).set_crs(32633, allow_override=True)
        outline[["geometry"]].to_file(tmp_path / f"fire_2024060{day}.gpkg")
    assert len(sx.build(tmp_path).outlines) == 2
    with pytest.raises(sx.OptionError, match="`time_unit` cannot apply to"):
        sx.build(tmp_path, time_unit="d")


@pytest.mark.parametrize(
    ("options", "refused"),
    [
        ({"time_unit": "h"}, "time_unit"),
        ({"start": NOON}, "start"),
        ({"start": NOON, "step": "1h", "time_format": "%Y"}, "time_format"),
    ],
)
def test_frames_refuse_what_their_times_leave_unused(options, refused):
    with pytest.raises(sx.OptionError, match=f"`{refused}` cannot apply to"):
        sx.build(frames(), threshold=25, **options)


@pytest.mark.parametrize("options", [{}, {"timezone": "UTC"}])
def test_start_and_step_still_replace_the_dates_of_frames(options):
    outlines = sx.build(frames(), threshold=25, start="2024-06-01 12:00", step="1d", **options).outlines
    assert outlines.time.tolist() == DATES.tolist()


def test_a_format_may_be_meant_for_the_training_tracks_alone():
    walks = sx.synthetic.walks(30)
    written = walks.assign(time=walks.time.dt.strftime("%d/%m/%Y %H:%M:%S.%f"))
    from_text = sx.predict(walks, id_field="id", train=written, time_format="%d/%m/%Y %H:%M:%S.%f")
    assert from_text.equals(sx.predict(walks, id_field="id", train=walks.copy()))
