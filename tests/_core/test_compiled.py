import os
import subprocess
import sys

import numpy as np
import pytest

from sthelix_geo._core import compiled
from sthelix_geo.errors import MissingPackageError, OptionError


@pytest.fixture
def way(monkeypatch):
    """A new kernel that costs 1 µs a row and says which way it ran. Loading numba costs 10 µs."""
    monkeypatch.setattr(compiled, "KERNELS", {})
    monkeypatch.setattr(compiled, "_interpreted_us", 0.0)
    monkeypatch.setattr(compiled, "_LOADING_COSTS_US", 10)
    monkeypatch.setattr(compiled, "_compile", lambda function: lambda rows: "compiled")
    return compiled.kernel(cost_us=1)(lambda rows: "python")


def test_a_kernel_is_compiled_once_the_work_has_paid_for_it(way):
    with compiled.running("auto"):
        assert [way(np.zeros(4)) for _ in range(4)] == ["python", "python", "compiled", "compiled"]


def test_a_mode_holds_whatever_ran_before(way):
    for mode, rows in [("python", 1000), ("compiled", 0), ("python", 1000)]:
        with compiled.running(mode):
            assert way(np.zeros(rows)) == mode


def test_an_unknown_mode_is_refused(way):
    with compiled.running("fast"), pytest.raises(OptionError, match="STHELIX_KERNELS cannot be fast"):
        way([])


def test_compiling_on_demand_needs_numba(way, monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    with compiled.running("compiled"), pytest.raises(MissingPackageError, match="pip install numba"):
        way([])


@pytest.mark.parametrize(("mode", "loads_numba"), [("", False), ("python", False), ("compiled", True)])
def test_the_environment_sets_the_mode_of_a_process(mode, loads_numba):
    script = (
        "import sys, numpy as np\n"
        "from sthelix_geo._core.assignment import best_pairs\n"
        "best_pairs(np.array([0, 1]), np.array([0, 0]), np.ones(2))\n"
        "print('numba' in sys.modules)"
    )
    said = subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | {"STHELIX_KERNELS": mode}, text=True
    )
    assert said.strip() == str(loads_numba)


def test_the_cache_notices_edits_to_what_a_kernel_uses_from_other_files(tmp_path):
    (tmp_path / "loop.py").write_text(
        "from sthelix_geo._core.compiled import kernel\n"
        "from constants import OFFSET\n"
        "from steps import scaled\n"
        "@kernel(cost_us=1)\n"
        "def first(values):\n"
        "    return scaled(values[0]) + OFFSET\n"
        "print(first((1, 2)))\n"
    )
    steps = "from sthelix_geo._core.compiled import inner\n@inner\ndef scaled(value):\n    return {} * value\n"
    said = []
    for factor, offset in [(10, 1), (20, 1), (20, 2)]:
        (tmp_path / "steps.py").write_text(steps.format(factor))
        (tmp_path / "constants.py").write_text(f"OFFSET = {offset}\n")
        command = [sys.executable, "-B", tmp_path / "loop.py"]
        said.append(int(subprocess.check_output(command, env=os.environ | {"STHELIX_KERNELS": "compiled"})))
    assert said == [11, 21, 22]
