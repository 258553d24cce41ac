"""Accuracy, time per epoch and peak memory of node models on named data sets."""

import statistics
import sys

from harness import describe, make_parser, peak_memory, positive, print_table, write_json
from protocols import prepare, split_for
from runs import mean_and_deviation, spread_text, train

from pyg_hyper.datasets import DATASETS, DownloadError, HyperDataset
from pyg_hyper.datasets.catalogue import dataset_key
from pyg_hyper.train.recipes import MODELS, model_name, recipe

CORE = ["HGNN", "HGNNPlus", "HCHA", "AllDeepSets", "AllSetTransformer"]


def evaluate(name, dataset, data, seeds, epochs):
    """Train one model once per seed."""
    changes = {} if epochs is None else {"epochs": epochs}

    def once(seed, **changes):
        split, settings = split_for(data, dataset, seed), recipe(name, dataset, **changes)
        return train(prepare(data, dataset, seed), split, name, settings, seed)

    runs = [once(seed, **changes) for seed in range(seeds)]
    mean, deviation = mean_and_deviation([100 * run.test["accuracy"] for run in runs])
    options, training = recipe(name, dataset, **changes)
    return {
        "dataset": dataset,
        "model": name,
        "accuracy_mean": mean,
        "accuracy_std": deviation,
        "epoch_ms": 1e3 * statistics.median(run.epoch_seconds for run in runs),
        "peak_memory_mb": peak_memory(lambda: once(0, epochs=2), data.y.device) / 1e6,
        "settings": options | training,
        "runs": [{"val": run.val, "test": run.test, "best_epoch": run.best_epoch} for run in runs],
    }


def table_row(result):
    accuracy = spread_text(result["accuracy_mean"], result["accuracy_std"])
    figures = f"{result['epoch_ms']:.1f}", f"{result['peak_memory_mb']:.0f}"
    return [result["dataset"], result["model"], accuracy, *figures]


def dataset_name(text):
    return "cocitation-cora" if text.lower() == "cora" else dataset_key(text)


def main(argv=None):
    parser = make_parser(__doc__, "node_classification.json")
    parser.add_argument(
        "--datasets", nargs="+", type=dataset_name, choices=list(DATASETS),
        default=["cocitation-cora", "modelnet40"], help="data sets",
    )  # fmt: skip
    parser.add_argument(
        "--models", nargs="+", type=model_name, choices=list(MODELS), default=CORE,
        help="models",
    )  # fmt: skip
    parser.add_argument("--seeds", type=positive, default=3, help="runs of each model")
    parser.add_argument("--epochs", type=positive, help="epochs, in place of each recipe's")
    parser.add_argument("--root", default="data", help="folder for data sets")
    args = parser.parse_args(argv)

    report = {"environment": describe(args.device), "results": [], "skipped": {}}
    for dataset in args.datasets:
        try:
            data = HyperDataset(args.root, dataset)[0].to(args.device)
        except DownloadError as error:
            report["skipped"][dataset] = str(error)
            print(f"Skipping {dataset}. {error}", file=sys.stderr)
            continue
        for name in args.models:
            report["results"].append(evaluate(name, dataset, data, args.seeds, args.epochs))
            write_json(args.json, report)
    if not report["results"]:
        return "No data set could be loaded."
    write_json(args.json, report)
    header = ["Data set", "Model", "Test accuracy (%)", "ms per epoch", "Peak MB"]
    print_table(header, [table_row(result) for result in report["results"]])
    print(f"\n{args.seeds} seeds on {report['environment']['device']}; details in {args.json}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
