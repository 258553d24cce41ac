"""The other layers, keeping the width: beside DHG's where it has one, and else gather and scatter.

DHG's formulas differ from the papers' in details, so those pairs are timed without a check that
they agree. Gather and scatter is our layer on PyG's own path, with the same cached coefficients.
"""

import copy
import importlib.util
from functools import partial
from unittest import mock

import torch
from baselines import Bound
from contests import OURS, backward_steps
from torch_geometric.utils import scatter

from pyg_hyper import clear_cache, nn
from pyg_hyper.ops.operators import diffuse, with_identity
from pyg_hyper.structure import Hypergraph, csr


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function


def _race(ours, peer, x):
    with torch.no_grad():
        expected = ours(x)
        if not (error := (peer(x) - expected).norm() / expected.norm()) < 1e-4:
            raise AssertionError(f"gather and scatter differs from ours by {error:.1e}")
    clear_cache()
    return backward_steps({OURS: ours, "scatter": peer}, x)


def against_scatter(build, data, x):
    ours = Bound(build(x.size(1)).eval(), data.hyperedge_index).to(x.device)
    peer = Bound(copy.deepcopy(ours.layer), data.incidence)
    peer.layer.fuse = False
    for name in ("rho", "maps"):  # A hook makes a perceptron on pairs run on the gathered pairs.
        if part := getattr(peer.layer, name, None):
            part.register_forward_hook(lambda *_: None)
    return _race(ours, peer, x)


def against_dhg(name, options, data, x):
    def build(width):
        return getattr(nn, name)(width, width, **options)

    # The gradient of DHG's attention is a dense N x M matrix: 25 GB on Walmart.
    too_large = name == "UniGATConv" and data.num_nodes * data.num_edges > 2**31
    if too_large or not importlib.util.find_spec("dhg"):
        return against_scatter(build, data, x)
    import dhg

    sets = data.hyperedges()
    # Its HyperGCN refuses singletons.
    sets = [members for members in sets if len(members) > (name == "HyperGCNConv")]
    structure = [dhg.Hypergraph(data.num_nodes, sets, device=x.device)]
    if options.get("fast"):
        structure.append(dhg.Graph.from_hypergraph_hypergcn(structure[0], x, True, device=x.device))
    extra = {"use_mediator": True} if name == "HyperGCNConv" else {}
    theirs = getattr(dhg.nn, name)(x.size(1), x.size(1), drop_rate=0, is_last=True, **extra)
    peer = Bound(theirs, *structure)
    layers = {OURS: Bound(build(x.size(1)), data.hyperedge_index), "DHG": peer}
    return backward_steps({key: layer.to(x.device) for key, layer in layers.items()}, x)


def products(data, x):
    """The plain version divides each product by the node's own factor, which fails at zeros."""
    (nodes, edges), sizes = data.hyperedge_index, data.incidence.edge_size

    def plain(x):
        messages = x[nodes]
        whole = scatter(messages, edges, 0, data.num_edges, "mul") * (sizes - 1)[:, None]
        return scatter(whole[edges] / messages, nodes, 0, data.num_nodes)

    x = torch.where(x < 0, -1, 1) + x / 1000
    return _race(Bound(nn.ZPropagation(), data.hyperedge_index), Function(plain), x)


def maximum(data, x):
    """The plain version finds each hyperedge's two largest members on the incidences."""
    nodes, edges = data.hyperedge_index
    conv = nn.HyperGraphSAGEConv(x.size(1), x.size(1), aggr="max")
    shared = (data.incidence.edge_size > 1)[edges]
    nodes, edges = nodes[shared], edges[shared]

    def plain(x):
        messages = x[nodes]
        first = scatter(messages, edges, 0, data.num_edges, "max")[edges]
        leads = messages == first
        second = scatter(messages.masked_fill(leads, -1e30), edges, 0, data.num_edges, "max")
        others = scatter(torch.where(leads, second[edges], first), nodes, 0, len(x), "max")
        return conv.lin_l(others) + conv.lin_r(x)

    peer = Function(plain)
    peer.conv = conv.to(x.device)
    # Without ties, at which the plain version is wrong.
    x = torch.rand_like(x).argsort(0) / data.num_nodes
    return _race(Bound(conv, data.hyperedge_index), peer, x)


def diffusion(data, x):
    """TF-HNN's two steps."""
    graph, (nodes, edges) = Hypergraph(data.incidence), data.hyperedge_index
    to_edges, to_nodes, own = (w[:, None] for w in with_identity(graph, True, x.dtype)[:3])

    def plain(x):
        out = x
        for _ in range(2):
            sums = scatter(out[nodes] * to_edges, edges, 0, data.num_edges)
            out = 0.9 * (scatter(sums[edges] * to_nodes, nodes, 0, len(x)) + own * out) + 0.1 * x
        return out

    ours = Function(lambda x: diffuse(x, graph, 2, 0.1))
    return _race(ours, Function(plain), x)


def pooling(data, x):
    """The plain version is ours with every sparse primitive made to gather and scatter."""
    pool = nn.TAPooling(x.size(1)).to(x.device)

    def run(few, x):
        with mock.patch.object(csr, "FEW", few):
            out = pool(x, data.incidence).x
        return torch.nn.functional.pad(out, (0, 0, 0, len(x) - len(out)))

    ours, peer = Function(partial(run, csr.FEW)), Function(partial(run, 2**62))
    ours.pool = peer.pool = pool
    return backward_steps({OURS: ours, "scatter": peer}, x)


def _scatter(build):
    return partial(against_scatter, build)


FAMILY = {
    "hnhn": partial(against_dhg, "HNHNConv", {}),
    "hypergcn": partial(against_dhg, "HyperGCNConv", {}),
    "hypergcn-fast": partial(against_dhg, "HyperGCNConv", {"fast": True}),
    "unigcn": partial(against_dhg, "UniGCNConv", {}),
    "unigat": partial(against_dhg, "UniGATConv", {}),
    "unisage": partial(against_dhg, "UniSAGEConv", {}),
    "unigin": partial(against_dhg, "UniGINConv", {}),
    "clique": _scatter(lambda c: nn.CliquePropagation(include_self=False)),
    "z": products,
    "hypersage": _scatter(lambda c: nn.HyperSAGEConv(c, c)),
    "unigcnii": _scatter(nn.UniGCNIIConv),
    "edhnn": _scatter(nn.EDHNNConv),
    "tfhnn": diffusion,
    "phenomnn": _scatter(nn.PhenomNNConv),
    "sheaf": _scatter(lambda c: nn.SheafHyperConv(c, c, stalk=2 - c % 2)),
    "leave-one-out": _scatter(lambda c: nn.LeaveOneOutConv(c, c)),
    "arma": _scatter(lambda c: nn.HyperARMAConv(c, c)),
    "graphsage": _scatter(lambda c: nn.HyperGraphSAGEConv(c, c)),
    "graphsage-max": maximum,
    "tapooling": pooling,
}
