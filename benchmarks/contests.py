"""Each contest gives our step and the peers', once they are shown to compute the same."""

import itertools
import math
from functools import partial

import torch
from baselines import (
    PEERS,
    Bound,
    ScatterAllSet,
    ScatterAttention,
    ScatterDeepSets,
    convolutions,
    two_layers,
)
from generated import random_hypergraph
from torch_geometric.nn import HypergraphConv

from pyg_hyper import Hypergraph, clear_cache, nn
from pyg_hyper.structure import add_self_loops
from pyg_hyper.train import random_split

OURS = "pyg_hyper"
HGNN_WIDTH, ALL_SET_WIDTH = 128, 256


def require_agreement(ours, peers, x):
    """Give each peer our parameters and compare outputs. Biases are 0, wherever they go."""
    with torch.no_grad():
        expected = ours.eval()(x)
        for name, peer in peers.items():
            if isinstance(peer, ScatterAllSet):
                peer.load_state_dict(ours.layer.state_dict())
            else:
                by_shape = {p.shape: p for p in ours.parameters()}
                for parameter in peer.parameters():
                    parameter.copy_(by_shape[parameter.shape])
            error = (peer.eval()(x) - expected).norm() / expected.norm()
            if not error < 1e-4:
                raise AssertionError(f"{name} differs from ours by {error:.1e}")
            peer.train()
    ours.train()
    clear_cache()  # Our first timed call is to be a cold one.


def backward_steps(layers, x):
    def step(layer):
        torch.autograd.grad(layer(x), [x, *layer.parameters()], grad)

    x, grad = x.requires_grad_(), torch.randn_like(x)
    return {name: partial(step, layer) for name, layer in layers.items()}


def train_step(predict, optimizer, y, nodes):
    optimizer.zero_grad()
    torch.nn.functional.cross_entropy(predict().index_select(0, nodes), y[nodes]).backward()
    optimizer.step()


def _called(ours, data, incidence=False, compiled=False):
    """Our bound layer on an ``Incidence``, or also ``compiled``, in place of the raw index."""
    if incidence or compiled:
        ours.structure = data.incidence, *ours.structure[1:]
    if compiled:
        torch.compiler.reset()
        ours.layer.compile(fullgraph=True)
    return ours


def _training_steps(models, x, data, captured=False, incidence=False, compiled=False):
    """Ours may be ``captured`` as a CUDA graph."""
    nodes, steps = random_split(data.y).train.to(x.device), {}
    _called(models[OURS], data, incidence or captured, compiled)
    for name, model in models.items():
        capturable = captured and name == OURS
        optimizer = torch.optim.Adam(model.parameters(), fused=True, capturable=capturable)
        step = partial(train_step, partial(model, x), optimizer, data.y, nodes)
        steps[name] = _capture(step) if capturable else step
    return steps


def _capture(step):
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph):
        step()
    return lambda step=step: graph.replay()  # The graph needs the step's tensors to stay alive.


def _looped(data):
    """The index and sizes with self-loops, which our models add and the peers are given."""
    incidence = add_self_loops(Hypergraph(data.incidence), data.x).incidence
    return incidence.hyperedge_index, (incidence.num_nodes, incidence.num_edges)


def _comparable(peers, symmetric):
    return {name: peer for name, peer in peers.items() if not (symmetric and name == "PyG")}


def layer(symmetric, data, x, wanted=PEERS, **how):
    """One layer that keeps the width."""
    index, widths = data.hyperedge_index, [x.size(1)] * 2
    ours = Bound((nn.HGNNConv if symmetric else nn.HGNNPlusConv)(*widths), index).to(x.device)
    builders = convolutions(index, (data.num_nodes, data.num_edges), symmetric, wanted)
    peers = {name: build(*widths).to(x.device) for name, build in builders.items()}
    require_agreement(ours, _comparable(peers, symmetric), x)
    return backward_steps({OURS: _called(ours, data, **how), **peers}, x)


