"""Sparse kernels in plain torch, for any device.

``embedding_bag`` does the work: it is a weighted CSR product with vectorised, prefetching code.
"""

import math
import warnings

import torch
from torch import Tensor

from pyg_hyper.structure.csr import CSR, index_dtype, pointers, stable_order

#: ``embedding_bag`` sums a row in sequence. Longer rows are summed in parts, to bound rounding.
MAX_RUN = 256
#: Weighted max and min form their messages in blocks of about this many numbers.
_BLOCK = 2**22
#: Within this bound ``exp`` and its sums are far from float32's limits.
SAFE_EXPONENT = 30.0
_SUM, _MAX = 0, 2
#: A float32 leaves the last 29 bits of a float64 free.
_SPARE = 2**29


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
    flat = csr if values is None or values.dim() == 1 else _per_head(csr, values.size(1))
    runs, table = _runs(flat), _table(x, flat.num_cols)
    if values is not None:
        values = csr.arranged(values, runs.perm, table.dtype)
    return _shaped(runs.sum(table, runs.col, values), csr.num_rows, x)


def sddmm(x: Tensor, y: Tensor, heads: int, csr: CSR) -> Tensor:
    """``out[i, h] = x[c, h] . y[r, h]`` for each entry ``i = (r, c)``."""
    flat, shape = _per_head(csr, heads), (csr.num_entries, heads)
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
    pattern = _matrix(csr, csr.col.new_zeros(csr.num_entries, dtype=dtype))
    unsort = torch.empty_like(csr.perm)
    unsort[csr.perm] = torch.arange(csr.num_entries, dtype=unsort.dtype, device="cpu")
    return pattern, unsort


def segment_sum(values: Tensor, csr: CSR) -> Tensor:
    """``out[r] = sum of values[i]`` over the entries ``i`` of row ``r``."""
    runs = _runs(csr)
    return _shaped(runs.sum(_table(values, values.size(0)), runs.perm), csr.num_rows, values)


def segment_max(values: Tensor, csr: CSR) -> Tensor:
    """``out[r] = max of values[i]`` over row ``r``, and finite if there is nothing above -inf."""
    out = _bag(_table(values, values.size(0)), csr.perm, csr.ptr, _MAX)[0]
    return _shaped(out.clamp_min_(torch.finfo(out.dtype).min), csr.num_rows, values)


def softmax(scores: Tensor, csr: CSR) -> Tensor:
    """The softmax of ``scores`` within each row. A row of -inf gives zeros."""
    if scores.is_cpu and _is_moderate(scores):
        terms = scores.exp()  # The maxima would cost more than the rest, and change nothing.
    else:
        terms = (scores - segment_max(scores, csr).index_select(0, csr.ids)).exp_()
    if csr.num_entries <= MAX_RUN and scores.is_cpu:
        total = terms.new_zeros(csr.num_rows, *terms.shape[1:]).index_add_(0, csr.ids, terms)
    else:
        total = segment_sum(terms, csr)
    return terms.div_(total.clamp_min_(torch.finfo(total.dtype).tiny).index_select(0, csr.ids))


def _is_moderate(scores: Tensor) -> bool:
    low, high = (end.item() for end in torch.aminmax(scores))
    if low == -math.inf:  # Terms that are left out.
        low = scores.nan_to_num(neginf=0).min().item()
    return low > -SAFE_EXPONENT and high < SAFE_EXPONENT


def softmax_spmm(x: Tensor, scores: Tensor, csr: CSR) -> Tensor:
    """``spmm`` with the softmax of ``scores`` in each row."""
    return spmm(x, softmax(scores, csr), csr)


