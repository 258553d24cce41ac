"""Hyperedges from an ordinary graph, which is read as undirected."""

import itertools

import numpy as np
import scipy.sparse
import torch
from torch import Tensor
from torch_geometric import EdgeIndex
from torch_geometric.utils import scatter

from pyg_hyper.construct.limits import MAX_INCIDENCES, check_size
from pyg_hyper.data import HyperData
from pyg_hyper.structure.checks import (
    check_count,
    check_index,
    check_rows,
    check_weight,
    id_spans,
    resolve_count,
)

#: A hop is taken for about this many new incidences at a time, so that the limit stops it early.
_BLOCK = 2**23


def pairwise(
    edge_index: Tensor, num_nodes: int | None = None, *, edge_weight: Tensor | None = None
) -> HyperData:
    """One hyperedge ``{u, v}`` for each pair of neighbours, in sorted order.

    Self-loops are left out. A pair that is listed several times, in either direction, gets the
    mean of its weights.

    Example:
        >>> pairwise(torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])).hyperedges()
        [[0, 1], [1, 2]]
    """
    edge_index, num_nodes = _checked(edge_index, num_nodes)
    low, high = torch.minimum(*edge_index), torch.maximum(*edge_index)
    proper = low != high
    pairs, which = (low * num_nodes + high)[proper].unique(return_inverse=True)
    if edge_weight is not None:
        check_rows("edge_weight", edge_weight, edge_index.size(1), "edge", pairs.device)
        host = edge_weight.cpu()
        weight = check_weight("edge_weight", host, edge_index.size(1), "edge", host)
        assert weight is not None
        edge_weight = scatter(weight.to(pairs.device)[proper], which, 0, pairs.numel(), "mean")
    members = torch.stack([pairs // max(num_nodes, 1), pairs % max(num_nodes, 1)], 1).view(-1)
    edges = torch.arange(pairs.numel(), device=pairs.device).repeat_interleave(2)
    return HyperData(
        hyperedge_index=torch.stack([members, edges]),
        num_nodes=num_nodes,
        num_edges=pairs.numel(),
        hyperedge_weight=edge_weight,
    )


def k_hop(
    edge_index: Tensor,
    k: int = 1,
    num_nodes: int | None = None,
    *,
    walk: bool = False,
    max_incidences: int = MAX_INCIDENCES,
) -> HyperData:
    """For each node ``v``, hyperedge ``v`` holds it and every node within ``k`` steps.

    Args:
        edge_index: The graph.
        k: The number of steps.
        num_nodes: The number of nodes. (default: the largest id plus one)
        walk: Take the ends of walks of exactly ``k`` steps instead, as the HGNN+ paper does.
        max_incidences: Refuse to build more than this.

    Example:
        >>> k_hop(torch.tensor([[0, 1], [1, 2]])).hyperedges()
        [[0, 1], [0, 1, 2], [1, 2]]
    """
    k = check_count("k", k, 1)
    edge_index, num_nodes = _checked(edge_index, num_nodes)
    ends = tuple(edge_index.cpu().numpy())
    step = scipy.sparse.csr_array((np.ones(len(ends[0]), bool), ends), (num_nodes, num_nodes))
    itself = scipy.sparse.csr_array(scipy.sparse.identity(num_nodes, dtype=bool))
    reach = step = step + step.T if walk else step + step.T + itself
    for _ in range(k - 1):
        before, reach = reach, _hop(reach, step, max_incidences)
        if not walk and reach.nnz == before.nnz:
            break
    reach = reach + itself
    check_size(reach.nnz, max_incidences, "k")
    reach.sort_indices()
    centres = np.repeat(np.arange(num_nodes), np.diff(reach.indptr))
    index = torch.from_numpy(np.stack([reach.indices, centres])).to(edge_index.device)
    return HyperData(hyperedge_index=index, num_nodes=num_nodes, num_edges=num_nodes)


def _hop(
    reach: scipy.sparse.csr_array, step: scipy.sparse.csr_array, limit: int
) -> scipy.sparse.csr_array:
    most = np.minimum(reach @ np.diff(step.indptr).astype(np.int64), step.shape[0])
    cuts = [0, *(np.flatnonzero(np.diff(most.cumsum() // _BLOCK)) + 1), reach.shape[0]]
    blocks, size = [], 0
    for start, end in itertools.pairwise(cuts):
        blocks.append(reach[start:end] @ step)
        check_size(size := size + blocks[-1].nnz, limit, "k")
    return scipy.sparse.csr_array(scipy.sparse.vstack(blocks))


def _checked(edge_index: Tensor, num_nodes: int | None) -> tuple[Tensor, int]:
    if isinstance(edge_index, EdgeIndex):
        num_nodes = edge_index.num_rows if num_nodes is None else num_nodes
        edge_index = edge_index.as_tensor()
    check_index(edge_index, "edge_index")
    span = max(id_spans(edge_index, "edge_index"))
    count = resolve_count("num_nodes", num_nodes, span, edge_index.size(1), "edge_index")
    return edge_index.long(), count