def attention(data, x, wanted=PEERS, **how):
    """One attention layer that keeps the width, with up to 4 heads and hyperedge features."""
    heads = math.gcd(x.size(1), 4)
    widths, attr = (x.size(1), x.size(1) // heads), x.new_empty(data.num_edges, x.size(1)).normal_()
    structure = data.hyperedge_index, None, attr, data.num_edges
    ours = Bound(nn.HCHAConv(*widths, heads=heads, recompute_degrees=False), *structure)
    theirs = HypergraphConv(*widths, use_attention=True, attention_mode="edge", heads=heads)
    peers = {"PyG": Bound(theirs, *structure).to(x.device)} if "PyG" in wanted else {}
    require_agreement(ours.to(x.device), peers, x)
    ours.layer.recompute_degrees = True  # Checked with PyG's degrees, and timed with our default.
    return backward_steps({OURS: _called(ours, data, **how), **peers}, x)


def network(symmetric, data, x, wanted=("PyG", "DHG"), **how):
    """A training step of two layers."""
    widths = x.size(1), HGNN_WIDTH, int(data.y.max()) + 1
    model = (nn.HGNN if symmetric else nn.HGNNPlus)(*widths[:2], 2, widths[2], dropout=0.5)
    ours = Bound(model, data.hyperedge_index).to(x.device)
    builders = convolutions(*_looped(data), symmetric, wanted)
    peers = {name: two_layers(build, *widths).to(x.device) for name, build in builders.items()}
    require_agreement(ours, _comparable(peers, symmetric), x)
    return _training_steps({OURS: ours, **peers}, x, data, **how)


def all_set(transformer, data, x, **how):
    """A training step of one layer."""
    widths = x.size(1), ALL_SET_WIDTH, int(data.y.max()) + 1
    options = {"heads": 4} if transformer else {}
    build = nn.AllSetTransformer if transformer else nn.AllDeepSets
    model = build(*widths[:2], 1, widths[2], dropout=0.5, input_dropout=0.2, **options)
    ours = Bound(model, data.hyperedge_index).to(x.device)
    half = ScatterAttention if transformer else ScatterDeepSets
    peers = {"scatter": ScatterAllSet(half, *widths, *_looped(data), **options).to(x.device)}
    require_agreement(ours, peers, x)
    return _training_steps({OURS: ours, **peers}, x, data, **how)


def new_index(incidences, use_attention, device):
    """One layer of 64 channels, on an index of another size in each call, as mini-batches are."""
    sizes = torch.linspace(incidences, 1.2 * incidences, 8 if incidences > 10**5 else 64)
    batches = []
    for data in (random_hypergraph(int(size), device=device) for size in sizes):
        x, attr = torch.randn(2, data.num_nodes, 64, device=device)
        options = {"hyperedge_attr": attr} if use_attention else {}
        batches.append((x.clone().requires_grad_(), data.hyperedge_index, options))
    layers = {OURS: nn.HGNNPlusConv(64, 64), "PyG": HypergraphConv(64, 64)}
    if use_attention:
        layers = {
            OURS: nn.HCHAConv(64, 16, heads=4),
            "PyG": HypergraphConv(64, 16, True, "edge", 4),
        }

    def step(conv, stream):
        x, index, options = next(stream)
        out = conv(x, index.clone(), **options)
        torch.autograd.grad(out, [x, *conv.parameters()], x.detach())

    return {
        n: partial(step, conv.to(device), itertools.cycle(batches)) for n, conv in layers.items()
    }


LAYERS = {
    "hgnn-layer": partial(layer, True),
    "hgnnplus-layer": partial(layer, False),
    "hcha-layer": attention,
}
STEPS = {
    "hgnn-step": partial(network, True),
    "hgnnplus-step": partial(network, False),
    "allsettransformer-step": partial(all_set, True),
    "alldeepsets-step": partial(all_set, False),
}
#: The hidden width of each step.
STEP_WIDTHS = {
    name: ALL_SET_WIDTH if contest.func is all_set else HGNN_WIDTH
    for name, contest in STEPS.items()
}
