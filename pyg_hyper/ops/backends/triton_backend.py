"""Launches the Triton kernels. A warm call never waits for the device, and nothing is autotuned."""

import functools
import math
from typing import Any

import torch
from torch import Tensor

from pyg_hyper.ops.backends import triton_kernels as kernels
from pyg_hyper.ops.backends.triton_plan import plan
from pyg_hyper.structure.checks import working_dtype
from pyg_hyper.structure.csr import CSR

INTERPRETED = type(kernels.reduce_runs).__name__ == "InterpretedFunction"
DTYPES = (torch.float32, torch.bfloat16, torch.float16)
#: The threads of a program. The interpreter runs programs one by one, so it gets few, large ones.
THREADS = 2**15 if INTERPRETED else 128
#: Without a stated budget the assembler spills a few registers, to get down to 40.
OPTIONS = {"num_warps": 4, "maxnreg": 96}
#: How many threads may share a row of the tile, and how many numbers each may load at once.
_LANES, _VECTORS = (1, 4, 8, 16, 32), (8, 4, 1)


def supports(x: Tensor, csr: CSR, heads: int) -> bool:
    """Whether the kernels take this input. They count in int32, and address ``x`` in int64."""
    if not (x.is_cuda or INTERPRETED):
        raise RuntimeError(
            f"PYG_HYPER_BACKEND=triton needs CUDA tensors (got {x.device}), or TRITON_INTERPRET=1 "
            "before Python starts"
        )
    # The interpreter also takes float64, so that gradient checks can test the kernels' logic.
    known = x.dtype in DTYPES or (INTERPRETED and x.dtype == torch.float64)
    items = (csr.num_rows + csr.num_cols + csr.num_entries) * heads + THREADS
    return known and items < 2**31 and x.numel() // x.size(0) < 2**24


def launch(kernel: Any, programs: int, x: Tensor, *args: Any, **constants: Any) -> None:
    """Run ``programs`` programs on the device of ``x``."""
    with torch.cuda.device(x.device.index if x.is_cuda else -1):
        kernel[(programs,)](x, *args, **constants, **OPTIONS)


@functools.cache
def _lanes_and_vector(width: int, itemsize: int) -> tuple[int, int]:
    vec = next(v for v in _VECTORS if max(width, 1) % v == 0 and v * itemsize <= 16)
    return next((lanes for lanes in _LANES if lanes * vec >= width), _LANES[-1]), vec


def _tile(x: Tensor, items: int) -> dict[str, int]:
    """The tile for a matrix of heads ``[rows, heads, width]``."""
    lanes, vec = _lanes_and_vector(x.size(2), x.element_size())
    rows = THREADS // lanes
    if INTERPRETED:
        rows = min(rows, 1 << items.bit_length())
    return {"ROWS": rows, "COLS": lanes * vec, "VEC": vec}


