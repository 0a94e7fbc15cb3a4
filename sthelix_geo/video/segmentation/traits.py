"""The columns of a table of traits, in which each row holds the means of one group of pixels.

The kernels of `region_merging` have these numbers compiled in, so delete numba's cache after changing them.
"""

COLOUR = slice(0, 3)
"""L*u*v* in the units of the features, with changes of exposure taken out."""
ANGLE_X = 3
ANGLE_Y = 4
ANGLES = slice(ANGLE_X, ANGLE_Y + 1)
"""The two motion angles, in the units of the features."""
MOTION_EVIDENCE = 5
"""From 0 to 1: how clearly texture shows that the pixels do not move with the camera."""
GRAIN = 6
"""How much colour varies within the texture, in the units of the features."""
FLOW = slice(7, 9)
"""Working pixels a step along the columns and the rows, without the camera's flow."""
RGB = slice(9, 12)
"""The 8-bit colour."""
LUV = slice(12, 15)
"""L*u*v* in the units of the features, as it was recorded. Unlike `COLOUR`, it can be compared between windows."""

USED_IN_MERGING = slice(0, GRAIN + 1)
COUNT = LUV.stop
