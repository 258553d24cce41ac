"""AllSet's clique-expansion propagation."""

from torch import Tensor

from pyg_hyper.nn.conv.all_set_conv import AllSetConv
from pyg_hyper.nn.conv.base import States
from pyg_hyper.ops.operators import Operator, check_copies, degree_terms, remembered
from pyg_hyper.ops.primitives import segment_sum
from pyg_hyper.structure import Hypergraph
from pyg_hyper.structure.checks import as_dense
from pyg_hyper.structure.outside import DEGREE


class CliquePropagation(AllSetConv):
    r"""AllSet with a sum in both stages: the clique expansion, never built. It has no parameters.

    .. math:: x'_v = \sum_{e \ni v} w_e \sum_{u \in e} x_u

    Args:
        include_self: If false, the inner sum leaves ``v`` out, as the adjacency tensor does.

    Example:
        >>> import torch
        >>> index = torch.tensor([[0, 1, 1, 2], [0, 0, 1, 1]])
        >>> CliquePropagation(include_self=False)(torch.tensor([[1.0], [2.0], [4.0]]), index).T
        tensor([[2., 5., 2.]])
    """

    uses = ("hyperedge_weight",)

    def __init__(self, *, include_self: bool = True) -> None:
        super().__init__("sum", "sum")
        self.include_self = include_self

    def convolve(self, x: Tensor, graph: Hypergraph) -> States:
        def build() -> tuple[Tensor, Tensor]:
            weight = degree_terms(DEGREE, graph, x.dtype)
            return weight, -segment_sum(weight, graph.incidence.t())

        weight, diagonal = remembered(graph, ("clique", x.dtype), build)
        if self.include_self:
            return self.operate(as_dense(x), graph, Operator(graph.incidence_weight, weight))
        check_copies(graph)
        return self.operate(
            as_dense(x), graph, Operator(graph.incidence_weight, weight, diagonal, weight)
        )
