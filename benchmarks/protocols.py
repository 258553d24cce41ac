"""The features, hyperedges and splits with which the published figures were obtained.

A protocol is the name of a data set, or one of the variants below.
"""

import copy

import torch
import torch.nn.functional as F

from pyg_hyper import construct
from pyg_hyper.train import given_split, per_class_split, random_split

#: These have no features. AllSet makes them from the labels, plus noise of this deviation.
NOISE = {"house": 1.0, "senate": 1.0, "congress": 1.0, "walmart": 1.0, "walmart/0.6": 0.6}
#: HGNN+'s protocol has so many training nodes in each class, and five for validation.
FEW_LABELS = {f"{name}/{n}": n for name in ("planetoid-cora", "facebook") for n in (5, 10)}


def dataset_of(protocol):
    return protocol.partition("/")[0]


def prepare(data, protocol, seed=0):
    """A copy of ``data`` with the protocol's features."""
    data = copy.copy(data)
    if protocol.startswith("planetoid"):
        data.x = F.normalize(data.x, p=1)
    if protocol in NOISE:
        noise = torch.randn(data.num_nodes, 100, generator=torch.Generator().manual_seed(seed))
        data.x = F.one_hot(data.y, 100) + NOISE[protocol] * noise.to(data.y.device)
    return data


def regrouped(data, hops):
    """A graph data set with a group of hyperedges for its edges, and one for each of ``hops``."""
    graph, size = data.hyperedge_index, data.num_nodes
    groups = [construct.pairwise(graph, size), *(construct.k_hop(graph, k, size) for k in hops)]
    masks = {key: value for key, value in data.items() if key.endswith("_mask")}
    return construct.combine(groups, x=data.x, y=data.y, **masks)


def split_for(data, protocol, seed):
    """A few labels of each class, or the data set's own split, or a random 50%, 25% and 25%."""
    if protocol in FEW_LABELS:
        return per_class_split(data.y, FEW_LABELS[protocol], 5, seed=seed)
    return given_split(data, seed=seed) if "train_mask" in data else random_split(data.y, seed=seed)
