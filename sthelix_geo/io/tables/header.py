"""The layout of a text table, found from its first lines: the delimiter, and the row with the names."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sthelix_geo.errors import InputError

_DELIMITERS = ";\t|, "  # in order of preference, where two fit equally well
_HEADER_SEARCH_ROWS = 30  # room for titles and comments above the header
_LEADING_NAMES = 3  # a header has no number among its first cells; later ones may be years, for example

_UNIT = re.compile(r"(?i)\W*(deg\w*|°|m|met(er|re)s?|s|UTC)\W*")
# A cell that is data and no name: a number, a date, a time or WKT.
_VALUE = re.compile(r"\s*[-+−]?\.?\d[\d.,:/ TZeE+'°-]*\s*|\s*(MULTI)?(POINT|POLYGON).*", re.I | re.S)

Row = list[str]


@dataclass(frozen=True)
class TextLayout:
    """How a text table is laid out."""

    delimiter: str
    names: list[str]
    rows_before_data: int
    """How many rows the titles, the header and any row of units take."""
    sample: list[Row]
    """The first rows of data."""


class _Candidate(NamedTuple):
    """The best header that one delimiter gives."""

    delimiter: str
    rows: list[Row]
    header: int
    has_data_below: bool
    name_count: int

    @property
    def score(self) -> tuple[bool, int]:
        return self.has_data_below, self.name_count


def find_layout(lines: list[str], path: Path) -> TextLayout:
    """Find the layout in the first ``lines`` of a file.

    >>> layout = find_layout(["Survey, 2021", "time;lon;lat", "UTC;deg;deg", "12:00;24,9;60,1"], Path("survey.csv"))
    >>> layout.delimiter, layout.names, layout.rows_before_data
    (';', ['time', 'lon', 'lat'], 3)
    """
    best = _best_candidate(lines)
    if best is None or _has_value(best.rows[best.header][:_LEADING_NAMES]):
        raise InputError(f"{path} has no row of column names. Add one, such as id,time,lon,lat.")
    names = _column_names(best.rows[best.header], path)
    first_data_row = best.header + 1
    if first_data_row < len(best.rows) and _is_row_of_units(best.rows[first_data_row]):
        first_data_row += 1
    return TextLayout(best.delimiter, names, first_data_row, best.rows[first_data_row:])


def _best_candidate(lines: list[str]) -> _Candidate | None:
    best = None
    for delimiter in _DELIMITERS:
        if delimiter == " " and best is not None:  # names and times hold spaces too, so they are the last resort
            continue
        candidate = _candidate(lines, delimiter)
        if candidate is not None and (best is None or candidate.score > best.score):
            best = candidate
    return best


def _candidate(lines: list[str], delimiter: str) -> _Candidate | None:
    """A title may hold a number and a delimiter too, so the header is the fitting row with the most names."""
    rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    data_rows = [index for index, row in enumerate(rows) if _is_data(row)]
    widths = Counter(len(rows[index]) for index in data_rows)
    usual_width = max(widths, key=lambda width: widths[width], default=None)
    name_counts = {}
    for index, row in enumerate(rows[:_HEADER_SEARCH_ROWS]):
        # A delimiter at the end of the lines may make the header one cell wider or narrower than the data.
        fits = usual_width is None or abs(len(row) - usual_width) <= 1
        name_count = sum(map(_is_name, row))
        if fits and name_count > 1:
            name_counts[index] = name_count
    if not name_counts:
        return None
    header = max(name_counts, key=lambda index: name_counts[index])
    has_data_below = any(index > header for index in data_rows)
    return _Candidate(delimiter, rows, header, has_data_below, name_counts[header])


def _has_value(cells: Row) -> bool:
    return any(_VALUE.fullmatch(cell) for cell in cells)


def _is_data(row: Row) -> bool:
    return len(row) > 1 and _has_value(row) and not row[0].startswith("#")


def _is_name(cell: str) -> bool:
    return bool(cell.strip()) and not _VALUE.fullmatch(cell)


def _is_row_of_units(row: Row) -> bool:
    """ERDDAP and IBTrACS write the units under the names."""
    return not _has_value(row) and any(_UNIT.fullmatch(cell) for cell in row)


def _column_names(header: Row, path: Path) -> list[str]:
    names: list[str] = []
    for number, cell in enumerate(header, 1):
        words = cell.replace("\0", "").split()
        name = " ".join(words).lstrip("# ") or f"column_{number}"
        if name in names:
            raise InputError(f"{path} has two columns called {name}. Rename one.")
        names.append(name)
    return names
