"""Describe the hypergraph in a file."""

import argparse

from torch import Tensor

from pyg_hyper.cli.inputs import add_file_options, read_files
from pyg_hyper.construct.components import components
from pyg_hyper.data import HyperData
from pyg_hyper.transforms import Coalesce, MergeEqualHyperedges


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The command's options."""
    parser.add_argument("file", help="a table of memberships, a hyperedge list, HIF or hMETIS")
    add_file_options(parser)


def run(args: argparse.Namespace) -> None:
    """Print its counts."""
    data = read_files(args, args.file)
    bare = HyperData(None, data.hyperedge_index, num_nodes=data.num_nodes, num_edges=data.num_edges)
    degrees = bare.incidence.node_degree
    sizes = bare.incidence.edge_size
    parts = components(bare).bincount()
    plain = Coalesce()(bare)
    extras = [key for key, _ in data.items() if key not in bare and not key.endswith("_ids")]
    rows = {
        "Nodes": f"{data.num_nodes:,} ({int((degrees == 0).sum()):,} isolated)",
        "Hyperedges": f"{data.num_edges:,} ({int((sizes == 0).sum()):,} empty, "
        f"{data.num_edges - MergeEqualHyperedges()(plain).num_edges:,} repeated)",
        "Incidences": f"{data.num_incidences:,} "
        f"({data.num_incidences - plain.num_incidences:,} repeated)",
        "Hyperedge size": _spread(sizes),
        "Node degree": _spread(degrees),
        "Components": f"{len(parts):,} (the largest has {max(parts.tolist(), default=0):,} nodes)",
        "Attributes": ", ".join(map(repr, extras)) or "none",
    }
    for name, value in rows.items():
        print(f"{name:<16}{value}")


def _spread(values: Tensor) -> str:
    if not len(values):
        return "none"
    low, middle, high = int(values.min()), int(values.median()), int(values.max())
    return f"{low:,} to {high:,}, median {middle:,}, mean {float(values.double().mean()):.2f}"
