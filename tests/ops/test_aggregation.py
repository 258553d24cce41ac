import pytest
import torch
from harness import peak_memory
from oracles import (
    close,
    close_with_gradients,
    column,
    index_of,
    matrix,
    power,
    randn,
    random_index,
    weights,
)

from pyg_hyper import Incidence, nn
from pyg_hyper.ops import aggregate, leave_one_out, softmax_aggregate
from pyg_hyper.ops.backends import torch_backend, triton_plan

REDUCTIONS = ["sum", "mean", "max", "min"]
DTYPES = [torch.float64, torch.float32, torch.bfloat16, torch.float16]


def set_by_set(x, index, edges, weight, reduce, score=None):
    rows = []
    for edge in range(edges):
        kept = (index[1] == edge) & (weight > 0)
        members, w = x[index[0, kept]], weight[kept].view(-1, *[1] * (x.dim() - 1))
        if not kept.any():
            rows.append(0 * x[0])
        elif reduce == "softmax":
            rows.append(((score[kept, :, None] + w.log()).softmax(0) * members).sum(0))
        elif reduce == "mean":
            rows.append((w * members).sum(0) / w.sum())
        else:
            rows.append(getattr(w * members, "sum" if reduce == "sum" else f"a{reduce}")(0))
    return torch.stack(rows)


@pytest.mark.parametrize("reduce", REDUCTIONS)
@pytest.mark.parametrize("shape", [(), (1,), (5,), (16,), (2, 3)])
@pytest.mark.parametrize("weighted", [False, True])
def test_reductions(route, reduce, shape, weighted):
    x, index = randn(9, *shape).requires_grad_(), random_index(9, 7, 25)
    h, w = (weights(25), weights(9)) if weighted else (None, None)
    out = aggregate(x, Incidence(index, 9, 7), reduce, source_weight=w, incidence_weight=h)
    weight = h * w[index[0]] if weighted else torch.ones(25).double()
    close_with_gradients(out, set_by_set(x, index, 7, weight, reduce), [x])


@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("width", [3, 8])
def test_softmax(route, scale, weighted, width):
    x, index = randn(9, 2, width).requires_grad_(), random_index(9, 7, 25)
    score, h = (randn(25, 2) * scale).requires_grad_(), weights(25) if weighted else None
    out = softmax_aggregate(x, Incidence(index, 9, 7), score, incidence_weight=h)
    expected = set_by_set(x, index, 7, h if weighted else torch.ones(25).double(), "softmax", score)
    close_with_gradients(out, expected, [x, score])


def test_leave_one_out(route):
    out = leave_one_out(
        column(1, 2, 3, 4, 5), index_of([0, 1, 2], [1, 2, 3]), hyperedge_weight=torch.tensor([2, 1])
    )
    close(out, column(5, 7.5, 6, 2.5, 0))
    x, index, w = randn(9, 3), random_index(9, 12, 25), weights(12)
    h = matrix(index, 9, 12)
    c = w * power(h.sum(0) - 1, -1)
    expected = (h @ c.diag() @ h.T - (h @ c).diag()) @ x
    close(leave_one_out(x, Incidence(index, 9, 12), hyperedge_weight=w), expected)
    pairs, copies = index.unique(dim=1, return_counts=True)
    close(
        leave_one_out(x, Incidence(pairs, 9, 12), hyperedge_weight=w, incidence_weight=copies),
        expected,
    )


@pytest.mark.parametrize("op", [*REDUCTIONS, "softmax", "leave one out"])
@pytest.mark.parametrize("width", [3, 8])
def test_first_and_second_gradients(route, monkeypatch, op, width):
    monkeypatch.setattr(torch_backend, "MAX_RUN", 2)
    monkeypatch.setattr(triton_plan, "MAX_RUN", 2)
    incidence = Incidence(index_of([0, 1, 2, 3, 4], [1, 3], [], [1]), 6, 4)

    def run(x, w, h):
        if op == "leave one out":
            return leave_one_out(x, incidence, hyperedge_weight=w, incidence_weight=h + 1)
        edges, both = aggregate(x, incidence), {"source_weight": w, "incidence_weight": h}
        if op == "softmax":
            return softmax_aggregate(edges, incidence.t(), h.sin()[:, None] * w[:2], **both)
        return aggregate(edges + w[:, None, None], incidence.t(), op, **both)

    inputs = [
        t.requires_grad_() for t in (randn(6, 2, width), weights(4, False), weights(8, False))
    ]
    assert torch.autograd.gradcheck(run, inputs, fast_mode=True)
    assert torch.autograd.gradgradcheck(run, inputs, fast_mode=True)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("reduce", [*REDUCTIONS, "softmax"])
def test_long_and_short_rows_in_each_precision(device, dtype, reduce):
    index = torch.stack([torch.randint(500, (3000,)), (torch.rand(3000) ** 4 * 40).long()])
    x, h = torch.randn(500, 4, 6).to(dtype)[:, ::2], torch.rand(3000).to(dtype)
    score, incidence = torch.randn(3000, 2).to(dtype), Incidence(index, 500, 41)
    if reduce == "softmax":
        out = softmax_aggregate(x, incidence, score, incidence_weight=h)
    else:
        out = aggregate(x, incidence, reduce, incidence_weight=h)
    expected = set_by_set(x.double(), index, 41, h.double(), reduce, score.double())
    assert out.dtype == dtype
    assert (out - expected).norm() < (8 if dtype.itemsize > 2 else 0.5) * torch.finfo(
        dtype
    ).eps * expected.norm()


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_million_members(device, dtype):
    count = 1_000_000
    index = torch.stack([torch.arange(count), torch.zeros(count).long()])
    x = torch.ones(count, 2, dtype=dtype, requires_grad=True)
    for layer in (nn.HGNNConv, nn.HGNNPlusConv, nn.HCHAConv):
        conv = layer(2, 2).to(dtype)
        torch.nn.init.eye_(conv.lin.weight)
        close(conv(x, index), x, 1e-5)


@pytest.mark.parametrize("reduce", REDUCTIONS)
def test_nan_reaches_its_own_sets_only(route, reduce):
    out = aggregate(column(1, torch.nan, 3), index_of([0, 1, 2], [], [0, 2]), reduce)
    assert out.isnan().view(-1).tolist() == [True, False, False]


@pytest.mark.parametrize(
    "layer", [nn.HGNNConv, nn.HCHAConv, nn.AllDeepSetsConv, nn.AllSetTransformerConv]
)
def test_no_tensor_of_incidences_by_channels(device, layer):
    entries, channels = 100_000, 128
    conv, index = layer(channels, channels), random_index(300, 300, entries)
    x, h = torch.randn(300, channels, requires_grad=True), torch.rand(entries, requires_grad=True)
    peak = peak_memory(lambda: conv(x, index, incidence_weight=h).sum().backward(), device)
    assert 0 < peak < entries * channels * 4 / 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x, i: aggregate(x, i, "median"), "'reduce'"),
        (lambda x, i: aggregate(x.long(), i), "'x'"),
        (lambda x, i: aggregate(x, Incidence(i).t()), "has 2 nodes"),
        (lambda x, i: aggregate(x, i, source_weight=torch.ones(2)), "'source_weight'"),
        (lambda x, i: softmax_aggregate(x, i, torch.ones(3)), "'score'"),
        (lambda x, i: softmax_aggregate(x, i, torch.ones(4, 2)), "'score'"),
        (lambda x, i: leave_one_out(x, i, incidence_weight=torch.ones(4) / 2), "at least 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(column(1, 2, 4), index_of([0, 1], [1, 2]))
