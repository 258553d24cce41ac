import copy
import io

import pytest
import torch
from oracles import index_of, random_index
from torch_geometric import EdgeIndex

from pyg_hyper import Incidence

pytestmark = pytest.mark.usefixtures("device")


@pytest.mark.parametrize("entries", [0, 30, 5000])
@pytest.mark.parametrize("presorted", [False, True])
def test_both_directions_are_stably_sorted(entries, presorted):
    index = random_index(40, 25, entries)
    index = index[:, index[1].argsort()] if presorted else index
    incidence = Incidence(index, 40, 25)
    assert torch.equal(incidence.hyperedge_index, index)
    assert torch.equal(incidence.t().hyperedge_index, index.flip(0))
    for csr, (cols, rows) in ((incidence.by_edge, index), (incidence.by_node, index.flip(0))):
        expected = sorted(range(entries), key=rows.tolist().__getitem__)
        assert csr.perm.tolist() == expected
        assert csr.col.tolist() == cols[expected].tolist()
        assert csr.ptr.tolist() == [int((rows < r).sum()) for r in range(csr.num_rows + 1)]


def test_holds_its_own_copy():
    incidence = Incidence(index := index_of([0, 1], [1]))
    for tensor in (index, incidence.hyperedge_index, incidence.edge_size):
        tensor.zero_()
    assert incidence.hyperedge_index.tolist() == [[0, 1, 1], [0, 0, 1]]
    assert incidence.edge_size.tolist() == [2, 1]


def test_counts_survive_copies():
    incidence = Incidence(EdgeIndex(index_of([0, 1]), sparse_size=(4, 3)))
    torch.save(incidence, file := io.BytesIO())
    loaded = torch.load(io.BytesIO(file.getvalue()), weights_only=True)
    for twin in (loaded, copy.deepcopy(incidence), incidence.to("cpu")):
        assert repr(twin) == "Incidence(num_nodes=4, num_edges=3, num_incidences=2)"


def test_a_large_count_must_be_stated():
    index = torch.tensor([[5_000_000], [0]])
    with pytest.raises(ValueError, match="pass 'num_nodes'"):
        Incidence(index)
    assert Incidence(index, 5_000_001).num_nodes == 5_000_001
