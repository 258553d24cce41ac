"""The sparse primitives. The gradient of each is made of the others, to any order.

All go from the nodes of an :class:`Incidence` to its hyperedges; ``incidence.t()`` turns them
round. They trust their input. With very few incidences on a CPU they use torch's own ops instead:
those need no sort, and torch differentiates them without returning to Python.
"""

from typing import Any

import torch
from torch import Tensor

from pyg_hyper.ops.autograd import Rule, apply
from pyg_hyper.ops.backends import backend_for, forced_backend
from pyg_hyper.structure import Incidence, csr
from pyg_hyper.structure.checks import working_dtype
from pyg_hyper.structure.traced import traceable


def align(weight: Tensor, like: Tensor) -> Tensor:
    """``weight`` with trailing dimensions of size 1, to broadcast against ``like``."""
    for _ in range(like.dim() - weight.dim()):
        weight = weight.unsqueeze(-1)
    return weight


def is_tiny(incidence: Incidence, x: Tensor) -> bool:
    """Whether plain torch ops cost less than a kernel."""
    return (
        incidence.num_incidences <= csr.FEW
        and x.is_cpu
        and x.dtype.itemsize >= 4
        and forced_backend() != "triton"
    )


def is_void(incidence: Incidence, x: Tensor) -> bool:
    """Whether there is nothing for a kernel to do."""
    return incidence.num_incidences == 0 or x.numel() == 0


def per_edge(x: Tensor, *rest: Any) -> Tensor:
    """Zeros like ``x``, with a row for each hyperedge of the last argument."""
    return x.new_zeros((rest[-1].num_edges, *x.shape[1:]))


def _per_incidence(x: Tensor, incidence: Incidence) -> Tensor:
    return x.new_empty((incidence.num_incidences, *x.shape[1:]))


def _per_head(x: Tensor, y: Tensor, heads: int, incidence: Incidence) -> Tensor:
    return x.new_zeros((incidence.num_incidences, heads), dtype=working_dtype(x.dtype))


def count_heads(weight: Tensor | None) -> int:
    """The number of columns of a per-incidence weight."""
    return 1 if weight is None or weight.dim() == 1 else weight.size(1)


class _SpMM(Rule):
    @staticmethod
    def forward(x: Tensor, weight: Tensor | None, incidence: Incidence) -> Tensor:
        if is_void(incidence, x):
            return per_edge(x, incidence)
        rows = incidence.by_edge
        return backend_for(x, rows, count_heads(weight)).spmm(x, weight, rows)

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
            grad_weight = sddmm(x, grad, count_heads(weight), ctx.incidence).view(weight.shape)
        return grad_x, grad_weight, None


class _SDDMM(Rule):
    @staticmethod
    def forward(x: Tensor, y: Tensor, heads: int, incidence: Incidence) -> Tensor:
        if is_void(incidence, x):
            return _per_head(x, y, heads, incidence)
        return backend_for(x, incidence.by_edge, heads).sddmm(x, y, heads, incidence.by_edge)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        x, y, _, ctx.incidence = inputs
        ctx.save_for_backward(x, y)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (x, y), grad = ctx.saved_tensors, grad.squeeze(1)
        grad_x = spmm(y, grad, ctx.incidence.t()) if ctx.needs_input_grad[0] else None
        grad_y = spmm(x, grad, ctx.incidence) if ctx.needs_input_grad[1] else None
        return grad_x, grad_y, None, None


class _Lift(Rule):
    @staticmethod
    def forward(values: Tensor, incidence: Incidence) -> Tensor:
        return values.index_select(0, incidence.by_edge.ids)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.incidence = inputs[1]

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return segment_sum(grad, ctx.incidence), None


class _SegmentSum(_Lift):
    @staticmethod
    def forward(values: Tensor, incidence: Incidence) -> Tensor:
        if is_void(incidence, values):
            return per_edge(values, incidence)
        return backend_for(values, incidence.by_edge).segment_sum(values, incidence.by_edge)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return lift(grad, ctx.incidence), None


@traceable("spmm", "Tensor x, Tensor? weight", per_edge, rule=_SpMM)
def spmm(x: Tensor, weight: Tensor | None, incidence: Incidence) -> Tensor:
    """``out[e] = sum of weight[i] * x[v]`` over the incidences ``i = (v, e)``.

    ``weight`` is ``[nnz]``, or ``[nnz, heads]`` for ``x`` of shape ``[N, heads, C]``.
    """
    if not is_tiny(incidence, x):
        return apply(_SpMM, x, weight, incidence)
    if weight is not None and _is_plain_product(x, weight):
        rows, values = incidence.by_edge, weight.to(x.dtype, copy=True)
        pairs = rows.memo("pairs", lambda: torch.stack([rows.ids, rows.others]))
        shape = rows.num_rows, rows.num_cols
        return torch.mm(torch.sparse_coo_tensor(pairs, values, shape, check_invariants=False), x)
    messages = x.index_select(0, incidence.by_node.ids)
    return _scatter(messages if weight is None else messages * align(weight, x), incidence)


def _is_plain_product(x: Tensor, weight: Tensor) -> bool:
    """Whether torch's product with an unsorted sparse matrix will do. It forms no messages."""
    return (
        x.dim() == 2
        and x.size(1) >= 16
        and weight.dim() == 1
        and not weight.requires_grad
        and not torch.is_autocast_enabled("cpu")
        and not torch._C._are_functorch_transforms_active()
    )


@traceable("sddmm", "Tensor x, Tensor y, int heads", _per_head, rule=_SDDMM)
def sddmm(x: Tensor, y: Tensor, heads: int, incidence: Incidence) -> Tensor:
    """``out[i, h] = x[v, h] . y[e, h]`` for each incidence ``i = (v, e)``."""
    return apply(_SDDMM, x, y, heads, incidence)


@traceable("lift", "Tensor values", _per_incidence, rule=_Lift)
def lift(values: Tensor, incidence: Incidence) -> Tensor:
    """Copy each hyperedge's row of ``values`` to its incidences."""
    if is_tiny(incidence, values):
        return _Lift.forward(values, incidence)
    return apply(_Lift, values, incidence)


@traceable("segment_sum", "Tensor values", per_edge, rule=_SegmentSum)
def segment_sum(values: Tensor, incidence: Incidence) -> Tensor:
    """Sum per-incidence ``values`` within each hyperedge."""
    if is_tiny(incidence, values):
        return _scatter(values, incidence)
    return apply(_SegmentSum, values, incidence)


def _scatter(values: Tensor, incidence: Incidence) -> Tensor:
    return per_edge(values, incidence).index_add_(0, incidence.by_edge.ids, values)
