import pytest
import torch
from layers import LAYERS, MODELS
from oracles import index_of

from pyg_hyper import Incidence, nn

INDEX = index_of([0, 1], [1, 2])
MATRIX = torch.tensor([[1.0, 0], [1, 1], [0, 1]])
BUILDERS = {name: case.build for name, case in LAYERS.items()}
BUILDERS |= {f"{name}-model": lambda c, m=model: m(c, 4, 2) for name, model in MODELS.items()}


@pytest.mark.parametrize("name", BUILDERS)
@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"hyperedge_index": INDEX.float()}, TypeError, "'hyperedge_index'.*float32"),
        ({"hyperedge_index": INDEX.T}, ValueError, "transpose"),
        ({"hyperedge_index": INDEX.tolist()}, TypeError, "'hyperedge_index' must be a tensor"),
        ({"hyperedge_index": MATRIX}, ValueError, "to_sparse"),
        ({"hyperedge_index": MATRIX.T.to_sparse()}, ValueError, "one row per node"),
        ({"hyperedge_index": (-MATRIX).to_sparse()}, ValueError, "not negative"),
        ({"hyperedge_index": INDEX - 1}, ValueError, "negative id -1"),
        ({"hyperedge_index": INDEX + 1}, ValueError, "node id 3, out of range"),
        ({"hyperedge_index": torch.tensor([[0], [10**12]])}, ValueError, "renumber"),
        ({"hyperedge_index": Incidence(INDEX, 4)}, ValueError, "has 4 nodes"),
        ({"num_edges": 1}, ValueError, "'num_edges'"),
        ({"num_edges": 10**12}, ValueError, "'num_edges'"),
        ({"num_edges": 2.0}, TypeError, "'num_edges'"),
        ({"hyperedge_weight": torch.ones(1)}, ValueError, "'hyperedge_weight'"),
        ({"hyperedge_weight": torch.ones(4)}, ValueError, "'hyperedge_weight'"),
        ({"hyperedge_weight": torch.ones(3), "num_edges": 2}, ValueError, "'hyperedge_weight'"),
        ({"hyperedge_weight": torch.ones(2, 1)}, ValueError, "'hyperedge_weight'"),
        ({"hyperedge_weight": [1, 1]}, TypeError, "'hyperedge_weight'"),
        ({"hyperedge_weight": -torch.ones(2)}, ValueError, "'hyperedge_weight'.*negative"),
        ({"hyperedge_weight": torch.ones(2, device="meta")}, ValueError, "same device"),
        ({"hyperedge_attr": torch.ones(2, 7)}, ValueError, "'hyperedge_attr'"),
        ({"hyperedge_group": torch.tensor([0, 1])}, ValueError, "'hyperedge_group'"),
        ({"incidence_weight": torch.ones(3)}, ValueError, "'incidence_weight'"),
        ({"incidence_weight": torch.full([4], torch.nan)}, ValueError, "finite"),
        ({"incidence_weight": torch.full([4], torch.inf)}, ValueError, "finite"),
        (
            {"hyperedge_index": MATRIX.to_sparse(), "incidence_weight": torch.ones(4)},
            ValueError,
            "too",
        ),
        ({"x": torch.ones(3, 3, device="meta")}, ValueError, "same device"),
        ({"x": torch.ones(3, 3).long()}, TypeError, "'x' must be floating"),
        ({"x": torch.ones(3, 3).double()}, TypeError, "'x' is torch.float64"),
        ({"x": torch.ones(3)}, ValueError, "'x' must have shape"),
        ({"x": torch.ones(3, 5)}, ValueError, "'in_channels' is 3"),
        ({"x": (torch.ones(3, 3),) * 2}, TypeError, "pair"),
    ],
)
def test_bad_call(name, arguments, error, message):
    with pytest.raises(error, match=message):
        BUILDERS[name](3)(**{"x": torch.ones(3, 3), "hyperedge_index": INDEX, **arguments})


@pytest.mark.parametrize("layer", [nn.AllDeepSetsConv, nn.AllSetTransformerConv])
def test_all_set_points_to_incidence_weights(layer):
    with pytest.raises(ValueError, match="incidence_weight"):
        layer(3, 4)(torch.ones(3, 3), INDEX, torch.ones(2))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: nn.HGNNConv(3, 0), "'out_channels'"),
        (lambda: nn.HGNNConv(3, 4, bias=False, bias_first=True), "'bias_first'"),
        (lambda: nn.HGNNPlusConv(3, 4, fusion="adaptive"), "'num_groups'"),
        (lambda: nn.HGNNPlusConv(3, 4, num_groups=2), "'num_groups'"),
        (lambda: nn.HCHAConv(3, 4, heads=2, use_attention=False), "'heads'"),
        (lambda: nn.HCHAConv(3, 4, dropout=0.5, use_attention=False), "'dropout'"),
        (lambda: nn.HCHAConv(3, 4, normalization="sym"), "'normalization'"),
        (lambda: nn.HCHAConv(3, 4, dropout=1.5), "'dropout'"),
        (lambda: nn.AllSetTransformerConv(3, 5, heads=2), "divisible"),
        (lambda: nn.HCHA(3, 5, 2, heads=2), "'hidden_channels'"),
        (lambda: nn.HGNN(3, 4, 0), "'num_layers'"),
        (lambda: nn.HGNN(3, 4, 2, jk="sum"), "'jk'"),
    ],
)
def test_bad_option(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_unknown_option_is_not_swallowed():
    with pytest.raises(TypeError, match="heads"):
        nn.HGNN(3, 4, 2, heads=2)


@pytest.mark.filterwarnings("ignore")
def test_jit_tracing_is_refused():
    with pytest.raises(RuntimeError, match=r"torch\.export"):
        torch.jit.trace(nn.HGNNConv(3, 4), (torch.ones(3, 3), INDEX), check_trace=False)
