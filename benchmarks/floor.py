"""The least time that a step could take: its dense work, plus the bytes that must move."""

import functools
from unittest import mock

import torch
from harness import race
from torch.utils._python_dispatch import TorchDispatchMode

from pyg_hyper.ops.linear import linear


def traffic(data, channels):
    """The bytes of one hop, forward and backward: four gathers, and each result written once."""
    rows = 4 * data.num_incidences + 2 * (data.num_nodes + data.num_edges)
    return 4 * channels * rows


@functools.cache
def rates(device, threads):
    """The operations per second of a large dense product, and the bytes per second of a copy.

    The copy is small enough to stay in the cache, so that no input can move faster.
    """
    x, weight, spare = (torch.randn(n, 512, device=device) for n in (2048, 512, 2048))
    times = race({0: lambda: linear(x, weight), 1: lambda: spare.copy_(x)}, device, 0.5)
    return 2 * x.numel() * len(weight) / times[0][1], 2 * x.nbytes / times[1][1]


class _Products(TorchDispatchMode):
    """Counts the operations of matrix products. torch's own counter fails under autograd.grad."""

    flops = 0

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        out = op(*args, **(kwargs or {}))
        if op in (torch.ops.aten.mm.default, torch.ops.aten.addmm.default):
            self.flops += 2 * out.numel() * args[-1].size(0)
        return out


def floor(step, moved, device):
    """Seconds for the dense products that ``step`` does, and for ``moved`` bytes."""
    with mock.patch("pyg_hyper.ops.linear._HAS_ONEDNN", False), _Products() as counter:
        step()
    flops, bandwidth = rates(device, torch.get_num_threads())
    return counter.flops / flops + moved / bandwidth
