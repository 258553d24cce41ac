"""torch.compile and torch.export."""

import copy
import io

import pytest
import torch
from layers import EVERYTHING, entry_weights, learnable, takes_weights
from oracles import close, close_with_gradients, index_of, randn, random_index, weights
from torch.export import Dim

from pyg_hyper import Incidence, nn, ops

pytestmark = pytest.mark.usefixtures("device")


@pytest.fixture(autouse=True)
def _no_compiled_code():
    torch.compiler.reset()


@pytest.fixture(params=[name for name in EVERYTHING if "hypergcn" not in name])
def module(request, device):
    return EVERYTHING[request.param]()


@pytest.fixture
def sorts(monkeypatch):
    """Grows by one for each structure that is built."""
    calls, build = [], Incidence._sort
    monkeypatch.setattr(Incidence, "_sort", lambda *args: calls.append(build(*args)))
    return calls


def test_dense_features_never_meet_to_dense(module, monkeypatch):
    """Compiled by torch 2.11, that call would drop their gradient without a word."""
    monkeypatch.setattr(torch.Tensor, "to_dense", lambda x: pytest.fail("use as_dense"))
    assert module(randn(9, 3), random_index(9, 6, 20)).size(0) == 9


@pytest.mark.parametrize("form", ["raw", "weighted incidence"])
def test_one_graph_for_every_size_and_no_sort_per_step(module, form, sorts):
    compiled = torch.compile(module, backend="aot_eager", fullgraph=True, dynamic=True)
    for nodes, edges, entries in [(9, 6, 20), (7, 11, 30), (50, 50, 900)]:
        x, index = randn(nodes, 3).requires_grad_(), random_index(nodes, edges, entries)
        args, inputs = (x, index, None, None, edges), [x, *module.parameters()]
        if form != "raw":
            w, h = weights(edges) if takes_weights(module) else None, entry_weights(module, entries)
            args = x, Incidence(index, nodes, edges), w, None, None, h
            inputs += learnable(h)
        with torch.compiler.set_stance("default" if nodes == 9 else "fail_on_recompile"):
            close_with_gradients(compiled(*args), module(*args), inputs)
        before = len(sorts)
        compiled(*args).sum().backward()
        assert len(sorts) == before


@pytest.mark.parametrize("name", ["hgnn-model", "hcha-model", "max-min", "allsettransformer-model"])
def test_inductor(name, sorts):
    module, index = EVERYTHING[name]().float(), random_index(900, 70, 3000)
    compiled, x = torch.compile(module, fullgraph=True), torch.randn(900, 3, requires_grad=True)
    for step in range(3):
        if step == 2:
            index[0, :500] = 5  # The compiled code must notice.
        before = len(sorts)
        out = compiled(x, index, num_edges=70)
        assert (len(sorts) == before) == (step == 1)
        exact = copy.deepcopy(module).double()(x.double(), index, num_edges=70)
        for found, expected in zip(
            *([y, *torch.autograd.grad(y.square().sum(), x)] for y in (out, exact)), strict=True
        ):
            assert (found - expected).norm() < 1e-3 * expected.norm()


def test_bad_input_is_caught_when_the_graph_runs():
    compiled = torch.compile(nn.HGNNConv(3, 4), fullgraph=True)
    x, index, w = (
        torch.randn(900, 3, device="cpu"),
        random_index(900, 70, 3000).cpu(),
        torch.ones(70).cpu(),
    )
    compiled.cpu()(x, index, w)
    with pytest.raises(ValueError, match="out of range"):
        compiled(x, index + 2, w)
    with pytest.raises((RuntimeError, ValueError), match="not negative"):
        compiled(x, index, -w)


@pytest.mark.parametrize("name", ["hgnn", "allsettransformer", "hcha-model"])
def test_without_a_count(name):
    module = EVERYTHING[name]()
    x, index = randn(9, 3), random_index(9, 6, 20)
    with pytest.raises(Exception, match="Pass 'num_edges' or an Incidence"):
        torch.compile(module, backend="aot_eager", fullgraph=True)(x, index)
    torch.compiler.reset()
    close(torch.compile(module, backend="aot_eager")(x, index), module(x, index))


def test_custom_messages_batches_groups_and_ops():
    class Squashed(nn.HGNNPlusConv):
        def message(self, x_j):
            return x_j.tanh()

    conv = Squashed(3, 4, fusion="adaptive", num_groups=2).double()

    def run(x, incidence, group):
        y = conv(x, incidence, hyperedge_group=group)[1]
        return ops.aggregate(
            ops.aggregate(ops.leave_one_out(y, incidence), incidence, "min"), incidence.t()
        )

    args = randn(2, 9, 3), Incidence(random_index(9, 6, 20), 9, 6), torch.arange(6) % 2
    compiled = torch.compile(run, backend="aot_eager", fullgraph=True)
    close_with_gradients(compiled(*args), run(*args), list(conv.parameters()))


def test_compiled_dropout():
    model = nn.HGNN(1, 1, 1, input_dropout=0.2, bias=False, add_self_loops=False)
    torch.nn.init.ones_(model.convs[0].lin.weight)
    compiled, x = torch.compile(model, fullgraph=True), torch.ones(20_000, 1, requires_grad=True)
    incidence = Incidence(torch.arange(20_000).repeat(2, 1))
    first, second = compiled(x, incidence), compiled(x, incidence)
    assert abs((first == 0).float().mean() - 0.2) < 0.01
    assert abs(first.mean() - 1) < 0.02
    assert not torch.equal(first, second)
    close(torch.autograd.grad(first.sum(), x)[0], first, 1e-6)


@pytest.mark.filterwarnings("ignore:The given buffer is not writable")  # From torch 2.11's loader.
def test_export(module, sorts):
    x, incidence = randn(9, 3), Incidence(random_index(9, 6, 20), 9, 6)
    shapes = [{0: Dim.DYNAMIC}, [{1: Dim.DYNAMIC}, Dim.DYNAMIC, Dim.DYNAMIC]]
    torch.export.save(
        torch.export.export(module, (x, incidence), dynamic_shapes=shapes), file := io.BytesIO()
    )
    exported = torch.export.load(io.BytesIO(file.getvalue())).module()
    x, incidence = randn(5, 3).requires_grad_(), Incidence(index_of([0, 1], [1, 2, 3], [1]), 5, 4)
    close_with_gradients(exported(x, incidence), module(x, incidence), [x])
    before = len(sorts)
    exported(x, incidence)
    assert len(sorts) == before
