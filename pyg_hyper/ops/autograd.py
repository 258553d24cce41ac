"""The base of our gradient rules."""

import inspect
from typing import Any

import torch
from torch import Tensor


class Rule(torch.autograd.Function):
    """An ``autograd.Function`` that costs as little as it can on small inputs."""

    def __init_subclass__(cls) -> None:
        # ``apply`` asks for the signature on every call.
        cls.forward.__signature__ = inspect.signature(cls.forward)  # type: ignore[attr-defined]

    @classmethod
    def run(cls, *args: Any) -> Any:
        """``apply``, or just ``forward`` if no gradient is wanted."""
        if torch.is_grad_enabled():
            for arg in args:
                if isinstance(arg, Tensor) and arg.requires_grad:
                    return cls.apply(*args)
        return cls.forward(*args)
