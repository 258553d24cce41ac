"""Checks on what users pass in. Kernels trust their input, so it all comes through here."""

import math
import operator
from typing import Any

import torch
from torch import Tensor

#: The most nodes or hyperedges that a hypergraph may have.
MAX_COUNT = 2**31 - 1
#: A count taken from the largest id may be at most this plus ten times the incidences.
#: Beyond that the ids are labels (user ids, hashes) rather than row numbers.
MAX_UNUSED_IDS = 1_000_000


def check_count(name: str, value: Any, minimum: int = 0) -> int:
    """Return ``value`` as an ``int`` between ``minimum`` and :data:`MAX_COUNT`."""
    try:
        count = operator.index(value)
    except TypeError:
        raise TypeError(f"'{name}' must be an integer (got {value!r})") from None
    if not minimum <= count <= MAX_COUNT:
        raise ValueError(f"'{name}' must be between {minimum} and {MAX_COUNT:,} (got {count:,})")
    return count


def head_width(name: str, channels: int, heads: int, unit: str = "heads") -> int:
    """The width of each of ``heads`` heads that share ``channels``."""
    if check_count(name, channels, 1) % check_count(unit, heads, 1):
        raise ValueError(f"'{name}' ({channels}) must be divisible by '{unit}' ({heads})")
    return channels // heads


def check_choice(name: str, value: Any, choices: tuple[Any, ...]) -> Any:
    """Return ``value``, which must be one of ``choices``."""
    if value not in choices:
        raise ValueError(f"'{name}' must be one of {', '.join(map(repr, choices))} (got {value!r})")
    return value


def check_probability(name: str, value: float) -> float:
    """Require a number in [0, 1]."""
    if not 0 <= value <= 1:
        raise ValueError(f"'{name}' must be between 0 and 1 (got {value})")
    return value


def check_finite(name: str, value: float, minimum: float = -math.inf) -> float:
    """Require a finite number of at least ``minimum``."""
    if not (math.isfinite(value) and value >= minimum):
        bound = f" and at least {minimum}" if math.isfinite(minimum) else ""
        raise ValueError(f"'{name}' must be finite{bound} (got {value})")
    return value


def check_tensor(name: str, value: Any) -> None:
    """Require a tensor."""
    if not isinstance(value, Tensor):
        raise TypeError(f"'{name}' must be a tensor (got {type(value).__name__})")


def check_features(name: str, x: Any) -> None:
    """Require a floating-point matrix, or a batch of them."""
    check_tensor(name, x)
    if not x.is_floating_point():
        raise TypeError(f"'{name}' must be floating point (got {x.dtype}); try {name}.float()")
    if x.dim() != 2 and (x.dim() != 3 or x.layout != torch.strided):
        raise ValueError(
            f"'{name}' must have shape [rows, channels], or be dense with shape "
            f"[batch, rows, channels] (got {list(x.shape)})"
        )


def resolve_batch(x: Tensor, batch: Tensor | None, batch_size: int | None) -> tuple[Tensor, int]:
    """The hypergraph of each node, and how many there are. Without ``batch`` there is one."""
    if batch is None:
        return torch.zeros(x.size(-2), dtype=torch.long, device=x.device), 1
    return batch, int(batch.max()) + 1 if batch_size is None else batch_size


def as_dense(x: Tensor) -> Tensor:
    """``x.to_dense()``, which on a dense ``x`` loses the gradient when torch 2.11 compiles it."""
    return x if x.layout == torch.strided else x.to_dense()


def check_width(name: str, x: Tensor, channels: int) -> Tensor:
    """Return ``x``, made dense, which must have a layer's ``channels``."""
    if x.size(-1) != channels:
        raise ValueError(f"'{name}' has {x.size(-1)} channels but the layer has {channels}")
    return as_dense(x)


def check_like_x(name: str, value: Any, x: Tensor) -> None:
    """Require features in the space of the node features."""
    check_features(name, value)
    if value.shape[1:] != x.shape[1:]:
        raise ValueError(
            f"'{name}' must have the width of 'x', {x.size(1)} (got {list(value.shape)})"
        )


def check_rows(name: str, value: Any, rows: int, unit: str, device: torch.device) -> None:
    """Require a tensor on ``device`` with one row for each of ``rows`` units."""
    check_tensor(name, value)
    if value.dim() == 0 or value.size(0) != rows:
        raise ValueError(
            f"'{name}' must have one entry per {unit}, {rows} in all "
            f"(got shape {list(value.shape)})"
        )
    check_device(name, value, device)


