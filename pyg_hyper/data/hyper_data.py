"""``HyperData``."""

import array
import copy
import functools
import operator
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Batch, Data
from torch_geometric.data.data import warn_or_raise
from torch_geometric.data.hypergraph_data import HyperGraphData

from pyg_hyper.data.select import as_ids, owners, positions, select
from pyg_hyper.data.storage import ROLES, HyperStorage, length
from pyg_hyper.structure import Incidence, as_incidence
from pyg_hyper.structure.checks import (
    check_choice,
    check_count,
    check_index,
    check_rows,
    check_weight,
    id_spans,
    resolve_count,
)

#: The version of the state that pickling and ``torch.save`` write.
_FORMAT = 1
_PYG_NAMES = {
    "edge_index": "hyperedge_index",
    "edge_attr": "hyperedge_attr",
    "edge_weight": "hyperedge_weight",
}


def _optional(key: str, meaning: str) -> Any:
    return property(lambda data: data._store.get(key), doc=f"{meaning}, if there are any.")


class HyperData(Data):
    """A hypergraph as a PyG ``Data``, which knows how many nodes and hyperedges it has.

    Args:
        x: Node features ``[N, F]``.
        hyperedge_index: ``[2, nnz]`` node ids over hyperedge ids, both from 0.
        num_nodes: ``N``. (default: the rows of ``x``, else the largest id plus one)
        num_edges: ``M``, the number of hyperedges. (default: the rows of a hyperedge attribute,
            else the largest id plus one)
        **kwargs: Other attributes. ``hyperedge_weight``, ``hyperedge_attr``, ``hyperedge_group``
            and ``hyperedge_ids`` belong to hyperedges, ``incidence_weight`` to incidences and
            ``node_ids`` to nodes. The rest are placed by their length; where that is ambiguous,
            by ``node``, ``hyperedge`` or ``incidence`` in the name, and otherwise with the nodes.

    Example:
        >>> data = HyperData.from_hyperedges([[0, 1, 2], [1, 3]], num_nodes=5)
        >>> data
        HyperData(num_nodes=5, num_edges=2, hyperedge_index=[2, 5])
        >>> data.subgraph([1, 2, 3]).hyperedges()
        [[0, 1], [0, 2]]
    """

    def __init__(
        self,
        x: Tensor | None = None,
        hyperedge_index: Tensor | None = None,
        *,
        num_nodes: int | None = None,
        num_edges: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__()
        store = self.__dict__["_store"] = HyperStorage(_parent=self)
        store._mapping.update(num_nodes=0, num_edges=0)
        if hyperedge_index is None:
            device = x.device if isinstance(x, Tensor) else None
            store._mapping["hyperedge_index"] = torch.empty(2, 0, dtype=torch.long, device=device)
        given = {"num_nodes": num_nodes, "num_edges": num_edges, "x": x}
        for key, value in {**given, "hyperedge_index": hyperedge_index, **kwargs}.items():
            if value is not None:
                setattr(self, key, value)

    @classmethod
    def from_hyperedges(
        cls, hyperedges: Iterable[Iterable[int]], num_nodes: int | None = None, **kwargs: Any
    ) -> "HyperData":
        """Build from the members of each hyperedge. Empty and repeated hyperedges are kept."""
        try:
            sets: list[Any] = list(hyperedges)
            if not set(map(type, sets)) <= {list, tuple, set, range}:
                sets = [e.tolist() if hasattr(e, "tolist") else list(e) for e in sets]
            # Unlike NumPy, this refuses floats and text.
            nodes = np.asarray(array.array("q", functools.reduce(operator.iadd, sets, [])))
        except (TypeError, OverflowError) as error:
            raise TypeError(f"'hyperedges' must be lists of integer node ids: {error}") from None
        edges = np.repeat(np.arange(len(sets)), np.fromiter(map(len, sets), np.int64))
        index = torch.from_numpy(np.stack([nodes, edges]))
        if isinstance(kwargs.get("x"), Tensor):
            index = index.to(kwargs["x"].device)
        data = cls(hyperedge_index=index, num_nodes=num_nodes, num_edges=len(sets), **kwargs)
        data.validate()
        return data

    @classmethod
    def from_hypergraph_data(cls, data: HyperGraphData) -> "HyperData":
        """Convert PyG's ``HyperGraphData``, whose ``edge_*`` become ``hyperedge_*``."""
        out = cls(**{_PYG_NAMES.get(key, key): value for key, value in data.items()})
        out.validate()
        return out

    def to_hypergraph_data(self) -> HyperGraphData:
        """Convert to PyG's ``HyperGraphData``. The counts go along, but it ignores them."""
        names = {ours: theirs for theirs, ours in _PYG_NAMES.items()}
        if clashes := [key for key in _PYG_NAMES if key in self]:
            raise ValueError(f"HyperGraphData uses the name '{clashes[0]}' for its hyperedges")
        attributes = {names.get(key, key): value for key, value in self.items()}
        return HyperGraphData(**{**attributes, "num_edges": self.num_edges})

    def hyperedges(self) -> list[list[int]]:
        """The members of each hyperedge."""
        csr = self.incidence.by_edge
        members, ptr = csr.col.tolist(), csr.ptr.tolist()
        return [members[ptr[e] : ptr[e + 1]] for e in range(csr.num_rows)]

    hyperedge_weight: Tensor | None = _optional("hyperedge_weight", "``[M]`` weights")
    hyperedge_attr: Tensor | None = _optional("hyperedge_attr", "``[M, *]`` features")
    hyperedge_group: Tensor | None = _optional("hyperedge_group", "``[M]`` group numbers")
    incidence_weight: Tensor | None = _optional("incidence_weight", "``[nnz]`` weights")

    @property
    def hyperedge_batch(self) -> Tensor | None:
        """In a batch, the hypergraph of each hyperedge, as ``batch`` is for nodes."""
        counts = self["num_edges"]
        return owners(counts, self.hyperedge_index.device) if isinstance(counts, list) else None

    @property
    def num_graphs(self) -> int:
        """The number of hypergraphs, which is 1 unless this is a batch or was made from one."""
        return len(counts) if isinstance(counts := self["num_edges"], list) else 1

    @property
    def num_incidences(self) -> int:
        """The number of (node, hyperedge) pairs."""
        return self.hyperedge_index.size(1)

    @property
    def num_edge_features(self) -> int:
        """The width of ``hyperedge_attr``."""
        attr = self.hyperedge_attr
        return 0 if attr is None else 1 if attr.dim() == 1 else attr.size(-1)

    @property
    def incidence(self) -> Incidence:
        """The cached structure, with the right counts. Weights and groups are not part of it."""
        self._check_counts()
        plain = as_incidence(self.hyperedge_index, self.num_nodes, self.num_edges)
        if (outside := self._store.get("node_outside")) is None:
            return plain
        # A sampled batch. Its degrees differ from those of the bare index, so it has its own.
        kept: list[Incidence] = plain.by_edge.memo("sample", list)
        if not kept or kept[0].outside is not outside:
            kept[:] = [Incidence.trusted(plain.pairs, plain.num_nodes, plain.num_edges, outside)]
        return kept[0]

    def has_isolated_nodes(self) -> bool:
        """Whether a node lies in no hyperedge."""
        return bool((self.incidence.node_degree == 0).any())

    def subgraph(self, subset: Any, *, cut: str = "trim", min_size: int = 2) -> "HyperData":
        """The part that the nodes in ``subset`` induce, renumbered in their order.

        Args:
            subset: Node ids, or a mask.
            cut: What becomes of a hyperedge that loses members: ``"trim"`` or ``"drop"`` it.
            min_size: A trimmed hyperedge is dropped if fewer members are left.
        """
        check_choice("cut", cut, ("trim", "drop"))
        self._check_structure()
        index, edges = self.hyperedge_index, self.num_edges
        nodes = as_ids(subset, self.num_nodes, "node", index.device)
        left = index[1][positions(nodes, self.num_nodes)[index[0]] >= 0].bincount(minlength=edges)
        keep = left == index[1].bincount(minlength=edges)
        if cut == "trim":
            keep |= left >= check_count("min_size", min_size)
        elif min_size != 2:
            raise ValueError("'min_size' needs cut='trim'")
        return self._select(nodes, keep.nonzero().squeeze(1))

    def edge_subgraph(self, subset: Any) -> "HyperData":
        """All nodes, and the hyperedges in ``subset`` (ids or a mask), renumbered in order."""
        self._check_structure()
        device = self.hyperedge_index.device
        edges = as_ids(subset, self.num_edges, "hyperedge", device)
        return self._select(None, edges)

    def _select(self, nodes: Tensor | None, edges: Tensor) -> "HyperData":
        out = HyperData() if isinstance(self, Batch) else copy.copy(self)
        return out.update(select(self._store, nodes, edges))

    def validate(self, raise_on_error: bool = True) -> bool:
        """Check the ids, the lengths and devices of the known attributes, and the weights."""
        try:
            self._check_structure()
            index = self.hyperedge_index
            for key, role in ROLES.items():
                if isinstance(value := self._store.get(key), Tensor):
                    rows = self._store.count(role)
                    check_rows(key, value, rows, role, index.device)
                    if key.endswith("weight"):
                        check_weight(key, host := value.cpu(), rows, role, host)
        except (TypeError, ValueError) as error:
            warn_or_raise(str(error), raise_on_error)
            return False
        return super().validate(raise_on_error)

    def _check_counts(self) -> None:
        """Refuse a count that comes from an absurdly large id, before it is allocated."""
        check_index(self.hyperedge_index)
        for count in self._store._guessed:
            resolve_count(count, None, getattr(self, count), self.num_incidences)

    def _check_structure(self) -> None:
        self._check_counts()
        spans = id_spans(self.hyperedge_index)
        for count, span in zip(("num_nodes", "num_edges"), spans, strict=True):
            resolve_count(count, getattr(self, count), span, self.num_incidences)
        for key, role in ROLES.items():
            value = self._store.get(key)
            if value is None or (isinstance(value, list) and isinstance(self, Batch)):
                continue
            if (rows := length(value)) is not None and rows != self._store.count(role):
                raise ValueError(
                    f"'{key}' must have one entry per {role}, {self._store.count(role)} in all "
                    f"(got {rows})"
                )

    def __cat_dim__(self, key: str, value: Any, *args: Any, **kwargs: Any) -> Any:
        return 0 if key in ROLES else super().__cat_dim__(key, value, *args, **kwargs)

    def __inc__(self, key: str, value: Any, *args: Any, **kwargs: Any) -> Any:
        if key != "hyperedge_index":
            return super().__inc__(key, value, *args, **kwargs)
        # In a batch a stray id would point, unnoticed, into the next hypergraph.
        self._check_structure()
        return torch.tensor([[self.num_nodes], [self.num_edges]], dtype=value.dtype)

    def __getstate__(self) -> dict[str, Any]:
        """Plain values only, so that ``torch.load(weights_only=True)`` can read them."""
        own = ("_mapping", "_parent", "_cached_attr", "_unstated", "_guessed")
        private = {key: value for key, value in vars(self._store).items() if key not in own}
        attributes = {**self._store._mapping, **private}
        flags = {name: sorted(getattr(self._store, f"_{name}")) for name in ("unstated", "guessed")}
        return {"format": _FORMAT, "attributes": attributes, **flags}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_store" in state:  # A Batch pickles itself.
            return super().__setstate__(state)
        if state["format"] > _FORMAT:
            raise ValueError("This HyperData was saved by a newer pyg_hyper; upgrade to read it")
        HyperData.__init__(self)
        self._store._mapping.clear()
        self._store._unstated = frozenset()
        for key, value in state["attributes"].items():
            setattr(self._store, key, value)
        self._store._unstated = frozenset(state["unstated"])
        self._store._guessed = frozenset(state["guessed"])


torch.serialization.add_safe_globals([HyperData])
