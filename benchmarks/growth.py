"""Time of every model, transform, file format, converter, loader and command, on five inputs.

These have no peer, so the table shows how time grows with the size and with the skew.
"""

import contextlib
import subprocess
import sys
import tempfile
import timeit
import warnings
from functools import partial
from io import StringIO
from pathlib import Path

import torch
from generated import random_hypergraph
from harness import describe, make_parser, positive, print_table, write_json

from pyg_hyper import HyperData, Incidence, clear_cache, cli, io, loader, nn, ops, train
from pyg_hyper import transforms as T
from pyg_hyper.train.recipes import MODELS

WIDTH, CLASSES = 32, 5
#: Each input's multiple of the usual size, and its kind. None has fewer than 200 incidences.
SHAPES = {"tiny": (0, "uniform"), "usual": (1, "uniform"), "ten times": (10, "uniform")}
SHAPES |= {kind: (1, kind) for kind in ("hubs", "giant")}


def has_large_cliques(data):
    return data.incidence.edge_size.square().sum() > 100 * data.num_incidences


def models(data, folder):
    def epoch(model, task):
        return partial(train.fit, model, task, epochs=1, progress=False)

    for name, model in MODELS.items():
        step = epoch(model(WIDTH, WIDTH, 2, CLASSES), train.NodeClassification(data))
        yield name, None if name.startswith("CE") and has_large_cliques(data) else step
    yield (
        "TAPNet",
        lambda: nn.TAPNet(WIDTH, WIDTH, CLASSES)(data.x, data.incidence).sum().backward(),
    )
    walker = nn.HyperDeepWalk(data.incidence, WIDTH, 10, 5)
    yield "HyperDeepWalk", lambda: walker.loss(*walker.sample(torch.arange(16))).backward()
    predictor = nn.HyperedgePredictor(nn.HGNN(WIDTH, WIDTH, 2))
    yield "HyperedgePrediction", lambda: epoch(predictor, train.HyperedgePrediction(data))()


