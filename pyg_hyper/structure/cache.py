"""Finds the sorted structure for a raw index, so that ``conv(x, hyperedge_index)`` sorts once.

Entries are keyed on the identity of the caller's tensor and die with it. They hold copies only.
Identity is never trusted on its own, because writes through NumPy or ``.data`` leave no trace.
"""

import weakref
from typing import Any, ClassVar, Generic, TypeVar

import torch
from torch import Tensor

from pyg_hyper.structure.checks import id_spans
from pyg_hyper.structure.csr import lasting
from pyg_hyper.structure.incidence import Incidence, resolve_sizes

T = TypeVar("T")

#: How many (nodes, hyperedges) sizes are kept for one index.
_SIZES_KEPT = 4


class IdentityTable(Generic[T]):
    """Values that live as long as their keys. Tensors cannot key a ``WeakKeyDictionary``."""

    enabled = True
    tables: ClassVar[list["IdentityTable[Any]"]] = []

    def __init__(self) -> None:
        self.entries: dict[int, tuple[weakref.ref[Any], T]] = {}
        self.tables.append(self)

    def get(self, owner: object) -> T | None:
        """The value kept for ``owner``."""
        entry = self.entries.get(id(owner))
        return entry[1] if entry is not None and entry[0]() is owner else None

    def put(self, owner: object, value: T) -> None:
        """Keep ``value`` until ``owner`` is collected."""
        if self.enabled:
            key, entries = id(owner), self.entries
            entries[key] = weakref.ref(owner, lambda _: entries.pop(key, None)), value


def clear_cache() -> None:
    """Free every cached structure. An ``Incidence`` that you hold stays valid."""
    for table in IdentityTable.tables:
        table.entries.clear()


def set_cache_enabled(enabled: bool) -> None:
    """Turn the cache on or off for this process. Without it a raw index is sorted on each call."""
    IdentityTable.enabled = enabled
    clear_cache()


class _Sorted:
    """A snapshot of an index, and the structures built from it."""

    def __init__(self, index: Tensor) -> None:
        self.spans = id_spans(index)
        self.index = lasting(index.clone)
        self.stamp = _stamp(index)
        self.incidences: dict[tuple[int, int], Incidence] = {}

    def matches(self, index: Tensor) -> bool:
        if index.device != self.index.device or index.shape != self.index.shape:
            return False
        stamp = _stamp(index)
        if stamp is None or stamp != self.stamp:
            same = torch.equal(index, self.index)
            self.stamp = stamp if same else self.stamp
            return same
        # Reading the comparison would make the host wait, so the device checks it.
        torch._assert_async(
            (index == self.index).all(),
            "'hyperedge_index' was changed through .data or DLPack; pass a new tensor",
        )
        return True

    def incidence(self, num_nodes: int | None, num_edges: int | None) -> Incidence:
        sizes = resolve_sizes(self.spans, self.index.size(1), num_nodes, num_edges)
        incidence = self.incidences.get(sizes)
        if incidence is None:
            if len(self.incidences) >= _SIZES_KEPT:
                self.incidences.clear()
            incidence = self.incidences[sizes] = Incidence.trusted(self.index, *sizes)
        return incidence


def _stamp(index: Tensor) -> tuple[Any, ...] | None:
    """What any tracked write to an index would change, or None if contents must be compared."""
    if index.is_cpu or index.is_inference():
        return None
    return index._version, index.data_ptr(), index.stride()


_table: IdentityTable[_Sorted] = IdentityTable()


def sorted_index(owner: object, index: Tensor) -> _Sorted:
    """The entry for ``index``, which is the present content of ``owner``."""
    entry = _table.get(owner)
    if entry is None or not entry.matches(index):
        entry = _Sorted(index)
        _table.put(owner, entry)
    return entry


def share_entry(owner: object, heir: object) -> None:
    """Let ``heir``, which has the pattern of ``owner``, find its structure."""
    entry = _table.get(owner)
    if entry is not None:
        _table.put(heir, entry)
