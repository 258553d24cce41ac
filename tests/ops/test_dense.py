"""The linear map, dropout and sparse features."""

import pytest
import torch
import torch.nn.functional as F
from oracles import close, close_with_gradients, randn

from pyg_hyper.ops.dropout import dropout
from pyg_hyper.ops.features import sparsify
from pyg_hyper.ops.linear import linear
from pyg_hyper.ops.moments import row_moments


@pytest.mark.parametrize("shape", [(9000, 48, 40), (9000, 128, 3), (700, 200, 130), (1601, 71, 3)])
@pytest.mark.parametrize("order", [1, 2])
def test_large_linear_maps(shape, order):
    rows, width, out = shape
    inputs = [torch.randn(size, requires_grad=True) for size in ((rows, width), (width, out), out)]
    results = []
    for function, (x, weight, bias) in ((linear, inputs), (F.linear, [t.double() for t in inputs])):
        y = function(x, weight.T, bias)
        grads = torch.autograd.grad((y * y).sum(), inputs, create_graph=order == 2)
        results.append(
            [y, *(grads if order == 1 else torch.autograd.grad(grads[1].norm(), inputs))]
        )
    for actual, expected in zip(*results, strict=True):
        assert (actual - expected).norm() < 1e-5 * expected.norm()


def test_row_moments(device):
    x = (randn(6, 5) + 100).requires_grad_()
    expected = torch.stack([x.mean(1), x.var(1, correction=0)], 1)
    close_with_gradients(row_moments(x), expected, [x])
    assert torch.autograd.gradgradcheck(row_moments, x)


def test_sparse_features_have_gradients(route):
    x, weight = (randn(6, 5) * (torch.rand(6, 5) > 0.5)).requires_grad_(), randn(3, 5)
    expected = (x * (x != 0)) @ weight.requires_grad_().T
    close_with_gradients(linear(x.to_sparse(), weight), expected, [x, weight])


def test_mostly_zero_features_are_never_stale():
    x = torch.rand(600, 500) * (torch.rand(600, 500) < 0.01)
    array, (row, col) = x.numpy(), x.nonzero()[0]
    for change in ({}, {(row, col): 7}, {(row, col): 0, (599, 499): 3}, {(5, 5): -1}):
        for position, value in change.items():
            array[position] = value
        assert sparsify(x).is_sparse
        assert torch.equal(sparsify(x).to_dense(), x)
    assert sparsify(x.add_(1)) is x


@pytest.mark.parametrize("p", [0.5, 0.2, 0.9])
@pytest.mark.parametrize("relu", [False, True])
@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
def test_dropout(device, p, relu, dtype):
    x = randn(401, 499).to(dtype).T.requires_grad_()
    out, plain = dropout(x, p, relu=relu), x.relu() if relu else x
    kept = out != 0
    assert abs(kept.sum() / (plain != 0).sum() - (1 - p)) < 0.006
    neighbours = (kept[:, 1:] & kept[:, :-1]).double().mean()
    assert abs(neighbours - kept.double().mean() ** 2) < 0.004
    close_with_gradients(out, plain * kept / (1 - p), [x], max(1e-4, torch.finfo(dtype).eps))


@pytest.mark.parametrize("relu", [False, True])
def test_dropout_has_second_gradients(relu):
    def run(x):
        torch.manual_seed(0)
        return dropout(x, 0.5, relu=relu) ** 2

    assert torch.autograd.gradgradcheck(run, randn(5000).requires_grad_(), fast_mode=True)


def test_dropout_of_sparse_features_and_its_limits(device):
    x = torch.eye(300)
    out = dropout(x.to_sparse_csr(), 0.5).to_dense()
    assert set(out.diag().tolist()) == {0, 2}
    close(out, out.diag().diag())
    assert dropout(x, 0.5, training=False) is x
    assert not dropout(x, 1.0).any()
