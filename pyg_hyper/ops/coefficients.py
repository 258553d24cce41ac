"""Per-incidence coefficients: shares and degree normalisation.

Every aggregation is then one weighted sum. A zero degree gives 0, with finite gradients.
"""

import math

import torch
from torch import Tensor

from pyg_hyper.ops.primitives import align, lift, segment_sum
from pyg_hyper.structure import Incidence
from pyg_hyper.structure.checks import working_dtype
from pyg_hyper.structure.outside import DEGREE, beyond


def divisor(total: Tensor) -> Tensor:
    """``total`` with infinity for 0, so that a quotient and its gradients are 0 there."""
    return torch.threshold(total, torch.finfo(total.dtype).tiny, math.inf)


def product(first: Tensor | None, second: Tensor | None) -> Tensor | None:
    """The product of two per-incidence tensors, where None stands for ones."""
    if first is None or second is None:
        return second if first is None else first
    return align(first, second) * align(second, first)


def share(weight: Tensor, incidence: Incidence) -> Tensor:
    """Each incidence's part of its hyperedge's total ``weight``."""
    return weight / lift(divisor(segment_sum(weight, incidence)), incidence)


def mean_coefficients(incidence: Incidence, weight: Tensor | None, dtype: torch.dtype) -> Tensor:
    """The coefficients of a weighted mean over each hyperedge, for features of ``dtype``."""
    if weight is not None:
        return share(weight, incidence)
    dtype = working_dtype(dtype)

    def build() -> tuple[Tensor]:
        return (lift(incidence.edge_size.to(dtype), incidence).reciprocal_(),)

    return incidence.constants(("mean", dtype), build)[0]


def normalize(
    incidence: Incidence,
    hyperedge_weight: Tensor | None,
    incidence_weight: Tensor | None,
    symmetric: bool,
    dtype: torch.dtype,
    learned: bool = False,
) -> tuple[Tensor, Tensor]:
    r"""The coefficients of the two stages of a normalised propagation.

    Together they apply :math:`D_v^{-1/2} H W D_e^{-1} H^\top D_v^{-1/2}` if ``symmetric``, and
    :math:`D_v^{-1} H W D_e^{-1} H^\top` otherwise. ``incidence_weight`` may have heads.
    If it is ``learned``, a sample's degrees are its own rather than the whole hypergraph's.
    """
    dual, dtype = incidence.t(), working_dtype(dtype)
    lifted = None if hyperedge_weight is None else lift(hyperedge_weight, incidence)
    weight = product(incidence_weight, lifted)
    if not symmetric:
        to_edges = mean_coefficients(incidence, incidence_weight, dtype)
        return to_edges, mean_coefficients(dual, weight, dtype)

    def build() -> tuple[Tensor, Tensor]:
        local = incidence.node_degree.to(dtype) if weight is None else segment_sum(weight, dual)
        rest = None if learned else beyond(DEGREE, hyperedge_weight, incidence_weight, incidence)
        source, target = (lift(scale, dual) for scale in symmetric_scales(local, rest))
        to_edges = mean_coefficients(incidence, incidence_weight, dtype) * source
        return to_edges, target if weight is None else weight * target

    to_edges, to_nodes = (
        incidence.constants(("symmetric", dtype), build) if weight is None else build()
    )
    return to_edges, to_nodes


def symmetric_scales(degree: Tensor, rest: Tensor | None, loop: int = 0) -> tuple[Tensor, Tensor]:
    """``(degree + loop) ** -0.5``, for nodes as sources and as targets.

    In a sample the ``rest`` of the degree counts too, and a target's sum is scaled up to match.
    """
    if rest is None:
        return (divisor(degree + loop).rsqrt(),) * 2  # type: ignore[return-value]
    rest = rest.to(degree.dtype)
    scale = divisor(degree + rest + loop).rsqrt()
    return scale, scale * (1 + rest / divisor(degree))
