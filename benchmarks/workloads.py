"""The inputs that are timed."""

from pathlib import Path

import numpy as np
import torch
from generated import parse, random_hypergraph
from protocols import prepare

from pyg_hyper import HyperData
from pyg_hyper.datasets import DATASETS, HyperDataset
from pyg_hyper.datasets.download import fetch


def load(name, root):
    """A data set, or a generated hypergraph such as ``hubs-1000``, with features and labels.

    Only the structure matters for timing. ModelNet40 has its real hyperedges with random features
    and labels of the true shape, so its large feature file is not needed.
    """
    if generated := parse(name):
        data = random_hypergraph(*generated)
        data.hyperedge_index = data.hyperedge_index.unique(dim=1)  # DHG drops repeated members.
    elif name == "modelnet40":
        file, folder = DATASETS[name].files[1], Path(root, name, "raw")
        if not (folder / file.name).exists():
            fetch(file, folder)
        index = torch.from_numpy(np.loadtxt(folder / file.name, dtype=np.int64)).T
        data = HyperData(hyperedge_index=(index - index.amin(1, keepdim=True)).contiguous())
    else:
        return prepare(HyperDataset(root, name)[0], name)
    data.x, data.y = torch.randn(data.num_nodes, 100), torch.randint(40, (data.num_nodes,))
    return data
