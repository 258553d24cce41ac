"""HGNN's spectral convolution."""

from pyg_hyper.nn.conv.normalized import NormalizedConv


class HGNNConv(NormalizedConv):
    r"""The convolution of "Hypergraph Neural Networks" (Feng et al., AAAI 2019).

    .. math:: X' = D_v^{-1/2} H W D_e^{-1} H^\top D_v^{-1/2} X \Theta + b

    ``incidence_weight`` gives the entries of :math:`H`, and enters both degrees.

    Args:
        in_channels: The width of the input, or -1 to take it from the first call.
        out_channels: The width of the output.
        bias: Whether to learn :math:`b`.
        bias_first: Add :math:`b` to :math:`X \Theta` before propagating, as the authors do.

    Example:
        >>> import torch
        >>> index = torch.tensor([[0, 1, 1, 2], [0, 0, 1, 1]])
        >>> HGNNConv(8, 16)(torch.randn(3, 8), index).shape
        torch.Size([3, 16])
    """

    def __init__(
        self, in_channels: int, out_channels: int, *, bias: bool = True, bias_first: bool = False
    ) -> None:
        super().__init__(
            in_channels, out_channels, symmetric=True, bias=bias, bias_first=bias_first
        )
