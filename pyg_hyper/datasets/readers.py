"""One reader for each layout in which the data sets are published.

Each takes the paths of its files, in the order that the catalogue lists them.
"""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.utils import index_to_mask

from pyg_hyper.construct import k_hop
from pyg_hyper.data import HyperData
from pyg_hyper.datasets.unpickle import unpickle

_PLANETOID_VALIDATION = 500


def read_planetoid(*paths: Path) -> HyperData:
    """A citation graph with its public split. Each node and its neighbours form a hyperedge."""
    train_y, known_x, known_y, test_x, test_y, graph = map(unpickle, paths[:-1])
    test = torch.from_numpy(np.loadtxt(paths[-1], dtype=np.int64))
    # Citeseer's test ids have gaps: those nodes keep zero features and are in no split.
    count, known, train = len(graph), known_x.shape[0], len(train_y)
    x, y = torch.zeros(count, known_x.shape[1]), torch.zeros(count, dtype=torch.long)
    x[:known], x[test] = _dense(known_x), _dense(test_x)
    y[:known], y[test] = torch.from_numpy(known_y.argmax(1)), torch.from_numpy(test_y.argmax(1))
    edge_index = torch.tensor([(u, v) for u, neighbours in graph.items() for v in neighbours]).T
    masks = {
        "train_mask": torch.arange(train),
        "val_mask": torch.arange(train, train + _PLANETOID_VALIDATION),
        "test_mask": test,
    }
    data = k_hop(edge_index, 1, count)
    return data.update({"x": x, "y": y, **{k: index_to_mask(v, count) for k, v in masks.items()}})


def read_hypergcn(features: Path, hypergraph: Path, labels: Path) -> HyperData:
    """HyperGCN's co-citation and co-authorship pickles."""
    return HyperData.from_hyperedges(
        map(sorted, unpickle(hypergraph).values()),
        x=_dense(unpickle(features)),
        y=torch.tensor(unpickle(labels)),
    )


def read_legcn(content: Path, edges: Path) -> HyperData:
    """LEGCN's tables, in which hyperedge ids follow the node ids and have filler rows."""
    pairs = torch.from_numpy(np.loadtxt(edges, dtype=np.int64, ndmin=2))
    count = int(pairs[:, 0].max()) + 1
    table = torch.from_numpy(np.loadtxt(content, max_rows=count, ndmin=2))
    table = table[table[:, 0].argsort()]
    labels = table[:, -1].long()
    index = (pairs - torch.tensor([0, count])).T.contiguous()
    return HyperData(x=table[:, 1:-1].float(), hyperedge_index=index, y=labels - labels.min())


def read_benson(hyperedges: Path, labels: Path) -> HyperData:
    """One hyperedge per line, and one label per line, all counted from 1. There are no features."""
    y = torch.from_numpy(np.loadtxt(labels, dtype=np.int64)) - 1
    lines = hyperedges.read_text().split()
    sets = ([int(node) - 1 for node in dict.fromkeys(line.split(","))] for line in lines)
    return HyperData.from_hyperedges(sets, num_nodes=len(y), y=y)


def _dense(matrix: Any) -> Tensor:
    return torch.from_numpy(matrix.toarray()).float()
