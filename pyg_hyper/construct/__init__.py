"""Groups of hyperedges, made from graphs, attributes and features. Each gives a ``HyperData``."""

from pyg_hyper.construct.attributes import attribute
from pyg_hyper.construct.graphs import k_hop, pairwise
from pyg_hyper.construct.groups import combine
from pyg_hyper.construct.neighbors import knn, radius

__all__ = ["attribute", "combine", "k_hop", "knn", "pairwise", "radius"]
