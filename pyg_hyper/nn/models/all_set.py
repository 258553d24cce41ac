"""The AllDeepSets and AllSetTransformer networks."""

from typing import Any

from pyg_hyper.nn.conv.all_deep_sets_conv import AllDeepSetsConv
from pyg_hyper.nn.conv.all_set_conv import AllSetConv
from pyg_hyper.nn.conv.all_set_transformer_conv import AllSetTransformerConv
from pyg_hyper.nn.models.base import BasicHyperGNN


class _AllSet(BasicHyperGNN):
    """Layers of the hidden width, then a linear classifier. ``dropout`` acts within layers too."""

    conv_class: type[AllDeepSetsConv | AllSetTransformerConv]

    def __init__(
        self, *args: Any, dropout: float = 0.0, jk: str | None = None, **kwargs: Any
    ) -> None:
        super().__init__(*args, dropout=dropout, jk=jk or "last", layer_dropout=dropout, **kwargs)

    def init_conv(
        self, in_channels: int, out_channels: int, layer_dropout: float, **kwargs: Any
    ) -> AllSetConv:
        return self.conv_class(in_channels, out_channels, dropout=layer_dropout, **kwargs)


class AllDeepSets(_AllSet):
    """A stack of :class:`AllDeepSetsConv`, then a linear classifier.

    It has the arguments of :class:`BasicHyperGNN`; ``dropout`` acts within the layers too. The
    authors use one layer, ``dropout=0.5`` and ``input_dropout=0.2``.
    """

    conv_class = AllDeepSetsConv


class AllSetTransformer(_AllSet):
    """A stack of :class:`AllSetTransformerConv`, then a linear classifier.

    It has the arguments of :class:`BasicHyperGNN`; ``dropout`` acts within the layers too. The
    authors use one layer, ``dropout=0.5`` and ``input_dropout=0.2``.
    """

    conv_class = AllSetTransformerConv
