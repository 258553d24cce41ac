"""HGNNConv, HGNNPlusConv and HCHAConv against worked examples and PyG."""

import pytest
import torch
from oracles import (
    close,
    close_with_gradients,
    column,
    hcha,
    index_of,
    matrix,
    operator,
    randn,
    random_index,
    weights,
)
from torch_geometric.nn import HypergraphConv

from pyg_hyper.nn import HCHAConv, HGNNConv, HGNNPlusConv

pytestmark = pytest.mark.usefixtures("route")

PATH, OVERLAP = ([0, 1], [1, 2]), ([0, 1, 2], [1, 2, 3])


def identity(layer, **options):
    conv = layer(1, 1, bias=False, **options).double()
    torch.nn.init.ones_(conv.lin.weight)
    return conv


@pytest.mark.parametrize(
    ("layer", "hyperedges", "x", "w", "expected"),
    [
        (HGNNConv, OVERLAP, (1, 2, 3, 4, 5), None, (1.511845, 2.845178, 2.845178, 2.511845, 0)),
        (HGNNConv, OVERLAP, (1, 2, 3, 4, 5), (2, 1), (1.694161, 2.708633, 2.708633, 2.295584, 0)),
        (HGNNPlusConv, OVERLAP, (1, 2, 3, 4, 5), (2, 1), (2, 7 / 3, 7 / 3, 3, 0)),
        (HGNNPlusConv, OVERLAP, (1, 2, 3, 4, 5), (0, 1), (0, 3, 3, 3, 0)),
        (HGNNPlusConv, PATH, (1, 2, 4), None, (1.5, 2.25, 3)),
        (HGNNPlusConv, PATH, (1, 2, 4), (1, 3), (1.5, 2.625, 3)),
        (HGNNPlusConv, PATH, (1, 2, 4), (1e-30, 1e-30), (1.5, 2.25, 3)),
        (HGNNPlusConv, PATH, (1, 2, 4), (2, 1, 5), (1.5, 2, 3)),  # The last hyperedge is empty.
        (HGNNPlusConv, ([0], [1], [0, 1]), (1, 2), None, (1.25, 1.75)),
        (HGNNPlusConv, ([0, 0, 1],), (1, 2), None, (4 / 3, 4 / 3)),
        (HGNNPlusConv, ([0, 1], *PATH), (1, 2, 4), None, (1.5, 2, 3)),
    ],
)
def test_worked_examples(layer, hyperedges, x, w, expected):
    out = identity(layer)(column(*x), index_of(*hyperedges), w and torch.tensor(w))
    close(out, column(*expected), 1e-6)


def test_worked_weight_gradient_and_hyperedge_states():
    w = torch.ones(2, dtype=torch.float64, requires_grad=True)
    states = identity(HGNNPlusConv).states(column(1, 2, 4), index_of(*PATH), w)
    close(states.hyperedges, column(1.5, 3))
    close(torch.autograd.grad(states.nodes.sum(), w)[0], [-0.375, 0.375])


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (lambda: HGNNPlusConv(3, 4), lambda: HypergraphConv(3, 4)),
        (lambda: HCHAConv(3, 4, use_attention=False), lambda: HypergraphConv(3, 4)),
        (
            lambda: HCHAConv(3, 8, heads=2, recompute_degrees=False),
            lambda: HypergraphConv(3, 8, True, "edge", 2),
        ),
        (
            lambda: HCHAConv(
                3, 4, attention_mode="node", heads=2, concat=False, recompute_degrees=False
            ),
            lambda: HypergraphConv(3, 4, True, "node", 2, False),
        ),
    ],
)
def test_loads_and_equals_pyg(ours, theirs):
    ours, theirs = ours().double(), theirs().double()
    torch.nn.init.normal_(theirs.bias)
    ours.load_state_dict(theirs.state_dict())
    x = randn(7, 3).requires_grad_()
    inputs = x, random_index(7, 9, 25), None, randn(9, 3) if theirs.use_attention else None, 9
    close_with_gradients(ours(*inputs), theirs(*inputs), [x])


def test_adaptive_fusion():
    conv = HGNNPlusConv(3, 4, fusion="adaptive", num_groups=3).double()
    x, index, w, group = randn(7, 3), random_index(7, 6, 20), weights(6), torch.arange(6) % 3
    h, y = matrix(index, 7, 6), x @ conv.lin.weight.T
    close(conv(x, index, hyperedge_group=group), operator(h) @ y)
    logits = torch.nn.init.normal_(conv.fusion.logits)
    expected = operator(h, w * logits.sigmoid()[group]) @ y
    close_with_gradients(conv(x, index, w, hyperedge_group=group), expected, [logits])
    with pytest.raises(ValueError, match="needs 'hyperedge_group'"):
        conv(x, index)
    conv.reset_parameters()
    assert not logits.any()


@pytest.mark.parametrize("fuse", [True, False])
def test_attention_with_hyperedge_features(fuse):
    conv, index = (
        HCHAConv(3, 8, heads=2, normalization="symmetric").double(),
        random_index(5, 8, 20),
    )
    x, attr, w, conv.fuse = randn(5, 3), randn(8, 3).requires_grad_(), weights(8), fuse
    expected = hcha(conv, x, matrix(index, 5, 8), w, attr)
    close_with_gradients(conv(x, index, w, attr), expected, [attr, *conv.parameters()])


@pytest.mark.parametrize(("mode", "row"), [("edge", 0), ("node", 1)])
def test_attention_keeps_constants_and_sums_to_one(mode, row):
    conv, index = identity(HCHAConv, attention_mode=mode), index_of(*OVERLAP)[:, torch.randperm(6)]
    states = conv.states(column(1, 1, 1, 1), index, hyperedge_attr=column(-300, 500))
    close(states.nodes[1:3], column(1, 1))
    totals = index[row].bincount(states.attention[:, 0].detach())
    close(totals, torch.ones_like(totals))


def test_attention_dropout_has_one_mask_and_leaves_degrees():
    conv, count = identity(HCHAConv, dropout=0.5), 200
    out = conv(torch.ones(count, 1).double(), torch.arange(count).repeat(2, 1))
    assert set(out.view(-1).tolist()) == {0.0, 4.0}
    assert 0.35 < (out > 0).float().mean() < 0.65  # Two masks would keep a quarter.


def test_skip_of_equal_width_is_the_identity():
    out = identity(HCHAConv, use_attention=False, skip=True)(column(1, 2, 4, 8), index_of(*PATH))
    close(out, column(2.5, 4.25, 7, 8))
