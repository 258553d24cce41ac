"""Hyperedges from shared attribute values."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pyg_hyper.data import HyperData


def attribute(values: Tensor | np.ndarray | Sequence[Hashable]) -> HyperData:
    """One hyperedge for each value of an attribute, holding the nodes that have it.

    ``hyperedge_ids`` lists the values, in order of first appearance. None and NaN mean that the
    value is missing, and join nothing.

    Args:
        values: One value per node. In a tensor or array ``[N, A]`` each column is an attribute of
            its own, and the ids are ``(column, value)``.

    Example:
        >>> data = attribute(["red", "blue", None, "red"])
        >>> data.hyperedge_ids, data.hyperedges()
        (['red', 'blue'], [[0, 3], [1]])
    """
    dims = getattr(values, "ndim", 1)
    if dims not in (1, 2) or isinstance(values, str):
        raise ValueError("'values' must have one value per node, or one row of values per node")
    table: Any = values.tolist() if isinstance(values, Tensor | np.ndarray) else list(values)
    ids: dict[Any, int] = {}
    nodes, edges = [], []
    for column, cells in enumerate(zip(*table, strict=True) if dims == 2 else [table]):
        for node, value in enumerate(cells):
            if not isinstance(value, Hashable) or isinstance(value, Tensor):
                raise TypeError(f"'values' must hold numbers or text (node {node} has {value!r})")
            if value is not None and value == value:
                nodes.append(node)
                edges.append(ids.setdefault((column, value) if dims == 2 else value, len(ids)))
    index = torch.as_tensor(np.array([nodes, edges], dtype=np.int64))
    return HyperData(
        hyperedge_index=index.to(values.device) if isinstance(values, Tensor) else index,
        num_nodes=len(table),
        num_edges=len(ids),
        hyperedge_ids=list(ids),
    )
