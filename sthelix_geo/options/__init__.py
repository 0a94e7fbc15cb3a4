"""Every option, declared once. The Python keywords, the command line, QGIS and the reference follow from here.

This package imports only the standard library.
"""

from sthelix_geo.options.declare import Kind, Option, Options, option
from sthelix_geo.options.durations import Duration
from sthelix_geo.options.keywords import keywords_from

__all__ = ["Duration", "Kind", "Option", "Options", "keywords_from", "option"]
