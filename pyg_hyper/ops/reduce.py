"""Sum, mean, max and min over the members of each hyperedge. Trusts its input."""

import torch
from torch import Tensor

from pyg_hyper.ops import torch_backend as backend
from pyg_hyper.ops.coefficients import mean_coefficients
from pyg_hyper.ops.primitives import align, spmm
from pyg_hyper.structure import Incidence

REDUCTIONS = ("sum", "mean", "max", "min")


def reduce_members(x: Tensor, weight: Tensor | None, incidence: Incidence, reduce: str) -> Tensor:
    """Reduce ``weight[i] * x[v]`` over the incidences ``i = (v, e)`` of each hyperedge."""
    if reduce == "mean":
        weight = mean_coefficients(incidence, weight, x.dtype)
    if reduce in ("sum", "mean") or x.numel() == 0 or incidence.num_incidences == 0:
        return spmm(x, weight, incidence)

    csr, table = incidence.by_edge, x.reshape(x.size(0), -1)
    with torch.no_grad():
        found = backend.arg_extreme(table, weight, reduce == "max", csr)
    empty = align(csr.counts == 0, table)
    if weight is None:
        out = table.gather(0, found).masked_fill(empty, 0)
    else:
        scale = weight[found]
        out = table.gather(0, csr.others[found].long()).masked_fill(empty | (scale == 0), 0) * scale
    return out.to(x.dtype).view(csr.num_rows, *x.shape[1:])
