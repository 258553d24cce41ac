"""The HGNN and HGNN+ networks."""

from typing import Any

from torch import Tensor

from pyg_hyper.nn.conv.hgnn_conv import HGNNConv
from pyg_hyper.nn.conv.hgnn_plus_conv import HGNNPlusConv
from pyg_hyper.nn.fusion import check_groups, make_fusion
from pyg_hyper.nn.models.base import BasicHyperGNN
from pyg_hyper.structure import Hypergraph, add_self_loops


class HGNN(BasicHyperGNN):
    """A stack of :class:`HGNNConv`, with the arguments of :class:`BasicHyperGNN`.

    Example:
        >>> import torch
        >>> index = torch.tensor([[0, 1, 1, 2], [0, 0, 1, 1]])
        >>> HGNN(8, 16, 2, 4, dropout=0.5)(torch.randn(3, 8), index).shape
        torch.Size([3, 4])
    """

    def init_conv(self, in_channels: int, out_channels: int, **kwargs: Any) -> HGNNConv:
        return HGNNConv(in_channels, out_channels, **kwargs)


class HGNNPlus(BasicHyperGNN):
    """A stack of :class:`HGNNPlusConv`, with the arguments of :class:`BasicHyperGNN` and two more.

    Args:
        fusion: ``"coequal"``, or ``"adaptive"`` to learn a weight for each ``hyperedge_group``.
            The layers share these weights, and self-loops are a last group of their own.
        num_groups: The number of groups, self-loops aside, for adaptive fusion.
    """

    def __init__(
        self, *args: Any, fusion: str = "coequal", num_groups: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.num_groups = num_groups
        self.fusion = make_fusion(fusion, num_groups, extra=int(self.add_self_loops))
        if self.fusion is not None:
            self.uses = (*self.uses, "hyperedge_group")

    def init_conv(self, in_channels: int, out_channels: int, **kwargs: Any) -> HGNNPlusConv:
        return HGNNPlusConv(in_channels, out_channels, **kwargs)

    def reset_parameters(self) -> None:
        """Draw the parameters anew."""
        super().reset_parameters()
        if self.fusion is not None:
            self.fusion.reset_parameters()

    def prepare(self, x: Tensor, graph: Hypergraph) -> Hypergraph:
        if self.fusion is None or self.num_groups is None:
            return super().prepare(x, graph)
        check_groups(graph.hyperedge_group, self.num_groups)
        return self.fusion(
            add_self_loops(graph, x, self.num_groups) if self.add_self_loops else graph
        )
