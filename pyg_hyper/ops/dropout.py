"""Dropout, with the ReLU before it. On the CPU torch's takes longer than a convolution."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from pyg_hyper.ops.autograd import Rule, apply, without_gradient
from pyg_hyper.ops.features import entries, with_values

#: Below this many numbers torch's own dropout is the faster.
_MIN_SIZE = 4096


def dropout(x: Tensor, p: float, training: bool = True, relu: bool = False) -> Tensor:
    """Dropout of a dense or sparse ``x``, after a ReLU if ``relu``.

    The mask follows torch's seed. On the CPU ``p`` is rounded to a multiple of 1/65536, and the
    output is scaled for the rounded value.
    """
    if not training or p == 0:
        return rectify(x) if relu else x
    if x.layout != torch.strided:
        return with_values(x, dropout(entries(x)[1], p, relu=relu))
    compiling = torch.compiler.is_compiling()
    small = torch.compiler.is_exporting() if compiling else x.numel() < _MIN_SIZE
    if small or not x.is_cpu or not 0.001 <= p <= 0.999:
        return F.dropout(x.relu() if relu else x, p)
    bits = 8 if p * 256 == round(p * 256) else 16
    threshold, seed = round(p * 2**bits), torch.randint(2**62, (), device="cpu")
    scale = 1 / (1 - threshold / 2**bits)
    if compiling:
        x = x * _keep_op(seed, x.shape, bits, threshold) * scale
        return rectify(x) if relu else x
    return apply(_Mask, x, without_gradient(_keep, seed, x.shape, bits, threshold), scale, relu)


def rectify(x: Tensor, inplace: bool = False) -> Tensor:
    """The ReLU of ``x``."""
    if x.is_cpu and torch.compiler.is_compiling() and not torch.compiler.is_exporting():
        return _Rectify.apply(x)
    return x.relu_() if inplace else x.relu()


class _Rectify(Rule):
    """A compiled ReLU would save a boolean mask, which on a CPU takes ten times its own time."""

    @staticmethod
    def forward(x: Tensor) -> Tensor:
        return x.relu()

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.save_for_backward(output)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        return grad * ctx.saved_tensors[0].sign()


def _keep(seed: Tensor, shape: Sequence[int], bits: int, threshold: int) -> Tensor:
    """1 where a random number of ``bits`` bits reaches ``threshold``, and 0 elsewhere."""
    count = math.prod(shape)
    draws = np.random.SFC64(int(seed)).random_raw(count * bits // 64 + 1).view(f"uint{bits}")
    keep = torch.empty(shape, dtype=torch.uint8, device="cpu")
    np.greater_equal(draws[:count], threshold, out=keep.numpy().reshape(-1).view(bool))
    return keep


_keep_op = torch.library.custom_op("pyg_hyper::dropout_mask", _keep, mutates_args=())
_keep_op.register_fake(lambda seed, shape, *_: seed.new_empty(shape, dtype=torch.uint8))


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
            grad = apply(_Mask, grad, saved, ctx.scale, False)
        return grad, None, None, None
