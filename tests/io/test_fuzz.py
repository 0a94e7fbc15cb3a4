"""Random input gives a valid result or a SthelixError, and nothing else.

STHELIX_FUZZ_SCALE multiplies the examples. To run the kernels compiled, with bounds checks, set
STHELIX_FUZZ_COMPILED=1 NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(mktemp -d)
"""

import os
import warnings
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

import sthelix_geo as sg
from sthelix_geo._core import compiled
from sthelix_geo._core.times import to_micros
from sthelix_geo.io.rasters.frametimes import times_from_names
from sthelix_geo.io.tables.points import read_points
from sthelix_geo.io.timestamps import parse_times
from sthelix_geo.options.durations import parse_duration
from sthelix_geo.options.inputs import InputOptions, TableOptions
from tests.support.input_cases import assert_valid
from tests.support.input_cases.outlines import kml
from tests.support.input_cases.tables import CLEAN
from tests.support.input_files import lonlat_array
from tests.support.scenes import START, table, track

SCALE = int(os.environ.get("STHELIX_FUZZ_SCALE", 1))
builds, parses = settings(max_examples=25 * SCALE), settings(max_examples=80 * SCALE)
SEEDS = st.integers(0, 2**32 - 1)
PLACES = [
    ("local", 0, 0, 1),
    ("local", 1e7, 0, 1e-3),
    (4326, 179, 60, 0.3),
    (4326, 0, 87, 0.5),
    (3413, -3e5, -3e5, 1e5),
]
SPOILERS = [np.nan, np.inf, 1e300, -1e18, 1e-300]
MOMENTS = st.datetimes(datetime(1800, 1, 1), datetime(2199, 1, 1))


@pytest.fixture(autouse=True, scope="module")
def kernels():
    with pytest.MonkeyPatch.context() as patch:
        if os.environ.get("STHELIX_FUZZ_COMPILED"):
            patch.setattr(compiled, "_LOADING_COSTS_US", -1)
        yield


@contextmanager
def refusable():
    with warnings.catch_warnings(), suppress(sg.SthelixError):
        warnings.simplefilter("ignore")
        yield


def any_times(random, count):
    return START + pd.to_timedelta(random.integers(0, 5, count) * random.choice([1, 10**6, 10**10, 10**14]), "us")


def any_points(random, count, place, spoilt):
    """On a coarse lattice, where points coincide and edges overlap."""
    xy = place[1:3] + place[3] * (random.integers(0, 6, (count, 2)) + random.choice([0, 1]) * random.random((count, 2)))
    if spoilt and count > 1:
        xy[1, random.integers(2)] = random.choice(SPOILERS)
    return xy


def any_options(random):
    choices = {
        "spine": ["optimal", "som"],
        "sectors": [1, 2, 36],
        "wedge": ["full", "band"],
        "origin": ["auto", "fixed"],
    }
    return {name: values[random.integers(len(values))] for name, values in choices.items()}


@builds
@given(SEEDS)
def test_any_polygons(seed):
    random = np.random.default_rng(seed)
    place, count = PLACES[random.integers(len(PLACES))], random.integers(1, 7)
    with refusable():
        rings = [any_points(random, random.integers(3, 9), place, random.random() < 0.03) for _ in range(2 * count)]
        shapes = [shapely.Polygon(rings[i], rings[count + i :][: random.integers(2)]) for i in range(count)]
        frame, single = table(shapes, times=any_times(random, count)), bool(random.integers(2))
        assert_valid(sg.build(frame, input_crs=place[0], single=single, **any_options(random)))


@builds
@given(SEEDS)
def test_any_masks(seed):
    random = np.random.default_rng(seed)
    height, width = random.integers(2, 13, 2)
    values = random.random((random.integers(1, 5), height, width))
    values[random.random(values.shape) < random.choice([0, 0.2])] = random.choice(SPOILERS)
    data = lonlat_array(values, west=random.choice([10, 179.8]))
    if random.integers(2):  # the whole world
        data = data.assign_coords(lon=np.arange(width) * 360 / width, lat=np.linspace(-90, 90, height))
    finding = {"threshold": random.random(), "below": bool(random.integers(2)), "median": random.choice([1, 1, 3, 31])}
    with refusable():
        assert_valid(sg.build(data, min_area=0, **finding, **any_options(random)))


