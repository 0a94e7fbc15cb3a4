"""The columns of the float arrays that hold fixes, vertices and segments.

Kernels cannot take tables, so each of these is one 2-D array. numba builds the numbers below into the kernels that use
them: after changing one, delete the cache in ``__pycache__``.
"""

# An unrolled fix. An array that only needs a time and a position may stop after LAT.
TIME = 0  # microseconds since 1970
LON = 1
LAT = 2
X = 3  # metres in the track's own plane
Y = 4
NORTH = 5  # the direction of true north in that plane, in radians
POSITION_WIDTH = 3
FIX_WIDTH = 6

# A vertex is a fix at which two legs meet. It has the columns of a fix, and these.
ROLE = 6
CENTRE_EAST = 7  # at the end of a stop, the displacement to the stop's centre, in metres
CENTRE_NORTH = 8
BOW = 9  # how far the fixes of the arriving leg curve away from it, in metres; positive if they turn clockwise
VERTEX_WIDTH = 10

# The values of ROLE. A run is the movement between two stops.
PLAIN_VERTEX = 0
ENDS_RUN = 1
ENDS_STOP = 2

# A segment. Each end is a vertex, and a share of the leg that follows that vertex.
TRACK = 0
KIND = 1
FIRST = 2
FIRST_SHARE = 3
LAST = 4
LAST_SHARE = 5
ANGLE = 6  # radians, clockwise
GAP = 7  # how far a circle is from closing, in metres
SEGMENT_WIDTH = 8

# The values of KIND, and their names in the layers.
SEGMENT_KINDS = ("straight", "left", "right", "circle", "stop")
STRAIGHT, LEFT, RIGHT, CIRCLE, STOP = range(len(SEGMENT_KINDS))

# The state of a track while its fixes become vertices.
ANCHOR = 0  # the fix of the latest vertex or, in a stop, the latest fix that belongs to the stop
SCAN = 1  # the first fix at which a stop may still begin
HAS_BEGUN = 2
STOP_SIZE = 3  # how many fixes make up the mean of the current stop; 0 while the track moves
STOP_X = 4  # that mean
STOP_Y = 5
AFTER_SHARP_CORNER = 6
FIX_STATE_WIDTH = 7

# The state of a track while its vertices become segments.
OPEN = 0  # where the unfinished segment began
OPEN_SHARE = 1
RUN_START = 2  # negative if a stream has already dropped that vertex
NEXT_VERTEX = 3  # the next one to look at
VERTEX_STATE_WIDTH = 4
