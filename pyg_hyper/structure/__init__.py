"""The structure of a hypergraph, checked and sorted once."""

from pyg_hyper.structure.cache import clear_cache, set_cache_enabled
from pyg_hyper.structure.hypergraph import Hypergraph, as_incidence
from pyg_hyper.structure.incidence import Incidence
from pyg_hyper.structure.loops import add_self_loops

__all__ = [
    "Hypergraph",
    "Incidence",
    "add_self_loops",
    "as_incidence",
    "clear_cache",
    "set_cache_enabled",
]
