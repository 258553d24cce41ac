"""Random hypergraphs to time. They need nothing but torch, and are made on any device."""

import re

import torch

from pyg_hyper import HyperData

#: For each kind, how skewed the degrees and the sizes are. An exponent of 4 makes them fall off as
#: rank ** -0.75. At 16 one node or hyperedge has about half of all incidences.
KINDS = {"uniform": (1, 1), "powerlaw": (4, 4), "hubs": (16, 1), "giant": (1, 16)}


def parse(name):
    """The incidences and the kind in a name such as ``hubs-1000``, or None."""
    match = re.fullmatch(rf"({'|'.join(KINDS)})-(\d+)", name)
    return match and (int(match[2]), match[1])


def random_hypergraph(incidences, kind="uniform", device="cpu"):
    """Sets of five members on average, with a fifth as many nodes as incidences."""
    count = max(2, incidences // 5)
    draws = torch.rand(2, incidences, device=device, dtype=torch.float64)
    index = (draws ** draws.new_tensor(KINDS[kind])[:, None] * count).long()
    labels = torch.stack([torch.randperm(count, device=device) for _ in range(2)])
    return HyperData(hyperedge_index=labels.gather(1, index), num_nodes=count, num_edges=count)
