"""Neighbour sampling: its time, its accuracy on Walmart, and a hypergraph of 10 million nodes."""

import itertools
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
import torch_geometric
from contests import train_step
from harness import describe, make_parser, positive, print_table, race, write_json
from protocols import split_for
from torch_geometric.loader import NeighborLoader
from workloads import load

from pyg_hyper import io
from pyg_hyper.datasets import planted_hypergraph
from pyg_hyper.loader import HyperNeighborLoader, infer
from pyg_hyper.nn import HGNN
from pyg_hyper.train import NodeClassification, Split, fit

CPU = torch.device("cpu")


def endless(loader):
    return itertools.chain.from_iterable(itertools.repeat(loader))


def network(data):
    return HGNN(data.num_features, 128, 2, int(data.y.max()) + 1, dropout=0.5)


def times(data, fanout, batch_size, seconds):
    """A batch with its features, and a training step on a batch that it has not seen."""
    options = {"batch_size": batch_size, "shuffle": True, "drop_last": True}
    batches = endless(HyperNeighborLoader(data, [(fanout, fanout)] * 2, **options))
    model = network(data)
    optimizer, seeds = torch.optim.Adam(model.parameters(), fused=True), torch.arange(batch_size)
    drawn = itertools.cycle([next(batches) for _ in range(4)])

    def step():
        batch = next(drawn)
        batch.hyperedge_index = batch.hyperedge_index.clone()
        train_step(lambda: model(batch.x, batch.incidence), optimizer, batch.y, seeds)

    steps = {"sample": lambda: next(batches), "step": step}
    if torch_geometric.typing.WITH_TORCH_SPARSE or torch_geometric.typing.WITH_PYG_LIB:
        star = io.to_star_graph(data)
        theirs = endless(NeighborLoader(star, [fanout] * 4, ~star.is_hyperedge, **options))
        steps["PyG"] = lambda: next(theirs)
    out = {f"{name}_ms": 1e3 * warm for name, (_, warm) in race(steps, CPU, seconds).items()}
    return {"nodes": next(drawn).num_nodes, **out}


def accuracy(data, seeds, epochs):
    """One network on full passes and on samples, both tested on exact outputs.

    The fan-outs and the sampled learning rate were chosen on the first seed's validation nodes.
    """
    out = {}
    sampled = {"num_neighbors": [(5, 25)] * 2, "batch_size": 1024}
    for name, options, count, lr in (
        ("full", {}, 20 * epochs, 0.01),
        ("sampled", sampled, epochs, 0.002),
    ):
        runs = []
        for seed in range(seeds):
            torch.manual_seed(seed)
            model, split = network(data), split_for(data, "walmart", seed)
            fit(model, NodeClassification(data, split, **options), epochs=count, lr=lr, seed=seed)
            right = infer(model, data).argmax(1) == data.y
            runs.append(100 * right[split.test].float().mean().item())
        out[name] = {"mean": statistics.mean(runs), "runs": runs}
    return out


def large(nodes, folder):
    """Ten incidences per node, and 64 features on disk. One pass over 2% of the nodes."""
    start = time.perf_counter()
    data = planted_hypergraph(nodes, nodes, 10, 8, num_features=1)
    x = np.lib.format.open_memmap(Path(folder, "x.npy"), "w+", np.float32, (nodes, 64))
    for rows, y in zip(torch.from_numpy(x).split(2**18), data.y.split(2**18), strict=True):
        rows.normal_().add_(torch.eye(64)[y])
    del x, rows
    data.x = io.open_features(Path(folder, "x.npy"))
    split = Split(
        *torch.randperm(nodes)[: nodes // 40].split([nodes // 50, nodes // 400, nodes // 400])
    )
    task = NodeClassification(data, split, num_neighbors=[(3, 3)] * 2, batch_size=1024)
    generated = time.perf_counter()
    result = fit(network(data), task, epochs=1)
    unit = 1 if sys.platform == "darwin" else 1024
    return {
        "incidences": data.num_incidences,
        "generate_seconds": generated - start,
        "fit_seconds": time.perf_counter() - generated,
        "test_accuracy": result.test["accuracy"],
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9,
    }


def main(argv=None):
    parser = make_parser(__doc__, "sampling.json", device=False)
    work = ["large", "times", "accuracy"]
    parser.add_argument("--work", nargs="+", choices=work, default=work, help="what to measure")
    inputs = ["walmart", "powerlaw-1000000", "powerlaw-10000000"]
    parser.add_argument("--datasets", nargs="+", default=inputs, help="accuracy takes the first")
    parser.add_argument("--nodes", type=positive, default=10**7, help="of the large hypergraph")
    parser.add_argument("--seeds", type=positive, default=3, help="runs for accuracy")
    parser.add_argument(
        "--epochs", type=positive, default=10, help="sampled; 20 times as many full"
    )
    parser.add_argument("--seconds", type=float, default=2.0, help="least time for each contest")
    parser.add_argument("--root", default="data", help="folder for data sets")
    args = parser.parse_args(argv)
    torch.manual_seed(0)
    report = {"environment": describe(CPU)}
    if "large" in args.work:  # First, as the peak is the whole process's.
        with tempfile.TemporaryDirectory() as folder:
            print(report.setdefault("large", large(args.nodes, folder)))
    if "times" in args.work:
        rows = report["times"] = []
        for name in args.datasets:
            data = load(name, args.root)
            for fanout, size in ((5, 64), (5, 1024), (10, 1024)):
                rows.append({"input": name, "fanout": fanout, "seeds": size})
                rows[-1] |= times(data, fanout, size, args.seconds)
        cells = [[f"{v:.1f}" if isinstance(v, float) else str(v) for v in r.values()] for r in rows]
        print_table(list(rows[0]), cells)
    if "accuracy" in args.work:
        report["accuracy"] = accuracy(load(args.datasets[0], args.root), args.seeds, args.epochs)
        print(report["accuracy"])
    write_json(args.json, report)
    return 0


if __name__ == "__main__":
    sys.exit(main())
