"""AllSet with attention pooling as both multiset functions."""

import torch
from torch import Tensor

from pyg_hyper.nn.conv.all_set_conv import AllSetConv, Pool, SetFunction
from pyg_hyper.nn.dense import MLP, Linear, is_plain
from pyg_hyper.ops.features import sparsify
from pyg_hyper.ops.linear import linear
from pyg_hyper.structure.checks import head_width


class AttentionPooling(SetFunction):
    r"""Pooling by multi-head attention from one learned seed :math:`q`.

    .. math::
        y = \mathrm{LN}\Big(q + \sum_{u \in S} \mathrm{softmax}_u(\mathrm{LeakyReLU}(q^\top k_u))
        v_u\Big), \qquad f(S) = \mathrm{LN}(y + \mathrm{ReLU}(\mathrm{MLP}(y)))

    The arguments are those of :class:`AllSetTransformerConv`.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        *,
        heads: int = 1,
        mlp_layers: int = 2,
        negative_slope: float = 0.2,
    ) -> None:
        super().__init__()
        self.negative_slope = negative_slope
        width = head_width("out_channels", out_channels, heads)
        self.seed = torch.nn.Parameter(torch.empty(1, heads, width))
        self.key = Linear(in_channels, out_channels, weight_initializer="glorot")
        self.value = Linear(in_channels, out_channels, weight_initializer="glorot")
        self.feed_forward = MLP(out_channels, out_channels, mlp_layers, norm=False, dropout=0.0)
        self.norm0, self.norm1 = torch.nn.LayerNorm(out_channels), torch.nn.LayerNorm(out_channels)
        torch.nn.init.xavier_uniform_(self.seed)

    def reset_parameters(self) -> None:
        """Draw the parameters anew."""
        for part in (self.key, self.value, self.feed_forward, self.norm0, self.norm1):
            part.reset_parameters()
        torch.nn.init.xavier_uniform_(self.seed)

    def forward(self, x: Tensor, pool: Pool) -> Tensor:
        x = sparsify(x)
        value = self.value(x).unflatten(1, self.seed.shape[1:])
        score = torch.nn.functional.leaky_relu(self._score(x), self.negative_slope)
        y = pool.attend(value, score)
        y = y.add_(self.seed) if pool.is_private else y + self.seed.to(y.dtype)
        y = self.norm0(y.flatten(1))
        return self.norm1(y + self.feed_forward.rectify(self.feed_forward(y)))

    def _score(self, x: Tensor) -> Tensor:
        shape = self.seed.shape[1:]
        if not is_plain(self.key, Linear):
            return (self.key(x).unflatten(1, shape) * self.seed).sum(2)
        # A key only ever meets the seed, so fold them into one column per head.
        weight = (self.seed.transpose(0, 1) @ self.key.weight.unflatten(0, shape)).squeeze(1)
        return linear(x, weight, (self.key.bias.view(shape) * self.seed[0]).sum(1))


class AllSetTransformerConv(AllSetConv):
    r"""The AllSetTransformer layer of "You are AllSet" (Chien et al., ICLR 2022).

    Both stages are :class:`AttentionPooling`, with a ReLU and dropout between them. It follows
    the authors' code, from which the published figures come: scores pass through a LeakyReLU and
    are not scaled. An incidence weight counts a term of the softmax that many times.

    Args:
        in_channels: The width of the input, or -1 to take it from the first call.
        out_channels: The width of the output, shared among the heads.
        heads: The number of attention heads.
        mlp_layers: The depth of the feed-forward perceptrons.
        negative_slope: The slope of the LeakyReLU.
        dropout: The dropout between the stages.

    Example:
        >>> index = torch.tensor([[0, 1, 1, 2], [0, 0, 1, 1]])
        >>> AllSetTransformerConv(8, 16, heads=4)(torch.randn(3, 8), index).shape
        torch.Size([3, 16])
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        *,
        heads: int = 1,
        mlp_layers: int = 2,
        negative_slope: float = 0.2,
        dropout: float = 0.0,
    ) -> None:
        to_edges, to_nodes = (
            AttentionPooling(
                width,
                out_channels,
                heads=heads,
                mlp_layers=mlp_layers,
                negative_slope=negative_slope,
            )
            for width in (in_channels, out_channels)
        )
        super().__init__(to_edges, to_nodes, act="relu", dropout=dropout)
        self.in_channels, self.out_channels, self.heads = in_channels, out_channels, heads
