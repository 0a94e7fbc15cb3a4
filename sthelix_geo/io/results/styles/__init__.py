"""Default QGIS styles for the layers of a result: colours, time and 3D. Writing them needs no QGIS.

A layer needs no style. To give it one, write a function that returns a `Style`, and enter it in the `StyleSheet` of
its kind of result.
"""

from sthelix_geo.io.results.styles.by_kind import styles_for
from sthelix_geo.io.results.styles.store import embed_styles, is_users_style

__all__ = ["embed_styles", "is_users_style", "styles_for"]
