"""Sparse matrices as a pattern and its values."""

from typing import Any

import torch
from torch import Tensor
from torch_geometric.typing import SparseTensor

from pyg_hyper.structure.cache import sorted_index
from pyg_hyper.structure.incidence import Incidence


def is_sparse_matrix(value: Any) -> bool:
    """Whether ``value`` is a torch sparse tensor or a ``torch_sparse.SparseTensor``."""
    if isinstance(value, Tensor):
        return value.layout != torch.strided
    return isinstance(value, SparseTensor)


def matrix_entries(matrix: Any, name: str) -> tuple[Tensor, Tensor | None]:
    """The ``[2, nnz]`` positions of the stored entries and their values, which keep gradients."""
    if isinstance(matrix, SparseTensor):
        row, col, values = matrix.coo()
        index = torch.stack([row, col])
    elif matrix.dim() != 2 or matrix.dense_dim() != 0:
        raise ValueError(
            f"A sparse '{name}' must be a matrix with one number per entry "
            f"(got shape {list(matrix.shape)} with {matrix.dense_dim()} dense dimensions)"
        )
    else:
        coo = matrix.to_sparse_coo().coalesce()
        index, values = coo.indices(), coo.values()
    return index, values


def split_matrix(matrix: Any, name: str) -> tuple[Incidence, Tensor | None]:
    """The cached pattern of a matrix, with rows as nodes, and its values."""
    index, values = matrix_entries(matrix, name)
    return sorted_index(matrix, index).incidence(matrix.size(0), matrix.size(1)), values
