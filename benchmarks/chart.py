"""Draws the README's chart from the JSON that speed.py writes."""

import argparse
import json
import sys
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure
from report import speedups

from pyg_hyper.files import replacing
from pyg_hyper.plot.style import literal

WORK = {
    "hgnn-layer": "HGNN layer",
    "hgnnplus-layer": "HGNN+ layer",
    "hcha-layer": "HCHA layer",
    "hgnn-step": "HGNN step",
    "allsettransformer-step": "AllSetTransformer step",
    "alldeepsets-step": "AllDeepSets step",
}


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="as results/speed.json")
    parser.add_argument("picture", type=Path, help="as docs/speed.svg")
    args = parser.parse_args(argv)
    ratios = {}
    for result in json.loads(args.results.read_bytes())["results"]:
        if result["work"] in WORK:
            ratio = min(speedups(result["contestants"]).values())
            ratios.setdefault(result["input"], {})[list(WORK).index(result["work"])] = ratio
    figure = Figure((7, 3.9), layout="constrained")
    ax, height = figure.subplots(), 0.8 / max(len(ratios), 1)
    for i, (name, bars) in enumerate(ratios.items()):
        places = [row - 0.4 + (i + 0.5) * height for row in bars]
        drawn = ax.barh(places, list(bars.values()), height, label=literal(name))
        ax.bar_label(drawn, fmt="%.1fx", padding=2, fontsize=8)
    ax.axvline(1, color="0.2", linewidth=1, linestyle=":")
    ax.set_yticks(range(len(WORK)), WORK.values())
    ax.set(xlabel="Speed against the fastest peer, forward and backward", ylim=(5.6, -0.6))
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, loc="lower right")
    with replacing(args.picture) as partial, mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(partial)
    return 0


if __name__ == "__main__":
    sys.exit(main())