def check_device(name: str, value: Tensor, device: torch.device) -> None:
    """Require a tensor on the device of the index."""
    if value.device != device:
        raise ValueError(
            f"'{name}' is on device {value.device} but the index is on {device}; "
            "move them to the same device"
        )


def working_dtype(dtype: torch.dtype) -> torch.dtype:
    """The type in which sums and weights are kept for features of ``dtype``."""
    return dtype if dtype == torch.float64 else torch.float32


def check_weight(name: str, weight: Any, rows: int, unit: str, like: Tensor) -> Tensor | None:
    """Return ``weight``, a finite vector that is not negative, in the working type of ``like``."""
    if weight is None:
        return None
    check_rows(name, weight, rows, unit, like.device)
    if weight.dim() != 1 or weight.is_complex():
        raise ValueError(
            f"'{name}' must be a real vector of shape [{rows}] "
            f"(got {weight.dtype} of shape {list(weight.shape)})"
        )
    weight = weight.to(working_dtype(like.dtype))
    check_range(weight, math.inf, f"'{name}' must be finite and not negative")
    return weight


def check_range(values: Tensor, end: float, message: str) -> None:
    """Require ``0 <= values < end``, without making an accelerator's host wait."""
    if values.numel() == 0:
        return
    low, high = torch.aminmax(values.detach())
    if not values.is_cpu or torch.compiler.is_compiling():
        torch._assert_async((low >= 0) & (high < end), message)
    elif not (low.item() >= 0 and high.item() < end):
        raise ValueError(f"{message} (got values from {low.item()} to {high.item()})")


def check_index(index: Any, name: str = "hyperedge_index") -> None:
    """Require a dense integer tensor of two rows."""
    check_tensor(name, index)
    well_shaped = index.layout == torch.strided and index.dim() == 2 and index.size(0) == 2
    if well_shaped and index.dtype in (torch.int64, torch.int32):
        return
    hint = ""
    if name == "hyperedge_index":
        hint = ". A layer takes a dense N x M incidence matrix as matrix.to_sparse()"
    if well_shaped:
        raise TypeError(f"'{name}' must be int64 or int32 (got {index.dtype}); try .long(){hint}")
    if index.dim() == 2 and index.size(1) == 2:
        hint = f". If each row is a pair, transpose it with .t(){hint}"
    raise ValueError(
        f"'{name}' must be a dense tensor of shape [2, *] (got {list(index.shape)}){hint}"
    )


def id_spans(index: Tensor, name: str = "hyperedge_index") -> tuple[int, int]:
    """The largest id plus one in each row of a checked index. Refuses negative ids."""
    if index.size(1) == 0:
        return 0, 0
    # Row by row: a reduction along a dimension is several times as slow, except on tiny input.
    if index.size(1) <= 1024:
        lows, highs = (end.tolist() for end in torch.aminmax(index, dim=1))
    else:
        ends = torch.stack([*torch.aminmax(index[0]), *torch.aminmax(index[1])])
        lows, highs = ends.view(2, 2).T.tolist()
    if (low := min(lows)) < 0:
        raise ValueError(f"'{name}' holds the negative id {low}; ids count from 0")
    return highs[0] + 1, highs[1] + 1


def resolve_count(
    count_name: str, count: int | None, span: int, entries: int, name: str = "hyperedge_index"
) -> int:
    """``count`` if it covers ids below ``span``; without one, ``span`` if that is plausible."""
    unit = "node" if count_name == "num_nodes" else "hyperedge"
    if count is None:
        if span > min(MAX_UNUSED_IDS + 10 * entries, MAX_COUNT):
            raise ValueError(
                f"'{name}' holds the {unit} id {span - 1:,} but only {entries:,} entries. Ids are "
                "row numbers from 0: renumber them with torch.unique(ids, return_inverse=True), "
                f"or pass '{count_name}' if there really are that many {unit}s"
            )
        return span
    count = check_count(count_name, count)
    if span > count:
        hint = "; row 0 holds nodes and row 1 hyperedges" if name == "hyperedge_index" else ""
        raise ValueError(
            f"'{name}' holds the {unit} id {span - 1}, out of range for {count} {unit}s "
            f"('{count_name}'). Ids count from 0{hint}"
        )
    return count
