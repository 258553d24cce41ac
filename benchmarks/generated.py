"""Random hypergraphs to time."""

import torch

from pyg_hyper import HyperData


def random_hypergraph(incidences, power_law=False, device="cpu"):
    """Sets of five members on average, with a fifth as many nodes as incidences.

    Under a power law both sizes and degrees fall off as rank ** -0.75, so a few are huge.
    """
    count = max(2, incidences // 5)
    draws = torch.rand(2, incidences, device=device, dtype=torch.float64)
    index = ((draws**4 if power_law else draws) * count).long()
    labels = torch.stack([torch.randperm(count, device=device) for _ in range(2)])
    return HyperData(hyperedge_index=labels.gather(1, index), num_nodes=count, num_edges=count)
