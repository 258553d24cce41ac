"""What is particular to each of the baselines and later models."""

import copy

import formulas
import pytest
import torch
import torch_geometric.nn as pyg
from harness import peak_memory
from layers import LAYERS, MORE_MODELS
from oracles import close, close_with_gradients, index_of, matrix, randn, random_index
from torch_geometric.explain.algorithm.utils import set_masks

from pyg_hyper import HyperData, construct, nn, transforms
from pyg_hyper.datasets import planted_hypergraph
from pyg_hyper.ops.backends import forced_backend

pytestmark = pytest.mark.usefixtures("route")


@pytest.fixture
def graph(route):
    """A weighted graph with an isolated node, and the same as a hypergraph."""
    a = (torch.rand(9, 9, dtype=torch.float64) * (torch.rand(9, 9) < 0.4)).triu(1)
    a[:, -1] = 0
    edge_index, weight = (a + a.T).nonzero().T, (a + a.T)[a + a.T > 0]
    return randn(9, 3), edge_index, weight, construct.pairwise(edge_index, 9, edge_weight=weight)


def test_equals_gcn_conv(graph):
    x, edge_index, weight, data = graph
    theirs, ours = pyg.GCNConv(3, 4).double(), nn.LeaveOneOutConv(3, 4).double()
    ours.load_state_dict(theirs.state_dict())
    close(ours(x, data.incidence, data.hyperedge_weight), theirs(x, edge_index, weight))


@pytest.mark.parametrize("aggr", ["mean", "max"])
@pytest.mark.parametrize("options", [{}, {"project": True, "normalize": True}])
@pytest.mark.parametrize("width", [2, 5])
def test_equals_sage_conv(graph, aggr, options, width):
    x, edge_index, _, data = graph
    theirs = pyg.SAGEConv(3, width, aggr=aggr, **options).double()
    ours = nn.HyperGraphSAGEConv(3, width, aggr=aggr, **options).double()
    ours.load_state_dict(theirs.state_dict())
    close_with_gradients(ours(x.requires_grad_(), data.incidence), theirs(x, edge_index), [x])


@pytest.mark.parametrize("shared", [False, True])
def test_equals_arma_conv(graph, shared):
    x, edge_index, weight, data = graph
    options = {"num_stacks": 2, "num_layers": 3, "shared_weights": shared}
    theirs, ours = (
        pyg.ARMAConv(3, 4, **options).double(),
        nn.HyperARMAConv(3, 4, **options).double(),
    )
    torch.nn.init.normal_(theirs.bias)
    ours.lin.weight.data, ours.weight.data = theirs.init_weight.mT.flatten(0, 1), theirs.weight.mT
    for root, v, b in zip(ours.roots, theirs.root_weight, theirs.bias, strict=True):
        root.weight.data, root.bias.data = v.mT.flatten(0, 1), b.flatten()
    close(ours(x, data.incidence, data.hyperedge_weight), theirs(x, edge_index, weight))


def test_z_propagation_at_zeros():
    index = index_of([0, 1, 2, 3], [1, 2], [3, 4, 0], [4])
    x = (randn(5, 40) * (torch.rand(5, 40) < 0.5)).requires_grad_()
    expected = formulas.z_propagation(None, x, matrix(index, 5, 4), None)
    close_with_gradients(nn.ZPropagation()(x, index), expected, [x])
    with pytest.raises((ValueError, RuntimeError), match="whole numbers"):
        nn.ZPropagation()(x.cpu(), index.cpu(), incidence_weight=torch.full((10,), 0.5).cpu())


@pytest.mark.parametrize(
    ("build", "formula", "initial"),
    [
        (lambda: nn.CliquePropagation(), formulas.clique, False),
        (lambda: nn.HyperSAGEConv(6, 3, p=2.5), formulas.hyper_sage, False),
        (lambda: nn.UniSAGEConv(6, 9), formulas.uni_sage, False),
        (lambda: nn.HyperGCNConv(6, 3, mediators=False).eval(), formulas.hyper_gcn, False),
        (lambda: nn.HyperGCNConv(6, 3, fast=True), formulas.hyper_gcn, True),
        (lambda: nn.UniGCNIIConv(6), formulas.uni_gcnii, True),
        (lambda: nn.EDHNNConv(6, rho_layers=0), formulas.edhnn, True),
        (lambda: nn.EDHNNConv(6, layer_norm=False, aggr="sum"), formulas.edhnn, True),
        (lambda: nn.PhenomNNConv(6), formulas.phenom, True),
        (lambda: nn.SheafHyperConv(6, 8, normalization="symmetric"), formulas.sheaf, True),
    ],
)
def test_other_options_and_initial_features(build, formula, initial):
    conv, x, index = build().double(), randn(9, 6).abs(), random_index(9, 6, 25)
    options = {"x0": randn(9, 6)} if initial else {}
    close(conv(x, index, **options), formula(conv, x, matrix(index, 9, 6), None, **options))
    with pytest.raises(ValueError, match="'x0'"):
        conv(x, index, x0=x[:3])


