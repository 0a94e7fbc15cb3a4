"""Which helixes behaved alike. Only spines, nodes, prongs and first areas are read, so compact files serve as well.

`lives` puts every helix on one time scale. A measure (`quantitative` or `abstract`) turns each life into a descriptor.
`matches` finds the nearest descriptors, and `groups` clusters them.
"""

from sthelix_geo.similarity.groups import cluster
from sthelix_geo.similarity.matches import compare

__all__ = ["cluster", "compare"]
