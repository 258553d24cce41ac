"""Ranks the settings in candidates.json by validation accuracy. It scores no test node.

A candidate changes the model's common recipe. The best one is the data set's entry in recipes.json.
"""

import json
import statistics
import sys
from pathlib import Path

from harness import make_parser, positive, print_table, write_json
from runs import add_options, run

from pyg_hyper.train.recipes import recipe

CANDIDATES = json.loads(Path(__file__).with_name("candidates.json").read_bytes())
#: Tuning has splits of its own, after those of the tables.
FIRST_SEED = 100


def validate(args, protocol, model, changes):
    """The mean validation accuracy."""
    seeds = range(FIRST_SEED, FIRST_SEED + args.seeds)
    records = (run(args, protocol, model, recipe(model, **changes), s, test=False) for s in seeds)
    return 100 * statistics.mean(record["val"]["accuracy"] for record in records)


def main(argv=None):
    parser = make_parser(__doc__, "tune.json")
    parser.add_argument(
        "--datasets", nargs="+", choices=CANDIDATES, default=list(CANDIDATES), help="data sets"
    )
    parser.add_argument("--models", nargs="+", help="only these")
    parser.add_argument("--seeds", type=positive, default=3, help="runs of each candidate")
    add_options(parser)
    args = parser.parse_args(argv)
    rows = []
    for protocol in args.datasets:
        for model, candidates in CANDIDATES[protocol].items():
            if model in (args.models or [model]):
                scored = [(validate(args, protocol, model, c), json.dumps(c)) for c in candidates]
                rows += [[protocol, model, f"{v:.2f}", c] for v, c in sorted(scored, reverse=True)]
    if not rows:
        return "There is no candidate for these data sets and models."
    print_table(["Data set", "Model", "Validation", "Changes"], rows)
    write_json(args.json, rows)
    return 0


if __name__ == "__main__":
    sys.exit(main())
