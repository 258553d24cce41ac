"""The softmax within each hyperedge, alone and fused with a weighted sum. Trusts its input."""

import math
from typing import Any

import torch
from torch import Tensor

from pyg_hyper.ops.autograd import Rule, apply, without_gradient
from pyg_hyper.ops.backends import backend_for
from pyg_hyper.ops.backends.torch_backend import SAFE_EXPONENT
from pyg_hyper.ops.coefficients import share
from pyg_hyper.ops.primitives import (
    align,
    count_heads,
    is_void,
    lift,
    per_edge,
    sddmm,
    segment_sum,
    spmm,
)
from pyg_hyper.structure import Incidence
from pyg_hyper.structure.checks import working_dtype
from pyg_hyper.structure.traced import traceable


def softmax(score: Tensor, incidence: Incidence, weight: Tensor | None = None) -> Tensor:
    """The softmax of per-incidence scores within each hyperedge, in at least float32.

    ``weight`` counts each term that many times; 0 leaves it out.
    """
    score = score.to(working_dtype(score.dtype))
    if weight is None or not weight.requires_grad:
        return _softmax(_with_counts(score, weight), incidence)
    # A logarithm would lose the gradient of a weight of 0.
    weight = align(weight, score)
    largest = _segment_max(score.detach().masked_fill(weight == 0, -math.inf), incidence)
    # Only a term that is left out can exceed its set's maximum.
    shifted = (score - lift(largest, incidence)).clamp_max(SAFE_EXPONENT)
    return share(shifted.exp() * weight, incidence)


def softmax_sum(x: Tensor, score: Tensor, incidence: Incidence, weight: Tensor | None) -> Tensor:
    """``spmm(x, softmax(score, incidence, weight), incidence)``, without keeping the softmax."""
    score = score.to(working_dtype(x.dtype))
    if weight is None or not weight.requires_grad:
        return _softmax_spmm(x, _with_counts(score, weight), incidence)
    return spmm(x, softmax(score, incidence, weight), incidence)


def _with_counts(score: Tensor, weight: Tensor | None) -> Tensor:
    return score if weight is None else score + align(weight.log(), score)


def _score_gradient(alpha: Tensor, grad: Tensor, incidence: Incidence) -> Tensor:
    weighted = alpha * grad
    return torch.addcmul(
        weighted, alpha, lift(segment_sum(weighted, incidence), incidence), value=-1
    )


class _Softmax(Rule):
    @staticmethod
    def forward(score: Tensor, incidence: Incidence) -> Tensor:
        if is_void(incidence, score):
            return score.clone()
        rows = incidence.by_edge
        return backend_for(score, rows, count_heads(score)).softmax(score.contiguous(), rows)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.incidence = inputs[1]
        ctx.save_for_backward(output)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return _score_gradient(ctx.saved_tensors[0], grad, ctx.incidence), None


class _SoftmaxSpMM(Rule):
    @staticmethod
    def forward(x: Tensor, score: Tensor, incidence: Incidence) -> Tensor:
        if is_void(incidence, x):
            return per_edge(x, incidence)
        rows = incidence.by_edge
        return backend_for(x, rows, count_heads(score)).softmax_spmm(x, score, rows)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        x, score, ctx.incidence = inputs
        ctx.save_for_backward(x, score)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (x, score), incidence, grad = ctx.saved_tensors, ctx.incidence, grad.contiguous()
        alpha, grad_x, grad_score = _softmax(score, incidence), None, None
        if ctx.needs_input_grad[0]:
            grad_x = spmm(grad, alpha, incidence.t())
        if ctx.needs_input_grad[1]:
            grad_alpha = sddmm(x, grad, count_heads(score), incidence).view(score.shape)
            grad_score = _score_gradient(alpha, grad_alpha, incidence)
        return grad_x, grad_score, None


@traceable("softmax", "Tensor score", lambda score, _: score.new_empty(score.shape), rule=_Softmax)
def _softmax(score: Tensor, incidence: Incidence) -> Tensor:
    return apply(_Softmax, score, incidence)


@traceable("softmax_spmm", "Tensor x, Tensor score", per_edge, rule=_SoftmaxSpMM)
def _softmax_spmm(x: Tensor, score: Tensor, incidence: Incidence) -> Tensor:
    return apply(_SoftmaxSpMM, x, score, incidence)


@traceable("segment_max", "Tensor values", per_edge)
def _segment_max(values: Tensor, incidence: Incidence) -> Tensor:
    if is_void(incidence, values):
        return per_edge(values, incidence)
    rows = incidence.by_edge
    return without_gradient(
        backend_for(values, rows, count_heads(values)).segment_max, values, rows
    )
