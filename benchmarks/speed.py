"""Forward and backward time and peak memory, beside PyG, DHG, torch_sparse and torch.sparse.

A peer that is not installed is left out.
"""

import sys
import warnings

import torch
from contests import LAYERS, OURS, STEP_WIDTHS, STEPS, new_index
from family import FAMILY
from floor import floor, traffic
from generated import KINDS
from harness import describe, make_parser, positive, write_json
from report import measure, print_report
from workloads import load

from pyg_hyper.datasets import DownloadError


def contests(args):
    """Yield the work, the input's name, the contestants' steps and the bytes that must move."""
    on_data = [work for work in args.work if work != "new-index"]
    for name in args.datasets if on_data else []:
        try:
            data = load(name, args.root).to(args.device)
        except (DownloadError, ValueError) as error:
            print(f"Skipping {name}. {error}", file=sys.stderr)
            continue
        for work in on_data:
            for suffix, x, how in variants(work, data, args):
                steps = (LAYERS | STEPS | FAMILY)[work](data, x, **how)
                where = name if work in STEPS or x.size(1) == 64 else f"{name} x {x.size(1)}"
                yield work + suffix, where, steps, traffic(data, STEP_WIDTHS.get(work, x.size(1)))
    if "new-index" in args.work:
        for work, attention in (("new-index", False), ("new-index, attention", True)):
            for size in (10**power for power in range(2, 7)):
                yield work, f"{size:,} incidences", new_index(size, attention, args.device), None


def variants(work, data, args):
    """Yield the name, the features and the options of each way in which ``work`` is timed."""
    if work in STEPS:
        # We exploit features that are mostly zero. Like for like, they are replaced by dense ones.
        sparse = bool((data.x == 0).float().mean() > 0.9)
        features = [torch.randn_like(data.x) if sparse else data.x]
        if sparse:
            yield ", sparse features", data.x, {}
    else:
        features = (torch.randn(data.num_nodes, c, device=args.device) for c in args.channels)
    for x in features:
        yield "", x, {}
        if args.incidence and work not in FAMILY:
            yield ", Incidence", x, {"incidence": True}
        if args.compile and work not in FAMILY:
            yield ", compiled", x, {"compiled": True}


def main(argv=None):
    parser = make_parser(__doc__, "speed.json")
    work = [*LAYERS, *STEPS, *FAMILY, "new-index"]
    parser.add_argument(
        "--work", nargs="+", choices=[*work, "family"], default=work, help="what to time"
    )
    parser.add_argument(
        "--datasets", nargs="+", type=str.lower,
        default=["cocitation-cora", "modelnet40", "walmart"],
        help=f"names of data sets, or {', '.join(k + '-N' for k in KINDS)} for N incidences",
    )  # fmt: skip
    parser.add_argument("--channels", nargs="+", type=positive, default=[64], help="layer widths")
    parser.add_argument(
        "--threads", type=positive, default=torch.get_num_threads(), help="of torch"
    )
    parser.add_argument("--incidence", action="store_true", help="also time the core on one")
    parser.add_argument("--seconds", type=float, default=3.0, help="least time for each contest")
    parser.add_argument("--compile", action="store_true", help="also time the core compiled")
    parser.add_argument("--root", default="data", help="folder for data sets")
    args = parser.parse_args(argv)
    args.work = [w for name in args.work for w in (FAMILY if name == "family" else [name])]
    warnings.filterwarnings("ignore", "Sparse (CSR|invariant)")

    torch.manual_seed(0)
    torch.set_num_threads(args.threads)
    report = {"environment": describe(args.device), "results": []}
    for work, name, steps, moved in contests(args):
        print(f"Timing {work} on {name}", file=sys.stderr)
        figures = measure(steps, args.device, args.seconds)
        report["results"].append({"work": work, "input": name, "contestants": figures})
        if moved and "compiled" not in work:
            report["results"][-1]["floor_ms"] = 1e3 * floor(steps[OURS], moved, args.device)
        write_json(args.json, report)
    if not report["results"]:
        return "No data set could be loaded."
    print_report(report["results"])
    print(f"\n{report['environment']}; details in {args.json}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
