"""Models whose parameters never see the structure."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from pyg_hyper.nn.dense import MLP
from pyg_hyper.nn.models.model import HyperModel
from pyg_hyper.ops.operators import diffuse, while_equal
from pyg_hyper.structure import Hypergraph
from pyg_hyper.structure.checks import as_dense, check_count, check_probability


class NodeMLP(HyperModel):
    """The baseline without structure: AllSet's perceptron on ``x``, called like any other model.

    Args:
        in_channels: The width of the input, or -1 to take it from the first call.
        hidden_channels: The width between layers.
        num_layers: The number of linear maps.
        out_channels: The width of the output. (default: ``hidden_channels``)
        dropout: The dropout between layers.
        input_dropout: The dropout of the input features.
        layer_norm: Whether hidden layers have a layer norm.
        add_self_loops: Only for :class:`TFHNN`.
    """

    sees_self_loops = False

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int,
        num_layers: int,
        out_channels: int | None = None,
        *,
        dropout: float = 0.0,
        input_dropout: float = 0.0,
        layer_norm: bool = True,
        add_self_loops: bool | None = None,
    ) -> None:
        super().__init__()
        self.in_channels, width = in_channels, check_count("hidden_channels", hidden_channels, 1)
        self.out_channels = width if out_channels is None else out_channels
        depth = check_count("num_layers", num_layers, 1)
        self.mlp = MLP(in_channels, self.out_channels, depth, layer_norm, dropout, width, False)
        self.set_common_options(input_dropout, add_self_loops)

    @property
    def step_layers(self) -> Sequence[Any]:
        return ()

    def initial_features(self, x: Tensor) -> Tensor:
        return x

    def final_output(self, outputs: list[Tensor]) -> Tensor:
        return self.mlp(super().initial_features(outputs[-1]))


class _Diffusion:
    """Describes TF-HNN's propagation as a layer. An explainer's mask does not reach it."""

    uses, explain = (), False

    def __init__(self, num_hops: int) -> None:
        self.num_hops = num_hops


class TFHNN(NodeMLP):
    """TF-HNN (Tang et al., ICLR 2025): :class:`~pyg_hyper.transforms.Diffuse`, then a perceptron.

    On the CPU the diffused features are kept with the structure, and reused for as long as ``x``
    has the same values. It has the arguments of :class:`NodeMLP`, and the transform's
    ``num_steps`` and ``alpha``.
    """

    sees_self_loops = True

    def __init__(self, *args: Any, num_steps: int = 2, alpha: float = 0.1, **kwargs: Any) -> None:
        self.num_steps = check_count("num_steps", num_steps, 1)
        self.alpha = check_probability("alpha", alpha)
        super().__init__(*args, **kwargs)

    @property
    def step_layers(self) -> Sequence[Any]:
        return (_Diffusion(self.num_steps),)

    def run_step(self, i: int, x: Tensor, x0: Tensor, graph: Hypergraph, batch: Any) -> Tensor:
        x, settings = as_dense(x), (self.num_steps, self.alpha)
        return while_equal(graph, ("diffused", settings), x, lambda: diffuse(x, graph, *settings))
