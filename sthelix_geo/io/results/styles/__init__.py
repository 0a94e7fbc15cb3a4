"""Default QGIS styles for every layer that a result can have: colours, time and 3D. Writing them needs no QGIS."""

from sthelix_geo.io.results.styles.by_layer import styles_for
from sthelix_geo.io.results.styles.store import embed_styles, is_users_style

__all__ = ["embed_styles", "is_users_style", "styles_for"]
