"""Limits are refused by name, and the page of limits has them all."""

import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import sthelix_geo as sg
from tests.support.input_files import cell, fire, lonlat_array

ROOT = Path(__file__).parents[1]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the trials fork")
def test_a_few_kills_and_limits_under_caps():
    command = [sys.executable, "-m", "benchmarks.robustness", "kills", "limits", "--quick"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and done.stdout.count("refused") == 5 and "0 neither" in done.stdout, done


@pytest.mark.parametrize("limit", ["detect.mask.MOST_RUNS", "detect.blobs.MOST_OBJECTS"])
def test_noise_ends_in_advice(limit, monkeypatch):
    monkeypatch.setattr(f"sthelix_geo.{limit}", 20)
    specks = lonlat_array(np.random.default_rng(0).uniform(0, 33, cell().shape))
    with pytest.raises(sg.LimitError, match=r"20 .*noise.*`median`"):
        sg.build(specks, threshold=30, min_area=0)


@pytest.mark.parametrize(
    ("limit", "size"), [("io.tables.polygons.MOST_VERTICES", 361), ("pipeline.measuring.MOST_SECTOR_CELLS", 144)]
)
def test_a_limit_is_the_last_size_that_passes(limit, size, monkeypatch):
    monkeypatch.setattr(f"sthelix_geo.{limit}", size)
    assert len(sg.build(fire())) == 1
    monkeypatch.setattr(f"sthelix_geo.{limit}", size - 1)
    with pytest.raises(sg.LimitError, match=str(size - 1)):
        sg.build(fire())


def test_every_limit_is_on_the_page():
    page, package, missing = (ROOT / "docs" / "limits.md").read_text("utf-8"), Path(sg.__file__).parent, []
    for file in package.rglob("*.py"):
        for names in re.findall(r"^(MOST_[A-Z_, ]+) =", file.read_text("utf-8"), re.M):
            module = importlib.import_module(".".join(file.relative_to(package.parent).with_suffix("").parts))
            values = {name: getattr(module, name) for name in names.split(", ")}
            missing += [(file.name, name) for name, value in values.items() if f"| {value:,} |" not in page]
    assert not missing
