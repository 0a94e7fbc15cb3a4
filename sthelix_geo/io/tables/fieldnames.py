"""Finding the field that an option names."""

import pandas as pd

from sthelix_geo.errors import InputError, listed

FIELDS_LISTED = 40  # in a message: enough for all the fields of most tables


def find_field(fields: pd.DataFrame, name: str, option: str, source: str) -> str:
    """The column that ``option`` calls ``name``, in any letter case. ``source`` names the table in a message."""
    if name in fields:
        return name
    wanted = str(name).strip().lower()
    alike = [column for column in fields if column.lower() == wanted]
    if len(alike) == 1:
        return alike[0]
    raise InputError(f"{source} has no field {name} for `{option}`. Its fields are {list_fields(fields) or 'none'}.")


def list_fields(fields: pd.DataFrame) -> str:
    return listed(list(fields), FIELDS_LISTED)
