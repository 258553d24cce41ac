# mypy: ignore-errors
"""The Triton kernels. Neither uses atomics, so results repeat bit for bit.

A program works on a tile of ``ROWS`` x ``COLS``. Each row of the tile is one head of one run or
entry, so short sets are packed side by side. Widths and strides arrive in units of ``VEC``
numbers, which lets the compiler prove that a load of ``VEC`` numbers is aligned. Options are
run-time masks rather than constants wherever that is free, to keep the variants few.
"""

import triton
import triton.language as tl

#: ``sum of values * x``.
SUM = tl.constexpr(0)
#: The sum of ``x`` over the entries that ``chosen`` names: the gradient of a max or min.
CHOSEN = tl.constexpr(1)
#: The entry at which ``values * x`` is largest, written to ``chosen``.
ARGMAX = tl.constexpr(2)
#: The mean of ``x`` under ``values * exp(scores)``, which are formed in registers only.
SOFTMAX = tl.constexpr(3)

#: Entries whose loads are in flight together.
_UNROLL = tl.constexpr(4)


@triton.jit
def _look_up(table, j, live, wanted):
    return tl.where(wanted, tl.load(table + j, mask=live & wanted, other=0), j)


@triton.jit
def _exp_below(score, highest):
    """``exp(score - highest)``, and 0 where both are -inf."""
    return tl.exp(score - tl.where(highest == float("-inf"), 0.0, highest))


