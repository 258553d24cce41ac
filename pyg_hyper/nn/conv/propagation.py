"""One stage of message passing, by a fused kernel where possible and by PyG otherwise.

This is the only file that relies on the private names of PyG's ``MessagePassing``.
"""

from typing import Any, Optional

import torch
from torch import Tensor
from torch_geometric.nn import MessagePassing, aggr
from torch_geometric.nn.resolver import aggregation_resolver

from pyg_hyper.ops.coefficients import divisor
from pyg_hyper.ops.primitives import align
from pyg_hyper.ops.reduce import reduce_members
from pyg_hyper.structure import Incidence, as_incidence
from pyg_hyper.structure.checks import working_dtype

# One bare ``MessagePassing()`` anywhere in the process replaces the method with generated code.
_generic_propagate = MessagePassing.__dict__.get("_orig_propagate", MessagePassing.propagate)

_KEYWORDS = ("x", "weight", "aggregation")
_KERNELS = {
    aggr.SumAggregation: "sum",
    aggr.MeanAggregation: "mean",
    aggr.MaxAggregation: "max",
    aggr.MinAggregation: "min",
}
_MODULES = {name: kind() for kind, name in _KERNELS.items()}


def kernel_name(aggregation: Any) -> str | None:
    """The fused reduction that computes ``aggregation``, if there is one."""
    if isinstance(aggregation, str):
        return (
            aggregation
            if aggregation in _MODULES
            else kernel_name(aggregation_resolver(aggregation))
        )
    return _KERNELS.get(type(aggregation))


