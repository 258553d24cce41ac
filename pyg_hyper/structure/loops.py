"""Self-loops: a hyperedge ``{v}`` for each node that has none."""

import torch
from torch import Tensor

from pyg_hyper.structure.checks import check_like_x
from pyg_hyper.structure.hypergraph import Hypergraph
from pyg_hyper.structure.incidence import Incidence


def add_self_loops(graph: Hypergraph, x: Tensor, group: int = 0) -> Hypergraph:
    """Append a hyperedge ``{v}`` of weight 1 for each node that has none.

    The loops come last, among hyperedges and among incidences. A loop's attributes are its
    node's row of ``x``, and its group is ``group``. The looped structure is memoised.

    A weight of 0 deletes, so weights decide which nodes need a loop. A weighted hypergraph
    therefore gets a loop for every node, of weight 0 where the node has one already.
    """
    incidence, weight, attr, entry_weight, groups = graph
    weighted = weight is not None or entry_weight is not None

    def build() -> tuple[Incidence, Tensor]:
        nodes = torch.arange(incidence.num_nodes, device=incidence.device)
        nodes = nodes if weighted else nodes[_lacks_loop(graph)]
        edges = incidence.num_edges + torch.arange(nodes.numel(), device=nodes.device)
        index = torch.cat([incidence.hyperedge_index, torch.stack([nodes, edges])], 1)
        size = incidence.num_nodes, incidence.num_edges + nodes.numel()
        return Incidence.trusted(index, *size), nodes

    looped, nodes = incidence.by_edge.memo(("loops", weighted), build)
    needed = _lacks_loop(graph) if weighted else nodes
    if weight is not None:
        weight = torch.cat([weight, needed.to(weight.dtype)])
    if entry_weight is not None:
        entry_weight = torch.cat([entry_weight, needed.to(entry_weight.dtype)])
    if attr is not None:
        check_like_x("hyperedge_attr", attr, x)
        attr = torch.cat([attr.to_dense(), x.to_dense()[nodes]])
    if groups is not None:
        groups = torch.cat([groups, groups.new_full(nodes.shape, group)])
    return Hypergraph(looped, weight, attr, entry_weight, groups)


def _lacks_loop(graph: Hypergraph) -> Tensor:
    """For each node, whether no hyperedge has it as the only distinct member."""
    incidence = graph.incidence
    if graph.incidence_weight is None:
        sole = incidence.by_edge.memo("sole members", lambda: _sole_members(incidence, None))
    else:
        sole = _sole_members(incidence, graph.incidence_weight > 0)
    if graph.hyperedge_weight is not None:
        sole = sole.masked_fill(graph.hyperedge_weight == 0, incidence.num_nodes)
    lacks = torch.ones(incidence.num_nodes + 1, dtype=torch.bool, device=incidence.device)
    return lacks.index_fill(0, sole, False)[:-1]


def _sole_members(incidence: Incidence, live: Tensor | None) -> Tensor:
    """The only distinct member of each hyperedge, or ``num_nodes`` if it has none or several."""
    nodes, edges = incidence.hyperedge_index
    none, spare = incidence.num_nodes, incidence.num_edges
    if live is not None:
        edges = edges.masked_fill(~live, spare)
    lowest = nodes.new_full((spare + 1,), none).scatter_reduce(0, edges, nodes, "amin")
    highest = nodes.new_full((spare + 1,), -1).scatter_reduce(0, edges, nodes, "amax")
    return lowest.masked_fill(lowest != highest, none)[:-1]
