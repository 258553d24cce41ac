"""AllSet's product propagation."""

import torch
from torch import Tensor

from pyg_hyper.nn.conv.all_set_conv import AllSetConv, Pool
from pyg_hyper.nn.conv.base import States
from pyg_hyper.ops.operators import counts, degree_terms, remembered
from pyg_hyper.ops.primitives import lift, segment_sum, spmm
from pyg_hyper.ops.products import product_of_others
from pyg_hyper.structure import Hypergraph
from pyg_hyper.structure.checks import as_dense, check_range
from pyg_hyper.structure.outside import DEGREE


class ZPropagation(AllSetConv):
    r"""The Z propagation of "You are AllSet" (Chien et al., ICLR 2022). It has no parameters.

    .. math:: x'_v = \sum_{e \ni v} w_e (|e| - 1) \prod_{u \in e, u \ne v} x_u

    The paper defines it for one size; using each hyperedge's own is our extension. Values and
    first derivatives are exact at zeros. Large hyperedges overflow or underflow. An incidence
    weight repeats a factor, so it must be a whole number, and gets no gradient.

    Example:
        >>> index = torch.tensor([[0, 1, 2], [0, 0, 0]])
        >>> ZPropagation()(torch.tensor([[0.0], [2.0], [4.0]]), index).T
        tensor([[16.,  0.,  0.]])
    """

    uses = ("hyperedge_weight",)

    def __init__(self) -> None:
        super().__init__("sum", "sum")

    def convolve(self, x: Tensor, graph: Hypergraph) -> States:
        incidence, repeats = graph.incidence, graph.incidence_weight
        if repeats is not None:
            graph = graph._replace(incidence_weight=(repeats := repeats.detach().double()))
            check_range(-repeats.frac(), 1, "'incidence_weight' must hold whole numbers")

        def build() -> tuple[Tensor]:
            others = (segment_sum(counts(graph, torch.float64), incidence) - 1).clamp_min(0)
            return (degree_terms(DEGREE, graph, torch.float64) * lift(others, incidence),)

        (weight,) = remembered(graph, "Z", build)

        def tally(flags: Tensor) -> Tensor:
            return spmm(flags, None if repeats is None else repeats.float(), incidence)

        stages = (
            Pool(self, incidence, repeats, "to_edges"),
            Pool(self, incidence.t(), weight, "to_nodes"),
        )
        return States(*product_of_others(as_dense(x), tally, *stages))
