"""GraphSAGE, carried to hypergraphs."""

import torch
from torch import Tensor
from torch_geometric.nn.inits import reset

from pyg_hyper.nn.conv.all_set_conv import Pool
from pyg_hyper.nn.conv.base import HyperMessagePassing, States
from pyg_hyper.nn.dense import Linear, is_plain, unit_rows
from pyg_hyper.ops.features import sparsify
from pyg_hyper.ops.linear import linear
from pyg_hyper.ops.operators import check_copies, counts, degrees, others
from pyg_hyper.ops.primitives import segment_sum
from pyg_hyper.ops.reduce import second_largest
from pyg_hyper.structure import Hypergraph
from pyg_hyper.structure.checks import as_dense, check_choice
from pyg_hyper.structure.outside import SHARED


class HyperGraphSAGEConv(HyperMessagePassing):
    r"""The layer of GraphSAGE (Hamilton et al., NeurIPS 2017), :math:`x_v W_1 + m_v W_2 + b`.

    :math:`m_v` is the mean or the maximum, over the hyperedges of ``v``, of that of their *other*
    members. On a graph this equals PyG's ``SAGEConv``, whose state dict it loads. To a maximum,
    weights only say what is there.

    Args:
        in_channels: The width of the input, or -1 to take it from the first call.
        out_channels: The width of the output.
        aggr: "mean" or "max".
        project: Put neighbours through a linear map and a ReLU first, as the paper's max does.
        normalize: Scale each output to length 1.
        bias: Whether to learn :math:`b`.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        *,
        aggr: str = "mean",
        project: bool = False,
        normalize: bool = False,
        bias: bool = True,
    ) -> None:
        super().__init__()
        if project and in_channels < 1:
            raise ValueError("'project' needs 'in_channels'")
        self.in_channels, self.out_channels, self.normalize = in_channels, out_channels, normalize
        self.largest = check_choice("aggr", aggr, ("mean", "max")) == "max"
        self.lin = Linear(in_channels, in_channels) if project else None
        self.lin_l = Linear(in_channels, out_channels, bias)
        self.lin_r = Linear(in_channels, out_channels, False)

    def reset_parameters(self) -> None:
        """Draw the parameters anew."""
        for part in (self.lin, self.lin_l, self.lin_r):
            reset(part)

    def convolve(self, x: Tensor, graph: Hypergraph) -> States:
        source = as_dense(self._source(x))
        if self.largest:
            nodes, edges = self._maximum(source, graph)
        else:
            nodes, edges, _ = self.operate(source, graph, others(graph, "mean", x.dtype))
        return States(self._finish(self.lin_l(nodes), x), edges)

    def convolve_nodes(self, x: Tensor, graph: Hypergraph, **initial: Tensor) -> Tensor:
        lin, x = self.lin_l, sparsify(x)
        stock = type(self).convolve is HyperGraphSAGEConv.convolve and self.may_rearrange()
        if self.largest or not (stock and is_plain(lin, Linear)) or x.size(1) < self.out_channels:
            return self.convolve(x, graph, **initial).nodes
        # A mean commutes with the linear map, and costs less at the narrower width.
        out = others(graph, "mean", x.dtype)(linear(self._source(x), lin.weight), graph.incidence)
        return self._finish(out if lin.bias is None else out.add_(lin.bias), x)

    def _source(self, x: Tensor) -> Tensor:
        return x if self.lin is None else self.lin(x).relu()

    def _finish(self, neighbours: Tensor, x: Tensor) -> Tensor:
        out = neighbours + self.lin_r(x)
        return unit_rows(out) if self.normalize else out

    def _maximum(self, x: Tensor, graph: Hypergraph) -> tuple[Tensor, Tensor]:
        """A node that nothing exceeds leads all its hyperedges, and takes their second largest."""
        check_copies(graph)
        incidence, copies = graph.incidence, graph.incidence_weight
        present = None if copies is None else (copies > 0).to(copies.dtype)
        dead = segment_sum(counts(graph, x.dtype), incidence) <= 1
        dead = dead if graph.hyperedge_weight is None else dead | (graph.hyperedge_weight == 0)
        edges = Pool(self, incidence, present, "to_edges")(x, "max")
        both = torch.stack([edges, second_largest(x, copies, incidence)], 1)
        both = both.masked_fill(dead[:, None, None], torch.finfo(x.dtype).min)
        first, second = Pool(self, incidence.t(), present, "to_nodes")(both, "max").unbind(1)
        alone = degrees(SHARED, graph, x.dtype)[0] == 0
        return torch.where(first <= x, second, first).masked_fill(alone[:, None], 0), edges
