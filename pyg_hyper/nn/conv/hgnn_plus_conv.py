"""HGNN+'s spatial convolution."""

from torch import Tensor

from pyg_hyper.nn.conv.normalized import NormalizedConv
from pyg_hyper.nn.fusion import make_fusion
from pyg_hyper.structure import Hypergraph


class HGNNPlusConv(NormalizedConv):
    r"""The convolution of "HGNN+: General Hypergraph Neural Networks" (Gao et al., TPAMI 2022).

    .. math:: X' = D_v^{-1} H W D_e^{-1} H^\top X \Theta + b

    Without weights it equals PyG's ``HypergraphConv``, whose state dict it loads.

    Args:
        in_channels: The width of the input, or -1 to take it from the first call.
        out_channels: The width of the output.
        fusion: ``"coequal"``, or ``"adaptive"`` to multiply :math:`W` by a learned weight for
            each ``hyperedge_group``.
        num_groups: The number of groups, for adaptive fusion.
        bias: Whether to learn :math:`b`.
        bias_first: Add :math:`b` to :math:`X \Theta` before propagating, as the authors do.

    Example:
        >>> import torch
        >>> index = torch.tensor([[0, 1, 1, 2], [0, 0, 1, 1]])
        >>> conv = HGNNPlusConv(8, 16, fusion="adaptive", num_groups=2)
        >>> conv(torch.randn(3, 8), index, hyperedge_group=torch.tensor([0, 1])).shape
        torch.Size([3, 16])
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        *,
        fusion: str = "coequal",
        num_groups: int | None = None,
        bias: bool = True,
        bias_first: bool = False,
    ) -> None:
        super().__init__(
            in_channels, out_channels, symmetric=False, bias=bias, bias_first=bias_first
        )
        self.fusion = make_fusion(fusion, num_groups)
        if self.fusion is not None:
            self.uses = (*self.uses, "hyperedge_group")

    def reset_parameters(self) -> None:
        super().reset_parameters()
        if self.fusion is not None:
            self.fusion.reset_parameters()

    def coefficients(self, x: Tensor, graph: Hypergraph) -> tuple[Tensor, Tensor]:
        return super().coefficients(x, graph if self.fusion is None else self.fusion(graph))
