"""HyperSAGE."""

import math

from torch import Tensor

from pyg_hyper.nn.conv.base import HyperMessagePassing, States
from pyg_hyper.nn.dense import Linear, unit_rows
from pyg_hyper.ops.coefficients import normalize
from pyg_hyper.ops.operators import power
from pyg_hyper.structure import Hypergraph
from pyg_hyper.structure.checks import as_dense, check_range, working_dtype


class HyperSAGEConv(HyperMessagePassing):
    r"""The layer of "HyperSAGE" (Arya et al., 2020), with the power mean :math:`M_p`.

    .. math::
        y_v = x_v + M_p(\{M_p(\{x_u : u \in e\}) : e \ni v\}), \qquad x'_v = y_v W / \|y_v\|

    This is the definition we use: a hyperedge's mean includes ``v``, and nothing is sampled or
    clamped. The copy in ED-HNN's repository differs in all three.

    Args:
        in_channels: The width of the input, or -1 to take it from the first call.
        out_channels: The width of the output.
        p: The power. Unless it is 1, features must not be negative.
        bias: Whether to add a learned bias.
    """

    uses = ()

    def __init__(
        self, in_channels: int, out_channels: int, *, p: float = 1.0, bias: bool = False
    ) -> None:
        super().__init__()
        if not 0 < p < math.inf:
            raise ValueError(f"'p' must be positive and finite (got {p})")
        self.in_channels, self.out_channels, self.p = in_channels, out_channels, p
        self.lin = Linear(in_channels, out_channels, bias, "glorot")

    def reset_parameters(self) -> None:
        """Draw the parameters anew."""
        self.lin.reset_parameters()

    def convolve(self, x: Tensor, graph: Hypergraph) -> States:
        x = as_dense(x)
        means = normalize(graph.incidence, None, graph.incidence_weight, False, x.dtype)
        if self.p == 1:
            nodes, edges, _ = self.two_stages(x, graph, *means)
        else:
            check_range(x, math.inf, f"'x' must be finite and not negative for p={self.p}")
            powers = self.two_stages(power(x.to(working_dtype(x.dtype)), self.p), graph, *means)
            nodes, edges = (power(mean, 1 / self.p).to(x.dtype) for mean in powers[:2])
        return States(self.lin(unit_rows(x + nodes)), edges)
