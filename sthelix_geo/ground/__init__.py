"""The only code that knows a CRS, the ellipsoid, north, or the seam of a map at 180°.

`Ground` moves between a CRS and longitude and latitude on WGS 84, and its ``surface`` measures there. With the
``local`` CRS the surface is flat, and what is called longitude and latitude is x and y in metres.
"""

from sthelix_geo.ground.crs import Ground
from sthelix_geo.ground.surface import Surface

__all__ = ["Ground", "Surface"]
