"""How the rows of a CSR are cut into runs for the Triton kernels. Built once per structure."""

from typing import NamedTuple

import torch
from torch import Tensor

from pyg_hyper.structure.csr import CSR

#: The most entries that one thread reduces in sequence.
MAX_RUN = 64


class Plan(NamedTuple):
    """A list of runs for each launch, and the sorted entries as int32.

    The first launch reduces entries. A row of more than ``MAX_RUN`` gives several parts, which
    the next launch reduces in the same way, in a fixed order.
    """

    #: Each is ``[3, runs]``: start, length and slot. Similar lengths adjoin, longest first.
    launches: list[Tensor]
    num_parts: int
    col: Tensor
    perm: Tensor


def plan(csr: CSR) -> Plan:
    """The memoised plan of ``csr``."""
    return csr.memo("triton plan", lambda: _build(csr))


def _build(csr: CSR) -> Plan:
    device = csr.ids.device
    start, length = csr.ptr[:-1].long(), csr.counts
    slot, num_parts = torch.arange(csr.num_rows, device=device), 0
    launches: list[Tensor] = []
    while True:
        is_long = length > MAX_RUN
        long = is_long.nonzero().squeeze(1)
        runs = torch.stack([start, length, slot])
        if long.numel() == 0:
            return Plan([*launches, _longest_first(runs)], num_parts, csr.col.int(), csr.perm.int())
        pieces = (length[long] + MAX_RUN - 1) // MAX_RUN
        first, owner = pieces.cumsum(0) - pieces, torch.repeat_interleave(pieces)
        part = torch.arange(owner.numel(), device=device)
        skipped = (part - first[owner]) * MAX_RUN
        cut = [
            start[long][owner] + skipped,
            (length[long][owner] - skipped).clamp_max(MAX_RUN),
            csr.num_rows + num_parts + part,
        ]
        launches.append(_longest_first(torch.cat([torch.stack(cut), runs[:, ~is_long]], 1)))
        start, length, slot = num_parts + first, pieces, slot[long]
        num_parts += part.numel()


def _longest_first(runs: Tensor) -> Tensor:
    order = runs[1].to(torch.uint8).argsort(descending=True, stable=True)
    return runs.int().index_select(1, order)