@triton.jit(
    do_not_specialize=[
        "num_runs", "num_rows", "heads", "vectors", "stride", "merging", "indirect", "weighted",
        "negate",
    ],
    do_not_specialize_on_alignment=["runs", "picks", "perm", "values", "scores", "top", "total"],
)  # fmt: skip
def reduce_runs(
    x, out, parts, chosen, runs, picks, perm, values, scores, top, total,
    num_runs, num_rows, heads, vectors, stride, merging, indirect, weighted, negate,
    MODE: tl.constexpr, ROWS: tl.constexpr, COLS: tl.constexpr, VEC: tl.constexpr,
):  # fmt: skip
    """Reduce each run of sorted entries to one row.

    ``runs`` is ``[3, num_runs]``: start, length and slot, longest first. A slot below
    ``num_rows`` is a row of ``out``; the others are rows of ``parts``, for a later launch with
    ``merging`` set. ``chosen``, ``top`` and ``total`` have a row for every slot. Entry ``j``
    reads row ``picks[j]`` of ``x``, and has its value and score at ``perm[j]`` if ``indirect``.
    """
    width = vectors * VEC
    blocks = tl.maximum(tl.cdiv(width, COLS), 1)
    tile, block = tl.program_id(0) // blocks, tl.program_id(0) % blocks
    row = tile * ROWS + tl.arange(0, ROWS)[:, None]
    run, head = row // heads, row % heads
    col = block * COLS + tl.arange(0, COLS)[None, :]
    real, inside, channel = run < num_runs, col < width, head * width + col

    lengths = runs + num_runs
    start = tl.load(runs + run, mask=real, other=0)
    length = tl.load(lengths + run, mask=real, other=0)
    slot = tl.load(lengths + num_runs + run, mask=real, other=0).to(tl.int64)
    longest = tl.load(lengths + tile * ROWS // heads)

    # As tiles, because the interpreter cannot broadcast the result of comparing scalars.
    zero = tl.zeros((ROWS, 1), tl.int32)
    by_picks, by_perm, has_value = zero == merging, zero != indirect, zero != weighted
    wide = parts.dtype.element_ty

    if MODE == SOFTMAX:
        # First the maximum and the total of each run, from the scores alone.
        highest, mass = tl.full((ROWS, 1), float("-inf"), wide), tl.zeros((ROWS, 1), wide)
        seen = 0
        while seen < longest:
            for ahead in tl.static_range(_UNROLL):
                live = seen + ahead < length
                place = _look_up(perm, start + seen + ahead, live, by_perm) * heads + head
                score = tl.load(scores + place, mask=live, other=float("-inf"))
                count = tl.load(values + place, mask=live & has_value, other=1.0)
                higher = tl.maximum(highest, score)
                mass = mass * _exp_below(highest, higher) + count * _exp_below(score, higher)
                highest = higher
            seen += _UNROLL
        # Every block of channels stores the same numbers. Read back, they are laid out as the
        # main loop needs; carried over, they would go through shared memory in each of its steps.
        tl.store(top + slot * heads + head, highest, mask=real)
        tl.store(total + slot * heads + head, mass, mask=real)
        tl.debug_barrier()
        highest = tl.load(top + slot * heads + head, mask=real, other=0.0)
        mass = tl.load(total + slot * heads + head, mask=real, other=0.0)
        longest = tl.where(width > 0, longest, 0)

    acc = tl.zeros((ROWS, COLS), wide)
    best = tl.full((ROWS, COLS), -1, tl.int32)
    done = 0
    while done < longest:
        for ahead in tl.static_range(_UNROLL):
            j, live = start + done + ahead, done + ahead < length
            source, at = (
                _look_up(picks, j, live, by_picks).to(tl.int64),
                _look_up(perm, j, live, by_perm),
            )
            member = tl.load(x + source * stride * VEC + channel, mask=live & inside, other=0.0)
            member = member.to(wide)
            if MODE == CHOSEN:
                winner = tl.load(chosen + source * width + col, mask=live & inside, other=-1)
                acc += tl.where(winner == at, member, 0.0)
            else:
                value = tl.load(values + at * heads + head, mask=live & has_value, other=1.0)
                if MODE == SOFTMAX:
                    score = tl.load(scores + at * heads + head, mask=live, other=float("-inf"))
                    value *= _exp_below(score, highest)
                if MODE == ARGMAX:
                    key = (1 - 2 * negate) * value * member
                    key = tl.where(key != key, float("inf"), key)  # A NaN must reach the output.
                    key = tl.where(value == 0, float("-inf"), key)
                    better = live & ((key > acc) | (best < 0))
                    acc, best = tl.where(better, key, acc), tl.where(better, at, best)
                else:
                    acc += value * member
        done += _UNROLL

    if MODE == SOFTMAX:
        acc = acc / tl.where(mass == 0, 1.0, mass)
    stored, pitch = real & inside, heads * width
    if MODE == ARGMAX:
        if merging != 0:  # The best part names the best entry.
            best = tl.load(chosen + (best.to(tl.int64) + num_rows) * width + col, stored, other=0)
        tl.store(chosen + slot * width + col, best, mask=stored)
    else:
        result = acc.to(out.dtype.element_ty)
        tl.store(out + slot * pitch + channel, result, mask=stored & (slot < num_rows))
    tl.store(parts + (slot - num_rows) * pitch + channel, acc, mask=stored & (slot >= num_rows))


@triton.jit(
    do_not_specialize=["num_entries", "heads", "vectors", "x_stride", "y_stride"],
    do_not_specialize_on_alignment=["out", "cols", "rows", "perm"],
)
def dot_entries(
    x, y, out, cols, rows, perm, num_entries, heads, vectors, x_stride, y_stride,
    ROWS: tl.constexpr, COLS: tl.constexpr, VEC: tl.constexpr,
):  # fmt: skip
    """``out[perm[j]] = x[cols[j]] . y[rows[j]]``, per head. Sorted entries share rows of ``y``."""
    width = vectors * VEC
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    j, head = row // heads, row % heads
    real = j < num_entries
    left = x + tl.load(cols + j, mask=real, other=0).to(tl.int64) * x_stride * VEC + head * width
    right = y + tl.load(rows + j, mask=real, other=0).to(tl.int64) * y_stride * VEC + head * width
    at = tl.load(perm + j, mask=real, other=0)

    wide = out.dtype.element_ty
    acc = tl.zeros((ROWS, COLS), wide)
    block = 0
    while block * COLS < width:
        col = block * COLS + tl.arange(0, COLS)[None, :]
        live = real & (col < width)
        acc += tl.load(left + col, live, other=0.0).to(wide) * tl.load(
            right + col, live, other=0.0
        ).to(wide)
        block += 1
    tl.store(out + at * heads + head, tl.sum(acc, 1, keep_dims=True), mask=real)
