"""The linear map, for dense and sparse features."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from pyg_hyper.ops.autograd import Rule, apply
from pyg_hyper.ops.features import entries, sparsify
from pyg_hyper.ops.primitives import segment_sum, spmm
from pyg_hyper.structure.checks import working_dtype

#: Below this many multiplications, oneDNN's set-up for each new shape outweighs its speed.
_MIN_ONEDNN_WORK = 2**22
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
    compiling = torch.compiler.is_compiling()
    if (
        _HAS_ONEDNN
        # Sizes may be symbolic in a compiled graph, whose ops decide when they run.
        and (not torch.compiler.is_exporting() if compiling else _is_large(x, weight.size(0)))
        and x.is_cpu
        and x.dim() == 2
        and x.dtype == torch.float32
        and (compiling or torch.backends.mkldnn.enabled)
        and not autocast
    ):
        return _linear_op(x, weight, bias) if compiling else apply(_OneDNNLinear, x, weight, bias)
    return F.linear(x, weight, bias)


def dense_product(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """``x @ weight.T + bias`` of matrices that need no gradient, by the fastest routine."""
    fast = _HAS_ONEDNN and x.is_cpu and x.dtype == torch.float32 and torch.backends.mkldnn.enabled
    return (_product if fast else F.linear)(x, weight, bias)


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
        if torch.is_grad_enabled():
            return _gradients(ctx, grad, F.linear, lambda grad, x: grad.t() @ x)
        return _gradients(ctx, grad, _product, _weight_gradient)


def _gradients(ctx: Any, grad: Tensor, product: Any, weight_gradient: Any) -> tuple[Any, ...]:
    (x, weight), wanted, grad = ctx.saved_tensors, ctx.needs_input_grad, grad.contiguous()
    return (
        product(grad, weight.t(), None) if wanted[0] else None,
        weight_gradient(grad, x) if wanted[1] else None,
        grad.sum(0) if wanted[2] else None,
    )


def _is_large(x: Tensor, out_channels: int) -> bool:
    # The default BLAS is no faster on narrower matrices.
    return x.size(0) * max(x.size(1), 36) * max(out_channels, 36) >= _MIN_ONEDNN_WORK


def _onednn(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    bias = None if bias is None else bias.detach().contiguous()
    return torch.ops.mkldnn._linear_pointwise.default(
        x.detach(), weight.detach(), bias, "none", [], ""
    )


def _product(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    # With most other strides oneDNN falls back to code that is hundreds of times slower.
    return (_onednn if _is_large(x, weight.size(0)) else F.linear)(x, weight.contiguous(), bias)


def _weight_gradient(grad: Tensor, x: Tensor) -> Tensor:
    """``grad.T @ x``, by the routine that is fastest for its shape."""
    grad, x = grad.contiguous(), x.contiguous()
    large = _is_large(x, grad.size(1))
    if large and x.size(1) >= 8 * grad.size(1):
        return _onednn(grad.t(), x.t(), None)
    if not large or x.size(0) < (1536 if 64 <= max(x.size(1), grad.size(1)) <= 512 else 8192):
        return grad.t() @ x
    # As the weight gradient of a 1 x 1 convolution over one column of pixels. The dilation changes
    # nothing, but without it torch passes over oneDNN when it has one thread.
    weight = x.new_empty(grad.size(1), x.size(1))
    grad, x = (t.view(1, t.size(0), 1, t.size(1)).permute(0, 3, 1, 2) for t in (grad, x))
    ones, zeros, wanted = (1, 1), (0, 0), (False, True, False)
    return torch.ops.aten.convolution_backward.default(
        grad, x, weight[:, :, None, None], None, ones, zeros, (1, 2), False, zeros, 1, wanted
    )[1].view(weight.shape)


_linear_op = torch.library.custom_op("pyg_hyper::linear", _product, mutates_args=())
_linear_op.register_fake(lambda x, weight, bias: x.new_empty(x.size(0), weight.size(0)))
_weight_gradient_op = torch.library.custom_op(
    "pyg_hyper::weight_gradient", _weight_gradient, mutates_args=()
)
_weight_gradient_op.register_fake(lambda grad, x: grad.t() @ x)
_linear_op.register_autograd(
    lambda ctx, grad: _gradients(ctx, grad, _linear_op, _weight_gradient_op),
    setup_context=_OneDNNLinear.setup_context,
)
