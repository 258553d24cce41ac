"""Applies our gradient rules at the least cost per call."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function as Rule

__all__ = ["Rule", "apply", "without_gradient"]


def apply(rule: type[Rule], *args: Any) -> Any:
    """``rule.apply`` with every argument given in order; ``forward`` if no gradient is wanted."""
    if torch.compiler.is_compiling() or torch._C._are_functorch_transforms_active():
        return rule.apply(*args)
    if torch.is_grad_enabled():
        for arg in args:
            if isinstance(arg, Tensor) and arg.requires_grad:
                # ``Function.apply`` would first bind the arguments to a signature.
                return super(Rule, rule).apply(*args)  # type: ignore[misc]
    return rule.forward(*args)


class _Constant(Rule):
    @staticmethod
    def forward(kernel: Callable[..., Any], *args: Any) -> Any:
        return kernel(*args)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.mark_non_differentiable(*(output if isinstance(output, tuple) else [output]))


def without_gradient(kernel: Callable[..., Any], *args: Any) -> Any:
    """Run a kernel on detached tensors. Under ``torch.func`` only a rule gets plain ones."""
    return apply(_Constant, kernel, *(a.detach() if isinstance(a, Tensor) else a for a in args))
