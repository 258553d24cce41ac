"""Single training runs, each kept in a file of its own so that no work is done twice."""

import functools
import hashlib
import json
import statistics
import time
from pathlib import Path

import torch
from harness import describe, write_json
from protocols import FEW_LABELS, dataset_of, prepare, regrouped, split_for

from pyg_hyper.datasets import HyperDataset
from pyg_hyper.train import NodeClassification, fit
from pyg_hyper.train.recipes import MODELS


def train(data, split, model, recipe, seed):
    """Train a new model of that name where ``data`` is."""
    torch.manual_seed(seed)
    network = MODELS[model](data.num_features, out_channels=int(data.y.max()) + 1, **recipe.model)
    task = NodeClassification(data, split)
    return fit(network.to(data.x.device), task, seed=seed, **recipe.training)


def mean_and_deviation(values):
    """The deviation is the sample's, and None for one value."""
    return statistics.mean(values), statistics.stdev(values) if len(values) > 1 else None


def spread_text(mean, deviation):
    return f"{mean:.2f}" + ("" if deviation is None else f" +- {deviation:.2f}")


def add_options(parser):
    parser.add_argument("--root", default="data", help="folder for data sets")
    parser.add_argument("--runs", type=Path, default="results/runs", help="folder of finished runs")


@functools.lru_cache(maxsize=1)
def _load(root, protocol, hops, device):
    data = HyperDataset(root, dataset_of(protocol))[0]
    return (data if hops is None else regrouped(data, hops)).to(device)


def run(args, protocol, model, recipe, seed, *, hops=None, test=True):
    """The record of one run: from ``args.runs``, or else made now.

    A record is reused only for the same settings, versions and kind of device. ``hops`` regroups
    a graph data set. Without ``test``, no test node is scored.
    """
    versions = describe(args.device) | {"threads": None}
    job = {"protocol": protocol, "model": model, "seed": seed, "hops": hops, "with_test": test}
    job |= {"settings": recipe.model | recipe.training, "environment": versions}
    digest = hashlib.sha256(json.dumps(job, sort_keys=True).encode()).hexdigest()
    path = args.runs / f"{digest[:20]}.json"
    if not path.exists():
        start = time.perf_counter()
        data = _load(args.root, protocol, None if hops is None else tuple(hops), args.device)
        data = prepare(data, protocol, seed)
        if protocol in FEW_LABELS:
            data.x = data.x.to_sparse()
        split = split_for(data, protocol, seed)
        split = split if test else split._replace(test=split.test[:0])
        result = train(data, split, model, recipe, seed)
        outcome = {"val": result.val, "test": result.test, "best_epoch": result.best_epoch}
        write_json(path, job | outcome | {"seconds": time.perf_counter() - start})
    return json.loads(path.read_bytes())
