import pytest
import torch
from oracles import (
    close,
    close_with_gradients,
    column,
    index_of,
    randn,
    random_index,
    reference,
    weights,
)
from torch_geometric.nn import aggr

from pyg_hyper import nn

pytestmark = pytest.mark.usefixtures("route")


@pytest.mark.parametrize("loops_given", [True, False])
@pytest.mark.parametrize(
    ("model", "options"), [(nn.AllDeepSets, {}), (nn.AllSetTransformer, {"heads": 2})]
)
def test_equals_the_authors_code(model, options, loops_given):
    record = reference(model.__name__.lower())
    model = model(5, 6, 1, 3, dropout=0.5, input_dropout=0.2, **options).double().eval()
    names = {n: n.replace("classifier.lins.0", "lin") for n in record["parameters"]}
    model.load_state_dict(
        {
            "convs.0." * name.startswith("to_") + names[name]: torch.tensor(v, dtype=torch.float64)
            for name, v in record["parameters"].items()
        }
    )
    x = torch.tensor(record["x"], dtype=torch.float64, requires_grad=True)
    logits = model(x, index_of(*record["hyperedges"][: None if loops_given else 4]))
    close(logits, record["logits"], 1e-9)
    close(torch.autograd.grad(logits.square().sum(), x)[0], record["grad_x"], 1e-9)


@pytest.mark.parametrize(
    "build",
    [
        aggr.MaxAggregation,
        aggr.MinAggregation,
        aggr.MeanAggregation,
        aggr.StdAggregation,
        lambda: aggr.SoftmaxAggregation(learn=True),
        lambda: aggr.LSTMAggregation(3, 3),
        lambda: aggr.MultiAggregation(["sum", "max"]),
    ],
)
def test_pyg_aggregations(build):
    first, x, index = build().double(), randn(7, 3).requires_grad_(), random_index(7, 5, 20)
    conv = nn.AllSetConv(first, "add")
    nodes, edges = index[:, index[1].argsort(stable=True)]
    middle = first(x[nodes], edges, dim_size=5)
    expected = aggr.SumAggregation()(middle[edges], nodes, dim_size=7)
    close_with_gradients(conv(x, index, num_edges=5), expected, [x, *conv.parameters()])


@pytest.mark.parametrize("reduce", ["sum", "mean", "max", "min"])
def test_weighted_reductions_fused_and_scattered(reduce):
    conv, x, index = (
        nn.AllSetConv(reduce, reduce),
        randn(7, 3),
        random_index(7, 5, 20).unique(dim=1),
    )
    h = weights(index.size(1))
    fused = conv(x.requires_grad_(), index, incidence_weight=h)
    conv.fuse = False
    close_with_gradients(fused, conv(x, index, incidence_weight=h), [x])


def test_own_set_function():
    class RootMeanSquare(nn.SetFunction):
        def forward(self, x, pool):
            return pool(x**2, "mean").sqrt()

    out = nn.AllSetConv(RootMeanSquare(), "sum")(column(1, 7, 17), index_of([0, 1], [1, 2]))
    close(out, column(5, 18, 13))


def test_deep_sets_mean_is_a_mean():
    conv, x = nn.AllDeepSetsConv(3, 4, aggr="mean").double(), randn(2, 3)
    close(conv(x, index_of([0, 0, 1, 1])), conv(x, index_of([0, 1])))


def test_attention_is_returned_for_both_stages():
    conv, index = nn.AllSetTransformerConv(3, 4, heads=2).double(), index_of([0, 1, 2], [1, 2])
    to_edges, to_nodes = conv.states(randn(3, 3) * 1e4, index).attention
    close(torch.zeros(2, 2).double().index_add(0, index[1], to_edges), torch.ones(2, 2))
    close(torch.zeros(3, 2).double().index_add(0, index[0], to_nodes), torch.ones(3, 2))
