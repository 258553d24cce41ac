"""Four sparse primitives. The gradient of each is one of the others, to any order.

All go from the nodes of an :class:`Incidence` to its hyperedges; ``incidence.t()`` turns them
round. They trust their input. With very few incidences they gather and scatter instead: that
needs no sort, and torch differentiates it without returning to Python.
"""

from typing import Any

from torch import Tensor

from pyg_hyper.ops import torch_backend as backend
from pyg_hyper.ops.autograd import Rule
from pyg_hyper.structure import Incidence, csr


def spmm(x: Tensor, weight: Tensor | None, incidence: Incidence) -> Tensor:
    """``out[e] = sum of weight[i] * x[v]`` over the incidences ``i = (v, e)``.

    ``weight`` is ``[nnz]``, or ``[nnz, heads]`` for ``x`` of shape ``[N, heads, C]``.
    """
    if not _is_tiny(incidence, x):
        return _SpMM.run(x, weight, incidence)
    messages = x.index_select(0, incidence.by_node.ids)
    return _scatter(messages if weight is None else messages * align(weight, x), incidence)


def lift(values: Tensor, incidence: Incidence) -> Tensor:
    """Copy each hyperedge's row of ``values`` to its incidences."""
    if _is_tiny(incidence, values):
        return values.index_select(0, incidence.by_edge.ids)
    return _Lift.run(values, incidence)


def segment_sum(values: Tensor, incidence: Incidence) -> Tensor:
    """Sum per-incidence ``values`` within each hyperedge."""
    if _is_tiny(incidence, values):
        return _scatter(values, incidence)
    return _SegmentSum.run(values, incidence)


def align(weight: Tensor, like: Tensor) -> Tensor:
    """``weight`` with trailing dimensions of size 1, to broadcast against ``like``."""
    for _ in range(like.dim() - weight.dim()):
        weight = weight.unsqueeze(-1)
    return weight


def _is_tiny(incidence: Incidence, x: Tensor) -> bool:
    return incidence.by_edge.num_entries <= csr.FEW and x.is_cpu and x.dtype.itemsize >= 4


def _scatter(values: Tensor, incidence: Incidence) -> Tensor:
    rows = incidence.by_edge
    return values.new_zeros((rows.num_rows, *values.shape[1:])).index_add_(0, rows.ids, values)


class _SpMM(Rule):
    @staticmethod
    def forward(x: Tensor, weight: Tensor | None, incidence: Incidence) -> Tensor:
        return backend.spmm(x, weight, incidence.by_edge)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        x, weight, ctx.incidence = inputs
        ctx.save_for_backward(x if ctx.needs_input_grad[1] else None, weight)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        grad_x = grad_weight = None
        grad = grad.contiguous()
        if ctx.needs_input_grad[0]:
            grad_x = spmm(grad, weight, ctx.incidence.t())
        if ctx.needs_input_grad[1]:
            heads = weight.size(1) if weight.dim() == 2 else None
            grad_weight = _SDDMM.run(x, grad, heads, ctx.incidence)
        return grad_x, grad_weight, None


class _SDDMM(Rule):
    """``out[i] = x[v] . y[e]`` for each incidence ``i = (v, e)``."""

    @staticmethod
    def forward(x: Tensor, y: Tensor, heads: int | None, incidence: Incidence) -> Tensor:
        return backend.sddmm(x, y, heads, incidence.by_edge)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        x, y, _, ctx.incidence = inputs
        ctx.save_for_backward(x, y)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, y = ctx.saved_tensors
        grad_x = spmm(y, grad, ctx.incidence.t()) if ctx.needs_input_grad[0] else None
        grad_y = spmm(x, grad, ctx.incidence) if ctx.needs_input_grad[1] else None
        return grad_x, grad_y, None, None


class _Lift(Rule):
    @staticmethod
    def forward(values: Tensor, incidence: Incidence) -> Tensor:
        return backend.lift(values, incidence.by_edge)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.incidence = inputs[1]

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return segment_sum(grad, ctx.incidence), None


class _SegmentSum(_Lift):
    @staticmethod
    def forward(values: Tensor, incidence: Incidence) -> Tensor:
        return backend.segment_sum(values, incidence.by_edge)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return lift(grad, ctx.incidence), None
