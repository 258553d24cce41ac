"""The dense parts of layers: linear maps, dropout and the AllSet perceptron."""

from collections.abc import Callable
from itertools import pairwise

import torch
import torch_geometric.nn
from torch import Tensor
from torch.nn.modules.lazy import LazyModuleMixin
from torch_geometric.nn.inits import reset

from pyg_hyper.ops.coefficients import divisor
from pyg_hyper.ops.dropout import dropout, rectify
from pyg_hyper.ops.features import sparsify
from pyg_hyper.ops.linear import check_input, linear, sparse_norm_linear
from pyg_hyper.structure.checks import as_dense, check_count, check_probability, working_dtype


def is_plain(module: object, kind: type) -> bool:
    """Whether ``module`` is exactly a ``kind`` and has no hooks, so that we may bypass its call.

    A lazy module has a hook until it knows its size.
    """
    return (
        type(module) is kind
        and isinstance(module, torch.nn.Module)
        and not (module._forward_hooks or module._forward_pre_hooks)
        and not (module._backward_hooks or module._backward_pre_hooks)
    )


class Linear(torch_geometric.nn.Linear):
    """PyG's lazy ``Linear``, which also takes sparse features."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        bias: bool = True,
        weight_initializer: str | None = None,
    ) -> None:
        in_channels = check_count("in_channels", in_channels, -1)
        out_channels = check_count("out_channels", out_channels, 1)
        super().__init__(in_channels, out_channels, bias, weight_initializer)

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


class Dropout(torch.nn.Dropout):
    """A faster ``Dropout``, which also takes sparse features."""

    def __init__(self, p: float, name: str = "dropout") -> None:
        super().__init__(check_probability(name, p))

    def forward(self, x: Tensor) -> Tensor:
        return dropout(x, self.p, self.training)


def activate(x: Tensor, act: Callable[[Tensor], Tensor] | None, drop: torch.nn.Module) -> Tensor:
    """``drop(act(x))``, in one step where we can."""
    if is_plain(act, torch.nn.ReLU) and is_plain(drop, Dropout):
        assert isinstance(drop, Dropout)
        return dropout(x, drop.p, drop.training, relu=True)
    return drop(x if act is None else act(x))


class _LazyLayerNorm(LazyModuleMixin, torch.nn.LayerNorm):
    """A ``LayerNorm`` that takes its width from its first input or from a state dict."""

    cls_to_become = torch.nn.LayerNorm

    def __init__(self) -> None:
        super().__init__(0)
        self.weight = torch.nn.UninitializedParameter()  # type: ignore[assignment]
        self.bias = torch.nn.UninitializedParameter()  # type: ignore[assignment]

    def reset_parameters(self) -> None:
        if not torch.nn.parameter.is_lazy(self.weight):
            super().reset_parameters()

    def initialize_parameters(self, x: Tensor) -> None:  # type: ignore[override]
        self.normalized_shape = (x.size(-1),)
        if isinstance(self.weight, torch.nn.UninitializedParameter):
            for parameter in self.parameters():
                parameter.materialize(self.normalized_shape)  # type: ignore[attr-defined]
            self.reset_parameters()


def _layer_norm(width: int) -> torch.nn.LayerNorm:
    return torch.nn.LayerNorm(width) if width > 0 else _LazyLayerNorm()


def unit_rows(x: Tensor) -> Tensor:
    """Each row over its length. A row of zeros stays so, with finite gradients."""
    length = torch.linalg.vector_norm(x, dim=1, keepdim=True, dtype=working_dtype(x.dtype))
    return (x * divisor(length).reciprocal()).to(x.dtype)


class MLP(torch.nn.Module):
    """AllSet's perceptron: norm, then (linear, ReLU, norm, dropout) repeated, then linear."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        num_layers: int,
        norm: bool,
        dropout: float,
        hidden_channels: int | None = None,
        input_norm: bool = True,
    ) -> None:
        super().__init__()
        inner = [hidden_channels or out_channels] * (check_count("mlp_layers", num_layers, 1) - 1)
        widths = [in_channels, *inner, out_channels]
        self.lins = torch.nn.ModuleList(Linear(*pair) for pair in pairwise(widths))
        self.norms = torch.nn.ModuleList(
            _layer_norm(width) if i or input_norm else torch.nn.Identity()
            for i, width in enumerate(widths[:-1] if norm else [])
        )
        self.dropout = Dropout(dropout)

    def reset_parameters(self) -> None:
        """Draw the parameters anew."""
        for module in (*self.lins, *self.norms):
            reset(module)

    def forward(self, x: Tensor) -> Tensor:
        return self.after_first(self._first_layer(x))

    def after_first(self, x: Tensor) -> Tensor:
        """The output, from that of the first linear map."""
        for i in range(1, len(self.lins)):
            x = self.rectify(x)
            x = self.lins[i](self.dropout(self.norms[i](x) if self.norms else x))
        return x

    def rectify(self, x: Tensor) -> Tensor:
        """The ReLU of one of our outputs: in place, unless a hook may have kept it."""
        private = is_plain(self, MLP) and all(is_plain(lin, Linear) for lin in self.lins)
        return rectify(x, inplace=private)

    def _first_layer(self, x: Tensor) -> Tensor:
        lin = self.lins[0]
        if not self.norms or is_plain(self.norms[0], torch.nn.Identity):
            return lin(x)
        norm, x = self.norms[0], sparsify(x)
        if is_plain(lin, Linear) and is_plain(norm, torch.nn.LayerNorm):
            assert isinstance(lin, Linear)
            assert isinstance(norm, torch.nn.LayerNorm)
            check_input(x, lin.weight)
            if x.layout != torch.strided:
                return sparse_norm_linear(x, norm, lin.weight, lin.bias)
        return lin(norm(as_dense(x)))
