"""Parts of a hypergraph, with the attributes that belong to them."""

from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Batch

from pyg_hyper.data.storage import (
    GRAPH_EDGE,
    HYPEREDGE,
    INCIDENCE,
    LISTS,
    NODE,
    HyperStorage,
    total,
)
from pyg_hyper.structure.checks import check_range
from pyg_hyper.structure.csr import pointers


def as_ids(
    subset: Any, count: int, unit: str, device: torch.device, name: str = "subset"
) -> Tensor:
    """The distinct ids that a mask or a list of ids selects."""
    subset = torch.as_tensor(subset, device=device)
    if subset.dtype == torch.bool:
        if subset.shape != (count,):
            raise ValueError(
                f"A mask '{name}' needs one entry per {unit}, {count} in all "
                f"(got shape {list(subset.shape)})"
            )
        return subset.nonzero().squeeze(1)
    if subset.dim() != 1 or (subset.is_floating_point() and subset.numel()):
        raise TypeError(f"'{name}' must be a mask or a vector of {unit} ids")
    subset = subset.long()
    check_range(subset.cpu(), count, f"'{name}' must hold {unit} ids from 0 to {count - 1}")
    if subset.unique().numel() != subset.numel():
        raise ValueError(f"'{name}' names a {unit} twice")
    return subset


def positions(ids: Tensor, count: int) -> Tensor:
    """For each of ``count`` ids its position in ``ids``, or -1."""
    out = ids.new_full((count,), -1)
    out[ids] = torch.arange(ids.numel(), device=ids.device)
    return out


def places_in_group(group: Tensor) -> Tensor:
    """For each entry, how many earlier ones are in the same group."""
    order, sizes = group.argsort(stable=True), group.bincount()
    place = torch.arange(len(group), device=group.device) - (sizes.cumsum(0) - sizes)[group[order]]
    return torch.empty_like(place).scatter_(0, order, place)


def owners(counts: list[Any], device: torch.device) -> Tensor:
    """The hypergraph of each hyperedge of a batch, from the stored counts."""
    return torch.repeat_interleave(torch.tensor([total(count) for count in counts], device=device))


def select(
    store: HyperStorage, nodes: Tensor | None, edges: Tensor | None, entries: Tensor | None = None
) -> dict[str, Any]:
    """The attributes of the part with these nodes and hyperedges, renumbered in that order.

    Of the incidences among them it has those in ``entries``. None means all.
    """
    index = store["hyperedge_index"]
    ends = list(index if entries is None else index.index_select(1, entries))
    out = {"num_nodes": store.num_nodes, "num_edges": store["num_edges"]}
    rows = {NODE: nodes, HYPEREDGE: edges, INCIDENCE: entries, GRAPH_EDGE: None, None: None}
    if nodes is not None:
        node_at, out["num_nodes"] = positions(nodes, store.num_nodes), nodes.numel()
        ends[0] = node_at[ends[0]]
        if "edge_index" in store:
            pairs = node_at[store["edge_index"]]
            rows[GRAPH_EDGE] = _complete_columns(pairs)
            out["edge_index"] = pairs[:, rows[GRAPH_EDGE]]
    if edges is not None:
        ends[1], out["num_edges"] = positions(edges, store.num_edges)[ends[1]], edges.numel()
        if isinstance(counts := store["num_edges"], list):
            graph = owners(counts, edges.device)[edges]
            if bool((graph.diff() >= 0).all()):
                out["num_edges"] = graph.bincount(minlength=len(counts)).tolist()
    whole = torch.minimum(*ends) >= 0
    if not whole.all():
        kept = whole.nonzero().squeeze(1)
        ends = [end[kept] for end in ends]
        rows[INCIDENCE] = kept if entries is None else entries[kept]
    out["hyperedge_index"] = torch.stack([end.to(index.dtype) for end in ends])

    for key in store:
        if key not in out and key != "ptr":
            value, chosen = unnested(store._parent(), key), rows[store.role(key)]
            out[key] = value if chosen is None else take_rows(value, chosen)
    return out


def unnested(data: Any, key: str) -> Any:
    """An attribute. A batch holds a list of rows for each hypergraph; they are joined."""
    value = data[key]
    if isinstance(data, Batch) and key in LISTS and isinstance(value, list):
        return list(chain.from_iterable(value))
    return value


def _complete_columns(index: Tensor) -> Tensor:
    return (torch.minimum(*index) >= 0).nonzero().squeeze(1)


def take_rows(value: Any, rows: Tensor) -> Any:
    """Rows of a tensor, an array or a list."""
    if isinstance(value, np.ndarray):
        return value[rows.cpu().numpy()]
    if not isinstance(value, Tensor):
        return list(map(value.__getitem__, rows.tolist()))
    rows = rows.to(value.device)
    if value.layout == torch.strided:
        return value.index_select(0, rows)
    if value.layout == torch.sparse_csr and value.dim() == 2:  # In time proportional to the result.
        starts = value.crow_indices()[rows]
        ptr = pointers(counts := value.crow_indices()[rows + 1] - starts, starts.dtype)
        at = (starts - ptr[:-1]).repeat_interleave(counts)
        at += torch.arange(len(at), device=at.device)
        parts = ptr, value.col_indices()[at], value.values()[at], (len(rows), value.size(1))
        return torch.sparse_csr_tensor(*parts, check_invariants=False)
    return value.to_sparse_coo().index_select(0, rows).coalesce().to_sparse(layout=value.layout)