def test_a_masked_member_is_not_taken_off_twice():
    conv, index = nn.CliquePropagation(include_self=False), index_of([0, 1, 2])
    set_masks(conv, torch.tensor([0.0, 1, 0.5]), index, apply_sigmoid=False)
    close(conv(torch.tensor([[1.0], [2], [4]]), index), [[0], [2], [1]])


def test_hyper_gcn_breaks_ties_by_index():
    conv = nn.HyperGCNConv(1, 1, mediators=False, fast=True, bias=False).double()
    x, index = randn(4, 1), index_of([2, 0, 3, 1])
    moved = conv(x, index, x0=torch.ones(4, 1)) != conv.lin(x)
    assert moved[:, 0].tolist() == [True, False, False, True]


def test_tfhnn():
    model, x, index = (
        nn.TFHNN(3, 5, 2, 2, alpha=0.3).double(),
        randn(4, 3),
        index_of([0, 1, 2], [1]),
    )
    h = matrix(index_of([0, 1, 2], [1], [0], [2], [3]), 4, 5)
    s = 0.7 * formulas.symmetric(h @ formulas.rows_to_one(h.T) + formulas.eye(h))
    for _ in range(2):
        z = s @ s @ x + 0.3 * (x + s @ x)
        close(transforms.Diffuse(2, 0.3)(HyperData(x, index)).x, z)
        close(model(x, index), formulas.perceptron(model.mlp, z))
        x.data.normal_()  # What is kept must not outlive the values.


@pytest.mark.parametrize(
    ("name", "formula"),
    [("UniGCNII", formulas.uni_gcnii), ("EDHNN", formulas.edhnn), ("PhenomNN", formulas.phenom)],
)
def test_networks_return_to_the_embedding(name, formula):
    model = MORE_MODELS[name](3, 6, 3, 2, add_self_loops=False, dropout=0.5).double().eval()
    x, index = randn(9, 3), random_index(9, 6, 25)
    out = x0 = formulas.affine(model.lin, x).relu()
    for conv in model.step_layers:
        out = formula(conv, out, matrix(index, 9, 6), None, x0)
        out = out if name == "PhenomNN" else out.relu()
    close(model(x, index), formulas.perceptron(model.classifier, out.relu()))
    assert len(model.convs) == (3 if name == "UniGCNII" else 1)


def test_clique_baseline_is_pygs_network():
    model, x, index = nn.CEGCN(3, 5, 2, 2).double(), randn(9, 3), random_index(9, 6, 25)
    h = matrix(index, 9, 6).clamp(max=1)
    a = formulas.symmetric((h @ h.T).fill_diagonal_(1))
    first, second = (layer.conv.lin.weight.T for layer in model.convs)
    close(model(x, index), a @ (a @ x @ first).relu() @ second)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in ("CEGCN", "CEGraphConv", "CEGraphSAGE", "CEGIN")),
        ("CEGraphSAGE", {"aggr": "max"}),
        ("CEGraphConv", {"aggr": "mean"}),
        ("CEGraphSAGE", {"aggr": "std"}),
    ],
)
def test_clique_baselines_aggregate_as_pyg_does(name, options):
    model = getattr(nn, name)(3, 5, 2, 2, **options).double()
    x, index, plain = randn(9, 3).requires_grad_(), random_index(9, 6, 25), copy.deepcopy(model)
    for layer in plain.convs:
        vars(layer.conv).pop("propagate", None)
    close_with_gradients(model(x, index), plain(x, index), [x])


@pytest.mark.parametrize("name", MORE_MODELS)
def test_every_model_learns_and_reloads(name):
    data = planted_hypergraph(40, 30, 3, 2, homophily=1.0, noise=0.3, num_features=6)
    model = MORE_MODELS[name](-1, 12, 2, 2, dropout=0.05)
    model(data.x, data.incidence)
    twin, optimizer = copy.deepcopy(model).eval(), torch.optim.Adam(model.parameters(), lr=0.05)
    for _ in range(12):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(data.x, data.incidence), data.y).backward()
        optimizer.step()
    assert all(p.grad.isfinite().all() for p in model.parameters())
    out = model.eval()(data.x, data.incidence)
    assert (out.argmax(1) == data.y).float().mean() >= 0.9
    twin.load_state_dict(model.state_dict())
    close(twin(data.x.expand(2, -1, -1), data.hyperedge_index)[1], out, 1e-4)
    twin.reset_parameters()
    assert not torch.allclose(twin(data.x, data.incidence), out)


def test_loops_that_could_not_matter_are_refused():
    with pytest.raises(ValueError, match="add_self_loops"):
        nn.HyperGCN(3, 4, 2, add_self_loops=True)


@pytest.mark.skipif(forced_backend() == "triton", reason="too large for the interpreter")
@pytest.mark.parametrize("name", [name for name in LAYERS if name != "edhnn-deep"])
def test_no_tensor_of_incidences_by_channels(name, device):
    build, entries, width = LAYERS[name].build, 40_000, 512
    conv = build(width, out_channels=width // build.keywords.get("heads", 1) // 2 * 2)
    x, index = torch.randn(50, width, requires_grad=True), random_index(50, 50, entries)
    assert peak_memory(lambda: conv(x, index).sum().backward(), device) < entries * width * 4 / 2
