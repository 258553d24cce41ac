"""One direction of an incidence list, sorted by row."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch._functorch.pyfunctorch import temporarily_clear_interpreter_stack

T = TypeVar("T")

#: Up to this many entries, sorting costs more than it saves on a CPU.
FEW = 640


def index_dtype(entries: int, *sizes: int) -> torch.dtype:
    """The best index type: int32 halves the traffic, but torch's own ops prefer int64."""
    return torch.int32 if entries > FEW and max(entries, *sizes) < 2**31 else torch.int64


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
    """Entries ``(ids[i], others[i])`` grouped by their first id. Each part is built on first use.

    Attributes:
        ids: The row of each entry, in the caller's order.
        others: The column of each entry, in the caller's order.
        constants: Per-entry tensors that never change, by ``id``. Kernels may keep sorted copies.
    """

    __slots__ = ("_memo", "constants", "ids", "num_cols", "num_entries", "num_rows", "others")

    def __init__(self, ids: Tensor, others: Tensor, num_rows: int, num_cols: int) -> None:
        self.ids, self.others = ids, others
        self.num_rows, self.num_cols, self.num_entries = num_rows, num_cols, ids.size(0)
        self.constants: dict[int, Tensor] = {}
        self._memo: dict[Hashable, Any] = {}

    @property
    def counts(self) -> Tensor:
        """The number of entries in each row."""
        return self.memo("counts", lambda: torch.bincount(self.ids, minlength=self.num_rows))

    @property
    def ptr(self) -> Tensor:
        """Row ``r`` owns the sorted entries ``ptr[r]:ptr[r + 1]``."""
        return self.memo("ptr", lambda: pointers(self.counts, self.ids.dtype))

    @property
    def perm(self) -> Tensor:
        """The caller's position of each sorted entry."""
        return self.memo("perm", lambda: stable_order(self.ids))

    @property
    def col(self) -> Tensor:
        """The column of each sorted entry."""
        return self.memo("col", lambda: self.others.index_select(0, self.perm))

    def memo(self, key: Hashable, build: Callable[[], T]) -> T:
        """The result of ``build``, computed once. It must depend on the structure alone."""
        value = self._memo.get(key)
        if value is None:
            value = self._memo[key] = lasting(build)
        return value

    def arranged(self, values: Tensor, perm: Tensor, dtype: torch.dtype) -> Tensor:
        """Per-entry ``values``, flat and in the order ``perm``. It is kept for a constant."""

        def arrange() -> Tensor:
            return values.detach().to(dtype).reshape(-1).index_select(0, perm)

        if id(values) not in self.constants:
            return arrange()
        return self.memo((id(values), values._version, id(perm), dtype), arrange)

    def forget(self) -> None:
        """Drop everything derived from the entries."""
        self._memo.clear()
        self.constants.clear()


def lasting(build: Callable[[], T]) -> T:
    """Run ``build`` outside inference mode and ``torch.func``, whose tensors are short-lived."""
    if not (torch.is_inference_mode_enabled() or torch._C._are_functorch_transforms_active()):
        return build()
    with temporarily_clear_interpreter_stack(), torch.inference_mode(False):
        return build()
