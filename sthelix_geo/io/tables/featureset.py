"""What every reader of tables returns."""

import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from sthelix_geo.errors import InputError, SthelixError

# The libraries warn of things that are mended later, or that do not matter here.
_HARMLESS_WARNINGS = (
    r"Several features with id|Measured \(M\) geometry|Non closed ring|Non-conformant content|.*DATE_AS_STRING"
)
_DAMAGE = (RuntimeError, ValueError, OSError, zipfile.BadZipFile, shapely.errors.ShapelyError)


@dataclass
class Features:
    """The features of one file, or of one table in memory, as they were found."""

    fields: pd.DataFrame
    """The attributes. Their index has the row numbers that messages give."""
    geometry: np.ndarray | None = None
    """None if the format has no geometry, so that the places must be among the fields."""
    crs: Any = None
    dated: set[str] = field(default_factory=set)
    """The fields that the format types as dates, though they may be held as text."""
    name: str = "The table"
    """What messages call a source in memory."""
    file: Path | None = None
    """The file behind a source in memory, if it has one."""


def row_numbers(count: int) -> pd.RangeIndex:
    """An index that counts rows from 1, as people do."""
    return pd.RangeIndex(1, count + 1)


def geometry_array(shapes: Sequence[Any]) -> np.ndarray:
    """One element for each item. The None that is added and dropped keeps numpy from looking inside the items."""
    return np.array([*shapes, None], object)[:-1]


@contextmanager
def reading_vector_file(path: Path, *, takes_encoding: bool = False) -> Iterator[None]:
    """Turn a library's errors into refusals that name the file, and silence its harmless warnings."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", _HARMLESS_WARNINGS)
            yield
    except SthelixError:
        raise
    except UnicodeError:
        other_remedy = ", or give a Shapefile's `encoding`" if takes_encoding else ""
        raise InputError(f"{path} is not UTF-8. Save it so{other_remedy}.") from None
    except _DAMAGE as error:
        cause = str(error).partition("; It might help")[0].rstrip(".")  # GDAL's advice is for its own programs
        raise InputError(f"{path} cannot be read as vector data: {cause}. Check that it opens in QGIS.") from None
