"""HNHN."""

from torch import Tensor

from pyg_hyper.nn.conv.all_set_conv import Pool
from pyg_hyper.nn.conv.base import HyperMessagePassing, States
from pyg_hyper.nn.dense import Linear
from pyg_hyper.ops.coefficients import share
from pyg_hyper.ops.dropout import rectify
from pyg_hyper.ops.operators import counts, power, remembered, whole_degree
from pyg_hyper.ops.primitives import lift, segment_sum
from pyg_hyper.structure import Hypergraph
from pyg_hyper.structure.checks import check_finite


class HNHNConv(HyperMessagePassing):
    r"""The layer of "HNHN: Hypergraph Networks with Hyperedge Neurons" (Dong et al., 2020).

    .. math::
        z_e = \mathrm{ReLU}\Big(\mathop{\mathrm{mean}}_{v \in e}^{d_v^\beta} (x_v W_1 + b_1)\Big),
        \qquad x'_v = \mathop{\mathrm{mean}}_{e \ni v}^{|e|^\alpha} (z_e W_2 + b_2)

    Args:
        in_channels: The width of the input, or -1 to take it from the first call.
        out_channels: The width of the output.
        hidden_channels: The width of the hyperedges. (default: ``out_channels``)
        alpha: The exponent of hyperedge sizes.
        beta: The exponent of node degrees.
        bias: Whether to learn the biases.
    """

    uses = ()

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        *,
        hidden_channels: int | None = None,
        alpha: float = -1.5,
        beta: float = -0.5,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.in_channels, self.out_channels = in_channels, out_channels
        self.alpha, self.beta = check_finite("alpha", alpha), check_finite("beta", beta)
        hidden = out_channels if hidden_channels is None else hidden_channels
        self.lin_edges = Linear(in_channels, hidden, bias)
        self.lin_nodes = Linear(hidden, out_channels, bias)

    def reset_parameters(self) -> None:
        """Draw the parameters anew."""
        self.lin_edges.reset_parameters()
        self.lin_nodes.reset_parameters()

    def convolve(self, x: Tensor, graph: Hypergraph) -> States:
        incidence, dual = graph.incidence, graph.incidence.t()

        def build() -> tuple[Tensor, Tensor]:
            members = counts(graph, x.dtype)
            by_degree = lift(power(whole_degree(graph, x.dtype), self.beta), dual)
            by_size = lift(power(segment_sum(members, incidence), self.alpha), incidence)
            return share(members * by_degree, incidence), share(members * by_size, dual)

        to_edges, to_nodes = remembered(graph, ("HNHN", self.alpha, self.beta, x.dtype), build)
        first = Pool(self, incidence, to_edges, "to_edges")
        edges = rectify(first(self.lin_edges(x)), inplace=first.is_private)
        return States(Pool(self, dual, to_nodes, "to_nodes")(self.lin_nodes(edges)), edges)
