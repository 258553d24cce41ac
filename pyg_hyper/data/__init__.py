"""A hypergraph as a PyG ``Data`` object."""

from pyg_hyper.data.hyper_data import HyperData

__all__ = ["HyperData"]
