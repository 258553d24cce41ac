"""How labels predict each other, as a matrix for C-GCN and P-GCN. Use *training* labels only."""

import torch
from torch import Tensor

from pyg_hyper.structure.checks import check_choice, check_count, check_probability, check_tensor

#: The most samples x sets that are compared for one label.
_MAX_CELLS = 2**28


def label_graph(
    train_y: Tensor, *, threshold: float = 0.4, p: float = 0.2, form: str = "row"
) -> Tensor:
    """The ``[C, C]`` adjacency in which label i hears j if Pr(j | i) reaches ``threshold``.

    Args:
        train_y: Zeros and ones ``[samples, C]``.
        threshold: Above 0.
        p: The share that a label takes from its neighbours; it keeps ``1 - p``.
        form: "row" as above, or "ml-gcn" for the matrix of the conference version's code, in which
            j hears i and both sides are normalised.

    Example:
        >>> label_graph(torch.tensor([[1, 1], [1, 0], [1, 0]]))
        tensor([[0.8000, 0.0000],
                [0.2000, 0.8000]])
    """
    check_choice("form", form, ("row", "ml-gcn"))
    matrix = label_hypergraph(train_y, threshold=threshold, p=p, max_size=2)
    if form == "row":
        return matrix
    if p == 1:
        raise ValueError("'p' must be below 1 for form='ml-gcn'")
    hears = (matrix > 0).fill_diagonal_(False)
    matrix = (p / (1 - p) * hears / (hears.sum(0) + 1e-6)).fill_diagonal_(1)
    scale = matrix.sum(1).rsqrt()
    return scale[:, None] * matrix.T * scale


def label_hypergraph(
    train_y: Tensor, *, threshold: float = 0.4, p: float = 0.2, max_size: int = 3
) -> Tensor:
    """Like :func:`label_graph`, with sets of up to ``max_size`` labels as hyperedges.

    Label i listens to each set that holds it and occurs in at least ``threshold`` of its samples,
    and takes the mean, over those sets, of their other labels. This re-weights the neighbours in
    :func:`label_graph` and adds none. The definition is ours.
    """
    check_tensor("train_y", train_y)
    if train_y.dim() != 2 or not ((train_y == 0) | (train_y == 1)).all():
        raise ValueError(
            "'train_y' must be a matrix of zeros and ones, one row per training sample"
        )
    if not 0 < threshold <= 1:
        raise ValueError(f"'threshold' must be above 0 and at most 1 (got {threshold})")
    y, depth = train_y.bool(), check_count("max_size", max_size, 2) - 1
    matrix = torch.zeros(y.size(1), y.size(1), device=y.device)
    for label in range(y.size(1)):
        rows = y[y[:, label]]
        rows[:, label] = False
        near = (rows.sum(0).double() / len(rows) >= threshold).nonzero().squeeze(1)
        matrix[label, near] = _shares(rows[:, near], threshold, depth)
    return (check_probability("p", p) * matrix).fill_diagonal_(1 - p)


def _shares(rows: Tensor, threshold: float, depth: int) -> Tensor:
    """Each column's mean share in the frequent sets of up to ``depth`` columns."""
    columns = torch.arange(rows.size(1), device=rows.device)
    sets, occurs = columns[:, None], rows
    total = torch.ones(len(columns), device=rows.device)
    for size in range(2, depth + 1):
        frequent = (occurs.T.float() @ rows.float()).double() / len(rows) >= threshold
        parent, added = (frequent & (columns > sets[:, -1:])).nonzero().T
        if len(parent) * max(rows.shape) > _MAX_CELLS:
            raise ValueError("There are too many label sets; lower 'max_size' or raise 'threshold'")
        if not len(parent):
            break
        sets = torch.cat([sets[parent], added[:, None]], 1)
        occurs = occurs[:, parent] & rows[:, added]
        total += sets.flatten().bincount(minlength=len(columns)) / size
    return total / total.sum()
