"""The peers' layers and networks, each in its best documented use."""

import importlib.util

import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric.nn import HypergraphConv, MessagePassing
from torch_geometric.utils import degree, softmax


class Bound(nn.Module):
    """A layer with its structure: a function of the features alone."""

    def __init__(self, layer, *structure, **options):
        super().__init__()
        self.layer, self.structure, self.options = layer, structure, options

    def forward(self, x):
        return self.layer(x, *self.structure, **self.options)


class TwoProducts(nn.Module):
    """A linear map, then two sparse matrices that hold the degree factors."""

    def __init__(self, in_channels, out_channels):
        super().__init__()
        self.lin = nn.Linear(in_channels, out_channels, bias=False)
        self.bias = nn.Parameter(torch.zeros(out_channels))

    def forward(self, x, to_edges, to_nodes):
        return to_nodes @ (to_edges @ self.lin(x)) + self.bias


def _factors(index, sizes, symmetric):
    """The index, values and shape of the two normalised matrices."""
    node, edge = (degree(ids, size)[ids] for ids, size in zip(index, sizes, strict=True))
    values = (node**-0.5 / edge, node**-0.5) if symmetric else (1 / edge, 1 / node)
    return (index.flip(0), values[0], sizes[::-1]), (index, values[1], sizes)


PEERS = ("PyG", "torch.sparse", "torch_sparse", "DHG")


def convolutions(index, sizes, symmetric, wanted):
    """For each wanted peer that is installed, a function from (in, out) channels to a bound layer.

    PyG has no symmetric form; its row form does the same amount of work.
    """
    factors = _factors(index, sizes, symmetric)
    csr = [torch.sparse_coo_tensor(*factor).coalesce().to_sparse_csr() for factor in factors]
    peers = {
        "PyG": lambda *widths: Bound(HypergraphConv(*widths), index, num_edges=sizes[1]),
        "torch.sparse": lambda *widths: Bound(TwoProducts(*widths), *csr),
    }
    if "torch_sparse" in wanted and importlib.util.find_spec("torch_sparse"):
        from torch_sparse import SparseTensor

        matrices = [SparseTensor.from_edge_index(*factor).fill_cache_() for factor in factors]
        peers["torch_sparse"] = lambda *widths: Bound(TwoProducts(*widths), *matrices)
    if "DHG" in wanted and importlib.util.find_spec("dhg"):
        import dhg

        members = [[] for _ in range(sizes[1])]
        for node, edge in index.T.tolist():
            members[edge].append(node)
        # DHG merges equal hyperedges. Summing their weights keeps the operator the same.
        graph = dhg.Hypergraph(sizes[0], members, merge_op="sum", device=index.device)
        layer = dhg.nn.HGNNConv if symmetric else dhg.nn.HGNNPConv
        peers["DHG"] = lambda *widths: Bound(layer(*widths, is_last=True), graph)
    return {name: build for name, build in peers.items() if name in wanted}


def two_layers(conv, in_channels, hidden_channels, out_channels):
    """HGNN's network, from a peer's layer."""
    first, second = conv(in_channels, hidden_channels), conv(hidden_channels, out_channels)
    return nn.Sequential(first, nn.ReLU(inplace=True), nn.Dropout(0.5), second)


class _MLP(nn.Module):
    def __init__(self, in_channels, width, normed):
        super().__init__()
        self.lins = nn.ModuleList([nn.Linear(in_channels, width), nn.Linear(width, width)])
        self.norms = nn.ModuleList(nn.LayerNorm(c) for c in (in_channels, width) if normed)

    def forward(self, x):
        if not self.norms:
            return self.lins[1](self.lins[0](x).relu_())
        x = self.norms[1](self.lins[0](self.norms[0](x)).relu_())
        return self.lins[1](F.dropout(x, 0.5, self.training))


class ScatterDeepSets(MessagePassing):
    """Half an AllDeepSets layer, by gather and scatter."""

    def __init__(self, in_channels, width):
        super().__init__("sum", node_dim=0)
        self.encoder, self.decoder = _MLP(in_channels, width, True), _MLP(width, width, True)

    def forward(self, x, index, size):
        x = F.dropout(self.encoder(x).relu_(), 0.5, self.training)
        return self.decoder(self.propagate(index, x=x, size=size))


class ScatterAttention(MessagePassing):
    """Half an AllSetTransformer layer, by gather and scatter."""

    def __init__(self, in_channels, width, heads):
        super().__init__("sum", node_dim=0)
        self.seed = nn.Parameter(torch.zeros(1, heads, width // heads))
        self.key, self.value = nn.Linear(in_channels, width), nn.Linear(in_channels, width)
        self.feed_forward = _MLP(width, width, False)
        self.norm0, self.norm1 = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, x, index, size):
        key, value = (lin(x).unflatten(1, self.seed.shape[1:]) for lin in (self.key, self.value))
        score = F.leaky_relu((key * self.seed).sum(2), 0.2)
        y = self.propagate(index, x=value, score=score, size=size)
        y = self.norm0((y + self.seed).flatten(1))
        return self.norm1(y + self.feed_forward(y).relu_())

    def message(self, x_j, score_j, index, size_i):
        return x_j * softmax(score_j, index, num_nodes=size_i)[:, :, None]


class ScatterAllSet(nn.Module):
    """The AllSet network of one layer, with the parameter names of ours."""

    def __init__(self, half, in_channels, width, out_channels, index, sizes, **options):
        super().__init__()
        halves = {"to_edges": in_channels, "to_nodes": width}
        layer = nn.ModuleDict({name: half(c, width, **options) for name, c in halves.items()})
        self.convs, self.lin = nn.ModuleList([layer]), nn.Linear(width, out_channels)
        self.stages = (index, sizes), (index.flip(0), sizes[::-1])

    def forward(self, x):
        x = F.dropout(x, 0.2, self.training)
        for half, stage in zip(self.convs[0].values(), self.stages, strict=True):
            x = F.dropout(half(x, *stage).relu(), 0.5, self.training)
        return self.lin(x)
