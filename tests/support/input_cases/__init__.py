"""The catalogue of awkward inputs, and the judge that every front end answers to.

A case writes its files into a folder and returns a `Trial`. A front end runs that trial's job and returns an `Outcome`.
The cases are in the modules of this package, each under one of the `KINDS`. A case is called kind/function/variant.
"""

import functools
import importlib
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyogrio
import shapely

import sthelix_geo as sg

KINDS = (
    "seams",
    "grids",
    "curvilinear",
    "packed",
    "undeclared_nodata",
    "nothing_passes",
    "netcdf",
    "mixed_frames",
    "gaps",
    "unplaced",
    "invalid_polygons",
    "nulls",
    "repeats",
    "rigid",
    "few_rows",
    "times",
    "ambiguous_times",
    "time_fields",
    "csv",
    "formats",
    "ids",
    "movement",
    "outputs",
)
_MODULES = ("frames", "grids", "outlines", "tables", "outputs")
_ROUGH_METRES_PER_DEGREE = 1e5
_PRECISE_RTOL = 1e-4  # results that agree as closely as this must have the same prongs too
_CASES = {}


@dataclass
class Trial:
    """A job, and what must come of it: a result that passes ``check``, or a message that matches ``refused``.

    ``asks`` is an option that the refusal must name, and ``note`` must match one of the warnings. ``afterwards`` runs
    whatever the outcome.
    """

    source: Path | str | list
    options: dict = field(default_factory=dict)
    check: Callable | None = None
    refused: str | None = None
    asks: str | None = None
    note: str | None = None
    command: str = "build"
    output: Path | None = None
    afterwards: Callable | None = None


@dataclass
class Outcome:
    """What a front end said: its refusal, if any, and its warnings."""

    error: str | None
    notes: list[str]


def case(kind, *variants):
    """Add ``make(folder)`` to the catalogue, or ``make(folder, variant)`` once for each variant."""
    assert kind in KINDS

    def add(make):
        name = f"{kind}/{make.__name__}"
        if not variants:
            _CASES[name] = functools.partial(make)
        for variant in variants:
            _CASES[f"{name}/{variant}"] = functools.partial(make, variant=variant)
        return make

    return add


def names():
    for module in _MODULES:
        importlib.import_module(f"{__name__}.{module}")
    return sorted(_CASES)


def kind_of(name):
    return name.partition("/")[0]


def module_of(name):
    """Which module of this package has a case."""
    return _CASES[name].func.__module__.rpartition(".")[-1]


def prepare(name, folder):
    """Write a case's files into ``folder``, and return its `Trial`."""
    assert name in names()
    inputs = folder / "in"
    inputs.mkdir(parents=True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the libraries that write the awkward files remark on them
        trial = _CASES[name](inputs)
    trial.output = trial.output or folder / "out.gpkg"
    return trial


def judge(trial, outcome, spelt="`{}`".format):
    """Assert that the outcome is the one that the trial wants. ``spelt`` writes an option as the front end does."""
    if trial.afterwards:
        trial.afterwards()
    if trial.refused or trial.asks:
        assert outcome.error, "the job was not refused"
        assert re.search(trial.refused or "", outcome.error), outcome.error
        if trial.asks:
            assert spelt(trial.asks) in outcome.error, outcome.error
        return
    assert outcome.error is None, outcome.error
    if trial.note:
        assert any(re.search(trial.note, note) for note in outcome.notes), outcome.notes
    if trial.command == "patterns":
        trial.check(pyogrio.read_dataframe(trial.output, layer="segments"))
        return
    helixes = sg.read_file(trial.output)
    assert_valid(helixes)
    trial.check(helixes)


def assert_valid(helixes):
    for name, layer in helixes.layers.items():
        shapes = layer.geometry.to_numpy()
        assert shapely.is_valid(shapes).all(), name
        assert not shapely.is_empty(shapes).any(), name
        coordinates = shapely.get_coordinates(shapes, include_z=name != "outlines")
        assert np.isfinite(coordinates).all(), name
        numbers = layer.select_dtypes(float).to_numpy()
        assert not np.isinf(numbers).any(), name


def like(source, *, east=0.0, rtol=1e-6, **options):
    """A check that a result is that of a plain ``source``, moved ``east`` by some degrees."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sg.SthelixWarning)
        plain = sg.build(source, **options)
    assert len(plain.outlines) > 1

    def check(helixes):
        got = helixes.outlines
        wanted = plain.outlines
        assert helixes.spines.n_obs.tolist() == plain.spines.n_obs.tolist()
        assert got.time.tolist() == wanted.time.tolist()
        assert len(got) == len(wanted)
        assert len(helixes.nodes) == len(plain.nodes)
        np.testing.assert_allclose(got.area_m2, wanted.area_m2, rtol=rtol)

        size_deg = np.sqrt(wanted.area_m2.max()) / _ROUGH_METRES_PER_DEGREE
        tolerance_deg = 10 * rtol * size_deg
        lon_error = (got.lon - wanted.lon - east + 180) % 360 - 180
        np.testing.assert_allclose(lon_error, 0, rtol=0, atol=tolerance_deg)
        np.testing.assert_allclose(got.lat, wanted.lat, rtol=0, atol=tolerance_deg)

        if rtol <= _PRECISE_RTOL:
            assert got.at_edge.tolist() == wanted.at_edge.tolist()
            columns = ["r_pct", "az_from", "az_to"]
            np.testing.assert_allclose(helixes.prongs[columns], plain.prongs[columns], atol=0.1)

    return check


def holds(**wanted):
    """A check of counts: of ``spines``, ``prongs`` and so on, or the ``n_obs``, ``ids`` or ``times`` themselves."""
    if "times" in wanted:
        wanted["times"] = [pd.Timestamp(time, tz="UTC") for time in wanted["times"]]

    def check(helixes):
        found = {name: len(layer) for name, layer in helixes.layers.items()}
        found["n_obs"] = helixes.spines.n_obs.tolist()
        found["ids"] = helixes.spines.id.tolist()
        observations = helixes.outlines if len(helixes.outlines) else helixes.nodes
        found["times"] = list(observations.time)
        assert {name: found[name] for name in wanted} == wanted

    return check