def arg_extreme(x: Tensor, values: Tensor | None, largest: bool, csr: CSR) -> tuple[Tensor, Tensor]:
    """The column and the entry at which each row and channel of ``values[i] * x[c]`` is extreme.

    It passes over entries of value 0. The result is arbitrary, though in range, for an empty row;
    so are the entries if there are no ``values``.
    """
    table = _table(x if largest else -x, x.size(0))
    # A NaN must win, so that it reaches the output as it would through a sum.
    table = table.nan_to_num(math.inf, math.inf, -math.inf)
    if values is None and x.is_cpu and table.dtype == torch.float32 and len(table) < _SPARE:
        column = _packed_argmax(table, csr)
        return column, torch.zeros_like(column, dtype=torch.int32)
    if values is None:
        column = _arg_max(table, csr.col, csr).long().clamp_min(0)
        return column, torch.zeros_like(column, dtype=torch.int32)
    parts, weight = [], values[:, None]
    for block in table.split(max(1, _BLOCK // values.size(0)), dim=1):
        messages = block.index_select(0, csr.others).mul_(weight)
        messages.masked_fill_(weight == 0, -math.inf)
        parts.append(_arg_max(messages, csr.perm, csr))
    entry = torch.cat(parts, 1).clamp_min(0)
    return csr.others[entry].long(), entry.int() if csr.num_entries < 2**31 else entry


def _arg_max(table: Tensor, picks: Tensor, csr: CSR) -> Tensor:
    """For each row and channel, the one of its ``picks`` at which ``table`` is largest."""
    # In the form that prepares for gradients, embedding_bag reports where each maximum was.
    bag = torch.ops.aten._embedding_bag.default
    return bag(table, picks, csr.ptr, False, _MAX, False, None, True)[3][: csr.num_rows]


def _packed_argmax(table: Tensor, csr: CSR) -> Tensor:
    """Only a maximum without its position is vectorised, so the position goes into the number."""
    # Finite, and never subnormal, yet in the order of the float32 values.
    keys = table.double().clamp_(-1e39, 1e39).add_(1e-60)
    keys.view(torch.int64).bitwise_and_(-_SPARE).bitwise_or_(
        torch.arange(len(keys), device="cpu")[:, None]
    )
    ones = csr.memo(
        "ones", lambda: _matrix(csr, csr.col.new_ones(csr.num_entries, dtype=keys.dtype))
    )
    return torch.sparse.mm(ones, keys, "amax").view(torch.int64).bitwise_and_(_SPARE - 1)


def _matrix(csr: CSR, values: Tensor) -> Tensor:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse")  # Notices that sparse tensors are in beta.
        shape = csr.num_rows, csr.num_cols
        return torch.sparse_csr_tensor(csr.ptr, csr.col, values, shape, check_invariants=False)


def runner_up(x: Tensor, copies: Tensor | None, csr: CSR) -> Tensor:
    """The column of each row's and channel's second largest ``x[c]``, counting ``copies``.

    It is arbitrary, though in range, for a row with fewer than two. Every back end uses this.
    """
    table = _table(x, x.size(0)).nan_to_num(math.inf, math.inf)
    parts = []
    order = torch.arange(csr.num_entries, dtype=csr.ptr.dtype, device=x.device)
    counts = None if copies is None else copies.index_select(0, csr.perm)
    for block in table.split(max(16, _BLOCK // csr.num_entries), dim=1):
        # The winner of an empty row is the spare entry at the end.
        messages = block.new_empty(csr.num_entries + 1, block.size(1))
        torch.index_select(block.contiguous(), 0, csr.col, out=messages[:-1])
        if counts is not None:
            messages[:-1].masked_fill_(counts[:, None] == 0, -math.inf)
        best = _arg_max(messages, order, csr).long()
        spare = csr.counts[:, None] == 0
        spare = spare if counts is None else spare | (counts[best.clamp_min(0)] > 1)
        messages.scatter_(0, best.masked_fill_(spare, csr.num_entries), -math.inf)
        parts.append(_arg_max(messages, order, csr))
    entry = torch.cat(parts, 1).clamp_min_(0)
    return csr.col.index_select(0, entry.view(-1)).view(entry.shape).long()


def unpick(grad: Tensor, column: Tensor, entry: Tensor, csr: CSR) -> Tensor:
    """Add ``grad[c]`` to the row of the entry that it was picked from. ``csr`` is transposed."""
    wide = _table(grad, grad.size(0))
    return wide.new_zeros(csr.num_rows, grad.size(1)).scatter_add_(0, column, wide).to(grad.dtype)
