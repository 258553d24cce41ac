"""Hyperedges from graphs and attributes, and how groups combine."""

import pytest
import torch
from oracles import matrix, random_index

from pyg_hyper import HyperData
from pyg_hyper.construct import attribute, combine, graphs, k_hop, knn, pairwise

pytestmark = pytest.mark.usefixtures("device")


def test_pairwise():
    edges = torch.tensor([[0, 1, 2, 1, 3], [1, 0, 1, 2, 3]])
    data = pairwise(edges, 5, edge_weight=torch.tensor([2, 2, 1, 5, 9]))
    assert (data.num_nodes, data.hyperedges()) == (5, [[0, 1], [1, 2]])
    assert data.hyperedge_weight.tolist() == [2, 3]
    assert pairwise(edges[:, :0]).num_edges == k_hop(edges[:, :0], 2).num_edges == 0


@pytest.mark.parametrize("k", [1, 2, 3, 30])
@pytest.mark.parametrize("walk", [False, True])
def test_k_hop_equals_matrix_powers(monkeypatch, k, walk):
    monkeypatch.setattr(graphs, "_BLOCK", 20)
    edges, eye = random_index(25, 25, 22), torch.eye(25)
    step = matrix(edges, 25, 25)
    expected = (step + step.T + (not walk) * eye).matrix_power(k) + eye > 0
    assert torch.equal(
        matrix(k_hop(edges, k, 25, walk=walk).hyperedge_index, 25, 25), expected.double()
    )


def test_k_hop_stops_early_on_a_star():
    star = torch.stack([torch.zeros(200_000).long(), torch.arange(200_000)])
    with pytest.raises(ValueError, match="lower 'k'"):
        k_hop(star, 2, max_incidences=10**6)


@pytest.mark.parametrize("build", [pairwise, k_hop])
@pytest.mark.parametrize("edges", [[[0], [-1]], [[0], [10**12]], [[0.0], [1.0]], [[0, 1]] * 3])
def test_bad_graph(build, edges):
    with pytest.raises((TypeError, ValueError), match="'edge_index'"):
        build(torch.tensor(edges))


def test_attribute_columns_and_missing_values():
    data = attribute(torch.tensor([[1, 1], [2, torch.nan], [1, 1]]))
    assert data.hyperedges() == [[0, 2], [1], [0, 2]]
    assert data.hyperedge_ids == [(0, 1), (0, 2), (1, 1)]
    with pytest.raises(TypeError, match="node 0"):
        attribute([[1, 2], [3]])


def test_combine():
    x = torch.tensor([[0.0], [1], [5]])
    first = pairwise(torch.tensor([[0], [2]]), edge_weight=torch.tensor([4.0]))
    second = knn(x, 2, gaussian=True)
    data = combine([first, HyperData(x), second, attribute(["a", "a", None])], y=torch.arange(3))
    assert data.hyperedges() == [[0, 2], [0, 1], [1, 0], [2, 1], [0, 1]]
    assert data.hyperedge_group.tolist() == [0, 2, 2, 2, 3]
    assert data.hyperedge_weight.tolist() == [4, 1, 1, 1, 1]
    assert data.incidence_weight.tolist() == [1, 1, *second.incidence_weight.tolist(), 1, 1]
    assert (data.hyperedge_ids[-1], data.x is x, "y" in data) == ((3, "a"), True, True)


def test_combine_loses_nothing_silently():
    def group(nodes=2, **attributes):
        return HyperData.from_hyperedges([[0, 1]], nodes, **attributes)

    with pytest.raises(ValueError, match="same nodes"):
        combine([group(), group(3)])
    with pytest.raises(ValueError, match="differ in 'x'"):
        combine([group(x=torch.ones(2, 1)), group(x=torch.zeros(2, 1))])
    with pytest.raises(ValueError, match="some groups have 'hyperedge_attr'"):
        combine([group(hyperedge_attr=torch.ones(1, 1)), group()])
