"""HGNN+'s adaptive fusion of hyperedge groups."""

import torch
from torch import Tensor

from pyg_hyper.ops.coefficients import product
from pyg_hyper.structure import Hypergraph
from pyg_hyper.structure.checks import check_choice, check_count, check_range, working_dtype

#: Up to here a dense selection is used: indexing would add every gradient to the same few places.
_FEW_GROUPS = 16


class GroupFusion(torch.nn.Module):
    r"""One learned weight per group of hyperedges, :math:`w_e = \mathrm{sigmoid}(a_{k(e)})`.

    It starts at :math:`a = 0`, which equals coequal fusion. Only the ratios of weights matter.

    Args:
        num_groups: The number of groups.
    """

    def __init__(self, num_groups: int) -> None:
        super().__init__()
        self.logits = torch.nn.Parameter(torch.zeros(check_count("num_groups", num_groups, 1)))

    def reset_parameters(self) -> None:
        """Weigh all groups alike."""
        torch.nn.init.zeros_(self.logits)

    def forward(self, graph: Hypergraph) -> Hypergraph:
        """``graph`` with its groups turned into factors of the hyperedge weights."""
        check_groups(graph.hyperedge_group, self.logits.size(0))
        assert graph.hyperedge_group is not None
        weights = self.logits.to(working_dtype(self.logits.dtype)).sigmoid()
        if weights.size(0) <= _FEW_GROUPS:
            numbers = torch.arange(weights.size(0), device=weights.device)
            factors = torch.where(
                graph.hyperedge_group == numbers[:, None], weights[:, None], 0
            ).sum(0)
        else:
            factors = weights[graph.hyperedge_group]
        weight = product(graph.hyperedge_weight, factors)
        return graph._replace(hyperedge_weight=weight, hyperedge_group=None)

    def extra_repr(self) -> str:
        return str(self.logits.size(0))


def check_groups(group: Tensor | None, num_groups: int) -> None:
    """Require a vector of group numbers below ``num_groups``."""
    if group is None:
        raise ValueError(
            "Adaptive fusion needs 'hyperedge_group'; pyg_hyper.construct.combine sets it"
        )
    if group.dim() != 1 or group.dtype not in (torch.int64, torch.int32):
        raise TypeError(
            f"'hyperedge_group' must be an int64 or int32 vector (got {group.dtype} of shape "
            f"{list(group.shape)})"
        )
    check_range(group, num_groups, f"'hyperedge_group' must be from 0 to {num_groups - 1}")


def make_fusion(fusion: str, num_groups: int | None, extra: int = 0) -> GroupFusion | None:
    """The module that the ``fusion`` and ``num_groups`` options ask for, with ``extra`` groups."""
    check_choice("fusion", fusion, ("coequal", "adaptive"))
    if (fusion == "adaptive") != (num_groups is not None):
        raise ValueError("Give 'num_groups' together with fusion='adaptive', or neither")
    return (
        None
        if num_groups is None
        else GroupFusion(check_count("num_groups", num_groups, 1) + extra)
    )
