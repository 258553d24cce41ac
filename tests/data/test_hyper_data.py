import copy
import io
import pickle

import pytest
import torch
from oracles import ROOT, index_of
from torch_geometric.data import Batch, InMemoryDataset
from torch_geometric.data.hypergraph_data import HyperGraphData
from torch_geometric.loader import DataLoader, RandomNodeLoader
from torch_geometric.transforms import RandomNodeSplit

from pyg_hyper import HyperData, Incidence

SHAPES = {
    "N == M, last node isolated": (3, [[0], [1], [0, 1]]),
    "no hyperedges": (2, []),
    "M > N": (2, [[0], [1], [0, 1], [1, 1]]),
    "trailing empty hyperedges": (4, [[0, 1], [1, 2], [], []]),
    "one of each": (1, [[0]]),
}


def make(nodes, hyperedges):
    edges = len(hyperedges)
    return HyperData.from_hyperedges(
        hyperedges,
        x=torch.arange(2.0 * nodes).view(-1, 2),
        y=torch.arange(nodes),
        hyperedge_weight=torch.arange(edges) + 1.0,
        hyperedge_group=torch.arange(edges) % 2,
        incidence_weight=torch.arange(sum(map(len, hyperedges))) / 2,
        node_ids=[f"v{i}" for i in range(nodes)],
        hyperedge_ids=[f"e{i}" for i in range(edges)],
    )


def content(data):
    assert (type(data.num_nodes), type(data.num_edges)) == (int, int)
    return {key: value.tolist() if torch.is_tensor(value) else value for key, value in data.items()}


@pytest.fixture
def graphs():
    return [make(*shape) for shape in SHAPES.values()]


@pytest.fixture(params=SHAPES)
def data(request):
    return make(*SHAPES[request.param])


@pytest.mark.parametrize("workers", [0, 1])
@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_batching_and_unbatching(graphs, workers):
    (batch,) = DataLoader(graphs, batch_size=5, num_workers=workers)
    assert batch.validate()
    assert (batch.num_nodes, batch.num_edges, batch.incidence.num_edges) == (12, 12, 12)
    shifted = [
        [[node + start for node in members] for members in data.hyperedges()]
        for data, start in zip(graphs, (0, 3, 5, 7, 11), strict=True)
    ]
    assert batch.hyperedges() == [members for graph in shifted for members in graph]
    assert batch.batch.bincount().tolist() == [3, 2, 2, 4, 1]
    assert batch.hyperedge_batch.bincount().tolist() == [3, 0, 4, 4, 1]
    assert list(map(content, batch.to_data_list())) == list(map(content, graphs))


def test_nested_batches(graphs):
    parts = [Batch.from_data_list(graphs[:2]), Batch.from_data_list(graphs[2:])]
    nested = Batch.from_data_list(parts)
    assert nested.hyperedges() == Batch.from_data_list(graphs).hyperedges()
    assert nested.hyperedge_batch.bincount().tolist() == [3, 9]


def test_stated_and_unstated_counts_batch_together():
    graphs = [HyperData(torch.ones(2, 1)), HyperData(torch.ones(3, 1), index_of([0]), num_edges=2)]
    assert Batch.from_data_list(graphs * 2).hyperedges() == [[2], [], [7], []]


def test_a_stray_id_cannot_leak_into_the_next_hypergraph():
    with pytest.raises(ValueError, match="node id 2, out of range"):
        Batch.from_data_list([HyperData(torch.ones(2, 1), index_of([0, 2]))] * 2)


def test_copies_and_weights_only_loading(data, device):
    torch.save(data, file := io.BytesIO())
    loaded = torch.load(io.BytesIO(file.getvalue()), weights_only=True)
    twins = [loaded, data.clone(), copy.copy(data).to(device), pickle.loads(pickle.dumps(data))]
    assert [content(twin) for twin in twins] == [content(data)] * 4


def test_format_1_still_opens():
    loaded = torch.load(ROOT / "tests" / "data" / "format_1.pt", weights_only=True)
    assert content(loaded) == content(make(*SHAPES["trailing empty hyperedges"]))


@pytest.mark.parametrize("count", [1, 5])
def test_in_memory_dataset(graphs, tmp_path, count):
    InMemoryDataset.save(graphs[:count], str(tmp_path / "data.pt"))
    dataset = InMemoryDataset()
    dataset.load(str(tmp_path / "data.pt"))
    assert [content(data) for data in dataset] == [content(data) for data in graphs[:count]]


def test_counts_follow_assignments():
    data = HyperData(hyperedge_index=index_of([0, 1], [1, 2]))
    data.hyperedge_index = index_of([0, 1])
    assert (data.num_nodes, data.num_edges) == (3, 1)
    data.x, data.hyperedge_attr = torch.ones(5, 1), torch.ones(4, 1)
    assert (data.num_nodes, data.num_edges) == (5, 4)
    assert HyperData(hyperedge_index=Incidence(index_of([0]), 3, 2)).hyperedges() == [[0], []]


def test_subgraph_of_everything_changes_nothing(data):
    assert content(data.subgraph(torch.ones(data.num_nodes, dtype=torch.bool))) == content(data)
    assert data.subgraph([]).validate()


