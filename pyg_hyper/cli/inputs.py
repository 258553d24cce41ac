"""The options that say which hypergraph to read."""

import argparse
from pathlib import Path
from typing import Any

import pyarrow as pa
import torch

from pyg_hyper import io
from pyg_hyper.data import HyperData
from pyg_hyper.datasets import HyperDataset
from pyg_hyper.datasets.catalogue import dataset_key
from pyg_hyper.io.ids import node_texts
from pyg_hyper.train.devices import available_device

_READERS = {"hif": io.read_hif, "hmetis": io.read_hmetis, "list": io.read_hyperedge_list}
_SUFFIXES = {".json": "hif", ".hif": "hif", ".hgr": "hmetis", ".txt": "list"}
#: The options that describe files. Each is None unless it is given.
FILE_OPTIONS = ("format", "node_column", "hyperedge_column", "weight_column", "decimal", "encoding")


def add_file_options(parser: argparse.ArgumentParser) -> None:
    """How to read a file of hyperedges."""
    add = parser.add_argument_group("reading files").add_argument
    add(
        "--format",
        choices=["table", *_READERS],
        help="by default .json is hif, .hgr hmetis, .txt a list of members per line, and anything "
        "else a table of memberships",
    )
    add("--node-column", metavar="NAME", help="the column of node ids (default: node)")
    add("--hyperedge-column", metavar="NAME", help="that of hyperedge ids (default: hyperedge)")
    add(
        "--weight-column",
        metavar="NAME",
        help="that of membership weights (default: weight, if any)",
    )
    add("--decimal", choices=[".", ","], metavar="MARK", help="'.' or ',', where that is unclear")
    add("--encoding", help="that of the text files (default: utf-8)")


def add_sources(parser: argparse.ArgumentParser) -> None:
    """Where the hypergraph comes from, and where the model runs."""
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--dataset",
        type=dataset_key,
        metavar="NAME",
        help="a data set, such as cocitation-cora",
    )
    source.add_argument("--hyperedges", metavar="FILE", help="your memberships")
    parser.add_argument(
        "--nodes", metavar="FILE", help="your table of nodes, with features and labels"
    )
    parser.add_argument(
        "--root", default="data", metavar="DIR", help="where data sets are kept (default: data)"
    )
    parser.add_argument(
        "--device",
        type=available_device,
        default="cuda" if torch.cuda.is_available() else "cpu",
        help="default: cuda if there is one, else cpu",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace earlier output")
    add_file_options(parser)


def read_dataset(args: argparse.Namespace, name: str, *only_for_files: str) -> HyperData:
    """A named data set of one hypergraph."""
    for option in ("nodes", *FILE_OPTIONS, *only_for_files):
        if getattr(args, option) is not None:
            raise ValueError(f"--{option.replace('_', '-')} needs --hyperedges")
    dataset = HyperDataset(args.root, name)
    if len(dataset) > 1:
        raise ValueError(
            f"{name} holds many hypergraphs; use pyg_hyper.train.HypergraphClassification"
        )
    return dataset[0]


def read_files(args: argparse.Namespace, path: str, **options: Any) -> HyperData:
    """The hyperedges in ``path``. ``options`` are those of ``read_table`` for a table of nodes."""
    suffixes = [suffix for suffix in Path(path.lower()).suffixes if suffix not in (".gz", ".bz2")]
    kind = args.format or _SUFFIXES.get(suffixes[-1] if suffixes else "", "table")
    node, encoding = args.node_column or "node", args.encoding or "utf-8"
    options |= {"decimal": args.decimal, "encoding": encoding}
    if kind == "table":
        edge = args.hyperedge_column or "hyperedge"
        return io.read_table(path, node, edge, weight=args.weight_column, **options)
    if args.hyperedge_column or args.weight_column:
        raise ValueError(f"{path} is read as {kind}, which has no columns; try --format table")
    data = _READERS[kind](path, encoding=encoding)  # type: ignore[operator]
    if kind == "hmetis":
        data.node_ids = list(range(1, data.num_nodes + 1))
    if options.get("nodes") is None:
        return data
    # Joining each node to a made-up hyperedge finds its row in the table.
    ids = node_texts(data)
    table = io.read_table(pa.table({node: ids, "made up": ids}), node, "made up", **options)
    rows = table.hyperedge_index[0]
    table.hyperedge_ids, table.num_edges = None, data.num_edges
    table.hyperedge_index = torch.stack([rows[data.hyperedge_index[0]], data.hyperedge_index[1]])
    return table.update(
        {key: data[key] for key in ("hyperedge_weight", "incidence_weight") if key in data}
    )
