"""The mean and the variance of each row. torch's own gradient of them makes eight passes."""

from typing import Any

import torch
from torch import Tensor

from pyg_hyper.ops.autograd import Rule, apply
from pyg_hyper.structure.checks import working_dtype


def row_moments(x: Tensor) -> Tensor:
    """``[rows, 2]``, in at least float32."""
    return apply(_Moments, x.to(working_dtype(x.dtype)))


class _Moments(Rule):
    @staticmethod
    def forward(x: Tensor) -> Tensor:
        mean = x.mean(1)
        squares = torch.linalg.vector_norm(x - mean[:, None], dim=1).square()
        return torch.stack([mean, squares / x.size(1)], 1)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.save_for_backward(inputs[0], output)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        x, moments = ctx.saved_tensors
        grad = grad / x.size(1)
        slope = 2 * grad[:, 1:]
        return (x * slope).add_(grad[:, :1] - slope * moments[:, :1])
