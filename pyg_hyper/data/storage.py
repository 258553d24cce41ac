"""The store behind ``HyperData``: it keeps the counts, and knows what each attribute belongs to."""

from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor
from torch_geometric.data.storage import GlobalStorage

from pyg_hyper.structure import Incidence
from pyg_hyper.structure.checks import check_count, check_index, id_spans

NODE, HYPEREDGE, INCIDENCE, GRAPH_EDGE = "node", "hyperedge", "incidence", "graph edge"

#: The attributes that belong to something whatever their length.
ROLES = {
    "x": NODE,
    "pos": NODE,
    "batch": NODE,
    "node_ids": NODE,
    "hyperedge_weight": HYPEREDGE,
    "hyperedge_attr": HYPEREDGE,
    "hyperedge_group": HYPEREDGE,
    "hyperedge_ids": HYPEREDGE,
    "incidence_weight": INCIDENCE,
}
#: Lists with an entry for each row. A batch holds one such list for each hypergraph.
LISTS = {
    "node_ids": NODE,
    "node_properties": NODE,
    "hyperedge_ids": HYPEREDGE,
    "hyperedge_properties": HYPEREDGE,
    "incidence_properties": INCIDENCE,
}
#: Attributes whose names end in these belong to the whole, whatever their length.
WHOLE = (
    "class_names",
    "feature_names",
    "feature_columns",
    "num_groups",
    "input_id",
    "sampled_nodes",
    "sampled_edges",
)
_COUNTS = {"num_nodes": NODE, "num_edges": HYPEREDGE}


def total(count: int | list[Any]) -> int:
    """The sum of a count that batching has turned into a list, or nested lists."""
    return count if isinstance(count, int) else sum(map(total, count))


def length(value: Any) -> int | None:
    """The number of rows of an attribute, if it has rows."""
    if isinstance(value, Tensor | np.ndarray):
        return value.shape[0] if value.ndim else None
    return len(value) if isinstance(value, list | tuple) else None


class HyperStorage(GlobalStorage):
    """Always holds ``num_nodes`` and ``num_edges``, so that every hypergraph batches alike.

    A count that the user has not stated follows the attributes as they are assigned. In a batch
    ``num_edges`` is stored as a list with an entry for each hypergraph.
    """

    #: The counts that nobody has stated, and those of them that only the largest id supports.
    _unstated: frozenset[str] = frozenset(_COUNTS)
    _guessed: frozenset[str] = frozenset(_COUNTS)

    def __setitem__(self, key: str, value: Any) -> None:
        if key in _COUNTS and value is None:
            self._unstated |= {key}
            self._mapping[key] = 0
        elif key in _COUNTS:
            if isinstance(value, Tensor) and value.dim() == 1:
                value = value.tolist()
            self._unstated -= {key}
            self._guessed -= {key}
            self._mapping[key] = value if isinstance(value, list) else check_count(key, value)
            return
        elif key == "hyperedge_index" and isinstance(value, Incidence):
            self["num_nodes"], self["num_edges"] = value.num_nodes, value.num_edges
            self._mapping[key] = value.hyperedge_index
        else:
            super().__setitem__(key, value)
        for count in self._unstated:
            if key in (count, "hyperedge_index") or ROLES.get(key) == _COUNTS[count]:
                self._infer(count)

    def _infer(self, count: str) -> None:
        lengths = (length(v) for k, v in self._mapping.items() if ROLES.get(k) == _COUNTS[count])
        rows = next((rows for rows in lengths if rows is not None), None)
        if count == "num_nodes" and rows is not None:
            span = 0
        elif count == "num_nodes":
            # Removing a hyperedge must not remove its nodes.
            span = max(self._spans()[0], self._mapping.get(count, 0))
        else:
            span = self._spans()[1]
        self._mapping[count] = max(rows or 0, span)
        guessed = rows is None or span > rows
        self._guessed = self._guessed | {count} if guessed else self._guessed - {count}

    def _spans(self) -> tuple[int, int]:
        index = self._mapping.get("hyperedge_index")
        try:
            check_index(index)
            return (0, 0) if index.is_meta else id_spans(index)
        except (TypeError, ValueError):
            return 0, 0  # Reported by validate, or on first use.

    def apply(self, func: Callable[[Any], Any], *args: str) -> "HyperStorage":
        """As in PyG, but ids are passed over unless named: ``to`` would try to move each one."""
        for key, value in list(self.items(*args)):
            plain = key in LISTS and isinstance(value, list) and set(map(type, value)) <= {int, str}
            if plain and not args:
                self._mapping[key] = value.copy()
            else:
                super().apply(func, key)
        return self

    @property
    def num_edges(self) -> int:
        """The number of hyperedges."""
        return total(self["num_edges"])

    def count(self, role: str) -> int:
        """How many there are of what ``role`` names."""
        if role in (NODE, HYPEREDGE):
            return self.num_nodes if role == NODE else self.num_edges
        return self["hyperedge_index" if role == INCIDENCE else "edge_index"].size(-1)

    def role(self, key: str) -> str | None:
        """What ``key`` has a row for: by its name if that tells, and otherwise by its length."""
        if key in ROLES or key in LISTS:
            return ROLES.get(key) or LISTS[key]
        rows = length(self[key])
        if rows is None or "index" in key or key in ("face", "ptr", "num_edges"):
            return None
        if key.endswith(WHOLE):
            return None
        graph = [GRAPH_EDGE] if "edge_index" in self else []
        words = (INCIDENCE, "incidence"), (HYPEREDGE, "hyperedge"), (NODE, "node")
        named = [role for role, word in words if word in key]
        named += [*graph, HYPEREDGE] if "edge" in key or key == "e_id" else []
        # A row per hypergraph is more likely its label than that of its only hyperedge.
        graphs = len(counts) if isinstance(counts := self["num_edges"], list) else 1
        unnamed = [NODE] if rows == graphs else [NODE, HYPEREDGE, INCIDENCE, *graph]
        return next((role for role in named + unnamed if self.count(role) == rows), None)

    def is_node_attr(self, key: str) -> bool:
        """Whether ``key`` has a row for each node."""
        return self.role(key) == NODE

    def is_edge_attr(self, key: str) -> bool:
        """Whether ``key`` has a row for each hyperedge."""
        return self.role(key) == HYPEREDGE