def _matrix(x: Tensor, heads: int) -> Tensor:
    """``x`` as ``[rows, heads, width]``. It is copied unless its rows are dense and aligned."""
    x = x.detach().reshape(x.size(0), heads, x.numel() // (x.size(0) * heads))
    vec = _lanes_and_vector(x.size(2), x.element_size())[1]
    if (
        x[0].is_contiguous()
        and x.stride(0) % vec == 0
        and x.stride(0) < 2**31
        and x.data_ptr() % 16 == 0
    ):
        return x
    return x.clone(memory_format=torch.contiguous_format)


def _reduce(
    mode: Any,
    x: Tensor,
    csr: CSR,
    *,
    values: Tensor | None = None,
    scores: Tensor | None = None,
    chosen: Tensor | None = None,
    by_entry: bool = False,
    negate: bool = False,
) -> tuple[Tensor, Tensor | None, Tensor | None]:
    """The reduced rows of ``x [*, heads, width]``, and the softmax's maxima and totals.

    ``x`` has a row per entry if ``by_entry``, and otherwise a row per column of ``csr``.
    """
    launches, num_parts, col, perm = plan(csr)
    rows, (_, heads, width), wide = csr.num_rows, x.shape, working_dtype(x.dtype)
    parts = x.new_empty((num_parts, heads, width), dtype=wide)
    out = top = total = None
    if mode is kernels.ARGMAX:
        chosen = x.new_empty((rows + num_parts, width), dtype=torch.int32)
    else:
        out = x.new_empty((rows, heads, width))
    if mode is kernels.SOFTMAX:
        top, total = x.new_empty((2, rows + num_parts, heads), dtype=wide)

    indirect = mode is not kernels.SUM or values is not None
    if values is not None and mode is kernels.SUM and id(values) in csr.constants:
        values, indirect = csr.arranged(values, perm, wide), False
    values, scores = (
        v if v is None else v.detach().to(wide).contiguous() for v in (values, scores)
    )
    for merging, runs in enumerate(launches):
        tile = _tile(x, runs.size(1) * heads)
        programs = math.ceil(runs.size(1) * heads / tile["ROWS"]) * max(
            1, math.ceil(width / tile["COLS"])
        )
        launch(
            kernels.reduce_runs, programs, x, out, parts, chosen, runs, perm if by_entry else col,
            perm, parts if values is None else values, scores, top, total,
            runs.size(1), rows, heads, width // tile["VEC"], x.stride(0) // tile["VEC"],
            merging, int(indirect), int(values is not None), int(negate), MODE=mode.value, **tile,
        )  # fmt: skip
        x, indirect, negate, values = parts, False, False, None
        if mode is kernels.CHOSEN:
            mode, chosen = kernels.SUM, None
        elif top is not None and total is not None:
            # The softmax of a row is that of its parts, weighted by their totals.
            scores, values = top[rows:], total[rows:]
    result = chosen if out is None else out
    assert result is not None
    return result, top, total


def spmm(x: Tensor, values: Tensor | None, csr: CSR) -> Tensor:
    """``out[r] = sum of values[i] * x[c]`` over the entries ``i = (r, c)``."""
    heads = 1 if values is None else values.numel() // csr.num_entries
    out = _reduce(kernels.SUM, _matrix(x, heads), csr, values=values)[0]
    return out.resize_(csr.num_rows, *x.shape[1:])


def segment_sum(values: Tensor, csr: CSR) -> Tensor:
    """``out[r] = sum of values[i]`` over the entries ``i`` of row ``r``."""
    out = _reduce(kernels.SUM, _matrix(values, 1), csr, by_entry=True)[0]
    return out.resize_(csr.num_rows, *values.shape[1:])


def sddmm(x: Tensor, y: Tensor, heads: int, csr: CSR) -> Tensor:
    """``out[i, h] = x[c, h] . y[r, h]`` for each entry ``i = (r, c)``."""
    x, y, (*_, col, perm) = _matrix(x, heads), _matrix(y.to(x.dtype), heads), plan(csr)
    row = csr.memo("sorted rows", lambda: csr.ids.index_select(0, perm).int())
    out = x.new_empty((csr.num_entries, heads), dtype=working_dtype(x.dtype))
    tile = _tile(x, out.numel())
    sizes = (size // tile["VEC"] for size in (x.size(2), x.stride(0), y.stride(0)))
    programs = math.ceil(out.numel() / tile["ROWS"])
    launch(
        kernels.dot_entries,
        programs,
        x,
        y,
        out,
        col,
        row,
        perm,
        csr.num_entries,
        heads,
        *sizes,
        **tile,
    )
    return out


def softmax_spmm(x: Tensor, scores: Tensor, csr: CSR) -> Tensor:
    """``spmm`` with the softmax of ``scores`` in each row, which is never stored."""
    table = _matrix(x, scores.numel() // csr.num_entries)
    out = _reduce(kernels.SOFTMAX, table, csr, scores=scores)[0]
    return out.resize_(csr.num_rows, *x.shape[1:])


def _softmax_statistics(scores: Tensor, csr: CSR) -> tuple[Tensor, Tensor]:
    nothing = scores.new_empty((1, scores.numel() // csr.num_entries, 0))
    _, top, total = _reduce(kernels.SOFTMAX, nothing, csr, scores=scores)
    assert top is not None
    assert total is not None
    shape = csr.num_rows, *scores.shape[1:]
    return top[: csr.num_rows].view(shape), total[: csr.num_rows].view(shape)


def segment_max(values: Tensor, csr: CSR) -> Tensor:
    """``out[r] = max of values[i]`` over row ``r``, and finite if there is nothing above -inf."""
    return _softmax_statistics(values, csr)[0].clamp_min(torch.finfo(values.dtype).min)


def softmax(scores: Tensor, csr: CSR) -> Tensor:
    """The softmax of ``scores`` within each row. A row of -inf gives zeros."""
    top, total = _softmax_statistics(scores, csr)
    top = top.clamp_min(torch.finfo(top.dtype).min).index_select(0, csr.ids)
    return torch.sub(scores, top, out=top).exp_().div_(total.clamp_min(1).index_select(0, csr.ids))


def arg_extreme(x: Tensor, values: Tensor | None, largest: bool, csr: CSR) -> tuple[Tensor, Tensor]:
    """The column and the entry at which each row and channel of ``values[i] * x[c]`` is extreme."""
    found = _reduce(kernels.ARGMAX, _matrix(x, 1), csr, values=values, negate=not largest)[0]
    entry = found[: csr.num_rows].clamp_min(0)
    return csr.others[entry].long(), entry


def unpick(grad: Tensor, column: Tensor, entry: Tensor, csr: CSR) -> Tensor:
    """Add ``grad[c]`` to the row of the entry that it was picked from. ``csr`` is transposed."""
    out = _reduce(kernels.CHOSEN, _matrix(grad, 1), csr, chosen=entry.contiguous())[0]
    return out.resize_(csr.num_rows, grad.size(1))
