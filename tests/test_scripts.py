"""The demo, the examples and the code in the docs run."""

import re
import runpy

import pytest
from oracles import ROOT

from pyg_hyper.datasets import DATASETS


def test_demo(capsys):
    runpy.run_path(str(ROOT / "examples" / "demo.py"))["main"](["--epochs", "25"])
    accuracies = re.findall(r"(\d+\.\d)%", capsys.readouterr().out)
    assert len(accuracies) == 6
    assert min(map(float, accuracies)) > 80


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_examples_in_the_docs(page, tmp_path, monkeypatch, request):
    code = "\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
    if "HyperDataset(" in code:
        monkeypatch.setenv("PYG_HYPER_MIRROR", str(request.getfixturevalue("mirror")))
    monkeypatch.chdir(tmp_path)
    (script := tmp_path / "example.py").write_text(code)
    runpy.run_path(str(script), run_name="__main__")
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists()


def test_the_table_of_layers_is_current():
    script = runpy.run_path(str(ROOT / "docs" / "layer_table.py"))
    assert script["table"]() in script["PAGE"].read_text(), "run python docs/layer_table.py"


def test_every_data_set_is_listed():
    listed = re.findall(r"\| `([\w-]+)`", (ROOT / "docs" / "datasets.md").read_text())
    assert sorted(listed) == sorted(DATASETS)


@pytest.mark.parametrize(
    ("name", "succeeded"),
    [
        ("node_classification", lambda v: v["result"].test["exact_match"] > 0.85),
        ("hypergraph_classification", lambda v: v["result"].test["mae"] < 0.15),
        ("hyperedge_prediction", lambda v: v["result"].test["auroc"] > 0.85),
        ("unsupervised", lambda v: v["after"] > v["before"] + 0.2),
    ],
)
def test_examples(name, succeeded):
    assert succeeded(runpy.run_path(str(ROOT / "examples" / f"{name}.py")))


def test_the_distributed_example(torchrun):
    output = torchrun(ROOT / "examples" / "distributed.py")
    assert float(re.search(r"'accuracy': ([\d.]+)", output)[1]) > 0.7
