"""Times a contest, and prints the results."""

import math
import statistics
from collections import defaultdict

from contests import OURS
from harness import peak_memory, print_table, race


def measure(steps, device, seconds):
    times = race(steps, device, seconds)
    return {
        name: {
            "cold_ms": times[name][0] * 1e3,
            "warm_ms": times[name][1] * 1e3,
            # The profiler would record each op of DHG's loops over hyperedges, in gigabytes.
            "peak_mb": math.nan
            if name == "DHG" and times[name][1] > 3
            else peak_memory(step, device) / 1e6,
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
        above = f"{ours['warm_ms'] / result['floor_ms']:.1f}x" if "floor_ms" in result else ""
        rows.append([result["work"], result["input"], times, above, memory, peers])
    header = ["Work", "Input", "Our ms (cold)", "Ours / floor", "Our peak MB (best peer)"]
    header.append("Peer's time / ours")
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