def structure(data, folder):
    sets, half = data.hyperedges(), torch.arange(data.num_nodes // 2)
    yield "from_hyperedges", lambda: HyperData.from_hyperedges(sets)
    yield "hyperedges", data.hyperedges
    yield "validate", data.validate
    yield "subgraph", lambda: data.subgraph(half)
    yield "edge_subgraph", lambda: data.edge_subgraph(half)
    yield (
        "Incidence",
        lambda: ops.aggregate(data.x[:, 0], Incidence(data.hyperedge_index, len(data.x))),
    )
    for reduce in ("sum", "mean", "max"):
        yield f"aggregate, {reduce}", partial(ops.aggregate, data.x, data.incidence, reduce)
    score = torch.randn(data.num_incidences)
    yield "softmax_aggregate", partial(ops.softmax_aggregate, data.x, data.incidence, score)
    yield "leave_one_out", partial(ops.leave_one_out, data.x, data.incidence)


def transforms(data, folder):
    data, count = data.clone(), data.num_nodes
    data.x, data.hyperedge_attr = torch.rand(2, count, 3)
    data.y, data.edge_index = torch.randint(count // 5, (count,)), torch.randint(count, (2, count))
    options = {"AttributeHyperedges": ["y"], "KNNHyperedges": [5], "OneHotDegree": [7]}
    options["RadiusHyperedges"] = [count ** (-1 / 3)]
    for name in T.__all__:
        transform = getattr(T, name)(*options.get(name, []))
        skip = name == "CliqueExpansion" and has_large_cliques(data)
        yield name, None if skip else lambda t=transform: (clear_cache(), t(data))


def files(data, folder):
    data = HyperData(hyperedge_index=data.hyperedge_index)
    data = T.RemoveIsolatedNodes()(T.FilterBySize(1)(data))
    formats = [("table", "csv"), ("table", "parquet"), ("hif", "json"), ("hmetis", "hgr")]
    for kind, suffix in (*formats, ("hyperedge_list", "txt")):
        path = folder / f"file.{suffix}"
        yield f"write .{suffix}", partial(getattr(io, f"write_{kind}"), data, path)
        yield f"read .{suffix}", partial(getattr(io, f"read_{kind}"), path)
    for name in ("to_scipy", "to_star_graph", "to_hetero"):
        yield name, partial(getattr(io, name), data)
    matrix, star, hetero = io.to_scipy(data), io.to_star_graph(data), io.to_hetero(data)
    yield "from_matrix", partial(io.from_matrix, *matrix)
    yield "from_graph", partial(io.from_graph, star)
    yield "from_hetero", partial(io.from_hetero, hetero, hetero.edge_types[0])


def loaders(data, folder):
    seeds = torch.arange(data.num_nodes // 10)
    neighbors = partial(loader.HyperNeighborLoader, data, [(5, 5)] * 2, seeds, batch_size=256)
    yield "HyperNeighborLoader", lambda: [batch.incidence for batch in neighbors()]
    walks = partial(
        loader.HyperSAINTLoader, data, batch_size=len(seeds), walk_length=2, num_steps=3
    )
    yield "HyperSAINTLoader", lambda: [batch.incidence for batch in walks()]
    yield "infer", partial(loader.infer, nn.HGNN(WIDTH, WIDTH, 2, CLASSES), data)


def commands(data, folder):
    def run(*words):
        with contextlib.redirect_stdout(StringIO()):
            if cli.main([*map(str, words)]):
                raise RuntimeError(f"pyg-hyper {words[0]} failed")

    table, nodes, out = folder / "memberships.csv", folder / "nodes.csv", folder / "run"
    io.write_table(T.FilterBySize(1)(data), table, nodes=nodes)
    inputs = "--hyperedges", table, "--nodes", nodes, "--overwrite"
    yield "info", partial(run, "info", table)
    yield "train", partial(run, "train", *inputs, "--label", "label", "--epochs", 5, "--out", out)
    yield "predict", partial(run, "predict", out, *inputs, "--out", folder / "predictions.csv")


def import_times(repeats):
    """The least seconds to import torch_geometric, and then ``pyg_hyper.nn``, in a new process."""
    code = (
        "from time import perf_counter as t; a = t(); import torch_geometric; b = t();"
        "import pyg_hyper.nn; print(b - a, t() - b)"
    )
    runs = [subprocess.check_output([sys.executable, "-c", code]).split() for _ in range(repeats)]
    return [min(map(float, column)) for column in zip(*runs, strict=True)]


def milliseconds(step):
    """The best of a few calls."""
    first = timeit.timeit(step, number=1)
    return 1e3 * min([first, *timeit.repeat(step, number=1, repeat=min(9, 1 + int(0.1 / first)))])


def main(argv=None):
    parts = {f.__name__: f for f in (models, structure, transforms, files, loaders, commands)}
    parser, work = make_parser(__doc__, "growth.json", device=False), [*parts, "import"]
    parser.add_argument("--work", nargs="+", choices=work, default=work, help="what to time")
    parser.add_argument("--size", type=positive, default=30_000, help="the usual incidences")
    args = parser.parse_args(argv)
    warnings.filterwarnings("ignore", "Sparse (CSR|invariant)")
    torch.manual_seed(0)
    report, times = {"environment": describe(torch.device("cpu"))}, {}
    for factor, kind in SHAPES.values():
        data = random_hypergraph(max(200, factor * args.size), kind)
        data.x, data.y = torch.randn(data.num_nodes, WIDTH), torch.arange(data.num_nodes) % CLASSES
        with tempfile.TemporaryDirectory() as folder:
            for part in (part for part in parts if part in args.work):
                for name, step in parts[part](data, Path(folder)):
                    times.setdefault(f"{part}: {name}", []).append(step and milliseconds(step))
    report["ms"] = {name: dict(zip(SHAPES, row, strict=True)) for name, row in times.items()}
    cells = {n: [f"{t:,.1f}" if t else "quadratic" for t in row] for n, row in times.items()}
    print_table(["Milliseconds", *SHAPES], [[name, *row] for name, row in cells.items()])
    if "import" in args.work:
        theirs, ours = report["import_seconds"] = import_times(3)
        print(
            f"pyg_hyper.nn adds {ours:.2f} s, or {ours / theirs:.1%}, to torch_geometric's import"
        )
    write_json(args.json, report)
    return 0


if __name__ == "__main__":
    sys.exit(main())