def test_subgraph_attributes_follow_when_n_equals_m():
    data = make(4, [[0, 1], [1, 2], [2, 3], [0, 3]])
    data.update({"hyperedge_attr": torch.tensor([0, 10, 20, 30]), "edge_label": torch.arange(4)})
    data.update({"edge_index": torch.tensor([[0, 1], [1, 3]]), "edge_attr": torch.tensor([5, 6])})
    part = content(data.subgraph([3, 1, 2]))
    assert part["hyperedge_index"] == [[1, 2, 2, 0], [0, 0, 1, 1]]
    assert (part["hyperedge_attr"], part["edge_label"]) == ([10, 20], [1, 2])
    assert (part["y"], part["node_ids"]) == ([3, 1, 2], ["v3", "v1", "v2"])
    assert (part["hyperedge_ids"], part["incidence_weight"]) == (["e1", "e2"], [1, 1.5, 2, 2.5])
    assert (part["edge_index"], part["edge_attr"]) == ([[1], [0]], [6])
    assert data.num_nodes == 4


def test_cut_hyperedges():
    data = make(3, [[0, 1, 2], [0, 1], [2]])
    assert data.subgraph([0, 2]).hyperedges() == [[0, 1], [1]]
    assert data.subgraph([0, 2], min_size=1).hyperedges() == [[0, 1], [0], [1]]
    assert data.subgraph([0, 2], cut="drop").hyperedge_ids == ["e2"]
    assert (data.edge_subgraph([1]).num_nodes, data.edge_subgraph([1]).hyperedges()) == (
        3,
        [[0, 1]],
    )


def test_subgraph_of_a_batch(graphs):
    batch = Batch.from_data_list(graphs)
    part = batch.subgraph(batch.batch >= 3)
    assert part.hyperedge_batch.tolist() == [3, 3, 3, 3, 4]
    assert part.node_ids == ["v0", "v1", "v2", "v3", "v0"]


@pytest.mark.parametrize("subset", [[3], [-1], [0, 0], [0.5], [True, False]])
def test_bad_subset(subset):
    with pytest.raises((TypeError, ValueError), match="'subset'"):
        make(3, [[0, 1]]).subgraph(subset)


def test_pyg_tools():
    data = RandomNodeSplit(num_val=1, num_test=1)(make(4, [[0, 1, 2, 3]]))
    assert [part.num_nodes for part in RandomNodeLoader(data, 2) if part.validate()] == [2, 2]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"hyperedge_index": index_of([0, -1])}, "negative"),
        ({"hyperedge_index": index_of([0, 3])}, "node id 3"),
        ({"hyperedge_index": torch.tensor([[0], [10**12]])}, "renumber"),
        ({"hyperedge_index": index_of([0, 1]).float()}, "int64"),
        ({"num_edges": 1}, "hyperedge id 1"),
        ({"num_nodes": 4}, "'x'"),
        ({"hyperedge_weight": torch.ones(1)}, "'hyperedge_weight'"),
        ({"hyperedge_weight": -torch.ones(2)}, "not negative"),
        ({"incidence_weight": torch.ones(2)}, "'incidence_weight'"),
        ({"hyperedge_attr": torch.ones(2, device="meta")}, "device"),
        ({"node_ids": ["a"]}, "'node_ids'"),
    ],
)
def test_validate(changes, message):
    data = HyperData(torch.ones(3, 1), index_of([0, 1], [1, 2])).update(changes)
    with pytest.raises(ValueError, match=message):
        data.validate()
    with pytest.warns(UserWarning, match=message):
        assert not data.validate(raise_on_error=False)


def test_from_hyperedges():
    members = [2, 1]
    data = HyperData.from_hyperedges([members, {0}, torch.tensor([1, 0]), range(2), ()])
    assert (data.hyperedges(), members) == ([[2, 1], [0], [1, 0], [0, 1], []], [2, 1])
    for bad in ([[0.5]], [["a"]], [0, 1]):
        with pytest.raises(TypeError, match="'hyperedges'"):
            HyperData.from_hyperedges(bad)


def test_to_and_from_pyg(data):
    theirs = data.to_hypergraph_data()
    assert torch.equal(theirs.edge_index, data.hyperedge_index)
    assert content(HyperData.from_hypergraph_data(theirs)) == content(data)


def test_from_pyg_counts_what_pyg_miscounts():
    theirs = HyperGraphData(torch.ones(3, 1), index_of([0], [0, 1]), edge_attr=torch.ones(3, 1))
    data = HyperData.from_hypergraph_data(theirs)
    assert (data.num_nodes, data.num_edges, data.num_edge_features) == (3, 3, 1)


def test_moving_and_cloning_leave_ids_alone():
    data = HyperData.from_hyperedges([[0, 1]], node_ids=["a", "b"], hyperedge_ids=[7])
    twin = data.clone().apply(lambda value: value * 1 if isinstance(value, int) else value * 2)
    twin.hyperedge_ids.append(8)
    assert (twin.node_ids, data.hyperedge_ids) == (["a", "b"], [7])
    assert data.apply(str.upper, "node_ids").node_ids == ["A", "B"]
