"""The base class of every layer."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

from pyg_hyper.nn.conv.propagation import Propagation
from pyg_hyper.ops.coefficients import product
from pyg_hyper.ops.operators import Operator
from pyg_hyper.ops.primitives import align, lift, segment_sum
from pyg_hyper.structure import Hypergraph
from pyg_hyper.structure.checks import as_dense, check_features

_REMEDIES = {
    "hyperedge_weight": "; weigh members with 'incidence_weight', for example "
    "hyperedge_weight[hyperedge_index[1]]",
    "hyperedge_attr": "; only attention reads it",
    "hyperedge_group": "; only adaptive fusion reads it",
}


class States(NamedTuple):
    """Everything that one layer computes."""

    #: What calling the layer returns, ``[N, *]``.
    nodes: Tensor
    #: The result of the first stage, ``[M, *]``.
    hyperedges: Tensor
    #: ``[nnz, heads]`` in the order of the index, or a pair if each stage has its own.
    attention: Tensor | tuple[Tensor, Tensor] | None = None


def reject_unused(owner: Any, graph: Hypergraph) -> None:
    """Refuse the per-hyperedge inputs that are not among ``owner.uses``."""
    for name, remedy in _REMEDIES.items():
        if getattr(graph, name) is not None and name not in owner.uses:
            raise ValueError(f"This {type(owner).__name__} does not use '{name}'{remedy}")


def to_rows(x: Tensor, explain: bool | None) -> Tensor:
    """Features as one matrix, to go with what ``Hypergraph.resolve`` gave for them."""
    if x.dim() == 2:
        return x
    if explain or x.size(0) == 0:
        raise ValueError(
            "An 'x' of shape [batch, N, F] needs a batch of one or more, and no explainer"
        )
    return x.flatten(0, 1)


def from_rows(out: Tensor, x: Tensor) -> Tensor:
    """A result with the batch dimension of ``x``, if it has one, and in the autocast type."""
    if torch.is_autocast_enabled(out.device.type) and out.dtype != torch.float64:
        out = out.to(torch.get_autocast_dtype(out.device.type))
    return out if x.dim() == 2 else out.unflatten(0, (x.size(0), out.size(0) // x.size(0)))


class HyperMessagePassing(Propagation):
    r"""Message passing in two stages: nodes to hyperedges, then hyperedges to nodes.

    This is the general form of HGNN+ (Gao et al., TPAMI 2022), with a message and an update for
    each stage. As it stands the layer aggregates twice. A subclass overrides ``message`` and
    ``update``, which may ask for ``stage`` (``"to_edges"`` or ``"to_nodes"``), or ``convolve``.

    Args:
        aggr: The aggregation of both stages, in any form that PyG takes. Sum, mean, max and min
            are fused.
        aggr_kwargs: Arguments for an aggregation that is given by name.

    Example:
        >>> index = torch.tensor([[0, 1, 1, 2], [0, 0, 1, 1]])
        >>> HyperMessagePassing("mean")(torch.tensor([[1.0], [2.0], [4.0]]), index).T
        tensor([[1.5000, 2.2500, 3.0000]])
    """

    #: The node-to-node steps that an output depends on.
    num_hops = 1
    #: The per-hyperedge inputs that the layer reads, and ``x0``. It refuses the others.
    uses: tuple[str, ...] = ("hyperedge_weight",)

    def forward(
        self,
        x: Tensor,
        hyperedge_index: Any,
        hyperedge_weight: Tensor | None = None,
        hyperedge_attr: Tensor | None = None,
        num_edges: int | None = None,
        incidence_weight: Tensor | None = None,
        *,
        hyperedge_group: Tensor | None = None,
        x0: Tensor | None = None,
    ) -> Tensor:
        """New features for the ``N`` nodes.

        Args:
            x: Node features ``[N, F]``, dense or sparse, or dense ``[batch, N, F]``.
            hyperedge_index: A ``[2, nnz]`` tensor of node ids over hyperedge ids, an
                ``EdgeIndex``, an ``Incidence``, or a sparse ``N x M`` matrix whose values are
                incidence weights.
            hyperedge_weight: ``[M]`` weights. 0 deletes a hyperedge.
            hyperedge_attr: ``[M, F]`` hyperedge features, or ``[batch, M, F]``.
            num_edges: ``M``. (default: from a per-hyperedge argument, else the largest id)
            incidence_weight: ``[nnz]`` weights, in the order of the index.
            hyperedge_group: ``[M]`` group numbers, for adaptive fusion.
            x0: The initial features, for a layer that returns to them. (default: ``x``)
        """
        graph = Hypergraph.resolve(
            x, hyperedge_index, hyperedge_weight, hyperedge_attr, num_edges, incidence_weight,
            hyperedge_group,
        )  # fmt: skip
        reject_unused(self, graph)
        out = self.convolve_nodes(to_rows(x, self.explain), graph, **self._initial(x, x0))
        return from_rows(out, x)

    def states(
        self, x: Tensor, hyperedge_index: Any, *args: Any, x0: Tensor | None = None, **kwargs: Any
    ) -> States:
        """Like calling the layer, but gives hyperedge embeddings and attention weights too."""
        graph = Hypergraph.resolve(x, hyperedge_index, *args, **kwargs)
        reject_unused(self, graph)
        states = self.convolve(to_rows(x, self.explain), graph, **self._initial(x, x0))
        return tree_map_only(Tensor, lambda out: from_rows(out, x), states)

    def _initial(self, x: Tensor, x0: Tensor | None) -> dict[str, Tensor]:
        if x0 is None:
            return {}
        if "x0" not in self.uses:
            raise ValueError(f"This {type(self).__name__} does not use 'x0'")
        check_features("x0", x0)
        if x0.shape[:-1] != x.shape[:-1]:
            raise ValueError(f"'x0' must have the rows of 'x' (got shape {list(x0.shape)})")
        return {"x0": to_rows(x0, self.explain)}

    def convolve(self, x: Tensor, graph: Hypergraph) -> States:
        """The layer's equation, on checked input."""
        weight = graph.hyperedge_weight
        weight = None if weight is None else lift(weight, graph.incidence)
        to_edges = graph.incidence_weight
        return self.two_stages(as_dense(x), graph, to_edges, product(to_edges, weight))

    def convolve_nodes(self, x: Tensor, graph: Hypergraph, **initial: Tensor) -> Tensor:
        """The nodes of ``convolve``. Override it if they alone can be had for less."""
        return self.convolve(x, graph, **initial).nodes

    def two_stages(
        self,
        x: Tensor,
        graph: Hypergraph,
        to_edges: Tensor | None,
        to_nodes: Tensor | None,
        **kwargs: Any,
    ) -> States:
        """Propagate to the hyperedges and back, with these per-incidence weights."""
        incidence = graph.incidence
        edges = self.propagate(
            incidence, x=(x, graph.hyperedge_attr), weight=to_edges, stage="to_edges", **kwargs
        )
        nodes = self.propagate(
            incidence.t(), x=(edges, x), weight=to_nodes, stage="to_nodes", **kwargs
        )
        return States(nodes, edges)

    def operate(self, x: Tensor, graph: Hypergraph, operator: Operator) -> States:
        """Apply a linear propagation, through ``two_stages``."""
        if self.explain and operator.echo is not None:
            # A masked node hears less of itself, so less must be taken off.
            lost = 1 - self.explainer_mask(graph.incidence.num_incidences).square()
            excess = segment_sum(operator.echo * align(lost, operator.echo), graph.incidence.t())
            operator = operator._replace(diagonal=operator.diagonal + excess)
        wide = operator.widen(x)
        nodes, edges, _ = self.two_stages(wide, graph, operator.to_edges, operator.to_nodes)
        nodes = operator.add_diagonal(nodes, wide, inplace=self.may_rearrange())
        return States(nodes.to(x.dtype), edges.to(x.dtype))

    def __repr__(self) -> str:
        if hasattr(self, "channels"):
            return f"{type(self).__name__}({self.channels})"
        return super().__repr__()
