"""Models that embed the features, refine them at one width, and end in a classifier."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from pyg_hyper.nn.conv.edhnn_conv import EDHNNConv
from pyg_hyper.nn.conv.phenom_conv import PhenomNNConv
from pyg_hyper.nn.conv.sheaf_conv import SheafHyperConv
from pyg_hyper.nn.conv.uni_gcnii_conv import UniGCNIIConv
from pyg_hyper.nn.dense import MLP, Dropout, Linear
from pyg_hyper.nn.models.model import HyperModel
from pyg_hyper.ops.dropout import rectify
from pyg_hyper.structure import Hypergraph
from pyg_hyper.structure.checks import check_count, check_finite, head_width


class _Refining(HyperModel):
    """``ReLU(Linear(x))``, then layers with dropout before and a ReLU after, then a classifier.

    As in the authors' code, ``input_dropout`` defaults to ``dropout``.
    """

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int,
        num_layers: int,
        out_channels: int | None = None,
        *,
        dropout: float = 0.0,
        input_dropout: float | None = None,
        add_self_loops: bool = True,
        classifier_layers: int = 1,
        classifier_channels: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__()
        if classifier_channels is not None and classifier_layers == 1:
            raise ValueError("'classifier_channels' needs 'classifier_layers' of 2 or more")
        self.in_channels, self.num_layers = in_channels, check_count("num_layers", num_layers, 1)
        self.hidden_channels = width = check_count("hidden_channels", hidden_channels, 1)
        self.out_channels = width if out_channels is None else out_channels
        self.dropout, self.lin = Dropout(dropout), Linear(in_channels, width)
        self.convs = torch.nn.ModuleList(self.init_convs(**kwargs))
        depth = check_count("classifier_layers", classifier_layers, 1)
        inner = classifier_channels or width
        self.classifier = MLP(
            width, self.out_channels, depth, True, dropout, inner, input_norm=False
        )
        self.set_common_options(dropout if input_dropout is None else input_dropout, add_self_loops)

    #: Gives a layer for each step, or one that all steps share.
    init_convs: Callable[..., list[Any]]

    @property
    def step_layers(self) -> Sequence[Any]:
        return [self.convs[i % len(self.convs)] for i in range(self.num_layers)]

    def initial_features(self, x: Tensor) -> Tensor:
        return rectify(self.lin(super().initial_features(x)))

    def run_step(self, i: int, x: Tensor, x0: Tensor, graph: Hypergraph, batch: Any) -> Tensor:
        return rectify(super().run_step(i, self.dropout(x), x0, graph, batch))

    def final_output(self, outputs: list[Tensor]) -> Tensor:
        return self.classifier(self.dropout(outputs[-1]))


class UniGCNII(_Refining):
    r"""UniGCNII: :class:`UniGCNIIConv` layers between an embedding and a classifier.

    Args:
        in_channels: The width of the input, or -1 to take it from the first call.
        hidden_channels: The width of the layers.
        num_layers: The number of layers.
        out_channels: The width of the output. (default: ``hidden_channels``)
        dropout: The dropout before each layer and the classifier.
        input_dropout: The dropout of the input features. (default: ``dropout``)
        add_self_loops: Give each node a hyperedge of its own.
        classifier_layers: The depth of the classifier.
        classifier_channels: Its hidden width. (default: ``hidden_channels``)
        theta: Layer :math:`l` has :math:`\beta = \ln(1 + \theta / l)`. (default: 0.5)
        **kwargs: Options for the layers.
    """

    def init_convs(self, theta: float = 0.5, **kwargs: Any) -> list[UniGCNIIConv]:
        betas = (
            math.log1p(check_finite("theta", theta, 0) / (i + 1)) for i in range(self.num_layers)
        )
        return [UniGCNIIConv(self.hidden_channels, beta=beta, **kwargs) for beta in betas]


class EDHNN(_Refining):
    """ED-HNN: one :class:`EDHNNConv`, applied ``num_layers`` times.

    The other arguments are those of :class:`UniGCNII`; ``dropout`` acts within the layer too.
    """

    def init_convs(self, **kwargs: Any) -> list[EDHNNConv]:
        return [EDHNNConv(self.hidden_channels, dropout=self.dropout.p, **kwargs)]


class PhenomNN(_Refining):
    """PhenomNN: ``num_layers`` steps of one :class:`PhenomNNConv`, and a ReLU after the last.

    The other arguments are those of :class:`UniGCNII`; ``dropout`` acts before the first step.
    """

    def init_convs(self, **kwargs: Any) -> list[PhenomNNConv]:
        return [PhenomNNConv(self.hidden_channels, **kwargs)]

    def initial_features(self, x: Tensor) -> Tensor:
        return self.dropout(super().initial_features(x))

    def run_step(self, i: int, x: Tensor, x0: Tensor, graph: Hypergraph, batch: Any) -> Tensor:
        x = HyperModel.run_step(self, i, x, x0, graph, batch)
        return rectify(x) if i == self.num_layers - 1 else x


class SheafHyperGNN(_Refining):
    """A linear embedding, :class:`SheafHyperConv` layers with an ELU between, and a classifier.

    The other arguments are those of :class:`UniGCNII`. ``hidden_channels`` is shared among the
    ``stalk`` blocks, and the classifier has a bias.
    """

    def init_convs(self, stalk: int = 2, **kwargs: Any) -> list[SheafHyperConv]:
        width = stalk * head_width("hidden_channels", self.hidden_channels, stalk, "stalk")
        return [SheafHyperConv(width, width, stalk=stalk, **kwargs) for _ in range(self.num_layers)]

    def initial_features(self, x: Tensor) -> Tensor:
        return self.lin(HyperModel.initial_features(self, x))

    def run_step(self, i: int, x: Tensor, x0: Tensor, graph: Hypergraph, batch: Any) -> Tensor:
        x = HyperModel.run_step(self, i, x, x0, graph, batch)
        return x if i == self.num_layers - 1 else self.dropout(F.elu(x))

    def final_output(self, outputs: list[Tensor]) -> Tensor:
        return self.classifier(outputs[-1])
