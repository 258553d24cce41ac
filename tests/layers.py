"""Every layer with its dense formula, for the shared suites."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import oracles
import torch

from pyg_hyper import nn


class Case(NamedTuple):
    """``build(in_channels)`` gives 4 output channels; ``formula(conv, x, H, w)`` is its oracle."""

    build: Callable
    formula: Callable

    def make(self, in_channels=3):
        conv = self.build(in_channels).double().eval()
        with torch.no_grad():  # Biases and norms start at values that would hide mistakes.
            for name, parameter in conv.named_parameters():
                # Positive biases keep the ReLUs of so narrow a layer alive.
                parameter.add_(
                    0.3 * torch.randn_like(parameter) + 1.5 * ("lins" in name and "bias" in name)
                )
        return conv


def _linear(symmetric):
    def formula(conv, x, h, w):
        propagate, y = oracles.operator(h, w, symmetric), x @ conv.lin.weight.T
        return propagate @ (y + conv.bias) if conv.bias_first else propagate @ y + conv.bias

    return formula


def _all_set(half):
    return lambda conv, x, h, w: half(conv.to_nodes, half(conv.to_edges, x, h).relu(), h.T)


def _with_skip(conv, x, h, w):
    return _linear(True)(conv, x, h, w) + x @ conv.lin_skip.weight.T


def _case(layer, formula, out_channels=4, **options):
    return Case(partial(layer, out_channels=out_channels, **options), formula)


LAYERS = {
    "hgnn": _case(nn.HGNNConv, _linear(True)),
    "hgnn-bias-first": _case(nn.HGNNConv, _linear(True), bias_first=True),
    "hgnnplus": _case(nn.HGNNPlusConv, _linear(False)),
    "hcha": _case(nn.HCHAConv, oracles.hcha, 2, heads=2),
    "hcha-node": _case(
        nn.HCHAConv, oracles.hcha, heads=3, concat=False, attention_mode="node",
        normalization="symmetric",
    ),
    "hcha-pyg-degrees": _case(nn.HCHAConv, oracles.hcha, recompute_degrees=False),
    "hcha-skip": _case(
        nn.HCHAConv, _with_skip, use_attention=False, normalization="symmetric", skip=True
    ),
    "alldeepsets": _case(nn.AllDeepSetsConv, _all_set(oracles.deep_sets)),
    "allsettransformer": _case(
        nn.AllSetTransformerConv, _all_set(oracles.attention_pooling), heads=2
    ),
}  # fmt: skip

MODELS = {
    "hgnn": nn.HGNN,
    "hgnnplus": nn.HGNNPlus,
    "hcha": partial(nn.HCHA, heads=2),
    "alldeepsets": nn.AllDeepSets,
    "allsettransformer": partial(nn.AllSetTransformer, heads=2),
}


EVERYTHING = {name: case.make for name, case in LAYERS.items()}
EVERYTHING |= {f"{n}-model": lambda m=m: m(3, 4, 2, 4).double() for n, m in MODELS.items()}
EVERYTHING["max-min"] = lambda: nn.AllDeepSetsConv(3, 4, aggr="max").double()


def takes_weights(module):
    return "hyperedge_weight" in module.uses
