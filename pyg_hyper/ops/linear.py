"""The linear map, for dense and sparse features."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from pyg_hyper.ops.autograd import Rule
from pyg_hyper.ops.features import entries, sparsify
from pyg_hyper.ops.primitives import segment_sum, spmm
from pyg_hyper.structure.checks import working_dtype

#: Below this many multiplications, oneDNN's set-up for each new shape outweighs its speed.
_MIN_ONEDNN_WORK = 2**24
_HAS_ONEDNN = (
    torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
)


def check_input(x: Tensor, weight: Tensor) -> None:
    """Require features that fit a linear map."""
    if x.size(-1) != weight.size(1):
        raise ValueError(
            f"'x' has {x.size(-1)} channels but the layer's 'in_channels' is {weight.size(1)}"
        )
    if x.device != weight.device:
        raise ValueError(f"'x' is on device {x.device} but the layer is on {weight.device}")
    if x.dtype != weight.dtype and not torch.is_autocast_enabled(x.device.type):
        raise TypeError(f"'x' is {x.dtype} but the layer is {weight.dtype}; convert one with .to()")


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """``x @ weight.T + bias``, for a dense or sparse ``x``."""
    check_input(x, weight)
    autocast = torch.is_autocast_enabled(x.device.type)
    x = sparsify(x)
    if x.layout != torch.strided:
        pattern, values = entries(x)
        out = spmm(weight.t(), values.to(working_dtype(weight.dtype)), pattern)
        out = out if bias is None else out.add_(bias)
        return out.to(torch.get_autocast_dtype(x.device.type)) if autocast else out
    if (
        _HAS_ONEDNN
        and x.numel() * max(weight.size(0), 16) >= _MIN_ONEDNN_WORK
        and x.is_cpu
        and x.dim() == 2
        and x.dtype == torch.float32
        and torch.backends.mkldnn.enabled
        and not autocast
    ):
        return _OneDNNLinear.run(x.contiguous(), weight.contiguous(), bias)
    return F.linear(x, weight, bias)


def sparse_norm_linear(x: Tensor, norm: torch.nn.LayerNorm, weight: Tensor, bias: Tensor) -> Tensor:
    """``linear(norm(x))`` for a sparse ``x``, without forming the dense ``norm(x)``."""
    pattern, values = entries(x)
    wide = values.double()  # The variance is a difference of squares.
    mean = segment_sum(wide, pattern) / x.size(1)
    variance = segment_sum(wide * wide, pattern) / x.size(1) - mean * mean
    scale = (variance.clamp_min(0) + norm.eps).rsqrt()
    folded = weight * norm.weight
    out = linear(x, folded)
    out = out * scale.to(out.dtype)[:, None] + F.linear(norm.bias, weight, bias)
    return torch.addr(out, (mean * scale).to(out.dtype), folded.sum(1).to(out.dtype), alpha=-1)


class _OneDNNLinear(Rule):
    """torch's default BLAS leaves AVX-512 unused on AMD processors; oneDNN runs twice as fast."""

    @staticmethod
    def forward(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        return _product(x, weight, bias)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.save_for_backward(*inputs[:2])

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        wants_x, wants_weight, wants_bias = ctx.needs_input_grad
        grad = grad.contiguous()
        differentiable = torch.is_grad_enabled()
        grad_x = grad_weight = None
        if wants_x:
            grad_x = (
                grad @ weight if differentiable else _product(grad, weight.t().contiguous(), None)
            )
        if wants_weight:
            grad_weight = grad.t() @ x if differentiable else _weight_gradient(grad, x, weight)
        return grad_x, grad_weight, grad.sum(0) if wants_bias else None


def _product(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    bias = None if bias is None else bias.detach()
    return torch.ops.mkldnn._linear_pointwise.default(x, weight.detach(), bias, "none", [], "")


def _weight_gradient(grad: Tensor, x: Tensor, weight: Tensor) -> Tensor:
    """``grad.T @ x``, by the routine that is fastest for its shape."""
    if x.size(1) >= 8 * grad.size(1):
        return _product(grad.t(), x.t(), None)
    if x.size(0) < 8192:
        return grad.t() @ x
    # As the weight gradient of a 1 x 1 convolution over one column of pixels.
    grad, x = (t.view(1, t.size(0), 1, t.size(1)).permute(0, 3, 1, 2) for t in (grad, x))
    ones, zeros, wanted = (1, 1), (0, 0), (False, True, False)
    return torch.ops.aten.convolution_backward.default(
        grad, x, weight[:, :, None, None], None, ones, zeros, ones, False, zeros, 1, wanted
    )[1].view(weight.shape)
