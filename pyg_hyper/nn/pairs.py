"""A layer norm and a linear map of ``[x_v ; z_e]``, without forming those pairs."""

from typing import NamedTuple

import torch
from torch import Tensor

from pyg_hyper.nn.dense import MLP, Linear, is_plain
from pyg_hyper.ops.linear import linear
from pyg_hyper.ops.moments import row_moments
from pyg_hyper.ops.primitives import is_tiny, lift
from pyg_hyper.structure import Incidence
from pyg_hyper.structure.traced import is_traced


class Split(NamedTuple):
    """For incidence ``i = (v, e)`` the value is ``scale[i] * (nodes[v] + edges[e]) + bias``."""

    nodes: Tensor
    edges: Tensor
    scale: Tensor | None
    bias: Tensor


def split_first_layer(mlp: MLP, x: Tensor, z: Tensor, incidence: Incidence) -> Split | None:
    """The first norm and linear map of ``mlp``, in parts.

    None if hooks must see them whole, or there are so few pairs that forming them costs less.
    """
    if not is_traced(incidence) and is_tiny(incidence, x):
        return None
    lin, norm = mlp.lins[0], mlp.norms[0] if mlp.norms else None
    if not (is_plain(mlp, MLP) and is_plain(lin, Linear)):
        return None
    assert isinstance(lin, Linear)
    weight, bias, scale = lin.weight, lin.bias, None
    if norm is not None:
        if not is_plain(norm, torch.nn.LayerNorm):
            return None
        assert isinstance(norm, torch.nn.LayerNorm)
        # Centring is linear, so it moves into the weights. Only the deviation is per incidence.
        bias, weight = bias + weight @ norm.bias, weight * norm.weight
        weight = weight - weight.mean(1, keepdim=True)
        own, other = lift(row_moments(x), incidence.t()), lift(row_moments(z), incidence)
        variance = (own[:, 1] + other[:, 1]) / 2 + ((own[:, 0] - other[:, 0]) / 2).square()
        scale = (variance + norm.eps).rsqrt()
    for_nodes, for_edges = weight.chunk(2, 1)
    return Split(linear(x, for_nodes), linear(z, for_edges), scale, bias)


def on_incidences(mlp: MLP, x: Tensor, z: Tensor, incidence: Incidence) -> Tensor:
    """``mlp([x_v ; z_e])`` for each incidence. ``x`` and ``z`` have the same width."""
    parts = split_first_layer(mlp, x, z, incidence)
    if parts is None:
        return mlp(torch.cat([lift(x, incidence.t()), lift(z, incidence)], 1))
    out = lift(parts.nodes, incidence.t()).add_(lift(parts.edges, incidence))
    bias = parts.bias.to(out.dtype)
    out = (
        out + bias if parts.scale is None else bias.addcmul(out, parts.scale[:, None].to(out.dtype))
    )
    return mlp.after_first(out)
