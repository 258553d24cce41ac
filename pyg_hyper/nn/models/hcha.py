"""The HCHA network."""

from typing import Any

from pyg_hyper.nn.conv.hcha_conv import HCHAConv
from pyg_hyper.nn.models.base import BasicHyperGNN
from pyg_hyper.structure.checks import head_width


class MultiHeadStack(BasicHyperGNN):
    """A stack whose hidden layers concatenate their heads, and whose last averages them."""

    conv_class: Any

    def init_conv(
        self,
        in_channels: int,
        out_channels: int,
        *,
        heads: int = 1,
        concat: bool = True,
        attention_dropout: float = 0.0,
        **kwargs: Any,
    ) -> Any:
        concat = concat and not getattr(self, "_is_conv_to_out", False)
        width = head_width("hidden_channels", out_channels, heads) if concat else out_channels
        return self.conv_class(
            in_channels, width, heads=heads, concat=concat, dropout=attention_dropout, **kwargs
        )


class HCHA(MultiHeadStack):
    """A stack of :class:`HCHAConv`, with the arguments of :class:`BasicHyperGNN` and two more.

    Args:
        heads: The number of attention heads. Hidden layers share their width among the heads,
            and a layer that gives ``out_channels`` averages them, as in PyG's ``GAT``.
        attention_dropout: The dropout of attention weights.
    """

    conv_class = HCHAConv
