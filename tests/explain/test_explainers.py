import pytest
import torch
from layers import MODELS
from oracles import close, index_of, randn, random_index
from torch_geometric.explain import AttentionExplainer, CaptumExplainer, Explainer, GNNExplainer

from pyg_hyper import nn
from pyg_hyper.explain import HyperAttentionExplainer, hyperedge_scores

pytestmark = [
    pytest.mark.usefixtures("device"),
    pytest.mark.filterwarnings("ignore::UserWarning:captum"),
]

CONFIG = {"mode": "multiclass_classification", "task_level": "node", "return_type": "raw"}
ALGORITHMS = {
    "gnn": lambda: GNNExplainer(epochs=60, lr=0.1),
    "captum": lambda: CaptumExplainer("IntegratedGradients", n_steps=20),
}


def explain(model, algorithm, x, structure, index):
    explainer = Explainer(model, algorithm, "model", CONFIG, edge_mask_type="object")
    return explainer(x, structure, index=index).edge_mask


def planted(cases):
    """Each case is a centre in four hyperedges. In odd cases one of them has two marked members."""
    x, hyperedges = torch.zeros(cases, 9, 4), []
    causes = torch.randint(4, (cases,)).tolist()
    for case, cause in enumerate(causes):
        hyperedges += [[9 * case + v for v in (0, 2 * e + 1, 2 * e + 2)] for e in range(4)]
        x[case, 2 * cause + 1 : 2 * cause + 3, 0] = case % 2
    index = index_of(*hyperedges)
    return x.view(-1, 4), index[:, torch.randperm(index.size(1))], causes


# AllDeepSets normalises each sum, so many unrelated masks satisfy GNNExplainer's objective.
@pytest.mark.parametrize(
    ("name", "algorithm"),
    [(n, a) for n in MODELS for a in ALGORITHMS if (n, a) != ("alldeepsets", "gnn")],
)
def test_the_planted_hyperedge_ranks_first(name, algorithm):
    (x, index, causes), labels = planted(8), torch.arange(8) % 2
    model = MODELS[name](4, 16, 1, 2)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.003 if name.startswith("all") else 0.3)
    for _ in range(60):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(x, index)[::9], labels).backward()
        optimizer.step()
    assert torch.equal(model(x, index)[::9].argmax(1), labels)
    scores = hyperedge_scores(explain(model, ALGORITHMS[algorithm](), x, index, 9), index)
    assert scores.argmax() == 4 + causes[1]
    assert not scores[8:].any()


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("algorithm", ["gnn", "captum"])
def test_more_hyperedges_than_nodes(name, algorithm):
    model, x, index = MODELS[name](3, 4, 2, 2), torch.randn(5, 3), random_index(5, 12, 25)
    before = model(x, index)
    mask = explain(model, ALGORITHMS[algorithm](), x, index, 0)
    assert mask.shape == (25,)
    assert mask.isfinite().all()
    close(model(x, index), before)


def test_attention_masks_are_the_layers_attention():
    model, x, index = (
        nn.HCHA(3, 4, 1, add_self_loops=False, heads=2).double(),
        randn(5, 3),
        random_index(5, 12, 25),
    )
    expected = model.convs[0].states(x, index).attention.amax(1)
    close(explain(model, AttentionExplainer(), x, index, None), expected)


@pytest.mark.parametrize(("name", "reached"), [("allsettransformer", [5]), ("hcha", [5, 4])])
def test_attention_for_one_node(name, reached):
    index = index_of(*([v, v + 1] for v in range(5, -1, -1)), [5], [5, 6], [6])
    mask = explain(MODELS[name](3, 4, 1, 2), HyperAttentionExplainer(), torch.randn(7, 3), index, 0)
    assert set(hyperedge_scores(mask, index).nonzero().view(-1).tolist()) == set(reached)


def test_hyperedge_scores():
    index, mask = index_of([0, 1], [], [1]), torch.tensor([1.0, -3, 2])
    assert hyperedge_scores(mask, index, 4, reduce="sum").tolist() == [-2, 0, 2, 0]
    with pytest.raises(ValueError, match="'edge_mask'"):
        hyperedge_scores(mask[:2], index)
