"""Time of reading files beside pandas and XGI, and of constructions beside DHG.

A peer that is not installed is left out.
"""

import importlib.util
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import torch
from harness import describe, make_parser, peak_memory, positive, print_table, race, write_json

from pyg_hyper import HyperData, construct, io
from pyg_hyper import transforms as T
from pyg_hyper.datasets import uniform_hypergraph

CPU = torch.device("cpu")


def against_pandas(rows):
    import pandas

    with tempfile.TemporaryDirectory() as folder:
        path, data = Path(folder, "memberships.csv"), uniform_hypergraph(rows // 5, rows // 5, 5)
        data = T.RemoveIsolatedNodes()(data)
        for kind in ("integer", "text"):
            if kind == "text":
                data.node_ids = [f"user{i}" for i in range(data.num_nodes)]
                data.hyperedge_ids = [f"group{i}" for i in range(data.num_edges)]
            io.write_table(data, path)
            work = f"read_table, {rows:,} rows of {kind} ids"
            yield work, lambda: io.read_table(path), lambda: pandas.read_csv(path)


def against_xgi(rows):
    import xgi

    with tempfile.TemporaryDirectory() as folder:
        data, path = uniform_hypergraph(rows // 5, rows // 5, 5), Path(folder, "file")
        data = T.RemoveIsolatedNodes()(data)
        theirs = xgi.Hypergraph(data.hyperedges())
        for kind, their_kind in (("hif", "hif"), ("hyperedge_list", "edgelist")):
            for verb, *graphs in (("write", [data], [theirs]), ("read", [], [])):
                yield (
                    f"{verb}_{kind}, {rows:,} incidences",
                    partial(getattr(io, f"{verb}_{kind}"), *graphs[0], f"{path}.ours"),
                    partial(getattr(xgi, f"{verb}_{their_kind}"), *graphs[1], f"{path}.theirs"),
                )


def against_dhg(nodes):
    import dhg

    sets = uniform_hypergraph(5 * nodes, 5 * nodes, 5).hyperedges()
    yield (
        f"from lists, {len(sets):,} hyperedges",
        lambda: HyperData.from_hyperedges(sets, 5 * nodes),
        lambda: dhg.Hypergraph(5 * nodes, list(sets)),
    )
    for shape in ((nodes // 6, 100), (nodes, 100), (nodes, 3), (nodes // 2, 2048)):
        x = torch.randn(shape)
        yield (
            f"kNN, {shape[0]:,} x {shape[1]:,}",
            lambda x=x: construct.knn(x, 10),
            lambda x=x: dhg.Hypergraph.from_feature_kNN(x, 10),
        )
    pairs = uniform_hypergraph(nodes // 2, nodes, 2).hyperedges()
    graph, edge_index = dhg.Graph(nodes // 2, pairs), torch.tensor(pairs).T
    for k in (1, 2):
        yield (
            f"{k}-hop, {nodes // 2:,} nodes",
            lambda k=k: construct.k_hop(edge_index, k, nodes // 2),
            lambda k=k: dhg.Hypergraph.from_graph_kHop(graph, k),
        )


def main(argv=None):
    parser = make_parser(__doc__, "building.json", device=False)
    work = ["pandas", "xgi", "dhg", "memory"]
    parser.add_argument("--work", nargs="+", choices=work, default=work, help="what to measure")
    parser.add_argument("--shrink", type=positive, default=1, help="divide all sizes by this")
    parser.add_argument("--seconds", type=float, default=1.0, help="least time for each contest")
    args = parser.parse_args(argv)
    warnings.filterwarnings("ignore", "Sparse (CSR|invariant)")
    report, rows = {"environment": describe(CPU)}, 10**7 // args.shrink

    table = report["peers"] = []
    for peer, contests in (
        ("pandas", against_pandas(rows)),
        ("xgi", against_xgi(rows // 100)),
        ("dhg", against_dhg(12_000 // args.shrink)),
    ):
        if peer in args.work and importlib.util.find_spec(peer):
            for name, *steps in contests:
                ours, theirs = (
                    t[1] for t in race(dict(enumerate(steps)), CPU, args.seconds).values()
                )
                table.append([name, f"{ours * 1e3:,.1f}", peer, f"{theirs / ours:.2f}x"])
    print_table(["Work", "Our ms", "Peer", "Peer's time / ours"], table)
    if "memory" in args.work:
        x = torch.randn(200_000 // args.shrink, 64)
        report["knn_peak_mb"] = peak_memory(lambda: construct.knn(x, 10), CPU) / 1e6
        print(f"kNN on {len(x):,} x 64 holds at most {report['knn_peak_mb']:,.0f} MB")
    write_json(args.json, report)
    return 0


if __name__ == "__main__":
    sys.exit(main())