@builds
@given(SEEDS)
def test_any_tracks(seed):
    random = np.random.default_rng(seed)
    place, count = PLACES[random.integers(len(PLACES))], random.integers(0, 30)
    xy = any_points(random, count, place, random.random() < 0.3)
    seconds = random.integers(0, 20, count) * random.choice([1e-6, 1, 1e8])
    fixes, options = track(*xy.T, seconds, id=random.integers(0, 3, count)), {"id_field": "id", "input_crs": place[0]}
    with refusable():
        assert_valid(sg.build(fixes, **options, **any_options(random)))
    with refusable():
        segments = sg.patterns(fixes, **options).segments
        assert segments.is_valid.all() and not np.isinf(segments.select_dtypes(float).to_numpy()).any()


PIECES = ["2021", "03", "20", "1", "99", "60", "24", "0", "-", "/", ".", ":", " ", "T", "Z", "+", "PM", "Mar", "٣", "_"]
JUMBLE = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
CELLS = (
    JUMBLE | st.text(max_size=8) | st.floats() | st.integers() | st.none() | MOMENTS.map(str) | st.datetimes().map(str)
)
READING = st.fixed_dictionaries(
    {},
    optional={
        "time_unit": st.sampled_from(["ms", "d", "year"]),
        "timezone": st.sampled_from(["Europe/Berlin", "+14:00", "../x", "Europe"]),
        "time_format": st.text("%YmdHjzQ-(", max_size=8),
        "start": JUMBLE | st.just("2021-01-31"),
    },
)


@parses
@given(st.lists(CELLS, max_size=4), READING)
def test_any_times(cells, options):
    with refusable():
        assert len(parse_times(pd.Series(cells, dtype=object), InputOptions.parse(options), "t")) == len(cells)


@builds
@given(
    st.lists(MOMENTS, min_size=1, max_size=4),
    st.sampled_from(["%Y-%m-%dT%H:%M:%S.%f", "%Y/%m/%d %H:%M:%S.%f"]),
    st.integers(-12, 14),
)
def test_written_times_are_read_back(moments, form, zone):
    text = [f"{moment + timedelta(hours=zone):{form}}{zone:+03}:00" for moment in moments]
    assert parse_times(pd.Series(text, dtype=object), InputOptions(), "t").tolist() == to_micros(moments).tolist()


@parses
@given(st.lists(JUMBLE | st.text(max_size=20), min_size=1, max_size=3), READING)
def test_any_file_names(names, options):
    with refusable():
        found = times_from_names(names, InputOptions.parse(options))
        assert found is None or len(found) == len(names)


@parses
@given(
    st.lists(MOMENTS.map(lambda moment: moment.replace(microsecond=0)), min_size=1, max_size=3, unique=True),
    st.sampled_from(["%Y%m%d%H%M%S", "%Y%m%d-%H%M%S", "%Y-%m-%dT%H_%M_%SZ", "%Y.%m.%d %H.%M.%S"]),
    st.sampled_from(["{}.tif", "66_{}.nc", "MRMS_00.50_{}.grib2", "S1A_{}_v02.tif"]),
)
def test_times_in_names_are_read_back(moments, form, name):
    found = times_from_names([name.format(f"{moment:{form}}") for moment in moments], InputOptions())
    assert found.tolist() == to_micros(moments).tolist()


@parses
@given(st.text("0123456789.PTYMDHSminsodywek -e٣", max_size=12) | st.floats() | st.timedeltas())
def test_any_duration(value):
    with refusable():
        step = InputOptions.parse({"step": value}).step
        assert step.seconds > 0 and parse_duration(str(step)).seconds == pytest.approx(step.seconds, abs=1e-6)


WHEN = "<TimeStamp><when>2024-06-01</when></TimeStamp>"
POINT = f"<Placemark>{WHEN}<Point><coordinates>1,2,3</coordinates></Point></Placemark>"


@parses
@given(SEEDS, st.sampled_from(["csv", "kml"]))
def test_any_damage_to_a_text_file(tmp_path_factory, seed, kind):
    random, data = np.random.default_rng(seed), bytearray((CLEAN if kind == "csv" else kml([POINT])).encode())
    for _ in range(random.integers(1, 5)):
        at = random.integers(len(data) + 1)
        data[at : at + random.choice([0, 1, 1, 9, 999])] = bytes(
            random.choice(list(b',;"\n\r\0 #-.9e\xff<'), random.integers(3)).tolist()
        )
    (path := tmp_path_factory.getbasetemp() / f"damaged.{kind}").write_bytes(data)
    with refusable():
        fixes = read_points(path, TableOptions())
        assert np.isfinite(fixes.lon + fixes.lat).all()
