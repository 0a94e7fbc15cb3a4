"""The cells of a column as text, numbers or ids."""

import unicodedata
from typing import NamedTuple

import numpy as np
import pandas as pd

from sthelix_geo.errors import InputError

NO_ID = -1
_SAMPLE_CELLS = 200  # enough to tell what a column holds, without a pass in Python over all of it
_INT64_LIMIT = 2**63
_NULL_WORDS = ["", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "--"]

# Only a whole group of three digits follows a mark: 60°15' and 60 15 are no decimal numbers.
_THOUSANDS_MARK = r"(?<=\d)[ '](?=\d{3}(?!\d))"
_DEGREE_SIGN = r"\s?°(?=\s?[NSEW]?$)"
_GROUPED_BY_COMMAS = r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?"
_POINT_OR_TWO_COMMAS = r"\.|,.*,"
_POINT_BEFORE_A_COMMA = r"\.(?=.*,)"


class RowIds(NamedTuple):
    """Which object each row belongs to."""

    codes: np.ndarray
    """Each row's place in `labels`, or `NO_ID`."""
    labels: np.ndarray
    """The distinct ids in order, as integers or as text."""

    @classmethod
    def of_one_object(cls, count: int) -> "RowIds":
        """All rows belong to the object 1."""
        return cls(np.zeros(count, np.int64), np.ones(1, np.int64))


def as_text(column: pd.Series) -> pd.Series:
    """Trimmed text, in which the words that people write for a missing value are null."""
    text = column.astype(object).map(_normalised, na_action="ignore").astype(object)
    is_null_word = text.map(str.lower, na_action="ignore").isin(_NULL_WORDS)
    return text.where(text.notna() & ~is_null_word, None)


def sample_text(column: pd.Series) -> pd.Series:
    """The first cells that are not null, as text."""
    return as_text(column.dropna().iloc[:_SAMPLE_CELLS]).dropna()


def _normalised(cell: object) -> str:
    text = unicodedata.normalize("NFKC", str(cell))  # full-width digits become plain digits
    return " ".join(text.split())


def to_numbers(column: pd.Series, what: str, compass: str = "") -> np.ndarray:
    """Floats, with NaN for nulls. ``what`` names the column in messages.

    Text may have a decimal comma, or marks between the thousands. It may end in one of the two ``compass`` letters, of
    which the second means minus.

    >>> to_numbers(pd.Series(["24,5°E", "1 200,25 W", "n/a"]), "x", "EW").tolist()
    [24.5, -1200.25, nan]
    """
    if column.dtype.kind in "iuf":
        numbers = column.to_numpy(float, na_value=np.nan)
        return np.where(np.isinf(numbers), np.nan, numbers)
    written = as_text(column)
    text = written.str.replace(f"{_THOUSANDS_MARK}|{_DEGREE_SIGN}", "", regex=True)
    text = text.str.replace("−", "-")
    for letter, sign in zip(compass, ("", "-"), strict=False):
        text = text.str.replace(rf"^([\d.,]+) ?{letter}$", sign + r"\1", regex=True)
    text = _without_commas(text, written, what)
    numbers = pd.to_numeric(text, errors="coerce").to_numpy(float, na_value=np.nan)
    unread = np.flatnonzero(~np.isfinite(numbers) & text.notna().to_numpy())
    if len(unread):
        row = unread[0]
        raise InputError(f"{what}, row {column.index[row]}: {written.iloc[row]!r} is not a number. Correct it.")
    return numbers


def _without_commas(text: pd.Series, written: pd.Series, what: str) -> pd.Series:
    """Commas mark decimals, unless the whole column shows that they mark thousands."""
    has_comma = text.str.contains(",", na=False)
    if not has_comma.any():
        return text
    if not text[has_comma].str.fullmatch(_GROUPED_BY_COMMAS).all():
        return text.str.replace(_POINT_BEFORE_A_COMMA, "", regex=True).str.replace(",", ".")
    if not text.str.contains(_POINT_OR_TWO_COMMAS, na=False).any():
        raise InputError(
            f"{what} holds numbers such as {written[has_comma].iloc[0]!r}, whose comma may mark decimals or "
            "thousands. Save them with a decimal point and no grouping."
        )
    return text.str.replace(",", "")


def to_ids(column: pd.Series) -> RowIds:
    """A column as ids: integers if all are whole numbers, and otherwise text.

    >>> ids = to_ids(pd.Series(["b", None, " a", "a"]))
    >>> ids.codes.tolist(), ids.labels.tolist()
    ([1, -1, 0, 0], ['a', 'b'])
    """
    try:
        codes, distinct = pd.factorize(column)
    except TypeError:  # the cells are lists
        codes, distinct = pd.factorize(column.map(str, na_action="ignore"))
    labels = _as_integers(distinct)
    if labels is None:
        trimmed = np.array([str(label).strip() or None for label in distinct], object)
        trimmed_codes, labels = pd.factorize(trimmed)
        codes = _recoded(codes, trimmed_codes)
    order = np.argsort(labels, kind="stable")
    label_type = np.int64 if labels.dtype.kind in "iu" else object
    return RowIds(_recoded(codes, np.argsort(order)), labels[order].astype(label_type))


def _as_integers(distinct: pd.Index) -> np.ndarray | None:
    """The values as integers, or None if they are not all whole numbers."""
    is_integer = distinct.dtype.kind in "iu"
    # pandas' nullable integers would become objects without their numpy type.
    values = np.asarray(distinct, getattr(distinct.dtype, "numpy_dtype", None) if is_integer else None)
    if values.dtype.kind in "iu":
        return values
    if values.dtype.kind == "f" and not (values % 1).any() and (np.abs(values) < _INT64_LIMIT).all():
        return values.astype(np.int64)
    return None


def _recoded(codes: np.ndarray, new_codes: np.ndarray) -> np.ndarray:
    """``new_codes[codes]``, in which `NO_ID` stays as it is: it indexes the last element."""
    return np.append(new_codes, NO_ID)[codes]
