"""Sparse node features, such as bags of words: stored sparse, or dense and mostly zero."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pyg_hyper.structure import Incidence
from pyg_hyper.structure.cache import IdentityTable, share_entry
from pyg_hyper.structure.csr import lasting
from pyg_hyper.structure.matrix import split_matrix

#: Dense features are treated as sparse from this many columns and numbers, up to this density.
MIN_COLUMNS, MIN_SIZE, MAX_DENSITY = 256, 2**18, 0.04
_SAMPLED_ROWS = 16


class _Pattern(NamedTuple):
    shape: torch.Size
    positions: Tensor
    matrix: Tensor


_patterns: IdentityTable[_Pattern] = IdentityTable()


def sparsify(x: Tensor) -> Tensor:
    """``x`` as a sparse matrix if it is constant, on the CPU and mostly zero; otherwise itself.

    The choice depends on the contents alone, so a run repeats whatever is cached.
    """
    if (
        torch.compiler.is_compiling()
        or x.layout != torch.strided
        or x.dim() != 2
        or x.size(1) < MIN_COLUMNS
        or x.numel() < MIN_SIZE
        or not (x.is_cpu and x.dtype == torch.float32 and x.is_contiguous())
        or x.requires_grad
        or type(x) is not Tensor
        or torch._C._are_functorch_transforms_active()
    ):
        return x
    bits = np.from_dlpack(x).view(np.int32)
    sample = bits[:: max(1, len(bits) // _SAMPLED_ROWS)]
    if np.count_nonzero(sample) > MAX_DENSITY * sample.size:
        return x
    count = np.count_nonzero(bits)
    if count > MAX_DENSITY * bits.size:
        return x

    known = _patterns.get(x)
    if known is not None and known.shape == x.shape and known.positions.size(0) == count:
        values = x.view(-1).index_select(0, known.positions)
        if np.count_nonzero(values.numpy().view(np.int32)) == count:
            return with_values(known.matrix, values)
    found = lasting(lambda: _find_pattern(x, bits))
    _patterns.put(x, found)
    return found.matrix


def _find_pattern(x: Tensor, bits: np.ndarray) -> _Pattern:
    positions = torch.from_numpy(np.flatnonzero(bits != 0))
    index = torch.stack([positions // x.size(1), positions % x.size(1)])
    return _Pattern(x.shape, positions, _coo(index, x.view(-1).index_select(0, positions), x.shape))


def entries(x: Tensor) -> tuple[Incidence, Tensor]:
    """A sparse matrix as a structure that leads from columns to rows, and its values."""
    pattern, values = split_matrix(x, "x")
    assert values is not None
    return pattern.t(), values


def with_values(x: Tensor, values: Tensor) -> Tensor:
    """A sparse matrix with the pattern of ``x``, which need not be sorted again."""
    out = _coo(x.to_sparse_coo().coalesce().indices(), values, x.shape)
    share_entry(x, out)
    return out


def _coo(index: Tensor, values: Tensor, shape: torch.Size) -> Tensor:
    return torch.sparse_coo_tensor(index, values, shape, is_coalesced=True, check_invariants=False)
