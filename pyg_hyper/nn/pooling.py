"""Topology-aware pooling."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch_geometric.nn.inits import glorot
from torch_geometric.utils import softmax

from pyg_hyper.data.select import places_in_group, positions
from pyg_hyper.nn.dense import Linear
from pyg_hyper.ops.coefficients import divisor
from pyg_hyper.ops.operators import counts, degrees, others
from pyg_hyper.ops.primitives import lift, segment_sum
from pyg_hyper.structure import Hypergraph, Incidence
from pyg_hyper.structure.checks import (
    as_dense,
    check_count,
    check_finite,
    check_rows,
    working_dtype,
)
from pyg_hyper.structure.outside import SHARED


class Pooled(NamedTuple):
    """A smaller hypergraph, and where it came from."""

    x: Tensor
    incidence: Incidence
    hyperedge_weight: Tensor | None
    incidence_weight: Tensor | None
    batch: Tensor
    #: The old numbers of the nodes and hyperedges that stay, in their old order.
    perm: Tensor
    hyperedge_perm: Tensor
    #: The score of every old node.
    score: Tensor


class TAPooling(torch.nn.Module):
    r"""The pooling of "Topology-Aware Graph Pooling Networks" (Gao et al., TPAMI 2021).

    With :math:`A` the adjacency of :func:`~pyg_hyper.ops.leave_one_out` and :math:`d` its row sums,
    each of a hypergraph's :math:`n` nodes gets a local and a global vote:

    .. math::
        s^l = \mathrm{softmax}_v \frac{x_v W \cdot (A X)_v}{n\, d_v}, \qquad
        s^g = \mathrm{softmax}_v \frac{((A X)_v + x_v) \cdot p}{d_v + 1}

    The nodes with the highest :math:`s^l + s^g + \lambda d / n` stay, ties going by index, and so
    do the hyperedges that keep two members. Features are scaled by :math:`n (s^l + s^g) / 2`, which
    has mean 1 and gives :math:`W` and :math:`p` their gradient. The formulas are our reading of the
    paper's steps; the scaling is ours. It is not exportable.

    Args:
        in_channels: The width of the features.
        ratio: The share of each hypergraph's nodes to keep, rounded up.
        connectivity: :math:`\lambda`.
        include_self: Count a node among its neighbours in the local vote too.
    """

    def __init__(
        self,
        in_channels: int,
        ratio: float = 0.5,
        *,
        connectivity: float = 0.1,
        include_self: bool = False,
    ) -> None:
        super().__init__()
        if not 0 < ratio <= 1:
            raise ValueError(f"'ratio' must be above 0 and at most 1 (got {ratio})")
        self.in_channels, self.ratio = check_count("in_channels", in_channels, 1), ratio
        self.connectivity = check_finite("connectivity", connectivity)
        self.include_self = include_self
        self.lin = Linear(in_channels, in_channels, False, "glorot")
        self.projection = torch.nn.Parameter(torch.empty(in_channels, 1))
        glorot(self.projection)

    def reset_parameters(self) -> None:
        """Draw the parameters anew."""
        self.lin.reset_parameters()
        glorot(self.projection)

    def forward(
        self,
        x: Tensor,
        hyperedge_index: Any,
        hyperedge_weight: Tensor | None = None,
        *,
        incidence_weight: Tensor | None = None,
        batch: Tensor | None = None,
    ) -> Pooled:
        """Pool ``x [N, F]``, within each hypergraph of ``batch``."""
        graph = Hypergraph.resolve(
            x, hyperedge_index, hyperedge_weight, None, None, incidence_weight
        )
        if x.dim() != 2:
            raise ValueError("'x' must have shape [N, F]; give several hypergraphs by 'batch'")
        batch = torch.zeros(len(x), dtype=torch.long, device=x.device) if batch is None else batch
        check_rows("batch", batch, len(x), "node", x.device)
        x, dtype, sizes = as_dense(x), working_dtype(x.dtype), batch.bincount()
        n, degree = sizes[batch].to(dtype), degrees(SHARED, graph, dtype)[0]

        query, around = self.lin(x), others(graph, "sum", dtype)(x, graph.incidence)
        closed = around + x
        local = (query * (closed if self.include_self else around)).sum(1, dtype=dtype)
        local = local / (n * divisor(degree + self.include_self))
        overall = (closed @ self.projection)[:, 0] / (degree + 1)
        votes = softmax(torch.stack([local, overall], 1), batch, num_nodes=len(sizes)).sum(1)
        score = votes + self.connectivity * degree / n

        order = score.detach().argsort(descending=True, stable=True)
        limit = self.ratio * sizes.double() - 1e-9
        perm = order[places_in_group(batch[order]) < limit[batch[order]]].sort().values
        gate = (n / 2 * votes)[perm, None].to(x.dtype)
        incidence, weight, copies, edges = _restrict(graph, perm, dtype)
        x = x.index_select(0, perm) * gate
        return Pooled(x, incidence, weight, copies, batch[perm], perm, edges, score)

    def extra_repr(self) -> str:
        return f"{self.in_channels}, ratio={self.ratio}"


def _restrict(
    graph: Hypergraph, nodes: Tensor, dtype: torch.dtype
) -> tuple[Incidence, Tensor | None, Tensor | None, Tensor]:
    """The structure and weights on ``nodes``, and the hyperedges that keep two members."""
    incidence, weight, _, copies, _ = graph
    members = lift(positions(nodes, incidence.num_nodes), incidence.t())
    alive = segment_sum(counts(graph, dtype).detach() * (members >= 0), incidence) > 1
    edges = (alive if weight is None else alive & (weight > 0)).nonzero().squeeze(1)
    index = torch.stack([members, lift(positions(edges, incidence.num_edges), incidence)])
    kept = torch.minimum(*index) >= 0
    return (
        Incidence.trusted(index[:, kept], len(nodes), len(edges)),
        None if weight is None else weight[edges],
        None if copies is None else copies[kept],
        edges,
    )
