"""Forward and backward time and peak memory, beside PyG, DHG, torch_sparse and torch.sparse.

A peer that is not installed is left out.
"""

import statistics
import sys
import warnings
from collections import defaultdict

import torch
from contests import LAYERS, OURS, STEPS, new_index
from harness import describe, make_parser, peak_memory, print_table, race, write_json
from workloads import load

from pyg_hyper.datasets import DownloadError


def contests(args):
    """Yield the work, the input's name and the contestants' steps."""
    for name in args.datasets if set(args.work) - {"new-index"} else []:
        try:
            data = load(name, args.root).to(args.device)
        except (DownloadError, ValueError) as error:
            print(f"Skipping {name}. {error}", file=sys.stderr)
            continue
        # We exploit features that are mostly zero. Like for like, they are replaced by dense ones.
        sparse = bool((data.x == 0).float().mean() > 0.9)
        for work in args.work:
            if contest := (LAYERS | STEPS).get(work):
                yield work, name, contest(data, torch.randn_like(data.x) if sparse else data.x)
            if sparse and work in STEPS:
                yield f"{work}, sparse features", name, STEPS[work](data, data.x)
    if "new-index" in args.work:
        for work, attention in (("new-index", False), ("new-index, attention", True)):
            for size in (10**power for power in range(2, 7)):
                yield work, f"{size:,} incidences", new_index(size, attention, args.device)


def measure(steps, device, seconds):
    times = race(steps, device, seconds)
    return {
        name: {
            "cold_ms": times[name][0] * 1e3,
            "warm_ms": times[name][1] * 1e3,
            "peak_mb": peak_memory(step, device) / 1e6,
        }
        for name, step in steps.items()
    }


def speedups(figures):
    """Each peer's time over ours."""
    ours = figures[OURS]["warm_ms"]
    return {name: peer["warm_ms"] / ours for name, peer in figures.items() if name != OURS}


def print_report(results):
    rows, by_work = [], defaultdict(list)
    for result in results:
        figures, ratios = result["contestants"], speedups(result["contestants"])
        by_work[result["work"]].append(ratios)
        ours, leanest = figures[OURS], min(figures[name]["peak_mb"] for name in ratios)
        times = f"{ours['warm_ms']:.2f} ({ours['cold_ms']:.1f})"
        peers = ", ".join(f"{name} {ratio:.1f}x" for name, ratio in ratios.items())
        memory = f"{ours['peak_mb']:.1f} ({leanest:.1f})"
        rows.append([result["work"], result["input"], times, memory, peers])
    header = ["Work", "Input", "Our ms (cold)", "Our peak MB (best peer)", "Peer's time / ours"]
    print_table(header, sorted(rows, key=lambda row: list(by_work).index(row[0])))
    print()
    means = []
    for work, ratios in by_work.items():
        fastest = statistics.geometric_mean(min(r.values()) for r in ratios)
        pyg = [r["PyG"] for r in ratios if "PyG" in r]
        means.append(
            [work, f"{fastest:.2f}x", f"{statistics.geometric_mean(pyg):.2f}x" if pyg else ""]
        )
    print_table(["Geometric mean", "Against the fastest peer", "Against PyG"], means)


def main(argv=None):
    parser = make_parser(__doc__, "speed.json")
    work = [*LAYERS, *STEPS, "new-index"]
    parser.add_argument("--work", nargs="+", choices=work, default=work, help="what to time")
    parser.add_argument(
        "--datasets", nargs="+", type=str.lower,
        default=["cocitation-cora", "modelnet40", "walmart"],
        help="names of data sets, or uniform-N or powerlaw-N for N random incidences",
    )  # fmt: skip
    parser.add_argument("--seconds", type=float, default=3.0, help="least time for each contest")
    args = parser.parse_args(argv)
    warnings.filterwarnings("ignore", "Sparse (CSR|invariant)")

    torch.manual_seed(0)
    report = {"environment": describe(args.device), "results": []}
    for work, name, steps in contests(args):
        print(f"Timing {work} on {name}", file=sys.stderr)
        figures = measure(steps, args.device, args.seconds)
        report["results"].append({"work": work, "input": name, "contestants": figures})
        write_json(args.json, report)
    if not report["results"]:
        return "No data set could be loaded."
    print_report(report["results"])
    print(f"\n{report['environment']}; details in {args.json}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
