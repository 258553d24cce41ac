"""Sparse kernels in plain torch, for any device. They know nothing of gradients.

``embedding_bag`` does the work: it is a weighted CSR product with vectorised, prefetching code.
Per-entry values go in and come out in the caller's order.
"""

import math
import warnings

import torch
from torch import Tensor

from pyg_hyper.structure.checks import working_dtype
from pyg_hyper.structure.csr import CSR, index_dtype, pointers, stable_order

#: ``embedding_bag`` sums a row in sequence. Longer rows are summed in parts, to bound rounding.
MAX_RUN = 256
#: Weighted max and min form their messages in blocks of about this many numbers.
_BLOCK = 2**22
_SUM, _MAX = 0, 2


class _Runs:
    """A CSR cut into runs of at most ``MAX_RUN`` entries.

    Run ``r`` is the head of row ``r``. The tails of long rows follow, and ``tails`` sums those.
    """

    def __init__(self, csr: CSR) -> None:
        self.rows, self.ptr, self.col, self.perm = csr.num_rows, csr.ptr, csr.col, csr.perm
        self.tails: _Runs | None = None
        if csr.num_entries <= MAX_RUN or int(csr.counts.max()) <= MAX_RUN:
            return
        dtype = csr.ptr.dtype
        extra = (csr.counts - 1).clamp_min(0) // MAX_RUN
        first_tail = pointers(extra, dtype)
        row = csr.ids.index_select(0, csr.perm)
        part = (torch.arange(row.size(0), dtype=dtype, device=row.device) - csr.ptr[row]) // MAX_RUN
        run = torch.where(part == 0, row, first_tail[row] + part + (self.rows - 1))
        order = stable_order(run := run.to(dtype))
        self.ptr = pointers(torch.bincount(run, minlength=self.rows), dtype)
        self.col, self.perm = csr.col[order], csr.perm[order]

        self.long_rows = extra.nonzero().squeeze(1)
        owner = torch.repeat_interleave(extra[self.long_rows]).to(dtype)
        tail = torch.arange(owner.size(0), dtype=dtype, device=row.device)
        self.tails = _Runs(CSR(owner, tail, self.long_rows.size(0), tail.size(0)))

    def sum(self, table: Tensor, picks: Tensor, values: Tensor | None = None) -> Tensor:
        """For each row, the sum over its entries of ``values * table[picks]``."""
        out = _bag(table, picks, self.ptr, _SUM, values)[0]
        if self.tails is not None:
            rest = self.tails.sum(out[self.rows :], self.tails.col)
            out.index_add_(0, self.long_rows, rest[: self.tails.rows])
        return out


def _bag(
    table: Tensor, picks: Tensor, ptr: Tensor, mode: int, values: Tensor | None = None
) -> tuple[Tensor, ...]:
    # Detached, or torch would prepare for its own backward pass.
    values = None if values is None else values.detach()
    return torch.embedding_bag(table.detach(), picks, ptr, False, mode, False, values, True)


def _runs(csr: CSR) -> _Runs:
    return csr.memo("runs", lambda: _Runs(csr))


def _per_head(csr: CSR, heads: int) -> CSR:
    """``heads`` interleaved copies of ``csr``, so that one product serves every head."""

    def build() -> CSR:
        rows, cols = csr.num_rows * heads, csr.num_cols * heads
        dtype = index_dtype(csr.num_entries * heads, rows, cols)
        head = torch.arange(heads, dtype=dtype, device=csr.ids.device)
        ids, others = (
            (v.to(dtype)[:, None] * heads + head).view(-1) for v in (csr.ids, csr.others)
        )
        return CSR(ids, others, rows, cols)

    return csr if heads == 1 else csr.memo(("heads", heads), build)


def _table(x: Tensor, rows: int) -> Tensor:
    """``x`` as a contiguous matrix of ``rows`` rows in its working type."""
    x = (x if x.dtype.itemsize >= 4 else x.float()).contiguous()
    return x if x.dim() == 2 and x.size(0) == rows else x.view(rows, -1)


def _shaped(out: Tensor, rows: int, like: Tensor) -> Tensor:
    """The first rows of ``out`` in the form of ``like``. Not a view, so callers may write to it."""
    shape = (rows, *like.shape[1:])
    out = out if out.shape == shape else out.resize_(shape)
    return out if out.dtype == like.dtype else out.to(like.dtype)


