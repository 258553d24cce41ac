"""Runs the CUDA tests, then times the Triton back end on generated inputs, and writes JSON.

It needs the checkout, torch, PyG, Triton and pytest; nothing is installed or downloaded.
"""

import argparse
import importlib.util
import os
import subprocess
import sys
import warnings
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

import torch
from contests import OURS, attention, layer, network
from floor import traffic
from generated import KINDS, parse, random_hypergraph
from harness import describe, make_parser, race, write_json
from report import measure, print_report

from pyg_hyper import HyperData, clear_cache
from pyg_hyper.nn import HyperMessagePassing

CHANNELS = 64
#: Nodes, hyperedges and incidences, as in the real sets.
SIZES = {"cora-sized": (2708, 1579, 4786), "modelnet40-sized": (12311, 12311, 61555)}
INPUTS = [*SIZES, *(f"{law}-{10**n}" for n in (6, 7, 8) for law in ("uniform", "powerlaw"))]
#: Tracing does not depend on the device, and would take most of the time.
TESTS = "cuda and not (one_graph or without_a_count or export or (inductor and not hcha))"


def input_name(text):
    if text not in SIZES and not parse(text):
        raise argparse.ArgumentTypeError(f"must be one of {[*SIZES, *(k + '-N' for k in KINDS)]}")
    return text


def generate(name, device):
    if name not in SIZES:
        return random_hypergraph(*parse(name), device)
    nodes, edges, entries = SIZES[name]
    index = torch.stack([torch.randint(count, (entries,)) for count in (nodes, edges)])
    x, y = torch.randn(nodes, 1433), torch.randint(7, (nodes,))
    return HyperData(x, index, num_edges=edges, y=y).to(device)


def contests(name, data, device):
    """Yield the work and its contestants. PyG takes part where its messages fit in memory."""
    messages = data.num_incidences * CHANNELS * 4
    fits = device.type != "cuda" or 8 * messages < torch.cuda.mem_get_info(device)[1]
    wanted = ["PyG"] * fits + ["torch.sparse"]
    x = torch.randn(data.num_nodes, CHANNELS, device=device)
    yield "hgnnplus-layer", with_torch_backend(layer(False, data, x, wanted))
    yield "hcha-layer", with_torch_backend(attention(data, x, wanted))
    if name == "cora-sized" and device.type == "cuda":
        yield "hgnnplus-step, CUDA graph", network(False, data, data.x, ["PyG"], captured=True)


def with_torch_backend(steps):
    def step():
        os.environ["PYG_HYPER_BACKEND"] = "torch"
        try:
            steps[OURS]()
        finally:
            del os.environ["PYG_HYPER_BACKEND"]

    return {**steps, "torch back end": step}


def bandwidth(data, device, seconds):
    """Both stages, forward and backward: rows gathered and written, against a plain copy."""
    x = torch.randn(data.num_nodes, CHANNELS, device=device, requires_grad=True)
    conv, incidence, spare = HyperMessagePassing("mean"), data.incidence, torch.empty_like(x)
    steps = {
        "ours": lambda: torch.autograd.grad(conv(x, incidence), x, x.detach()),
        "copy": lambda: spare.copy_(x.detach()),
    }
    times = race(steps, device, seconds)
    ours, copy = traffic(data, CHANNELS) / times["ours"][1], 2 * x.nbytes / times["copy"][1]
    return {"gb_per_s": ours / 1e9, "copy_gb_per_s": copy / 1e9, "share_of_copy": ours / copy}


def main(argv=None):
    parser = make_parser(__doc__, "gpu.json", device="cuda")
    parser.add_argument("--inputs", nargs="+", type=input_name, default=INPUTS, help="what to time")
    parser.add_argument("--seconds", type=float, default=0.5, help="least time for each contest")
    parser.add_argument("--no-tests", action="store_true", help="only run the benchmark")
    args = parser.parse_args(argv)
    warnings.filterwarnings("ignore", "Sparse (CSR|invariant)")

    report = {"environment": describe(args.device), "results": [], "bandwidth": {}, "failed": []}
    if not args.no_tests:
        folders = [f"tests/{part}" for part in ("structure", "ops", "nn")]
        command = [sys.executable, "-m", "pytest", *folders, "-k", TESTS, "--tb=short"]
        if not all(map(importlib.util.find_spec, ("pyarrow", "scipy", "sklearn"))):
            command += [f"--ignore=tests/nn/test_{name}.py" for name in ("family", "tasks")]
        report["tests_passed"] = subprocess.run(command, cwd=ROOT, check=False).returncode == 0
    torch.manual_seed(0)
    for name in args.inputs:
        data = generate(name, args.device)
        try:
            report["bandwidth"][name] = bandwidth(data, args.device, args.seconds)
            for work, steps in contests(name, data, args.device):
                figures = measure(steps, args.device, args.seconds)
                report["results"].append({"work": work, "input": name, "contestants": figures})
                steps.clear()
        except torch.OutOfMemoryError as error:
            report["failed"].append(f"{name}: {error}")
        clear_cache()
        write_json(args.json, report)
    print_report(report["results"])
    for name, figures in report["bandwidth"].items():
        print(f"{name}: {figures['gb_per_s']:.0f} GB/s, {figures['share_of_copy']:.0%} of a copy")
    print(*report["failed"], f"Details in {args.json}", sep="\n")
    return int(bool(report["failed"]) or not report.get("tests_passed", True))


if __name__ == "__main__":
    sys.exit(main())
