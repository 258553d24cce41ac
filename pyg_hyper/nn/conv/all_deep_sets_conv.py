"""AllSet with Deep Sets as both multiset functions."""

import copy
from typing import Any

import torch
from torch import Tensor
from torch_geometric.nn.resolver import aggregation_resolver

from pyg_hyper.nn.conv.all_set_conv import AllSetConv, Pool, SetFunction
from pyg_hyper.nn.dense import MLP, Dropout, activate


class DeepSets(SetFunction):
    r""":math:`\mathrm{ReLU}(\mathrm{MLP}(\sum_{s \in S} \mathrm{ReLU}(\mathrm{MLP}(s))))`.

    The arguments are those of :class:`AllDeepSetsConv`.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        *,
        aggr: Any = "sum",
        mlp_layers: int = 2,
        layer_norm: bool = True,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.encoder = MLP(in_channels, out_channels, mlp_layers, layer_norm, dropout)
        self.act, self.dropout = torch.nn.ReLU(), Dropout(dropout)
        self.aggr = aggregation_resolver(aggr)
        self.decoder = MLP(out_channels, out_channels, mlp_layers, layer_norm, dropout)

    def reset_parameters(self) -> None:
        """Draw the parameters anew."""
        for part in (self.encoder, self.aggr, self.decoder):
            part.reset_parameters()

    def forward(self, x: Tensor, pool: Pool) -> Tensor:
        x = pool(activate(self.encoder(x), self.act, self.dropout), self.aggr)
        return self.decoder.rectify(self.decoder(x))


class AllDeepSetsConv(AllSetConv):
    r"""The AllDeepSets layer of "You are AllSet" (Chien et al., ICLR 2022), as the authors run it.

    Both stages are :class:`DeepSets`. Each perceptron starts with a layer norm, and has another
    after each hidden ReLU. An isolated node gets the constant that an empty sum leads to.

    Args:
        in_channels: The width of the input, or -1 to take it from the first call.
        out_channels: The width of the output and of everything between.
        aggr: The reduction over a set: a name, or a PyG ``Aggregation``, of which each stage
            gets its own copy.
        mlp_layers: The depth of each of the four perceptrons.
        layer_norm: Whether the perceptrons have layer norms.
        dropout: The dropout within the layer.

    Example:
        >>> index = torch.tensor([[0, 1, 1, 2], [0, 0, 1, 1]])
        >>> AllDeepSetsConv(8, 16)(torch.randn(3, 8), index).shape
        torch.Size([3, 16])
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        *,
        aggr: Any = "sum",
        mlp_layers: int = 2,
        layer_norm: bool = True,
        dropout: float = 0.0,
    ) -> None:
        to_edges, to_nodes = (
            DeepSets(
                width,
                out_channels,
                aggr=copy.deepcopy(aggr),
                mlp_layers=mlp_layers,
                layer_norm=layer_norm,
                dropout=dropout,
            )
            for width in (in_channels, out_channels)
        )
        super().__init__(to_edges, to_nodes, dropout=dropout)
        self.in_channels, self.out_channels = in_channels, out_channels