class Propagation(MessagePassing):
    """A ``MessagePassing`` whose ``propagate`` runs over an :class:`Incidence`.

    ``propagate`` takes these keywords, besides any that ``message`` or ``update`` ask for:

    - ``x``: the source features, or a (source, target) pair.
    - ``weight``: a factor per incidence, and per head. ``aggregate`` applies it, so a custom
      ``message`` keeps the layer's normalisation. A mean divides by its total.
    - ``aggregation``: that of this stage, in place of the layer's.
    - ``alpha``: the attention weights, for explainers to read.
    """

    # Keeps PyG from demanding that a subclass annotate these arguments exactly as we do.
    special_args = MessagePassing.special_args | set(_KEYWORDS)

    #: Whether ``message`` and ``aggregate`` are still what ``message_and_aggregate`` computes.
    _fusable = True
    #: Whether each stage is known to be linear in ``x``.
    _linear = True

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for parent in cls.__mro__[: cls.__mro__.index(Propagation)]:
            if not {"message", "aggregate", "message_and_aggregate"}.isdisjoint(vars(parent)):
                cls._fusable = "message_and_aggregate" in vars(parent)
                break
        steps = ("propagate", "message", "aggregate", "message_and_aggregate", "update")
        cls._linear = all(getattr(cls, step) is getattr(Propagation, step) for step in steps)

    def __init__(self, aggr: Any = "sum", *, aggr_kwargs: dict[str, Any] | None = None) -> None:
        super().__init__(aggr, aggr_kwargs=aggr_kwargs, node_dim=0)
        self.fuse = self._fusable

    def _set_jittable_templates(self, raise_on_error: bool = False) -> None:
        """PyG would put generated code in place of ``propagate``."""

    @property
    def explain(self) -> bool | None:
        """Whether an explainer's mask is applied to the messages."""
        return self._explain

    @explain.setter
    def explain(self, explain: bool | None) -> None:
        # PyG's setter may rebind ``propagate`` to one that knows nothing of an Incidence.
        MessagePassing.explain.fset(self, explain)
        self.__dict__.pop("propagate", None)

    def _collect(self, args: Any, *rest: Any) -> dict[str, Any]:
        return super()._collect([*args, *_KEYWORDS], *rest)

    def _fuses(self) -> bool:
        return self.fuse and not (
            self._explain
            or self._message_forward_pre_hooks
            or self._message_forward_hooks
            or self._aggregate_forward_pre_hooks
            or self._aggregate_forward_hooks
        )

    def _watched(self) -> bool:
        return bool(
            self._propagate_forward_pre_hooks
            or self._propagate_forward_hooks
            or self._message_and_aggregate_forward_pre_hooks
            or self._message_and_aggregate_forward_hooks
        )

    def may_rearrange(self) -> bool:
        """Whether the stages are the stock linear ones, and nobody sees what passes through."""
        return self._linear and self._fuses() and not self._watched()

    def propagate(self, edge_index: Any, size: Any = None, **kwargs: Any) -> Tensor:
        """Send messages from the nodes of an ``Incidence`` or raw index to its hyperedges.

        ``incidence.t()`` sends them from hyperedges to nodes.
        """
        incidence = edge_index
        if size is not None or not isinstance(edge_index, Incidence):
            sources = None if kwargs.get("x") is None else _source(kwargs["x"]).size(0)
            incidence = as_incidence(edge_index, *(size or (sources, None)))
        size = incidence.num_nodes, incidence.num_edges
        aggregation, weight = kwargs.get("aggregation"), kwargs.get("weight")
        reduce = kernel_name(self.aggr_module if aggregation is None else aggregation)
        if weight is not None and weight.dim() > 1 and reduce not in ("sum", "mean"):
            raise ValueError("A 'weight' with heads needs a sum or a mean")
        if reduce is None or not self._fuses():
            return self._scatter(incidence, size, {**dict.fromkeys(_KEYWORDS), **kwargs})
        if self._linear and not self._watched():
            return reduce_members(_source(kwargs["x"]), weight, incidence, reduce)

        for hook in self._propagate_forward_pre_hooks.values():
            inputs = incidence, size, kwargs
            incidence, size, kwargs = hook(self, inputs) or inputs
        known = {"dim_size": size[1], "size_i": size[1], "size_j": size[0], "size": size, **kwargs}
        fused = self._arguments("message_and_aggregate", known)
        for hook in self._message_and_aggregate_forward_pre_hooks.values():
            incidence, fused = hook(self, (incidence, fused)) or (incidence, fused)
        out = self.message_and_aggregate(incidence, **fused)
        for hook in self._message_and_aggregate_forward_hooks.values():
            out = _unless_none(hook(self, (incidence, fused), out), out)
        out = self.update(out, **self._arguments("update", known))
        for hook in self._propagate_forward_hooks.values():
            out = _unless_none(hook(self, (incidence, size, kwargs), out), out)
        return out

    def _scatter(self, incidence: Incidence, size: Any, kwargs: dict[str, Any]) -> Tensor:
        """PyG's own path, on the index in the caller's order."""
        if not self._message_forward_hooks:
            return _generic_propagate(self, incidence.hyperedge_index, size, **kwargs)
        self._alpha = kwargs.get("alpha")  # Where AttentionExplainer's hook looks.
        try:
            return _generic_propagate(self, incidence.hyperedge_index, size, **kwargs)
        finally:
            self._alpha = None

    def _arguments(self, method: str, known: dict[str, Any]) -> dict[str, Any]:
        return self.inspector.collect_param_data(method, known)

    # PyG's signature inspector cannot read ``Tensor | None``.
    def message_and_aggregate(
        self,
        edge_index: Incidence,
        x: Any,
        weight: Optional[Tensor] = None,  # noqa: UP045
        aggregation: Any = None,
    ) -> Tensor:
        """``message`` and ``aggregate`` in one kernel, with no tensor of messages."""
        reduce = kernel_name(self.aggr_module if aggregation is None else aggregation)
        assert reduce is not None
        return reduce_members(_source(x), weight, edge_index, reduce)

    def aggregate(
        self,
        inputs: Tensor,
        index: Tensor,
        dim_size: int,
        weight: Optional[Tensor] = None,  # noqa: UP045
        aggregation: Any = None,
    ) -> Tensor:
        """Weigh the messages and reduce them with a PyG aggregation."""
        aggr = self.aggr_module if aggregation is None else aggregation
        reduce, dtype = kernel_name(aggr), inputs.dtype
        if reduce is not None:
            inputs = inputs.to(working_dtype(dtype))
        if weight is not None:
            if reduce == "mean":
                total = divisor(_MODULES["sum"](weight, index, dim_size=dim_size, dim=0))
                weight, reduce = weight / total[index], "sum"
            inputs = inputs * align(weight, inputs).to(inputs.dtype)
            if reduce != "sum":
                kept = weight > 0
                inputs, index = inputs[kept], index[kept]
        if reduce is not None:
            return _MODULES[reduce](inputs, index, dim_size=dim_size, dim=0).to(dtype)
        # Many of PyG's aggregations need sorted input.
        index, order = index.sort(stable=True)
        aggr = aggregation_resolver(aggr) if isinstance(aggr, str) else aggr
        return aggr(inputs[order], index, dim_size=dim_size)

    def explain_message(self, inputs: Tensor, dim_size: Optional[int]) -> Tensor:  # noqa: UP045
        """Scale each message by its mask."""
        return inputs * align(self.explainer_mask(inputs.size(0)), inputs)

    def explainer_mask(self, entries: int) -> Tensor:
        """An explainer's mask. Self-loops come last and are never masked."""
        mask = self._edge_mask.sigmoid() if self._apply_sigmoid else self._edge_mask
        if mask.size(0) > entries:
            raise ValueError(
                f"The mask has {mask.size(0)} entries but there are {entries} incidences"
            )
        return torch.cat([mask, mask.new_ones(entries - mask.size(0))])


def _source(x: Any) -> Tensor:
    return x if isinstance(x, Tensor) else x[0]


def _unless_none(result: Tensor | None, default: Tensor) -> Tensor:
    return default if result is None else result
