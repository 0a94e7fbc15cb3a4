"""Every layer and field, declared once. Files, QGIS's outputs and the reference follow from here.

The declarations import only the standard library. `dataframes` and `outline_table` turn them into pandas tables.
"""

from sthelix_geo.schema.declaration import Field, Layer, ResultKind

__all__ = ["Field", "Layer", "ResultKind"]
