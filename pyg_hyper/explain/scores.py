"""One importance per hyperedge."""

from typing import Any

from torch import Tensor
from torch_geometric.utils import scatter

from pyg_hyper.ops.reduce import REDUCTIONS
from pyg_hyper.structure import as_incidence
from pyg_hyper.structure.checks import check_choice, check_rows


def hyperedge_scores(
    edge_mask: Tensor, hyperedge_index: Any, num_edges: int | None = None, *, reduce: str = "mean"
) -> Tensor:
    """Reduce an explanation's ``edge_mask`` over the incidences of each hyperedge.

    Args:
        edge_mask: One value per incidence, in the order of the index.
        hyperedge_index: The index that was explained, or its ``Incidence``.
        num_edges: The number of hyperedges. An empty one scores 0.
        reduce: ``"mean"``, ``"sum"``, ``"max"`` or ``"min"``. Attributions such as Captum's are
            additive, so ``"sum"`` suits them.

    Example:
        >>> import torch
        >>> hyperedge_scores(torch.tensor([1.0, 0.5, 0.0]), torch.tensor([[0, 1, 1], [0, 0, 1]]))
        tensor([0.7500, 0.0000])
    """
    incidence = as_incidence(hyperedge_index, num_edges=num_edges)
    check_rows("edge_mask", edge_mask, incidence.num_incidences, "incidence", incidence.device)
    check_choice("reduce", reduce, REDUCTIONS)
    return scatter(edge_mask, incidence.hyperedge_index[1], 0, incidence.num_edges, reduce)
