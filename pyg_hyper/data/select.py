"""Parts of a hypergraph, with the attributes that belong to them."""

from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pyg_hyper.data.storage import GRAPH_EDGE, HYPEREDGE, INCIDENCE, NODE, HyperStorage, total
from pyg_hyper.structure.checks import check_range


def as_ids(subset: Any, count: int, unit: str, device: torch.device) -> Tensor:
    """The distinct ids that a mask or a list of ids selects."""
    subset = torch.as_tensor(subset, device=device)
    if subset.dtype == torch.bool:
        if subset.shape != (count,):
            raise ValueError(
                f"A mask 'subset' needs one entry per {unit}, {count} in all "
                f"(got shape {list(subset.shape)})"
            )
        return subset.nonzero().squeeze(1)
    if subset.dim() != 1 or (subset.is_floating_point() and subset.numel()):
        raise TypeError(f"'subset' must be a mask or a vector of {unit} ids")
    subset = subset.long()
    check_range(subset.cpu(), count, f"'subset' must hold {unit} ids from 0 to {count - 1}")
    if subset.unique().numel() != subset.numel():
        raise ValueError(f"'subset' names a {unit} twice")
    return subset


def positions(ids: Tensor, count: int) -> Tensor:
    """For each of ``count`` ids its position in ``ids``, or -1."""
    out = ids.new_full((count,), -1)
    out[ids] = torch.arange(ids.numel(), device=ids.device)
    return out


def owners(counts: list[Any], device: torch.device) -> Tensor:
    """The hypergraph of each hyperedge of a batch, from the stored counts."""
    return torch.repeat_interleave(torch.tensor([total(count) for count in counts], device=device))


def select(store: HyperStorage, nodes: Tensor, edges: Tensor, batched: bool) -> dict[str, Any]:
    """The attributes of the part that has these nodes and hyperedges, renumbered in that order."""
    index, node_at = store["hyperedge_index"], positions(nodes, store.num_nodes)
    renumbered = torch.stack([node_at[index[0]], positions(edges, store.num_edges)[index[1]]])
    rows = {NODE: nodes, HYPEREDGE: edges, INCIDENCE: _complete_columns(renumbered)}
    out = {
        "num_nodes": nodes.numel(),
        "num_edges": edges.numel(),
        "hyperedge_index": renumbered[:, rows[INCIDENCE]].to(index.dtype),
    }
    if "edge_index" in store:
        pairs = node_at[store["edge_index"]]
        rows[GRAPH_EDGE] = _complete_columns(pairs)
        out["edge_index"] = pairs[:, rows[GRAPH_EDGE]]
    if isinstance(counts := store["num_edges"], list):
        graph = owners(counts, edges.device)[edges]
        if bool((graph.diff() >= 0).all()):
            out["num_edges"] = graph.bincount(minlength=len(counts)).tolist()

    for key, value in store.items():
        if key in out or key == "ptr":
            continue
        role = store.role(key)
        if batched and key in ("node_ids", "hyperedge_ids") and isinstance(value, list):
            value = list(chain.from_iterable(value))  # A batch holds a list per hypergraph.
        out[key] = value if role is None else _rows(value, rows[role])
    return out


def _complete_columns(index: Tensor) -> Tensor:
    return (index >= 0).all(0).nonzero().squeeze(1)


def _rows(value: Any, rows: Tensor) -> Any:
    if isinstance(value, np.ndarray):
        return value[rows.cpu().numpy()]
    if not isinstance(value, Tensor):
        return [value[i] for i in rows.tolist()]
    if value.layout == torch.strided:
        return value.index_select(0, rows)
    return value.to_sparse_coo().index_select(0, rows).coalesce().to_sparse(layout=value.layout)
