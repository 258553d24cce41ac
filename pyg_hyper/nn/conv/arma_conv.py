"""The ARMA filter, carried to hypergraphs."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch_geometric.nn.inits import glorot, reset
from torch_geometric.nn.resolver import activation_resolver

from pyg_hyper.nn.conv.base import HyperMessagePassing, States
from pyg_hyper.nn.dense import Dropout, Linear
from pyg_hyper.ops.features import sparsify
from pyg_hyper.ops.linear import linear
from pyg_hyper.ops.operators import others
from pyg_hyper.structure import Hypergraph
from pyg_hyper.structure.checks import check_count


class HyperARMAConv(HyperMessagePassing):
    r"""The convolutional ARMA filter of Bianchi et al. (TPAMI 2021).

    .. math::
        X_k^{(t+1)} = \sigma(D^{-1/2} A D^{-1/2} X_k^{(t)} W + X V + b), \qquad
        X' = \mathop{\mathrm{mean}}_k X_k^{(T)}

    :math:`A` is the adjacency of :func:`~pyg_hyper.ops.leave_one_out`, so on a graph this equals
    PyG's ``ARMAConv``.

    Args:
        in_channels: The width of the input, or -1 to take it from the first call.
        out_channels: The width of the output.
        num_stacks: The number of parallel stacks :math:`k`.
        num_layers: The number of steps :math:`T`.
        shared_weights: Whether a stack's steps share parameters, the first :math:`W` aside.
        act: The activation :math:`\sigma`.
        dropout: The dropout of the skip connection.
        bias: Whether to learn :math:`b`.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        *,
        num_stacks: int = 1,
        num_layers: int = 1,
        shared_weights: bool = False,
        act: str | Callable[[Tensor], Tensor] | None = "relu",
        dropout: float = 0.0,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.in_channels = in_channels
        self.out_channels = check_count("out_channels", out_channels, 1)
        self.num_stacks = check_count("num_stacks", num_stacks, 1)
        self.num_hops = check_count("num_layers", num_layers, 1)
        self.act, self.dropout = activation_resolver(act), Dropout(dropout)
        width, steps = num_stacks * out_channels, 1 if shared_weights else num_layers
        self.lin = Linear(in_channels, width, False, "glorot")
        self.roots = torch.nn.ModuleList(
            Linear(in_channels, width, bias, "glorot") for _ in range(steps)
        )
        shape = min(steps, num_layers - 1), num_stacks, out_channels, out_channels
        self.register_parameter(
            "weight", torch.nn.Parameter(torch.empty(shape)) if shape[0] else None
        )
        glorot(self.weight)

    def reset_parameters(self) -> None:
        """Draw the parameters anew."""
        for part in (self.lin, self.roots, self.act):
            reset(part)
        glorot(self.weight)

    def convolve(self, x: Tensor, graph: Hypergraph) -> States:
        x, operator = sparsify(x), others(graph, "symmetric", x.dtype)
        out = self.lin(x)
        for step in range(self.num_hops):
            if step:
                weights = self.weight[(step - 1) % len(self.weight)]
                stacks = zip(out.chunk(self.num_stacks, 1), weights, strict=True)
                out = torch.cat([linear(stack.contiguous(), weight) for stack, weight in stacks], 1)
            out, edges, _ = self.operate(out, graph, operator)
            out = out + self.roots[step % len(self.roots)](self.dropout(x))
            out = out if self.act is None else self.act(out)
        return States(self._mean(out), self._mean(edges))

    def _mean(self, x: Tensor) -> Tensor:
        return (
            x
            if self.num_stacks == 1
            else x.unflatten(1, (self.num_stacks, self.out_channels)).mean(1)
        )
