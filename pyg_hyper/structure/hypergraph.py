"""Turns the arguments of a layer, in any accepted form, into one checked value."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch_geometric import EdgeIndex

from pyg_hyper.structure.cache import sorted_index
from pyg_hyper.structure.checks import check_device, check_features, check_rows, check_weight
from pyg_hyper.structure.copies import copies
from pyg_hyper.structure.incidence import Incidence, unwrap_index
from pyg_hyper.structure.matrix import is_sparse_matrix, split_matrix
from pyg_hyper.structure.traced import trace, trace_index


def as_incidence(
    hyperedge_index: Any, num_nodes: int | None = None, num_edges: int | None = None
) -> Incidence:
    """The cached :class:`Incidence` of an index tensor or an ``EdgeIndex``.

    An ``Incidence`` is returned as it is, once its sizes are checked.
    """
    if not torch.compiler.is_compiling() and torch.jit.is_tracing():
        raise RuntimeError("torch.jit.trace would freeze one hypergraph; use torch.export instead")
    if isinstance(hyperedge_index, Incidence):
        for unit, wanted, actual in (
            ("nodes", num_nodes, hyperedge_index.num_nodes),
            ("hyperedges", num_edges, hyperedge_index.num_edges),
        ):
            if wanted is not None and wanted != actual:
                source = "'x' or 'num_nodes'" if unit == "nodes" else "'num_edges'"
                raise ValueError(
                    f"'hyperedge_index' has {actual} {unit} but {source} has {wanted}. A sparse "
                    "matrix needs one row per node, and an Incidence the right counts"
                )
        return trace(hyperedge_index) if torch.compiler.is_compiling() else hyperedge_index
    index, num_nodes, num_edges = unwrap_index(hyperedge_index, num_nodes, num_edges)
    if not torch.compiler.is_compiling():
        return _cached(hyperedge_index, index).incidence(num_nodes, num_edges)
    if num_nodes is None or num_edges is None:
        return trace(_count_outside_the_graph(index, num_nodes, num_edges))
    return trace_index(index, num_nodes, num_edges)


def _cached(given: Tensor, index: Tensor) -> Any:
    # An EdgeIndex gives a new plain tensor each time, and torch.func a new wrapper.
    return sorted_index(given if isinstance(given, EdgeIndex) else index, index)


@torch.compiler.disable(reason="Pass 'num_edges' or an Incidence: the count depends on the data")
def _count_outside_the_graph(index: Tensor, *counts: int | None) -> Incidence:
    if torch.compiler.is_exporting():
        raise ValueError("To export, pass 'num_edges' or an Incidence")
    return sorted_index(index, index).incidence(*counts)


class Hypergraph(NamedTuple):
    """A structure and what belongs to it, all checked. Weights are at least float32."""

    incidence: Incidence
    hyperedge_weight: Tensor | None = None
    hyperedge_attr: Tensor | None = None
    incidence_weight: Tensor | None = None
    hyperedge_group: Tensor | None = None

    @classmethod
    def resolve(
        cls,
        x: Tensor,
        hyperedge_index: Any,
        hyperedge_weight: Tensor | None = None,
        hyperedge_attr: Tensor | None = None,
        num_edges: int | None = None,
        incidence_weight: Tensor | None = None,
        hyperedge_group: Tensor | None = None,
    ) -> "Hypergraph":
        """Check a layer's arguments against each other. ``x`` gives the number of nodes.

        For ``x [batch, N, F]`` the result is that many copies, to go with ``x.flatten(0, 1)``.
        """
        if isinstance(x, tuple | list):
            raise TypeError(
                "'x' must be one tensor: a hypergraph joins nodes of one type, so a "
                "(source, target) pair is not supported"
            )
        check_features("x", x)
        if is_sparse_matrix(hyperedge_index):
            hyperedge_index, values = split_matrix(hyperedge_index, "hyperedge_index")
            if values is not None and incidence_weight is not None:
                raise ValueError(
                    "The values of a sparse 'hyperedge_index' are its incidence weights; "
                    "do not pass 'incidence_weight' too"
                )
            incidence_weight = incidence_weight if values is None else values

        attr = hyperedge_attr
        if x.dim() == 3 and isinstance(attr, Tensor) and attr.dim() == 3:
            attr = attr.transpose(0, 1)  # Checked with its hyperedges first.
        per_edge = {
            "hyperedge_weight": hyperedge_weight,
            "hyperedge_attr": attr,
            "hyperedge_group": hyperedge_group,
        }
        per_edge = {name: value for name, value in per_edge.items() if value is not None}
        if num_edges is None and per_edge and not isinstance(hyperedge_index, Incidence):
            num_edges = _count_edges(hyperedge_index, *next(iter(per_edge.items())))
        incidence = as_incidence(hyperedge_index, x.size(-2), num_edges)
        check_device("x", x, incidence.device)

        edges, entries = incidence.num_edges, incidence.num_incidences
        for name, value in per_edge.items():
            check_rows(name, value, edges, "hyperedge", x.device)
        graph = cls(
            incidence,
            check_weight("hyperedge_weight", hyperedge_weight, edges, "hyperedge", x),
            hyperedge_attr,
            check_weight("incidence_weight", incidence_weight, entries, "incidence", x),
            hyperedge_group,
        )
        return graph._copies(x.size(0)) if x.dim() == 3 else graph

    def _copies(self, count: int) -> "Hypergraph":
        incidence, weight, attr, entry_weight, group = self
        if attr is not None and attr.dim() == 3 and attr.size(0) != count:
            raise ValueError(f"'hyperedge_attr' has a batch of {attr.size(0)} but 'x' of {count}")

        def repeat(value: Tensor | None) -> Tensor | None:
            return None if value is None else value.expand(count, *value.shape).flatten(0, 1)

        attr = attr.flatten(0, 1) if attr is not None and attr.dim() == 3 else repeat(attr)
        structure = copies(count, incidence)
        return Hypergraph(structure, repeat(weight), attr, repeat(entry_weight), repeat(group))


def _count_edges(hyperedge_index: Any, name: str, value: Any) -> int | None:
    """The hyperedge count that a per-hyperedge tensor implies: the last ones may be empty."""
    index, _, stated = unwrap_index(hyperedge_index, None, None)
    if stated is not None or not isinstance(value, torch.Tensor) or value.dim() == 0:
        return stated
    if torch.compiler.is_compiling():
        return value.size(0)
    span, rows = _cached(hyperedge_index, index).spans[1], value.size(0)
    if rows > span and rows == index.size(1):
        raise ValueError(
            f"'{name}' has {rows} entries, one per incidence, but the index has {span} hyperedges. "
            "Pass per-incidence weights as 'incidence_weight', or 'num_edges' if the last "
            "hyperedges are empty"
        )
    return rows if rows >= span else None
