"""Text tables as spreadsheets and people save them."""

import csv
import gzip
import re
import warnings
import zlib
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from sthelix_geo.errors import InputError

_DELIMITERS = ";\t|, "
_SAMPLE_LINES = 200
_UNIT = re.compile(r"(?i)\W*(deg\w*|°|m|met(er|re)s?|s|UTC)\W*")
_NUMBER = re.compile(r"\s*[-+−]?\.?\d[\d.,:/ TZeE+'°-]*\s*|\s*(MULTI)?(POINT|POLYGON).*", re.I | re.S)


def read_delimited(path: Path, encoding: str | None = None) -> pd.DataFrame:
    """The table under its header, indexed by line number, without titles, comments or blank rows."""
    codec = "utf-8-sig" if (encoding or "utf8").lower().replace("-", "") == "utf8" else encoding
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding=codec, newline="") as file:
            lines = [line[:20_000] for line in islice(file, _SAMPLE_LINES)]
        delimiter, above, names, sample = _layout(lines, path)
        comma = delimiter != "," and any(re.fullmatch(r"\s*-?\d+,\d+\s*", cell) for row in sample for cell in row)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)  # it would drop the cells that have no name
            table = pd.read_csv(
                path,
                sep=delimiter,
                decimal="," if comma else ".",
                encoding=codec,
                skiprows=above + 1,
                names=[*names, "\0"],  # room for a delimiter at the end of each line
                index_col=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=[""],
                dtype={
                    name: object for i, name in enumerate(names) if _is_code(name, [row[i : i + 1] for row in sample])
                },
            )
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding or 'UTF-8'} text. Save it as CSV UTF-8, or give its `encoding`, such as cp1252 "
            "or utf-16."
        ) from None
    except (pd.errors.ParserError, pd.errors.ParserWarning, csv.Error, OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read as a table: {str(error).strip()}") from None
    table.index += above + 2
    table = _without_filler(table)
    if len(extra := table.index[table.pop("\0").notna()]):
        raise InputError(
            f"{path}, row {extra[0]}: there are more cells than names. Put quotes round text with {delimiter!r}."
        )
    return _numbered_ids(table)


def _layout(lines: list[str], path: Path) -> tuple[str, int, list[str], list[list[str]]]:
    """The delimiter, the number of rows above the header, the column names, and some rows of data."""
    best: tuple[tuple[bool, int], str, int, list[list[str]]] | None = None
    for delimiter in _DELIMITERS:
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        data = [
            i for i, row in enumerate(rows) if len(row) > 1 and any(map(_NUMBER.fullmatch, row)) and row[0][:1] != "#"
        ]
        width = Counter(len(rows[i]) for i in data).most_common(1)[0][0] if data else 0
        named = [sum(bool(cell.strip()) and not _NUMBER.fullmatch(cell) for cell in row) for row in rows[:30]]
        # A title may hold a number and a delimiter too, so the header is the fitting row with the most names.
        fitting = [i for i, row in enumerate(rows[:30]) if named[i] > 1 and (not data or abs(len(row) - width) <= 1)]
        if fitting and not (delimiter == " " and best):
            header = max(fitting, key=named.__getitem__)
            score = any(i > header for i in data), named[header]
            if best is None or score > best[0]:
                best = score, delimiter, header, rows
    if best is None or any(_NUMBER.fullmatch(cell) for cell in best[3][best[2]][:3]):
        raise InputError(f"{path} has no row of column names. Add one, such as id,time,lon,lat.")
    _, delimiter, header, rows = best
    names: list[str] = []
    for number, cell in enumerate(rows[header], 1):
        name = " ".join(cell.replace("\0", "").split()).lstrip("# ") or f"column_{number}"
        if name in names:
            raise InputError(f"{path} has two columns called {name}. Rename one.")
        names.append(name)
    if any(
        _UNIT.fullmatch(cell)
        for row in rows[header + 1 : header + 2]
        for cell in row
        if not any(map(_NUMBER.fullmatch, row))
    ):
        header += 1  # the row of units that ERDDAP and IBTrACS write
    return delimiter, header, names, rows[header + 1 :]


def _is_code(name: str, cells: list[list[str]]) -> bool:
    """Whether a column must be read as text, lest 007 and 7, or 1.1 and 1.10, become one id."""
    padded = any(re.fullmatch(r"0\d+", cell.strip()) for row in cells for cell in row)
    return padded or bool(
        re.search(r"(?i)(^|[\W_])(id|identifier|tag|track|trip)$|name", name) or name.endswith(("Id", "ID"))
    )


def _without_filler(table: pd.DataFrame) -> pd.DataFrame:
    """Without blank rows, comments, and the header again where files were joined."""
    first = table.iloc[:, 0]
    filled = sum((table[name].notna().to_numpy() for name in table), np.zeros(len(table), np.int32))
    keep = filled > 0
    if first.dtype.kind == "O":
        # A whole row that begins with # is data: an id may. The last column is only room, and always empty.
        short = np.flatnonzero((filled < table.shape[1] - 1) & first.notna().to_numpy())
        remark = first.iloc[short].astype(str).str.match(r"\s*(#(?!\w)|\x1a|$)").to_numpy(bool)
        lone = (filled[short] == 1) & first.iloc[short].astype(str).str.startswith("#").to_numpy(bool)
        keep[short] = ~(remark | lone)
        if table.iloc[:, 1].dtype.kind == "O":
            again = np.flatnonzero(first.to_numpy() == first.name)
            keep[again] &= (table.iloc[again, 1] != table.columns[1]).to_numpy(bool)
    return table if keep.all() else table[keep]


def _numbered_ids(table: pd.DataFrame) -> pd.DataFrame:
    """Text that is all plain whole numbers, as numbers."""
    for name in table.columns[table.dtypes.to_numpy() == np.dtype(object)]:
        if not re.fullmatch(r"\s*-?\d+(\.0)?\s*", str(table[name].iloc[0]) if len(table) else ""):
            continue
        codes, unique = pd.factorize(table[name])
        if all(re.fullmatch(r"\s*(0|-?[1-9]\d{0,17})(\.0)?\s*", str(text)) for text in unique):
            numbers = np.array([int(str(text).partition(".")[0]) for text in unique], np.int64)[codes]
            table[name] = pd.arrays.IntegerArray(numbers, codes < 0) if (codes < 0).any() else numbers
    return table