def spmm(x: Tensor, values: Tensor | None, csr: CSR) -> Tensor:
    """``out[r] = sum of values[i] * x[c]`` over the entries ``i = (r, c)``."""
    if x.numel() == 0 or csr.num_entries == 0:
        return x.new_zeros(csr.num_rows, *x.shape[1:])
    flat = csr if values is None or values.dim() == 1 else _per_head(csr, values.size(1))
    runs, table = _runs(flat), _table(x, flat.num_cols)
    if values is not None:
        given = values

        def arrange() -> Tensor:
            return given.to(table.dtype).reshape(-1).index_select(0, runs.perm)

        constant = id(given) in csr.constants
        key = id(given), given._version if constant else None, table.dtype
        values = csr.memo(key, arrange) if constant else arrange()
    return _shaped(runs.sum(table, runs.col, values), csr.num_rows, x)


def sddmm(x: Tensor, y: Tensor, heads: int | None, csr: CSR) -> Tensor:
    """``out[i] = x[c] . y[r]`` for each entry ``i = (r, c)``, per head if ``heads`` is given."""
    shape = (csr.num_entries,) if heads is None else (csr.num_entries, heads)
    if x.numel() == 0 or csr.num_entries == 0:
        return x.new_zeros(shape, dtype=working_dtype(x.dtype))
    flat = _per_head(csr, heads or 1)
    x, y = _table(x, flat.num_cols), _table(y, flat.num_rows)
    # Three times as fast where it can use whole vectors. It refuses more entries than cells.
    if x.is_cpu and x.size(1) % 8 == 0 and flat.num_entries <= flat.num_rows * flat.num_cols:
        pattern, unsort = flat.memo(("pattern", x.dtype), lambda: _pattern(flat, x.dtype))
        products = torch.sparse.sampled_addmm(pattern, y.detach(), x.detach().T, beta=0).values()
        return products.index_select(0, unsort).resize_(shape)
    out = torch.ops.aten._embedding_bag_per_sample_weights_backward.default(
        y, x, flat.others, flat.ptr[:-1], flat.ids, _SUM
    )
    return out.resize_(shape)


def _pattern(csr: CSR, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """``csr`` as a torch matrix of zeros, and the sorted position of each entry."""
    zeros, shape = torch.zeros(csr.num_entries, dtype=dtype), (csr.num_rows, csr.num_cols)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse")  # Notices that sparse tensors are in beta.
        pattern = torch.sparse_csr_tensor(csr.ptr, csr.col, zeros, shape, check_invariants=False)
    unsort = torch.empty_like(csr.perm)
    unsort[csr.perm] = torch.arange(csr.num_entries, dtype=unsort.dtype)
    return pattern, unsort


def lift(values: Tensor, csr: CSR) -> Tensor:
    """``out[i] = values[r]`` for each entry ``i = (r, c)``."""
    return values.index_select(0, csr.ids)


def segment_sum(values: Tensor, csr: CSR) -> Tensor:
    """``out[r] = sum of values[i]`` over the entries ``i`` of row ``r``."""
    if values.numel() == 0:
        return values.new_zeros(csr.num_rows, *values.shape[1:])
    runs = _runs(csr)
    return _shaped(runs.sum(_table(values, values.size(0)), runs.perm), csr.num_rows, values)


def segment_max(values: Tensor, csr: CSR) -> Tensor:
    """``out[r] = max of values[i]`` over the entries ``i`` of row ``r``, or 0 if it has none."""
    out = _bag(_table(values, values.size(0)), csr.perm, csr.ptr, _MAX)[0]
    return _shaped(out, csr.num_rows, values)


def arg_extreme(x: Tensor, values: Tensor | None, largest: bool, csr: CSR) -> Tensor:
    """Where each row and channel of ``values[i] * x[c]`` is largest, or smallest.

    Gives the column ``c`` without ``values``, and the entry ``i`` with them, passing over entries
    of value 0. The result is arbitrary, though in range, for a row with nothing to choose.
    """
    table = _table(x if largest else -x, x.size(0))
    # A NaN must win, so that it reaches the output as it would through a sum.
    table = table.nan_to_num(math.inf, math.inf, -math.inf)
    # Asked for gradients, embedding_bag reports where each maximum was.
    pick = torch.ops.aten._embedding_bag.default
    if values is None:
        found = pick(table, csr.col, csr.ptr, False, _MAX, False, None, True)[3]
    else:
        parts, weight = [], values[:, None]
        for block in table.split(max(1, _BLOCK // values.size(0)), dim=1):
            messages = block.index_select(0, csr.others).mul_(weight)
            messages.masked_fill_(weight == 0, -math.inf)
            parts.append(pick(messages, csr.perm, csr.ptr, False, _MAX, False, None, True)[3])
        found = torch.cat(parts, 1)
    return found[: csr.num_rows].long().clamp_min(0)
