"""The reader of text tables, as spreadsheets and people save them."""

import csv
import gzip
import re
import warnings
import zlib
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from sthelix_geo.errors import InputError
from sthelix_geo.io.filenames import is_gzipped, refuse_remote
from sthelix_geo.io.tables.featureset import Features
from sthelix_geo.io.tables.header import TextLayout, find_layout
from sthelix_geo.options.inputs import TableOptions

_SAMPLE_LINES = 200  # from which the layout is found
_SAMPLE_LINE_CHARACTERS = 20_000  # a line of WKT can be longer than the csv module allows a cell to be
_DAMAGE = (pd.errors.ParserError, pd.errors.ParserWarning, csv.Error, OSError, EOFError, zlib.error)

# One more column than the header has: room for a delimiter at the end of each line. No real name has this character.
_SPARE_COLUMN = "\0"

_DECIMAL_COMMA = re.compile(r"\s*-?\d+,\d+\s*")
_ZERO_PADDED = re.compile(r"0\d+")
_ID_NAME = re.compile(r"(?i)(^|[\W_])(id|identifier|tag|track|trip)$|name")
_WHOLE_NUMBER = re.compile(r"\s*-?\d+(\.0)?\s*")
_PLAIN_INT64 = re.compile(r"\s*(0|-?[1-9]\d{0,17})(\.0)?\s*")  # no zeros in front, and at most 18 digits
_REMARK = r"\s*(#(?!\w)|\x1a|$)"  # a comment, the end-of-file mark of DOS, or only spaces


def read_delimited(path: Path, options: TableOptions) -> Features:
    """The table under its header, indexed by line number, without titles, comments or blank rows."""
    refuse_remote(path, "a text table")
    codec = _codec(options.encoding)
    try:
        layout = find_layout(_first_lines(path, codec), path)
        table = _parse(path, codec, layout)
    except UnicodeError:
        raise InputError(
            f"{path} is not {options.encoding or 'UTF-8'} text. Save it as CSV UTF-8, or give its `encoding`, such as "
            "cp1252 or utf-16."
        ) from None
    except _DAMAGE as error:
        raise InputError(f"{path} cannot be read as a table: {str(error).strip()}") from None
    table.index += layout.rows_before_data + 1
    table = _without_filler(table)
    too_long = table.index[table.pop(_SPARE_COLUMN).notna()]
    if len(too_long):
        raise InputError(
            f"{path}, row {too_long[0]}: there are more cells than names. Put quotes round text with "
            f"{layout.delimiter!r}."
        )
    _restore_integers(table)
    return Features(table)


def _codec(encoding: str | None) -> str:
    """UTF-8 is read with the codec that passes over a byte-order mark."""
    if not encoding or encoding.lower().replace("-", "") == "utf8":
        return "utf-8-sig"
    return encoding


def _first_lines(path: Path, codec: str) -> list[str]:
    opener = gzip.open if is_gzipped(path) else open
    with opener(path, "rt", encoding=codec, newline="") as file:
        return [line[:_SAMPLE_LINE_CHARACTERS] for line in islice(file, _SAMPLE_LINES)]


def _parse(path: Path, codec: str, layout: TextLayout) -> pd.DataFrame:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        warnings.simplefilter("error", pd.errors.ParserWarning)  # it would drop the cells that have no name
        return pd.read_csv(
            path,
            sep=layout.delimiter,
            decimal=_decimal_mark(layout),
            encoding=codec,
            skiprows=layout.rows_before_data,
            names=[*layout.names, _SPARE_COLUMN],
            index_col=False,
            skipinitialspace=True,
            skip_blank_lines=False,  # so that the index counts lines
            keep_default_na=False,  # NA may be an id
            na_values=[""],
            dtype=dict.fromkeys(_code_columns(layout), object),
        )


def _decimal_mark(layout: TextLayout) -> str:
    if layout.delimiter == ",":
        return "."
    has_commas = any(_DECIMAL_COMMA.fullmatch(cell) for row in layout.sample for cell in row)
    return "," if has_commas else "."


def _code_columns(layout: TextLayout) -> list[str]:
    """The columns that must be read as text, so that 007 and 7, or 1.1 and 1.10, do not become one id."""
    codes = []
    for position, name in enumerate(layout.names):
        cells = [row[position] for row in layout.sample if position < len(row)]
        is_padded = any(_ZERO_PADDED.fullmatch(cell.strip()) for cell in cells)
        if is_padded or _ID_NAME.search(name) or name.endswith(("Id", "ID")):
            codes.append(name)
    return codes


def _without_filler(table: pd.DataFrame) -> pd.DataFrame:
    """Drop blank rows, comments, and the header where it stands again because files were joined."""
    filled_cells = np.zeros(len(table), np.int32)
    for name in table:
        filled_cells += table[name].notna().to_numpy()
    keep = filled_cells > 0
    if table.iloc[:, 0].dtype.kind == "O":  # else no row begins with text
        keep[_comment_rows(table, filled_cells)] = False
        keep[_repeated_headers(table)] = False
    return table if keep.all() else table[keep]


def _comment_rows(table: pd.DataFrame, filled_cells: np.ndarray) -> np.ndarray:
    """A whole row that begins with # is data, since an id may begin so. Only shorter rows can be comments."""
    first_column = table.iloc[:, 0]
    whole_row = table.shape[1] - 1  # without the spare column
    short = np.flatnonzero((filled_cells < whole_row) & first_column.notna().to_numpy())
    first_cells = first_column.iloc[short].astype(str)
    is_remark = first_cells.str.match(_REMARK).to_numpy(bool)
    is_lone_tag = (filled_cells[short] == 1) & first_cells.str.startswith("#").to_numpy(bool)
    return short[is_remark | is_lone_tag]


def _repeated_headers(table: pd.DataFrame) -> np.ndarray:
    """The rows whose first two cells are the names of their columns."""
    first_column = table.iloc[:, 0]
    second_column = table.iloc[:, 1]
    if second_column.dtype.kind != "O":
        return np.empty(0, np.intp)
    rows = np.flatnonzero(first_column.to_numpy() == first_column.name)
    return rows[(second_column.iloc[rows] == second_column.name).to_numpy(bool)]


def _restore_integers(table: pd.DataFrame) -> None:
    """Make integers of each column of text that holds only plain whole numbers."""
    if not len(table):
        return
    for name in table.columns[table.dtypes.to_numpy() == np.dtype(object)]:
        if not _WHOLE_NUMBER.fullmatch(str(table[name].iloc[0])):  # this settles most columns at once
            continue
        codes, distinct = pd.factorize(table[name])
        if not all(_PLAIN_INT64.fullmatch(str(text)) for text in distinct):
            continue
        integers = np.array([int(str(text).partition(".")[0]) for text in distinct], np.int64)[codes]
        is_null = codes < 0
        table[name] = pd.arrays.IntegerArray(integers, is_null) if is_null.any() else integers
