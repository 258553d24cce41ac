"""Apply a checkpoint to a hypergraph."""

import argparse
import copy
from pathlib import Path
from typing import Any

import pyarrow as pa
import torch

from pyg_hyper.cli.inputs import add_sources, read_dataset, read_files
from pyg_hyper.data import HyperData
from pyg_hyper.io.ids import node_texts
from pyg_hyper.io.table_writer import write_columns
from pyg_hyper.loader import infer, model_inputs
from pyg_hyper.loader.inference import device_of, evaluating
from pyg_hyper.train import load_checkpoint
from pyg_hyper.train.encoding import encode

CHECKPOINT = "checkpoint.pt"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The command's options."""
    parser.add_argument(
        "checkpoint", type=Path, help="a checkpoint, or the --out of a training run"
    )
    parser.add_argument(
        "--out",
        type=Path,
        default="predictions.csv",
        metavar="FILE",
        help="default: predictions.csv",
    )
    add_sources(parser)


def run(args: argparse.Namespace) -> None:
    """Write the predictions. Columns have the training run's names unless others are given."""
    if args.out.exists() and not args.overwrite:
        raise FileExistsError(f"{args.out} exists; choose another --out, or pass --overwrite")
    path = args.checkpoint / CHECKPOINT if args.checkpoint.is_dir() else args.checkpoint
    model, notes = load_checkpoint(path)
    if "encoding" not in notes:
        raise ValueError(f"{path} was not written by pyg-hyper train")
    encoding = notes["encoding"]
    if args.dataset is not None:
        data = read_dataset(args, args.dataset)
    elif args.hyperedges is None or (args.nodes is None and "width" in encoding):
        raise ValueError("Give --dataset, or --hyperedges and the features in --nodes")
    else:
        for option, name in notes["columns"].items():
            setattr(args, option, getattr(args, option) or name)
        unnamed = "width" in encoding and "columns" not in encoding  # As in a data set.
        like = None if unnamed else HyperData(feature_columns=encoding.get("columns", []))
        data = read_files(args, args.hyperedges, nodes=args.nodes, like=like)
    data.x = encode(data, encoding)
    write_predictions(args.out, model.to(args.device), data, notes, args.node_column)
    print(f"Wrote {data.num_nodes:,} predictions to {args.out}")


def write_predictions(
    path: Path, model: Any, data: HyperData, notes: dict[str, Any], id_column: str | None
) -> None:
    """Each node's id, its class or its labels joined by "|", and the probabilities."""
    if notes["sampled"]:
        out = infer(model, data)
    else:
        with evaluating(model):
            moved = copy.copy(data).to(device_of(model))
            out = model(moved.x, moved.incidence, **model_inputs(model, moved)).cpu()
    names = notes["class_names"]
    if notes["multi_label"]:
        chosen = [
            "|".join(n for n, on in zip(names, row, strict=True) if on)
            for row in (out > 0).tolist()
        ]
        prediction = pa.array([text or None for text in chosen], pa.string())
        chances = out.sigmoid()
    else:
        prediction, chances = pa.array(names).take(out.argmax(1).numpy()), out.softmax(1)
    ids = node_texts(data)
    columns = [
        (f"p({n})", pa.array(p.numpy()))
        for n, p in zip(names, torch.unbind(chances, 1), strict=True)
    ]
    write_columns([(path, [(id_column or "node", ids), ("prediction", prediction), *columns])])
