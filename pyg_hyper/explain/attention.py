"""Attention weights as the explanation of chosen nodes."""

from typing import Any

import torch
from torch import Tensor
from torch_geometric.explain import AttentionExplainer

from pyg_hyper.nn import HyperMessagePassing


class HyperAttentionExplainer(AttentionExplainer):
    """PyG's ``AttentionExplainer``, with an ``index`` that is right for hypergraphs.

    Given an ``index``, PyG's own keeps the part of the mask near those nodes, but searches as if
    hyperedge ids were nodes. This one keeps the hyperedges that the nodes' outputs depend on.
    """

    @staticmethod
    def _get_hard_masks(
        model: torch.nn.Module, node_index: Any, edge_index: Tensor, num_nodes: int
    ) -> tuple[Tensor | None, Tensor | None]:
        if node_index is None:
            return None, None
        nodes, edges = edge_index
        near = torch.zeros(num_nodes, dtype=torch.bool, device=nodes.device)
        near[node_index] = True
        used = torch.zeros_like(nodes, dtype=torch.bool)
        layers = (m for m in model.modules() if isinstance(m, HyperMessagePassing))
        for _ in range(sum(layer.num_hops for layer in layers)):
            used = torch.isin(edges, edges[near[nodes]])
            near[nodes[used]] = True
        return near, used
