"""Our test accuracy beside the published figures. Stop it at any time; it goes on where it was.

published.json lists the tables, and the settings are the package's recipes.
"""

import json
import sys
from pathlib import Path

from harness import describe, make_parser, positive, print_table, write_json
from protocols import dataset_of
from runs import add_options, mean_and_deviation, run, spread_text

from pyg_hyper.datasets import DownloadError
from pyg_hyper.train.recipes import recipe

TABLES = json.loads(Path(__file__).with_name("published.json").read_bytes())


def measure(args, table, protocol, method):
    """The scores of one cell. A method is a model, or what the table says that it is."""
    how = table.get("methods", {}).get(method, {})
    model, seeds = how.get("model", method), table.get("fewer seeds", {}).get(protocol)
    own = dataset_of(protocol) if "settings" not in how else None
    settings = recipe(model, own, **how.get("settings", {}))
    records = [
        run(args, protocol, model, settings, seed, hops=how.get("hops"))
        for seed in range(args.seeds or seeds or table["seeds"])
    ]
    return {part: [100 * r[part]["accuracy"] for r in records] for part in ("val", "test")}


def beside(scores, published):
    ours = spread_text(*mean_and_deviation(scores["test"]))
    return ours if published is None else f"{ours} ({published:.2f})"


def print_results(table, results):
    """A row for each method, and one for the method that is best on validation."""
    published = table["published"]
    methods = dict.fromkeys(method for column in results.values() for method in column)
    rows = [
        [m, *(beside(c[m], published[p][m]) if m in c else "" for p, c in results.items())]
        for m in methods
    ]
    if "best" in table:
        rows.append(["best on validation"])
        for protocol, column in results.items():
            best = max(column, key=lambda method: sum(column[method]["val"]))
            rows[-1].append(f"{best} {beside(column[best], table['best'][protocol])}")
    print(f"\n{table['title']}\n")
    print_table(["Model", *results], rows)


def main(argv=None):
    parser = make_parser(__doc__, "accuracy.json")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES), help="tables")
    parser.add_argument("--datasets", nargs="+", help="only these columns")
    parser.add_argument("--models", nargs="+", help="only these rows")
    parser.add_argument("--seeds", type=positive, help="runs of each cell, in place of the table's")
    add_options(parser)
    args = parser.parse_args(argv)
    report = {"environment": describe(args.device), "tables": {}}
    for name in args.tables:
        table, results = TABLES[name], {}
        for protocol, column in table["published"].items():
            if args.datasets and dataset_of(protocol) not in args.datasets:
                continue
            try:
                for method in (m for m in column if m in (args.models or column)):
                    print(f"{method} on {protocol}", file=sys.stderr)
                    scores = measure(args, table, protocol, method)
                    results.setdefault(protocol, {})[method] = scores
            except DownloadError as error:
                print(f"Skipping {protocol}. {error}", file=sys.stderr)
        if results:
            print_results(table, results)
            report["tables"][name] = results
            write_json(args.json, report)
    return 0 if report["tables"] else "No cell of the tables was chosen, or could be loaded."


if __name__ == "__main__":
    sys.exit(main())
