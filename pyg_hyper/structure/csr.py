"""One direction of an incidence list, sorted by row."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

T = TypeVar("T")


def index_dtype(*sizes: int) -> torch.dtype:
    """The narrowest index type that the kernels take for these sizes."""
    return torch.int32 if max(sizes) < 2**31 else torch.int64


def pointers(counts: Tensor, dtype: torch.dtype) -> Tensor:
    """Where each of consecutive runs of ``counts`` entries starts, and where the last ends."""
    ptr = counts.new_zeros(counts.numel() + 1, dtype=dtype)
    torch.cumsum(counts, 0, dtype=dtype, out=ptr[1:])
    return ptr


def stable_order(ids: Tensor) -> Tensor:
    """The permutation that sorts ``ids``, keeping ties in order, in the type of ``ids``."""
    if not (ids.is_cpu and ids.dtype == torch.int32):
        return ids.argsort(stable=True).to(ids.dtype)
    # NumPy's vectorised sort is several times as fast as torch's, but not stable:
    # put each position in the low half of its key.
    keys = np.left_shift(ids.numpy(), 32, dtype=np.int64)
    keys |= np.arange(keys.size)
    if (keys[1:] < keys[:-1]).any():
        keys.sort()
    return torch.from_numpy(keys.astype(np.int32))


class CSR:
    """Entries ``(ids[i], others[i])`` grouped by their first id.

    Attributes:
        ids: The row of each entry, in the caller's order.
        others: The column of each entry, in the caller's order.
        ptr: Row ``r`` owns the sorted entries ``ptr[r]:ptr[r + 1]``.
        perm: The caller's position of each sorted entry.
        col: The column of each sorted entry.
        constants: Per-entry tensors that never change, by ``id``. Kernels may keep sorted copies.
    """

    __slots__ = (
        "_memo",
        "col",
        "constants",
        "ids",
        "num_cols",
        "num_rows",
        "others",
        "perm",
        "ptr",
    )

    def __init__(self, ids: Tensor, others: Tensor, num_rows: int, num_cols: int) -> None:
        self.ids, self.others = ids, others
        self.num_rows, self.num_cols = num_rows, num_cols
        self.ptr = pointers(torch.bincount(ids, minlength=num_rows), ids.dtype)
        self.perm = stable_order(ids)
        self.col = others.index_select(0, self.perm)
        self.constants: dict[int, Tensor] = {}
        self._memo: dict[Hashable, Any] = {}

    def memo(self, key: Hashable, build: Callable[[], T]) -> T:
        """The result of ``build``, computed once. It must depend on the structure alone."""
        if key not in self._memo:
            # A tensor made in inference mode could not be used in a later training step.
            with torch.inference_mode(False), torch.no_grad():
                self._memo[key] = build()
        return self._memo[key]

    def forget(self) -> None:
        """Drop everything derived from the structure."""
        self._memo.clear()
        self.constants.clear()
