"""The benchmarks run, on small inputs. None of these tests looks at a time."""

import json

import building
import chart
import floor
import gpu
import growth
import node_classification
import pytest
import sampling
import speed
import tasks
import torch

from pyg_hyper import transforms
from pyg_hyper.nn.dense import Linear
from pyg_hyper.train.recipes import MODELS


def test_a_missing_data_set_does_not_stop_the_others(mirror, tmp_path, capsys):
    options = f"--root {tmp_path} --json {tmp_path}/out.json --seeds 2 --epochs 20 --models hgnn+"
    missing = not list(mirror.rglob("ModelNet40.content"))
    assert node_classification.main(options.split()) == 0
    report = json.loads((tmp_path / "out.json").read_text())
    assert report["results"][0]["accuracy_mean"] > 70
    assert report["results"][0]["peak_memory_mb"] > 0
    assert ("ModelNet40.content" in capsys.readouterr().err) == missing


@pytest.mark.filterwarnings("ignore")  # Those of the peers.
def test_speed_benchmark(tmp_path):
    work = [*speed.LAYERS, *speed.STEPS, *speed.FAMILY]
    options = f"--json {tmp_path}/out.json --seconds 0 --datasets powerlaw-2000 --work".split()
    assert speed.main(options + work) == 0
    results = json.loads((tmp_path / "out.json").read_text())["results"]
    assert [r["work"] for r in results] == work
    assert all(r["floor_ms"] > 0 for r in results)
    assert chart.main([str(tmp_path / "out.json"), str(tmp_path / "chart.svg")]) == 0
    assert "AllSetTransformer step" in (tmp_path / "chart.svg").read_text()


def test_the_floor_counts_the_three_products_of_a_linear_map(monkeypatch):
    monkeypatch.setattr(floor, "rates", lambda *_: (1, 1))
    x, lin = torch.randn(5000, 64, requires_grad=True), Linear(64, 48)
    seconds = floor.floor(lambda: lin(x).sum().backward(), 7, x.device)
    assert seconds == 3 * 2 * 5000 * 64 * 48 + 7


@pytest.mark.filterwarnings("ignore")
def test_growth_benchmark(tmp_path, monkeypatch):
    monkeypatch.setattr(growth, "milliseconds", lambda step: [step(), 1.0][1])
    monkeypatch.setattr(growth, "SHAPES", {"giant": (1, "giant")})
    work = ["models", "structure", "transforms", "files", "loaders", "commands"]
    assert growth.main(["--json", str(tmp_path / "o.json"), "--size", "400", "--work", *work]) == 0
    timed = {name.split(": ")[1] for name in json.loads((tmp_path / "o.json").read_text())["ms"]}
    assert timed >= {*MODELS, *transforms.__all__, "infer", "predict", "read .hgr"}


@pytest.mark.filterwarnings("ignore")
def test_the_gpu_command_rehearsed_on_the_cpu(tmp_path):
    options = (
        f"--json {tmp_path}/out.json --seconds 0 --device cpu --no-tests --inputs uniform-3000"
    )
    assert gpu.main(options.split()) == 0
    report = json.loads((tmp_path / "out.json").read_text())
    assert list(report["results"][0]["contestants"]) == [
        "pyg_hyper",
        "PyG",
        "torch.sparse",
        "torch back end",
    ]
    assert report["bandwidth"]["uniform-3000"]["share_of_copy"] > 0


@pytest.mark.filterwarnings("ignore")
def test_building_benchmark(tmp_path):
    assert building.main(f"--json {tmp_path}/out.json --seconds 0 --shrink 200".split()) == 0
    report = json.loads((tmp_path / "out.json").read_text())
    assert {row[2] for row in report["peers"]} >= {"pandas", "xgi"}
    assert report["knn_peak_mb"] > 0


@pytest.mark.filterwarnings("ignore")
def test_sampling_benchmark(tmp_path):
    options = "--datasets uniform-6000 --nodes 4000 --seeds 1 --epochs 1 --seconds 0"
    assert sampling.main([*options.split(), "--json", str(tmp_path / "out.json")]) == 0
    report = json.loads((tmp_path / "out.json").read_text())
    assert (report["large"]["incidences"], len(report["times"])) == (40_000, 3)


def test_tasks_benchmark(mirror, tmp_path):
    assert (
        tasks.main(f"--root {tmp_path} --json {tmp_path}/o.json --seeds 1 --epochs 1".split()) == 0
    )
    runs = json.loads((tmp_path / "o.json").read_text())["runs"]
    assert runs["walks: DeepWalk, hypergraph"][0] > 40
