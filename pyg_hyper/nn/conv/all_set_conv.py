"""AllSet's general layer: any two multiset functions."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch_geometric.nn.inits import reset
from torch_geometric.nn.resolver import activation_resolver, aggregation_resolver

from pyg_hyper.nn.conv.base import HyperMessagePassing, States
from pyg_hyper.nn.dense import Dropout, activate
from pyg_hyper.ops.primitives import lift
from pyg_hyper.ops.softmax import softmax, softmax_sum
from pyg_hyper.structure import Hypergraph, Incidence
from pyg_hyper.structure.checks import as_dense, working_dtype


class Pool:
    """Turns one row per member into one row per set. A :class:`SetFunction` is given one."""

    def __init__(
        self, conv: HyperMessagePassing, incidence: Incidence, weight: Tensor | None, stage: str
    ) -> None:
        self._conv, self._incidence, self._weight, self._stage = conv, incidence, weight, stage
        #: Whether nobody else sees the results, so that they may be changed in place.
        self.is_private = conv.may_rearrange()
        self._score: Tensor | None = None

    def attention(self) -> Tensor | None:
        """The weights of the latest ``attend``."""
        return None if self._score is None else softmax(self._score, self._incidence, self._weight)

    def __call__(self, x: Tensor, aggr: Any = "sum") -> Tensor:
        """Reduce each set with ``aggr``: a name, or a PyG ``Aggregation``."""
        return self._propagate(x, weight=self._weight, aggregation=aggr)

    def attend(self, x: Tensor, score: Tensor) -> Tensor:
        """Average ``x [rows, heads, C]`` in each set by the softmax of ``score [rows, heads]``."""
        self._score = lift(score.to(working_dtype(x.dtype)), self._incidence.t())
        if self.is_private:
            return softmax_sum(x, self._score, self._incidence, self._weight)
        alpha = self.attention()
        return self._propagate(x, weight=alpha, aggregation="sum", alpha=alpha)

    def _propagate(self, x: Tensor, **kwargs: Any) -> Tensor:
        return self._conv.propagate(self._incidence, x=(x, None), stage=self._stage, **kwargs)


class SetFunction(torch.nn.Module):
    """A multiset function that works on each member once, however many sets it lies in."""

    def forward(self, x: Tensor, pool: Pool) -> Tensor:
        """One row per set, from one row per member."""
        raise NotImplementedError


class AllSetConv(HyperMessagePassing):
    r"""The framework of "You are AllSet" (Chien et al., ICLR 2022).

    .. math:: z_e = f_{V \to E}(\{x_u : u \in e\}), \qquad x'_v = f_{E \to V}(\{z_e : e \ni v\})

    Each function is a :class:`SetFunction`, a PyG ``Aggregation`` or its name, or any callable
    ``f(messages, index, dim_size=...)``. The framework defines no hyperedge weights; use
    ``incidence_weight``, which scales each member in both stages.

    Args:
        to_edges: :math:`f_{V \to E}`.
        to_nodes: :math:`f_{E \to V}`.
        act: An activation between the two.
        dropout: The dropout between the two.

    Example:
        >>> from torch_geometric.nn.aggr import SoftmaxAggregation
        >>> conv = AllSetConv("max", SoftmaxAggregation(learn=True))
        >>> conv(torch.randn(3, 8), torch.tensor([[0, 1, 1, 2], [0, 0, 1, 1]])).shape
        torch.Size([3, 8])
    """

    uses: tuple[str, ...] = ()

    def __init__(
        self,
        to_edges: Any,
        to_nodes: Any,
        *,
        act: str | Callable[[Tensor], Tensor] | None = None,
        dropout: float = 0.0,
    ) -> None:
        super().__init__("sum")
        self.to_edges = _set_function("to_edges", to_edges)
        self.to_nodes = _set_function("to_nodes", to_nodes)
        self.act = activation_resolver(act)
        self.dropout = Dropout(dropout)

    def reset_parameters(self) -> None:
        """Draw the parameters anew."""
        for part in (self.to_edges, self.to_nodes, self.act):
            reset(part)

    def convolve(self, x: Tensor, graph: Hypergraph) -> States:
        nodes, edges, *pools = self._stages(x, graph)
        first, second = (pool.attention() for pool in pools)
        if first is not None and second is not None:
            return States(nodes, edges, (first, second))
        return States(nodes, edges, second if first is None else first)

    def convolve_nodes(self, x: Tensor, graph: Hypergraph, **initial: Tensor) -> Tensor:
        stock = type(self).convolve is AllSetConv.convolve
        return (self._stages if stock else self.convolve)(x, graph, **initial)[0]

    def _stages(self, x: Tensor, graph: Hypergraph) -> tuple[Tensor, Tensor, Pool, Pool]:
        first = Pool(self, graph.incidence, graph.incidence_weight, "to_edges")
        second = Pool(self, graph.incidence.t(), graph.incidence_weight, "to_nodes")
        edges = _apply(self.to_edges, x, first)
        nodes = _apply(self.to_nodes, activate(edges, self.act, self.dropout), second)
        return nodes, edges, first, second


def _set_function(name: str, function: Any) -> Any:
    if isinstance(function, str):
        return aggregation_resolver(function)
    if not callable(function) or isinstance(function, type):
        raise TypeError(
            f"'{name}' must be a SetFunction, an Aggregation or its name (got {function!r})"
        )
    return function


def _apply(function: Any, x: Tensor, pool: Pool) -> Tensor:
    return function(x, pool) if isinstance(function, SetFunction) else pool(as_dense(x), function)
