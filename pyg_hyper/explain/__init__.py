"""Help for PyG's explainers, whose ``edge_mask`` has one entry per incidence."""

from pyg_hyper.explain.attention import HyperAttentionExplainer
from pyg_hyper.explain.scores import hyperedge_scores

__all__ = ["HyperAttentionExplainer", "hyperedge_scores"]
