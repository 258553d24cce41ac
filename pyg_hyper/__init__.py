"""Hypergraph neural networks for PyTorch Geometric."""

from pyg_hyper import construct, datasets, explain, nn, ops
from pyg_hyper.data import HyperData
from pyg_hyper.structure import Hypergraph, Incidence, clear_cache, set_cache_enabled

__version__ = "0.1.0"

__all__ = [
    "HyperData",
    "Hypergraph",
    "Incidence",
    "clear_cache",
    "construct",
    "datasets",
    "explain",
    "nn",
    "ops",
    "set_cache_enabled",
]
