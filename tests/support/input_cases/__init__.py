"""The catalogue of awkward inputs, and the judge that every front end answers to.

A case writes its files into a folder and returns a `Trial`. A front end runs that trial's job and returns an `Outcome`.
The cases are in the modules ``input_cases_*``, each under one of the `KINDS`.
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
    "seams", "grids", "curvilinear", "packed", "undeclared_nodata", "nothing_passes", "netcdf", "mixed_frames", "gaps",
    "unplaced", "invalid_polygons", "nulls", "repeats", "rigid", "few_rows", "times", "ambiguous_times", "time_fields",
    "csv", "formats", "ids", "movement", "outputs",
)  # fmt: skip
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
    error: str | None
    notes: list[str]


def case(kind, *variants):
    """Add ``make(folder)`` to the catalogue, or ``make(folder, variant)`` once for each variant."""
    assert kind in KINDS

    def add(make):
        for variant in variants or [None]:
            name = f"{kind}/{make.__name__}" + (f"/{variant}" if variants else "")
            _CASES[name] = functools.partial(make, variant=variant) if variants else make
        return make

    return add


def names():
    for module in ("frames", "grids", "outlines", "tables", "outputs"):
        importlib.import_module(f"{__name__}.{module}")
    return sorted(_CASES)


def prepare(name, folder):
    assert name in names()
    inputs = folder / "in"
    inputs.mkdir(parents=True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the libraries that write the awkward files remark on them
        trial = _CASES[name](inputs)
    trial.output = trial.output or folder / "out.gpkg"
    return trial


def judge(trial, outcome, spelt=lambda option: f"`{option}`"):
    """``spelt`` gives an option's name as the front end writes it."""
    if trial.afterwards:
        trial.afterwards()
    if trial.refused or trial.asks:
        assert outcome.error, "the job was not refused"
        assert re.search(trial.refused or "", outcome.error), outcome.error
        assert not trial.asks or spelt(trial.asks) in outcome.error, outcome.error
        return
    assert outcome.error is None, outcome.error
    assert not trial.note or any(re.search(trial.note, note) for note in outcome.notes), outcome.notes
    if trial.command == "patterns":
        trial.check(pyogrio.read_dataframe(trial.output, layer="segments"))
        return
    helixes = sg.read_file(trial.output)
    assert_valid(helixes)
    trial.check(helixes)


def assert_valid(helixes):
    for name, layer in helixes.layers.items():
        shapes = layer.geometry.to_numpy()
        assert shapely.is_valid(shapes).all() and not shapely.is_empty(shapes).any(), name
        assert np.isfinite(shapely.get_coordinates(shapes, include_z=name != "outlines")).all(), name
        assert not np.isinf(layer.select_dtypes(float).to_numpy()).any(), name


def like(source, *, east=0.0, rtol=1e-6, timed=True, **options):
    """A check that a result is that of a plain ``source``, moved ``east`` by some degrees."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sg.SthelixWarning)
        plain = sg.build(source, **options)
    assert len(plain.outlines) > 1

    def check(helixes):
        got, wanted = helixes.outlines, plain.outlines
        assert helixes.spines.n_obs.tolist() == plain.spines.n_obs.tolist()
        assert not timed or got.time.tolist() == wanted.time.tolist()
        np.testing.assert_allclose(got.area_m2, wanted.area_m2, rtol=rtol)
        for name in ("outlines", "nodes") if len(got) else ("nodes",):
            assert len(helixes.layers[name]) == len(plain.layers[name])
        size_deg = np.sqrt(wanted.area_m2.max()) / 1e5
        np.testing.assert_allclose((got.lon - wanted.lon - east + 180) % 360, 180, rtol=0, atol=size_deg * rtol * 10)
        np.testing.assert_allclose(got.lat, wanted.lat, rtol=0, atol=size_deg * rtol * 10)
        if rtol <= 1e-4:
            assert got.at_edge.tolist() == wanted.at_edge.tolist()
            columns = ["r_pct", "az_from", "az_to"]
            np.testing.assert_allclose(helixes.prongs[columns], plain.prongs[columns], atol=0.1)

    return check


def holds(**wanted):
    """A check of counts: of ``spines``, ``prongs`` and so on, or the ``n_obs``, ``ids`` or ``times`` themselves."""

    def check(helixes):
        found = {name: len(layer) for name, layer in helixes.layers.items()}
        dated = helixes.outlines if len(helixes.outlines) else helixes.nodes
        found |= {"n_obs": helixes.spines.n_obs.tolist(), "ids": helixes.spines.id.tolist(), "times": list(dated.time)}
        times = {"times": [pd.Timestamp(time, tz="UTC") for time in wanted["times"]]} if "times" in wanted else {}
        assert {name: found[name] for name in wanted} == wanted | times

    return check


def module_of(name):
    return getattr(_CASES[name], "func", _CASES[name]).__module__.rpartition(".")[2]
