import hashlib
import json
import shutil

import node_classification
import numpy as np
import pytest
import torch
from oracles import matrix
from torch_geometric.datasets import Planetoid

from pyg_hyper.datasets import DATASETS, HyperDataset


@pytest.mark.parametrize(
    ("name", "nodes", "edges", "incidences", "features", "classes", "isolated"),
    [
        ("cocitation-cora", 2708, 1579, 4786, 1433, 7, 1274),
        ("cocitation-citeseer", 3312, 1079, 3453, 3703, 6, 1854),
        ("coauthorship-cora", 2708, 1072, 4585, 1433, 7, 320),
        ("ntu2012", 2012, 2012, 10060, 100, 67, 0),
        ("walmart", 88860, 69906, 460630, 0, 11, 0),
    ],
)
def test_published_statistics(
    mirror, tmp_path, name, nodes, edges, incidences, features, classes, isolated
):
    dataset = HyperDataset(tmp_path, name)
    (data,) = dataset
    assert (data.num_nodes, data.num_edges, data.num_incidences) == (nodes, edges, incidences)
    assert (dataset.num_features, dataset.num_classes, int(data.y.min())) == (features, classes, 0)
    assert (data.incidence.node_degree == 0).sum() == isolated


@pytest.mark.parametrize("name", ["cora", "citeseer"])
@pytest.mark.filterwarnings("ignore")  # PyG reads the old pickles through deprecated names.
def test_planetoid_equals_pyg(mirror, tmp_path, name):
    dataset = HyperDataset(tmp_path, f"planetoid-{name}")
    published = mirror / dataset.entry.files[0].url.removeprefix("https://")
    shutil.copytree(published.parent, tmp_path / name / "raw", copy_function=shutil.copyfile)
    ours, theirs = dataset[0], Planetoid(str(tmp_path), name)[0]
    for key in ("x", "y", "train_mask", "val_mask", "test_mask"):
        assert torch.equal(ours[key], theirs[key])
    size = ours.num_nodes, ours.num_nodes
    expected = matrix(theirs.edge_index, *size) + torch.eye(size[0])
    assert torch.equal(matrix(ours.hyperedge_index, *size), expected)


def test_modelnet40_with_a_generated_feature_file(mirror, tmp_path, monkeypatch, capsys):
    """The published feature file is not in the mirror, so this one stands in, in its layout."""
    count, path = 12311, tmp_path / "modelnet40" / "raw" / "ModelNet40.content"
    rows = np.c_[
        np.arange(2 * count), np.tile(np.arange(100.0), (2 * count, 1)), np.zeros(2 * count)
    ]
    rows[:count, 1:-1] = np.random.default_rng(0).normal(size=(count, 100))
    rows[:count, -1] = np.arange(count) % 40 + 1
    path.parent.mkdir(parents=True)
    np.savetxt(path, rows, "%.17g", "\t")
    entry, digest = DATASETS["modelnet40"], hashlib.sha256(path.read_bytes()).hexdigest()
    files = entry.files[0]._replace(digest=f"sha256:{digest}"), entry.files[1]
    monkeypatch.setitem(DATASETS, "modelnet40", entry._replace(files=files))

    (data,) = HyperDataset(tmp_path, "ModelNet40")
    assert torch.equal(data.x, torch.from_numpy(rows[:count, 1:-1]).float())
    assert torch.equal(data.y, torch.arange(count) % 40)
    assert all(len(e) == 5 and v in e for v, e in enumerate(data.hyperedges()))

    output = tmp_path / "out.json"
    options = ["--root", str(tmp_path), "--json", str(output), "--seeds", "1", "--epochs", "1"]
    assert node_classification.main(options) == 0
    results = json.loads(output.read_text())["results"]
    assert [r["dataset"] for r in results] == ["cocitation-cora"] * 5 + ["modelnet40"] * 5
    assert "AllSetTransformer" in capsys.readouterr().out


def test_unknown_name(tmp_path):
    with pytest.raises(ValueError, match="'cocitation-cora'"):
        HyperDataset(tmp_path, "cora")
