"""Hypergraph neural networks for PyTorch Geometric."""

import importlib
from types import ModuleType

from pyg_hyper import nn, ops
from pyg_hyper.data import HyperData
from pyg_hyper.structure import Hypergraph, Incidence, clear_cache, set_cache_enabled

__version__ = "0.3.0"

__all__ = [
    "HyperData",
    "Hypergraph",
    "Incidence",
    "clear_cache",
    "construct",
    "datasets",
    "explain",
    "io",
    "loader",
    "nn",
    "ops",
    "set_cache_enabled",
    "train",
    "transforms",
]


def __getattr__(name: str) -> ModuleType:
    """Import the parts that layers do not need on first use."""
    if name in __all__ or name == "plot":
        return importlib.import_module(f"pyg_hyper.{name}")
    raise AttributeError(f"module 'pyg_hyper' has no attribute '{name}'")
