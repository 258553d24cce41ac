"""Self-loops: a hyperedge ``{v}`` for each node that has none."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from pyg_hyper.structure.checks import as_dense, check_like_x, working_dtype
from pyg_hyper.structure.hypergraph import Hypergraph
from pyg_hyper.structure.incidence import Incidence
from pyg_hyper.structure.outside import HAS_LOOP, column_of, weighting
from pyg_hyper.structure.traced import derivation, is_traced, traceable


def add_self_loops(graph: Hypergraph, x: Tensor, group: int = 0) -> Hypergraph:
    """Append a hyperedge ``{v}`` of weight 1 for each node that has none.

    The loops come last, among hyperedges and among incidences. A loop's attributes are its
    node's row of ``x``, and its group is ``group``. The looped structure is memoised.

    A weight of 0 deletes, so weights decide which nodes need a loop. To keep its shape fixed, a
    weighted or traced hypergraph gets a loop for every node, of weight 0 where it has one already.
    """
    incidence, weight, attr, entry_weight, groups = graph
    if weight is None and entry_weight is None and not is_traced(incidence):
        nodes = incidence.by_edge.memo(
            "loop nodes", lambda: lacks_loop(None, None, incidence).nonzero()[:, 0]
        )
        looped = incidence.by_edge.memo("loops", lambda: _with_loops(nodes, 0, incidence))
    else:
        looped = _with_every_loop(weighting(weight, entry_weight), incidence)
        nodes = torch.arange(x.size(0), device=x.device)
        plain = (None if w is None else w.detach() for w in (weight, entry_weight))
        needed = lacks_loop(*plain, incidence).to(working_dtype(x.dtype))
        if weight is not None:
            weight = torch.cat([weight, needed])
        elif entry_weight is None:
            entry_weight = needed.new_ones(incidence.num_incidences)
        if entry_weight is not None:
            entry_weight = torch.cat([entry_weight, needed])
    if attr is not None:
        check_like_x("hyperedge_attr", attr, x)
        attr = torch.cat([as_dense(attr), as_dense(x)[nodes]])
    if groups is not None:
        groups = torch.cat([groups, groups.new_full(nodes.shape, group)])
    return Hypergraph(looped, weight, attr, entry_weight, groups)


def _with_loops(nodes: Tensor, column: int, incidence: Incidence) -> Incidence:
    edges = incidence.num_edges + torch.arange(nodes.numel(), device=nodes.device)
    index = torch.cat([incidence.hyperedge_index, torch.stack([nodes, edges])], 1)
    # Loops may bring weights of their own, which must not change the column that is read.
    outside = None if incidence.outside is None else column_of(incidence.outside, column)[..., None]
    return Incidence.trusted(index, incidence.num_nodes, incidence.num_edges + len(nodes), outside)


def _sizes(column: int, incidence: Incidence) -> tuple[int, int, int]:
    nodes = incidence.num_nodes
    return nodes, incidence.num_edges + nodes, incidence.num_incidences + nodes


@derivation("with_loops", "int column", _sizes)
def _with_every_loop(column: int, incidence: Incidence) -> Incidence:
    column = 0 if incidence.outside is None else column

    def build() -> Incidence:
        nodes = torch.arange(incidence.num_nodes, device=incidence.device)
        return _with_loops(nodes, column, incidence)

    return incidence.by_edge.memo(("every loop", column), build)


# Programs that were exported with version 0.1 name this op.
derivation("with_every_loop", "", partial(_sizes, 0))(lambda i: _with_every_loop(0, i))


def _per_node(*args: Any) -> Tensor:
    return torch.empty(args[-1].num_nodes, dtype=torch.bool, device=args[-1].device)


@traceable("lacks_loop", "Tensor? weight, Tensor? entry_weight", _per_node)
def lacks_loop(weight: Tensor | None, entry_weight: Tensor | None, incidence: Incidence) -> Tensor:
    """For each node, whether no hyperedge has it as the only distinct member."""
    if incidence.outside is not None:
        return column_of(incidence.outside, weighting(weight, entry_weight))[:, HAS_LOOP] == 0
    if entry_weight is None:
        sole = incidence.by_edge.memo("sole members", lambda: _sole_members(incidence, None))
    else:
        sole = _sole_members(incidence, entry_weight > 0)
    if weight is not None:
        sole = sole.masked_fill(weight == 0, incidence.num_nodes)
    lacks = torch.ones(incidence.num_nodes + 1, dtype=torch.bool, device=incidence.device)
    return lacks.index_fill(0, sole, False)[:-1]


def _sole_members(incidence: Incidence, live: Tensor | None) -> Tensor:
    """The only distinct member of each hyperedge, or ``num_nodes`` if it has none or several."""
    nodes, edges = incidence.by_node.ids, incidence.by_edge.ids
    none, spare = incidence.num_nodes, incidence.num_edges
    if live is not None:
        edges = edges.masked_fill(~live, spare)
    lowest = nodes.new_full((spare + 1,), none).scatter_reduce(0, edges, nodes, "amin")
    highest = nodes.new_full((spare + 1,), -1).scatter_reduce(0, edges, nodes, "amax")
    return lowest.masked_fill(lowest != highest, none)[:-1].long()
