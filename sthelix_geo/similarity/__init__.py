"""Which helixes behaved alike. Only spines, prongs and first areas are read, so compact files serve as well."""

from sthelix_geo.similarity.groups import cluster
from sthelix_geo.similarity.matches import compare

__all__ = ["cluster", "compare"]
