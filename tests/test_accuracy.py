"""The commands for accuracy, their protocols and the recipes."""

import json

import accuracy
import pytest
import runs
import torch
import tune
from protocols import dataset_of, prepare, regrouped, split_for

from pyg_hyper import construct
from pyg_hyper.datasets import DATASETS, planted_hypergraph
from pyg_hyper.train import recipes


@pytest.fixture
def options(tmp_path, monkeypatch):
    """Every data set is a small generated one, and a run has two epochs."""
    data, train = planted_hypergraph(120, 120, 3, 3), runs.train
    monkeypatch.setattr(runs, "HyperDataset", lambda *_: [data])
    monkeypatch.setattr(runs, "train", lambda *a: train(*a[:3], shortened(a[3]), a[4]))
    runs._load.cache_clear()
    yield f"--device cpu --runs {tmp_path}/runs --json {tmp_path}/out.json --seeds".split()
    runs._load.cache_clear()


def shortened(recipe):
    return recipe._replace(training=recipe.training | {"epochs": 2})


def test_every_cell_of_every_table_runs(options, tmp_path, capsys):
    assert accuracy.main([*options, "1"]) == 0
    tables = json.loads((tmp_path / "out.json").read_text())["tables"]
    for name, table in accuracy.TABLES.items():
        assert {p: list(c) for p, c in tables[name].items()} == {
            p: list(c) for p, c in table["published"].items()
        }
    assert "(79.39)" in capsys.readouterr().out


def test_an_interrupted_table_goes_on_where_it_was(options, monkeypatch, capsys):
    words = [*options, "3", "--tables", "allset", "--datasets", "house", "--models", "HGNN"]
    train, seeds = runs.train, []

    def stopping(*args):
        seeds.append(args[-1])
        if seeds == [0, 1]:
            raise KeyboardInterrupt
        return train(*args)

    monkeypatch.setattr(runs, "train", stopping)
    with pytest.raises(KeyboardInterrupt):
        accuracy.main(words)
    assert accuracy.main(words) == 0
    assert seeds == [0, 1, 1, 2]
    monkeypatch.setitem(recipes._SETTINGS["house"], "HGNN", {"lr": 0.5})
    assert accuracy.main(words) == 0
    assert seeds[4:] == [0, 1, 2]


def test_the_best_method_is_chosen_on_validation(capsys):
    table = {"title": "", "published": {"set": {"a": None, "b": 1.0}}, "best": {"set": 50.0}}
    column = {"a": {"val": [90.0], "test": [10.0]}, "b": {"val": [80.0], "test": [99.0]}}
    accuracy.print_results(table, {"set": column})
    assert "| a 10.00 (50.00)" in capsys.readouterr().out.splitlines()[-1]


def test_tuning_scores_no_test_node(options, tmp_path):
    assert tune.main([*options, "2", "--datasets", "house", "--models", "UniGCNII"]) == 0
    records = [json.loads(path.read_text()) for path in (tmp_path / "runs").iterdir()]
    assert len(records) == 2 * len(tune.CANDIDATES["house"]["UniGCNII"])
    assert all(record["val"] and not record["test"] for record in records)


def test_recipes_are_tuned_candidates():
    for protocol, models in tune.CANDIDATES.items():
        for model, candidates in models.items():
            assert recipes._SETTINGS[dataset_of(protocol)][model] in candidates
    assert set(recipes._SETTINGS) <= {"any", *DATASETS}


def test_splits_are_those_of_the_published_code():
    data = planted_hypergraph(103, 10, 3, 3)
    torch.manual_seed(0)
    for seed in range(3):
        split = split_for(data, "house/ed-hnn", seed)
        assert torch.equal(torch.cat(split), torch.randperm(103))
        assert list(map(len, split)) == [51, 25, 27]
    generator = torch.Generator().manual_seed(4)
    parts = torch.utils.data.random_split(range(103), [51, 25, 27], generator)
    assert [ids.tolist() for ids in split_for(data, "house", 4)] == [p.indices for p in parts]
    assert list(map(len, split_for(data, "facebook/10", 0))) == [30, 15, 58]


@pytest.mark.parametrize(("protocol", "deviation"), [("walmart", 1), ("walmart/0.6", 0.6)])
def test_features_are_labels_plus_noise(protocol, deviation):
    data = planted_hypergraph(500, 10, 3, 3)
    noise = prepare(data, protocol).x - torch.eye(100)[data.y]
    assert float(noise.std()) == pytest.approx(deviation, rel=0.02)
    assert data.num_features == 16


def test_a_graph_is_regrouped_into_edges_and_hops():
    path = construct.k_hop(torch.tensor([[0, 1, 2], [1, 2, 3]]))
    data = regrouped(path.update({"x": torch.eye(4), "y": torch.arange(4)}), [2])
    assert data.hyperedges()[:4] == [[0, 1], [1, 2], [2, 3], [0, 1, 2]]
    assert data.hyperedge_group.tolist() == [0, 0, 0, 1, 1, 1, 1]
