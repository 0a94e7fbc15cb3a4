import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

from sthelix_geo._core import compiled

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")
collect_ignore = ["support"]  # shared code, some of which runs only inside QGIS


def pytest_configure(config):
    """Run the kernels compiled, unless STHELIX_KERNELS says otherwise, so that no test depends on those before it.

    This holds for this process alone. A subprocess has the default that users have.
    """
    stack = ExitStack()
    config.add_cleanup(stack.close)
    if not os.environ.get(compiled.MODE_VARIABLE):
        stack.enter_context(compiled.running("compiled"))
    # The notice about compiling would turn up in the output of whichever test came first.
    patch = stack.enter_context(pytest.MonkeyPatch.context())
    patch.setattr(compiled, "_notice_given", True)


@pytest.fixture(params=["compiled", "python"])
def kernels(request):
    """Run a test twice: with the kernels compiled, and as plain Python."""
    with compiled.running(request.param):
        yield request.param


@pytest.fixture(scope="session")
def data():
    """The folder of real data."""
    folder = os.environ.get("STHELIX_TEST_DATA")
    if not folder:
        pytest.skip("set STHELIX_TEST_DATA to the folder of real data")
    return Path(folder)
