"""The cells of a column as text, numbers or ids."""

import unicodedata

import numpy as np
import pandas as pd

from sthelix_geo.errors import InputError

_NULL_WORDS = ["", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "--"]


def as_text(column: pd.Series) -> pd.Series:
    """Trimmed text, in which the words that people write for a missing value are null."""
    text = column.astype(object).map(_plain, na_action="ignore").astype(object)
    return text.where(text.notna() & ~text.map(str.lower, na_action="ignore").isin(_NULL_WORDS), None)


def _plain(cell: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(cell)).split())  # full-width digits are digits


def to_numbers(column: pd.Series, what: str, compass: str = "") -> np.ndarray:
    """Floats, with NaN for nulls. Text may have a decimal comma, or marks between the thousands.

    It may also end in one of the two ``compass`` letters, of which the second means minus.
    """
    if column.dtype.kind in "iuf":
        numbers = column.to_numpy(float, na_value=np.nan)
        return np.where(np.isinf(numbers), np.nan, numbers)
    original = as_text(column)
    # Only a whole group of three digits follows a mark: 60°15' and 60 15 are no decimal numbers.
    text = original.str.replace(r"(?<=\d)[ '](?=\d{3}(?!\d))|\s?°(?=\s?[NSEW]?$)", "", regex=True).str.replace("−", "-")
    for letter, sign in zip(compass, ("", "-"), strict=False):
        text = text.str.replace(rf"^([\d.,]+) ?{letter}$", sign + r"\1", regex=True)
    comma = text.str.contains(",", na=False)
    grouped = text[comma].str.fullmatch(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?")
    if comma.any() and grouped.all():
        if not text.str.contains(r"\.|,.*,", na=False).any():
            raise InputError(
                f"{what} holds numbers such as {original[comma].iloc[0]!r}, whose comma may mark decimals or "
                "thousands. Save them with a decimal point and no grouping."
            )
        text = text.str.replace(",", "")
    elif comma.any():
        text = text.str.replace(r"\.(?=.*,)", "", regex=True).str.replace(",", ".")
    numbers = pd.to_numeric(text, errors="coerce").to_numpy(float, na_value=np.nan)
    if len(bad := np.flatnonzero(~np.isfinite(numbers) & text.notna().to_numpy())):
        raise InputError(f"{what}, row {column.index[bad[0]]}: {original.iloc[bad[0]]!r} is not a number. Correct it.")
    return numbers


def to_ids(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place among the sorted ids, or −1 where it has none; and those ids, as integers or as text."""
    try:
        codes, unique = pd.factorize(column)
    except TypeError:  # lists
        codes, unique = pd.factorize(column.map(str, na_action="ignore"))
    labels = np.asarray(unique, getattr(unique.dtype, "numpy_dtype", None) if unique.dtype.kind in "iu" else None)
    if labels.dtype.kind == "f" and not (labels % 1).any() and (np.abs(labels) < 2**63).all():
        labels = labels.astype(np.int64)
    if labels.dtype.kind not in "iu":
        merged, labels = pd.factorize(np.array([str(label).strip() or None for label in unique], object))
        codes = np.append(merged, -1)[codes]
    order = np.argsort(labels, kind="stable")
    rank = np.append(np.argsort(order), -1)
    return rank[codes], labels[order].astype(np.int64 if labels.dtype.kind in "iu" else object)
