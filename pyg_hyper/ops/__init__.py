"""Differentiable sparse operations, from which every layer is built."""

from pyg_hyper.ops.aggregation import aggregate, leave_one_out, softmax_aggregate

__all__ = ["aggregate", "leave_one_out", "softmax_aggregate"]
