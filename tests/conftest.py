import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")
collect_ignore = ["support"]  # shared code, some of which runs only inside QGIS


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("STHELIX_TEST_DATA")
    if not folder:
        pytest.skip("set STHELIX_TEST_DATA to the folder of real data")
    return Path(folder)
