"""Dropout. On the CPU torch's own takes longer than a hypergraph convolution."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from pyg_hyper.ops.autograd import Rule
from pyg_hyper.ops.features import entries, with_values

#: Below this many numbers torch's own dropout is the faster.
_MIN_SIZE = 4096


def dropout(x: Tensor, p: float, training: bool = True, relu: bool = False) -> Tensor:
    """Dropout of a dense or sparse ``x``, after a ReLU if ``relu``.

    The mask follows torch's seed. On the CPU ``p`` is rounded to a multiple of 1/65536, and the
    output is scaled for the rounded value.
    """
    if not training or p == 0:
        return x.relu() if relu else x
    if x.layout != torch.strided:
        return with_values(x, dropout(entries(x)[1], p, relu=relu))
    if not x.is_cpu or x.numel() < _MIN_SIZE or not 0.001 <= p <= 0.999:
        return F.dropout(x.relu() if relu else x, p)
    bits = 8 if (p * 256).is_integer() else 16
    threshold = round(p * 2**bits)
    source = np.random.SFC64(int(torch.randint(2**62, (), device="cpu")))
    draws = source.random_raw(x.numel() * bits // 64 + 1).view(f"uint{bits}")[: x.numel()]
    keep = torch.from_numpy((draws >= threshold).view(np.uint8)).view(x.shape)
    return _Mask.run(x, keep, 1 / (1 - threshold / 2**bits), relu)


class _Mask(Rule):
    """``scale * keep * x``, then a ReLU if asked, in one allocation."""

    @staticmethod
    def forward(x: Tensor, keep: Tensor, scale: float, relu: bool) -> Tensor:
        out = keep.to(x.dtype)
        torch.addcmul(x.new_zeros(()), x, out, value=scale, out=out)
        return out.relu_() if relu else out

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        _, keep, ctx.scale, ctx.relu = inputs
        ctx.save_for_backward(output if ctx.relu else keep)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (saved,) = ctx.saved_tensors
        if ctx.relu:
            grad = torch.ops.aten.threshold_backward.default(grad, saved, 0).mul_(ctx.scale)
        else:
            grad = _Mask.run(grad, saved, ctx.scale, False)
        return grad, None, None, None
