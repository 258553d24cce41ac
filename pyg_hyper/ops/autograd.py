"""The base of our gradient rules."""

from typing import Any

import torch
from torch import Tensor


class Rule(torch.autograd.Function):
    """An ``autograd.Function`` that costs as little as it can on small inputs."""

    @classmethod
    def run(cls, *args: Any) -> Any:
        """``apply`` with every argument given in order, or ``forward`` if no gradient is wanted."""
        if torch._C._are_functorch_transforms_active():
            return cls.apply(*args)
        if torch.is_grad_enabled():
            for arg in args:
                if isinstance(arg, Tensor) and arg.requires_grad:
                    # ``Function.apply`` would first bind the arguments to a signature.
                    return super(torch.autograd.Function, cls).apply(*args)  # type: ignore[misc]
        return cls.forward(*args)
