import pytest
import torch
from oracles import column, index_of

from pyg_hyper import Hypergraph, Incidence
from pyg_hyper.structure import add_self_loops
from pyg_hyper.structure.traced import TracedIncidence, trace

pytestmark = pytest.mark.usefixtures("device")


def test_loops_come_last_and_are_built_once():
    hyperedges = [0, 1], [1], [2, 2], []
    graph = Hypergraph(Incidence(index_of(*hyperedges), 4, 4))
    looped = add_self_loops(graph, column(1, 2, 3, 4)).incidence
    assert torch.equal(looped.hyperedge_index, index_of(*hyperedges, [0], [3]))
    assert add_self_loops(graph, column(1, 2, 3, 4)).incidence is looped


def test_attributes_are_padded():
    x, group = column(1, 2, 4), torch.tensor([0, 1])
    graph = Hypergraph.resolve(
        x, index_of([0, 1], [2]), torch.tensor([2, 3]), x[:2] * 10, None, None, group
    )
    looped = add_self_loops(graph, x, group=2)
    assert looped.hyperedge_weight.tolist() == [2, 3, 1, 1, 0]
    assert looped.hyperedge_attr.view(-1).tolist() == [10, 20, 1, 2, 4]
    assert looped.hyperedge_group.tolist() == [0, 1, 2, 2, 2]


def test_the_op_of_programs_exported_with_version_0_1():
    fields = trace(Incidence(index := index_of([0, 1]))).fields
    token = torch.ops.pyg_hyper.with_every_loop(*fields)
    looped = TracedIncidence(token, 2, 3, 4, index.device, False)
    assert torch.equal(looped.hyperedge_index, index_of([0, 1], [0], [1]))
