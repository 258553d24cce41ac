"""The features, hyperedges and splits with which the published figures were obtained.

A protocol is the name of a data set, perhaps with a variant after a slash.
"""

import copy

import torch
import torch.nn.functional as F

from pyg_hyper import construct
from pyg_hyper.train import Split, given_split, per_class_split, random_split

#: These have no features. AllSet makes them from the labels, plus noise: of deviation 1, or 0.6.
FEATURELESS = ("house", "senate", "congress", "walmart")
#: HGNN+'s protocol has so many training nodes in each class, and five for validation.
FEW_LABELS = {f"{name}/{n}": n for name in ("planetoid-cora", "facebook") for n in (5, 10)}


def dataset_of(protocol):
    return protocol.partition("/")[0]


def prepare(data, protocol, seed=0):
    """A copy of ``data`` with the protocol's features."""
    data = copy.copy(data)
    if protocol.startswith("planetoid"):
        data.x = F.normalize(data.x, p=1)
    if dataset_of(protocol) in FEATURELESS:
        noise = torch.randn(data.num_nodes, 100, generator=torch.Generator().manual_seed(seed))
        deviation = 0.6 if protocol.endswith("/0.6") else 1.0
        data.x = F.one_hot(data.y, 100) + deviation * noise.to(data.y.device)
    return data


def regrouped(data, hops):
    """A graph data set with a group of hyperedges for its edges, and one for each of ``hops``."""
    graph, size = data.hyperedge_index, data.num_nodes
    groups = [construct.pairwise(graph, size), *(construct.k_hop(graph, k, size) for k in hops)]
    masks = {key: value for key, value in data.items() if key.endswith("_mask")}
    return construct.combine(groups, x=data.x, y=data.y, **masks)


def split_for(data, protocol, seed):
    """A few labels of each class, or the data set's own split, or a random 50%, 25% and 25%.

    Of the random splits, seeds 0 to 4 give DHG-Bench's. With "/ed-hnn" they are the successive
    draws of that paper's code instead.
    """
    if protocol.endswith("/ed-hnn"):
        generator, count = torch.Generator().manual_seed(0), data.num_nodes
        order = [torch.randperm(count, generator=generator) for _ in range(seed + 1)][-1]
        return Split(*order.tensor_split([count // 2, count // 2 + count // 4]))
    if protocol in FEW_LABELS:
        return per_class_split(data.y, FEW_LABELS[protocol], 5, seed=seed)
    return given_split(data, seed=seed) if "train_mask" in data else random_split(data.y, seed=seed)
