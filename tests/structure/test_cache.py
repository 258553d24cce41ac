import gc
import weakref

import pytest
import torch
from oracles import close, column, index_of
from torch_geometric import EdgeIndex

import pyg_hyper
from pyg_hyper.nn import HyperMessagePassing
from pyg_hyper.structure import as_incidence


def test_sorts_once(device):
    index = index_of([0, 1], [1, 2])
    first = as_incidence(index)
    assert as_incidence(index, 4, 5).num_edges == 5
    assert as_incidence(index, 3, 2) is first


WRITES = {
    "in place": lambda index: index.__setitem__((0, 0), 2),
    "view": lambda index: index[0, :1].fill_(2),
    "data": lambda index: index.data[0, :1].fill_(2),
    "numpy": lambda index: index.numpy().__setitem__((0, 0), 2),
    "swap": lambda index: setattr(index, "data", index_of([2, 1], [1, 2])),
    "resize": lambda index: index.set_(index_of([2, 1], [1, 2], [0])[:, :4]),
}


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("inference", [False, True])
def test_never_stale(write, inference):
    conv, x = HyperMessagePassing(), column(1, 2, 4)
    with torch.inference_mode(inference):
        index = index_of([0, 1], [1, 2])
        close(conv(x, index), column(3, 9, 6))
        WRITES[write](index)
        close(conv(x, index), column(0, 12, 12))


def test_a_changed_edge_index_or_matrix_is_noticed(device):
    conv, x = HyperMessagePassing(), column(1, 2, 4)
    index = EdgeIndex(index_of([0, 1], [1, 2]))
    matrix = torch.tensor([[1.0, 0], [1, 1], [0, 1]]).to_sparse()
    close(conv(x, index), conv(x, matrix))
    index[0, 0] = 2
    matrix.values().mul_(2)
    close(conv(x, index), column(0, 12, 12))
    close(conv(x, matrix), column(12, 36, 24))


def test_an_entry_dies_with_its_index(device):
    index = index_of([0, 1])
    gc.disable()
    try:
        pyg_hyper.nn.HGNN(1, 1, 1).double()(column(1, 2), index)
        alive = weakref.ref(index), weakref.ref(as_incidence(index).by_edge.counts)
        del index
        assert [reference() for reference in alive] == [None, None]
    finally:
        gc.enable()


def test_clear_and_disable():
    first = as_incidence(index := index_of([0, 1]))
    pyg_hyper.clear_cache()
    assert as_incidence(index) is not first
    pyg_hyper.set_cache_enabled(False)
    try:
        assert as_incidence(index) is not as_incidence(index)
    finally:
        pyg_hyper.set_cache_enabled(True)
