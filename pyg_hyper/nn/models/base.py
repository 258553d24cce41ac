"""The base class of every whole model."""

from collections.abc import Callable
from typing import Any, NoReturn

import torch
from torch import Tensor
from torch.nn import Identity
from torch_geometric.nn.models.basic_gnn import BasicGNN

from pyg_hyper.nn.conv.base import from_rows, reject_unused, to_rows
from pyg_hyper.nn.dense import Dropout, activate
from pyg_hyper.ops.features import sparsify
from pyg_hyper.structure import Hypergraph, add_self_loops
from pyg_hyper.structure.checks import check_choice, check_count


class BasicHyperGNN(BasicGNN):
    """A stack of hypergraph layers, arranged as in PyG's ``BasicGNN``.

    A subclass defines ``init_conv(in_channels, out_channels, **kwargs)``.

    Args:
        in_channels: The width of the input, or -1 to take it from the first call.
        hidden_channels: The width between layers.
        num_layers: The number of layers.
        out_channels: The width of the output. (default: ``hidden_channels``)
        dropout: The dropout between layers.
        input_dropout: The dropout of the input features.
        add_self_loops: Give each node a hyperedge of its own. Without one, a node that lies in
            no hyperedge loses its features.
        act: The activation between layers.
        act_first: Whether the activation comes before the norm.
        act_kwargs: Arguments for an activation that is given by name.
        norm: A PyG norm between layers, or its name.
        norm_kwargs: Arguments for a norm that is given by name.
        jk: Jumping knowledge (``"last"``, ``"cat"``, ``"max"`` or ``"lstm"``), then a linear map.
        **kwargs: Options for the layers.
    """

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int,
        num_layers: int,
        out_channels: int | None = None,
        *,
        dropout: float = 0.0,
        input_dropout: float = 0.0,
        add_self_loops: bool = True,
        act: str | Callable[[Tensor], Tensor] | None = "relu",
        act_first: bool = False,
        act_kwargs: dict[str, Any] | None = None,
        norm: Any = None,
        norm_kwargs: dict[str, Any] | None = None,
        jk: str | None = None,
        **kwargs: Any,
    ) -> None:
        between = Dropout(dropout)
        super().__init__(
            in_channels,
            check_count("hidden_channels", hidden_channels, 1),
            check_count("num_layers", num_layers, 1),
            out_channels,
            act=act,
            act_first=act_first,
            act_kwargs=act_kwargs,
            norm=norm,
            norm_kwargs=norm_kwargs,
            jk=check_choice("jk", jk, (None, "last", "cat", "max", "lstm")),
            **kwargs,
        )
        self.dropout, self.input_dropout = between, Dropout(input_dropout, "input_dropout")
        self.add_self_loops = add_self_loops
        #: The per-hyperedge inputs that the model reads. It refuses the others.
        self.uses: tuple[str, ...] = self.convs[0].uses

    @property
    def num_hops(self) -> int:
        """The node-to-node steps that an output depends on."""
        return sum(conv.num_hops for conv in self.convs)

    def forward(
        self,
        x: Tensor,
        hyperedge_index: Any,
        hyperedge_weight: Tensor | None = None,
        hyperedge_attr: Tensor | None = None,
        num_edges: int | None = None,
        incidence_weight: Tensor | None = None,
        *,
        hyperedge_group: Tensor | None = None,
        batch: Tensor | None = None,
        batch_size: int | None = None,
    ) -> Tensor:
        """The output for each node. The arguments are a layer's, and two more.

        ``hyperedge_attr`` has the width of ``x``, so it goes to the first layer alone. ``batch``
        and ``batch_size`` say which hypergraph each node is in, for norms that ask.
        """
        graph = Hypergraph.resolve(
            x, hyperedge_index, hyperedge_weight, hyperedge_attr, num_edges, incidence_weight,
            hyperedge_group,
        )  # fmt: skip
        reject_unused(self, graph)
        given, x = x, to_rows(x, self.convs[0].explain)
        if given.dim() == 3:  # Norms that work per hypergraph treat each copy as its own.
            if batch is None:
                batch, batch_size = x.new_zeros(given.size(1), dtype=torch.long), 1
            batch_size = int(batch.max()) + 1 if batch_size is None else batch_size
            offsets = batch_size * torch.arange(given.size(0), device=batch.device)
            batch, batch_size = (offsets[:, None] + batch).view(-1), batch_size * given.size(0)
        incidence, weight, attr, entry_weight, group = self.prepare(x, graph)
        x = self.input_dropout(sparsify(x))
        outputs = []
        for i, (conv, norm) in enumerate(zip(self.convs, self.norms, strict=True)):
            x = conv(x, incidence, weight, attr, None, entry_weight, hyperedge_group=group)
            attr = None
            if i == self.num_layers - 1 and self.jk_mode is None:
                break
            act = self.act
            if act is not None and self.act_first and not isinstance(norm, Identity):
                x, act = act(x), None
            x = norm(x, batch, batch_size) if self.supports_norm_batch else norm(x)
            x = activate(x, act, self.dropout)
            if hasattr(self, "jk"):
                outputs.append(x)
        x = self.jk(outputs) if hasattr(self, "jk") else x
        return from_rows(self.lin(x) if hasattr(self, "lin") else x, given)

    def prepare(self, x: Tensor, graph: Hypergraph) -> Hypergraph:
        """The hypergraph that every layer is given."""
        return add_self_loops(graph, x) if self.add_self_loops else graph

    def inference(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Not available: PyG's layer-wise inference samples an ordinary graph."""
        raise NotImplementedError("PyG's layer-wise inference samples graphs, not hypergraphs")
