"""Random input gives a valid result or a SthelixError, and nothing else.

STHELIX_FUZZ_SCALE multiplies the examples. To run the compiled kernels with bounds checks, set
NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(mktemp -d)
"""

import os
import warnings
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

import sthelix_geo as sg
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
builds = settings(max_examples=25 * SCALE)
parses = settings(max_examples=80 * SCALE)
SEEDS = st.integers(0, 2**32 - 1)
SPOILERS = [np.nan, np.inf, 1e300, -1e18, 1e-300]
MOMENTS = st.datetimes(datetime(1800, 1, 1), datetime(2199, 1, 1))


class Lattice(NamedTuple):
    """A coarse lattice, on which points coincide and edges overlap."""

    crs: str | int
    corner: tuple[float, float]
    spacing: float


LATTICES = [
    Lattice("local", (0, 0), 1),
    Lattice("local", (1e7, 0), 1e-3),  # tiny, and far from the origin
    Lattice(4326, (179, 60), 0.3),  # across 180°
    Lattice(4326, (0, 87), 0.5),  # up to the pole
    Lattice(3413, (-3e5, -3e5), 1e5),  # round the pole
]
HELIX_OPTIONS = {
    "spine": ["optimal", "som"],
    "sectors": [1, 2, 36],
    "wedge": ["full", "band"],
    "origin": ["auto", "fixed"],
}


@contextmanager
def refusable():
    """The job may warn, or be refused with a SthelixError."""
    with warnings.catch_warnings(), suppress(sg.SthelixError):
        warnings.simplefilter("ignore")
        yield


def any_of(random, choices):
    return choices[random.integers(len(choices))]


def any_flag(random):
    return bool(random.integers(2))


def any_times(random, count):
    steps = random.integers(0, 5, count)
    step_us = random.choice([1, 10**6, 10**10, 10**14])
    return START + pd.to_timedelta(steps * step_us, "us")


def any_points(random, count, lattice, is_spoilt):
    """Points on the lattice or between its nodes. If they are spoilt, one coordinate is absurd."""
    nodes = random.integers(0, 6, (count, 2))
    jitter = random.choice([0, 1]) * random.random((count, 2))
    xy = lattice.corner + lattice.spacing * (nodes + jitter)
    if is_spoilt and count > 1:
        xy[1, random.integers(2)] = random.choice(SPOILERS)
    return xy


def any_ring(random, lattice):
    return any_points(random, random.integers(3, 9), lattice, is_spoilt=random.random() < 0.03)


def any_options(random):
    return {name: any_of(random, values) for name, values in HELIX_OPTIONS.items()}


@builds
@given(SEEDS)
def test_any_polygons(seed):
    random = np.random.default_rng(seed)
    lattice = any_of(random, LATTICES)
    count = random.integers(1, 7)
    with refusable():
        shells = [any_ring(random, lattice) for _ in range(count)]
        holes = [any_ring(random, lattice) for _ in range(count)]
        shapes = [
            shapely.Polygon(shell, [hole] if any_flag(random) else [])
            for shell, hole in zip(shells, holes, strict=True)
        ]
        frame = table(shapes, times=any_times(random, count))
        assert_valid(sg.build(frame, input_crs=lattice.crs, single=any_flag(random), **any_options(random)))


@builds
@given(SEEDS)
def test_any_masks(seed):
    random = np.random.default_rng(seed)
    height, width = random.integers(2, 13, 2)
    values = random.random((random.integers(1, 5), height, width))
    values[random.random(values.shape) < random.choice([0, 0.2])] = random.choice(SPOILERS)
    data = lonlat_array(values, west=random.choice([10, 179.8]))
    if any_flag(random):  # the whole world
        data = data.assign_coords(lon=np.arange(width) * 360 / width, lat=np.linspace(-90, 90, height))
    detection = {"threshold": random.random(), "below": any_flag(random), "median": random.choice([1, 1, 3, 31])}
    with refusable():
        assert_valid(sg.build(data, min_area=0, **detection, **any_options(random)))


@builds
@given(SEEDS)
def test_any_tracks(seed):
    random = np.random.default_rng(seed)
    lattice = any_of(random, LATTICES)
    count = random.integers(0, 30)
    x, y = any_points(random, count, lattice, is_spoilt=random.random() < 0.3).T
    seconds = random.integers(0, 20, count) * random.choice([1e-6, 1, 1e8])
    fixes = track(x, y, seconds, id=random.integers(0, 3, count))
    reading = {"id_field": "id", "input_crs": lattice.crs}
    spine = any_options(random)["spine"]  # the other options shape prongs, which points do not have
    with refusable():
        assert_valid(sg.build(fixes, **reading, spine=spine))
    with refusable():
        segments = sg.patterns(fixes, **reading).segments
        assert segments.is_valid.all()
        assert not np.isinf(segments.select_dtypes(float).to_numpy()).any()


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
        assert step.seconds > 0
        assert parse_duration(str(step)).seconds == pytest.approx(step.seconds, abs=1e-6)


WHEN = "<TimeStamp><when>2024-06-01</when></TimeStamp>"
POINT = f"<Placemark>{WHEN}<Point><coordinates>1,2,3</coordinates></Point></Placemark>"
TROUBLESOME_BYTES = list(b',;"\n\r\0 #-.9e\xff<')


@parses
@given(SEEDS, st.sampled_from(["csv", "kml"]))
def test_any_damage_to_a_text_file(tmp_path_factory, seed, kind):
    random = np.random.default_rng(seed)
    text = CLEAN if kind == "csv" else kml([POINT])
    data = bytearray(text.encode())
    for _ in range(random.integers(1, 5)):
        start = random.integers(len(data) + 1)
        inserted = random.choice(TROUBLESOME_BYTES, random.integers(3))
        removed = random.choice([0, 1, 1, 9, 999])
        data[start : start + removed] = bytes(inserted.tolist())
    path = tmp_path_factory.getbasetemp() / f"damaged.{kind}"
    path.write_bytes(data)
    with refusable():
        fixes = read_points(path, TableOptions())
        assert np.isfinite(fixes.lon + fixes.lat).all()
