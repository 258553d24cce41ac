"""Two modules with the same sparse kernels, and the choice between them.

Kernels know nothing of gradients. Per-entry values go in and come out in the caller's order.
They are never called without entries or with empty features.
"""

import functools
import importlib.util
import os
from types import ModuleType

import torch
from torch import Tensor

from pyg_hyper.ops.backends import torch_backend
from pyg_hyper.structure.checks import check_choice
from pyg_hyper.structure.csr import CSR


def forced_backend() -> str:
    """The back end that ``PYG_HYPER_BACKEND`` names, or the empty string."""
    name = os.environ.get("PYG_HYPER_BACKEND", "").strip().lower()
    return name and check_choice("PYG_HYPER_BACKEND", name, ("torch", "triton"))


def backend_for(x: Tensor, csr: CSR, heads: int = 1) -> ModuleType:
    """Triton where it can take this input, on NVIDIA cards or when forced; otherwise torch."""
    forced = forced_backend()
    if forced == "triton" or (not forced and x.is_cuda and _runs_triton(x.device)):
        from pyg_hyper.ops.backends import triton_backend

        if triton_backend.supports(x, csr, heads):
            return triton_backend
    return torch_backend


@functools.cache
def _runs_triton(device: torch.device) -> bool:
    return (
        torch.version.hip is None
        and torch.cuda.get_device_capability(device) >= (8, 0)
        and importlib.util.find_spec("triton") is not None
    )
