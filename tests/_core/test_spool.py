import numpy as np
import pytest

from sthelix_geo._core.spool import Spool
from sthelix_geo.errors import OutputError

TOO_LARGE_FOR_MEMORY = np.random.default_rng(0).random(600_000)


@pytest.mark.parametrize("squeeze", [True, False])
def test_records_come_back_in_order_as_often_as_asked(tmp_path, squeeze):
    arrays = [np.arange(3), TOO_LARGE_FOR_MEMORY, np.empty((0, 2))]
    spool = Spool(tmp_path, squeeze=squeeze)
    for array in arrays:
        spool.append({"values": array})
    assert len(spool) == 3
    for _ in range(2):
        for record, array in zip(spool, arrays, strict=True):
            np.testing.assert_array_equal(record["values"], array, strict=True)


def test_a_folder_that_cannot_hold_the_work_is_named(tmp_path):
    spool = Spool(tmp_path / "missing")
    with pytest.raises(OutputError, match=r"missing cannot hold the work so far .* Free some space\.$"):
        spool.append({"values": TOO_LARGE_FOR_MEMORY})
