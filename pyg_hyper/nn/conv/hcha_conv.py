"""Hypergraph convolution and hypergraph attention."""

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.nn.inits import glorot

from pyg_hyper.nn.conv.base import States
from pyg_hyper.nn.conv.normalized import NormalizedConv
from pyg_hyper.nn.dense import Dropout, Linear
from pyg_hyper.ops.coefficients import divisor, normalize, product, share
from pyg_hyper.ops.linear import linear
from pyg_hyper.ops.primitives import align, lift
from pyg_hyper.ops.reduce import reduce_members
from pyg_hyper.ops.softmax import softmax
from pyg_hyper.structure import Hypergraph
from pyg_hyper.structure.checks import (
    as_dense,
    check_choice,
    check_count,
    check_like_x,
    working_dtype,
)


class HCHAConv(NormalizedConv):
    r"""The layer of "Hypergraph Convolution and Hypergraph Attention" (Bai et al., 2021).

    .. math::
        X' = D_v^{-1} H W D_e^{-1} H^\top X \Theta + b, \qquad
        H_{ve} = \mathrm{softmax}_e\, \mathrm{LeakyReLU}(a^\top [x_v \Theta \| z_e \Theta])

    :math:`z_e` is ``hyperedge_attr``, or else the mean of the members. Both degrees come from
    the attention weights, so constant features stay constant. An incidence weight counts a term
    of the softmax that many times.

    Args:
        in_channels: The width of the input, or -1 to take it from the first call.
        out_channels: The width of each head.
        use_attention: Whether to learn :math:`H`.
        normalization: ``"row"`` as above, or ``"symmetric"`` as in :class:`HGNNConv`.
        attention_mode: Take the softmax over a node's hyperedges (``"edge"``, as the paper
            does), or over a hyperedge's nodes (``"node"``). The names are PyG's.
        heads: The number of attention heads.
        concat: Concatenate the heads, or else average them.
        negative_slope: The slope of the LeakyReLU.
        dropout: The dropout of attention weights. Both stages share a mask; degrees ignore it.
        recompute_degrees: If false, take the degrees from the plain incidence, as PyG does.
        skip: Add the input to the output, through a linear map if the widths differ or the
            input's is lazy.
        bias: Whether to learn :math:`b`.
        bias_first: Add :math:`b` to :math:`X \Theta` before propagating.

    Example:
        >>> index = torch.tensor([[0, 1, 1, 2], [0, 0, 1, 1]])
        >>> states = HCHAConv(8, 16, heads=2).states(torch.randn(3, 8), index)
        >>> states.nodes.shape, states.attention.shape
        (torch.Size([3, 32]), torch.Size([4, 2]))
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        *,
        use_attention: bool = True,
        normalization: str = "row",
        attention_mode: str = "edge",
        heads: int = 1,
        concat: bool = True,
        negative_slope: float = 0.2,
        dropout: float = 0.0,
        recompute_degrees: bool = True,
        skip: bool = False,
        bias: bool = True,
        bias_first: bool = False,
    ) -> None:
        check_choice("normalization", normalization, ("row", "symmetric"))
        check_choice("attention_mode", attention_mode, ("edge", "node"))
        changed = {
            "attention_mode": attention_mode != "edge",
            "heads": check_count("heads", heads, 1) != 1,
            "negative_slope": negative_slope != 0.2,
            "dropout": dropout != 0,
            "recompute_degrees": not recompute_degrees,
        }
        if not use_attention and any(changed.values()):
            raise ValueError(f"'{max(changed, key=changed.__getitem__)}' needs use_attention=True")
        super().__init__(
            in_channels,
            out_channels,
            symmetric=normalization == "symmetric",
            bias=bias,
            bias_first=bias_first,
            heads=heads,
            concat=concat,
        )
        self.use_attention, self.attention_mode = use_attention, attention_mode
        self.heads, self.concat = heads, concat
        self.negative_slope, self.recompute_degrees = negative_slope, recompute_degrees
        self.dropout = Dropout(dropout)
        if use_attention:
            self.att = torch.nn.Parameter(torch.empty(1, heads, 2 * out_channels))
            glorot(self.att)
            self.uses, self.num_hops = (*self.uses, "hyperedge_attr"), 2
        width = heads * out_channels if concat else out_channels
        self.skip = skip
        self.lin_skip = (
            Linear(in_channels, width, False, "glorot") if skip and in_channels != width else None
        )

    def reset_parameters(self) -> None:
        super().reset_parameters()
        if self.use_attention:
            glorot(self.att)
        if self.lin_skip is not None:
            self.lin_skip.reset_parameters()

    def convolve(self, x: Tensor, graph: Hypergraph) -> States:
        states = self._attend(x, graph) if self.use_attention else super().convolve(x, graph)
        return states._replace(nodes=self._add_skip(states.nodes, x))

    def convolve_nodes(self, x: Tensor, graph: Hypergraph, **initial: Tensor) -> Tensor:
        if self.use_attention or type(self).convolve is not HCHAConv.convolve:
            return self.convolve(x, graph, **initial).nodes
        out = self.rearranged(x, graph)
        return self.convolve(x, graph).nodes if out is None else self._add_skip(out, x)

    def _add_skip(self, out: Tensor, x: Tensor) -> Tensor:
        if not self.skip:
            return out
        return out + (as_dense(x).to(out.dtype) if self.lin_skip is None else self.lin_skip(x))

    def _attend(self, x: Tensor, graph: Hypergraph) -> States:
        attr = graph.hyperedge_attr
        if attr is not None:
            check_like_x("hyperedge_attr", attr, x)
        x = self.project(x)
        stock = self.may_move_lin()
        if attr is not None and not stock:
            attr = self.project(attr)
        alpha = self._attention(x, attr, graph, fold=stock)
        to_edges, to_nodes = self._normalize(alpha, graph)
        if self.dropout.training and self.dropout.p > 0:
            keep = self.dropout(torch.ones_like(alpha))
            to_edges, to_nodes = to_edges * keep, to_nodes * keep

        shape = self.heads, self.out_channels
        graph = graph._replace(
            hyperedge_attr=None if attr is None or stock else attr.unflatten(1, shape)
        )
        both = self.two_stages(x.unflatten(1, shape), graph, to_edges, to_nodes, alpha=alpha)
        nodes, edges = (out.flatten(1) if self.concat else out.mean(1) for out in both[:2])
        return States(self.add_bias(nodes, owned=False), edges, alpha)

    def _attention(self, x: Tensor, attr: Tensor | None, graph: Hypergraph, fold: bool) -> Tensor:
        """A score is a node's term plus a hyperedge's, so only scalars go to the incidences.

        With ``fold``, ``attr`` has not been through the linear map.
        """
        incidence, dual, weight = graph.incidence, graph.incidence.t(), graph.incidence_weight
        # Two matrices [heads, heads * channels], in which each row scores one head's block.
        eye = torch.eye(self.heads, dtype=self.att.dtype, device=x.device)
        halves = self.att.view(self.heads, 2, -1).transpose(0, 1)
        att = (halves[:, None] * eye[:, :, None]).flatten(2)
        dtype = working_dtype(x.dtype)
        if attr is None:
            node_term, edge_term = linear(x, att.flatten(0, 1)).to(dtype).chunk(2, 1)
            node_term = node_term.contiguous()
            edge_term = reduce_members(edge_term, weight, incidence, "mean")
        else:
            node_att, edge_att = att.unbind()
            node_term = linear(x, node_att).to(dtype)
            edge_term = linear(attr, edge_att @ self.lin.weight if fold else edge_att).to(dtype)
        score = lift(node_term, dual).add_(lift(edge_term, incidence))
        score = F.leaky_relu(score, self.negative_slope)
        if graph.hyperedge_weight is not None:
            weight = product(weight, lift((graph.hyperedge_weight > 0).to(dtype), incidence))
        return softmax(score, dual if self.attention_mode == "edge" else incidence, weight)

    def _normalize(self, alpha: Tensor, graph: Hypergraph) -> tuple[Tensor, Tensor]:
        incidence, weight, plain = graph.incidence, graph.hyperedge_weight, graph.incidence_weight
        if not self.recompute_degrees:
            # The plain coefficients have a factor h, which alpha already holds.
            alpha = alpha if plain is None else alpha / align(divisor(plain), alpha)
            to_edges, to_nodes = self.coefficients(alpha, graph)
            return alpha * align(to_edges, alpha), alpha * align(to_nodes, alpha)
        if weight is None and self.attention_mode == "edge":
            return share(alpha, incidence), alpha  # Every node has degree 1.
        return normalize(incidence, weight, alpha, self.symmetric, alpha.dtype, learned=True)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.in_channels}, {self.out_channels}, heads={self.heads})"
