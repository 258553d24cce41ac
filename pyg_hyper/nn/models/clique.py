"""PyG's graph networks on the clique expansion, called like any other model.

The expansion is symmetric, whereas AllSet's code stores each pair one way, so results differ from
its published ones. Our kernels aggregate, so only CEGAT holds a tensor of edges x channels.
"""

from functools import partial
from typing import Any

import torch
import torch_geometric.nn as pyg
from torch import Tensor

from pyg_hyper.nn.conv.propagation import kernel_name
from pyg_hyper.nn.dense import Linear
from pyg_hyper.nn.models.base import BasicHyperGNN
from pyg_hyper.nn.models.hcha import MultiHeadStack
from pyg_hyper.ops.reduce import reduce_members
from pyg_hyper.structure import Hypergraph, Incidence, as_incidence
from pyg_hyper.structure.checks import as_dense, working_dtype


def _propagate(
    reduce: str, edge_index: Tensor, x: Any, edge_weight: Tensor | None = None, size: None = None
) -> Tensor:
    """PyG's ``propagate``, for a layer whose message is the weighted source."""
    x = x if isinstance(x, Tensor) else x[0]
    weight = None if edge_weight is None else edge_weight.to(working_dtype(x.dtype))
    return reduce_members(x, weight, as_incidence(edge_index, len(x), len(x)), reduce)


class _OnCliques(torch.nn.Module):
    """Gives a PyG layer the clique expansion, with co-occurrence counts if it is ``weighted``."""

    explain = False

    def __init__(self, conv: Any, weighted: bool) -> None:
        super().__init__()
        self.conv, self.weighted = conv, weighted
        self.uses = ("hyperedge_weight",) if weighted else ()
        self.num_hops = 2 if isinstance(conv, pyg.GCNConv) else 1  # It needs neighbours' degrees.
        reduce = None if isinstance(conv, pyg.GATConv) else kernel_name(conv.aggr_module)
        if reduce == "sum" or (reduce and not weighted):  # Our weighted mean is not PyG's.
            conv.propagate = partial(_propagate, reduce)

    @torch.compiler.disable
    def forward(self, x: Tensor, incidence: Incidence, *args: Any, **kwargs: Any) -> Tensor:
        from pyg_hyper.construct.cliques import clique_edges

        graph = Hypergraph.resolve(x, incidence, *args, **kwargs)
        weights = graph.hyperedge_weight, graph.incidence_weight
        if any(weight is not None and weight.requires_grad for weight in weights):
            raise ValueError("The clique expansion passes no gradient to weights; detach them")
        if weights[0] is None and weights[1] is None:
            edges = incidence.by_edge.memo(
                "cliques", lambda: clique_edges(incidence, None, None, "sum")
            )
        else:
            edges = clique_edges(incidence, *weights, "sum")
        edge_index, weight = edges
        assert weight is not None
        x = x if isinstance(self.conv, pyg.GCNConv) else as_dense(x)
        return self.conv(x, edge_index, *[weight.to(x.dtype)] * self.weighted)


class _Clique(BasicHyperGNN):
    sees_self_loops = False


class CEGCN(_Clique):
    """PyG's ``GCNConv`` on the clique expansion, with the arguments of :class:`BasicHyperGNN`."""

    def init_conv(self, in_channels: int, out_channels: int, **kwargs: Any) -> _OnCliques:
        conv = pyg.GCNConv(in_channels, out_channels, **kwargs)
        conv.lin = Linear(in_channels, out_channels, False, "glorot")  # It takes sparse features.
        return _OnCliques(conv, True)


class CEGraphConv(_Clique):
    """Like :class:`CEGCN`, with ``GraphConv``."""

    def init_conv(self, in_channels: int, out_channels: int, **kwargs: Any) -> _OnCliques:
        return _OnCliques(pyg.GraphConv(in_channels, out_channels, **kwargs), True)


class CEGraphSAGE(_Clique):
    """Like :class:`CEGCN`, with ``SAGEConv`` and no weights."""

    def init_conv(self, in_channels: int, out_channels: int, **kwargs: Any) -> _OnCliques:
        return _OnCliques(pyg.SAGEConv(in_channels, out_channels, **kwargs), False)


class CEGIN(_Clique):
    """Like :class:`CEGCN`, with ``GINConv`` over a two-layer perceptron and no weights."""

    def init_conv(self, in_channels: int, out_channels: int, **kwargs: Any) -> _OnCliques:
        mlp = pyg.MLP([in_channels, self.hidden_channels, out_channels], norm=None)
        return _OnCliques(pyg.GINConv(mlp, **kwargs), False)


class CEGAT(MultiHeadStack, _Clique):
    """Like :class:`CEGCN`, with ``GATConv``, no weights, and the arguments of :class:`HCHA`."""

    @staticmethod
    def conv_class(*args: Any, **kwargs: Any) -> _OnCliques:
        return _OnCliques(pyg.GATConv(*args, **kwargs), False)
