"""What the benchmarks share: timing, peak memory, tables and JSON."""

import argparse
import json
import os
import platform
import statistics
from pathlib import Path

import torch
import torch_geometric
from torch.profiler import ProfilerActivity, profile

import pyg_hyper
from pyg_hyper.files import replacing
from pyg_hyper.train.devices import available_device, clock


def positive(text):
    """An argparse type for counts."""
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def make_parser(description, output, device=None):
    """A parser with the options that every benchmark has. ``device=False`` is for the CPU only."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--json", type=Path, default=Path("results", output), help="output file")
    if device is False:
        return parser
    default = device or ("cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--device", type=available_device, default=default, help="torch device")
    return parser


def race(steps, device, seconds):
    """The first and the median time of each step. The contestants take turns.

    A turn is a short burst, whose first call only brings the contestant's data back into cache.
    """

    def timed(step):
        start = clock(device)
        step()
        return clock(device) - start

    cold = {name: timed(step) for name, step in steps.items()}
    warm = {name: [] for name in steps}
    start, rounds = clock(device), 0
    while rounds < 3 or clock(device) - start < seconds:
        rounds += 1
        for name, step in steps.items():
            burst = min(20, int(0.05 / (first := timed(step))))
            warm[name] += [timed(step) for _ in range(burst)] or [first]
    return {name: (cold[name], statistics.median(warm[name])) for name in steps}


def peak_memory(step, device):
    """The most bytes that torch holds during ``step``, beyond what it held before."""
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
        before = torch.cuda.memory_allocated(device)
        step()
        return torch.cuda.max_memory_allocated(device) - before
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # Or it logs each start and stop.
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True, acc_events=True) as trace:
        step()
    events = [e for e in trace.profiler.kineto_results.events() if e.name() == "[memory]"]
    held = peak = 0
    for event in sorted(events, key=lambda event: event.start_ns()):
        held += event.nbytes()
        peak = max(peak, held)
    return peak


def describe(device):
    """The hardware and versions that a figure belongs to."""
    cpu = f"{platform.machine()} {torch.backends.cpu.get_cpu_capability()}"
    return {
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else cpu,
        "threads": torch.get_num_threads(),
        "python": platform.python_version(),
        "torch": torch.__version__,
        "torch_geometric": torch_geometric.__version__,
        "pyg_hyper": pyg_hyper.__version__,
    }


def print_table(header, rows):
    """Print a Markdown table with aligned columns."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, ["-" * width for width in widths], *rows):
        print("| " + " | ".join(map(str.ljust, row, widths)) + " |")


def write_json(path, content):
    """Replace ``path`` in one step, so that an interrupted run leaves the earlier file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial:
        partial.write_text(json.dumps(content, indent=1) + "\n")
