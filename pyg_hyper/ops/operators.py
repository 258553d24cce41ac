"""Linear propagations, each as two sparse products and a diagonal. None forms an N x N matrix."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor

from pyg_hyper.ops.coefficients import divisor, mean_coefficients, product, symmetric_scales
from pyg_hyper.ops.primitives import align, lift, segment_sum, spmm
from pyg_hyper.structure import Hypergraph, Incidence
from pyg_hyper.structure.checks import as_dense, check_range, working_dtype
from pyg_hyper.structure.csr import lasting
from pyg_hyper.structure.derived import by_pair
from pyg_hyper.structure.outside import DEGREE, REACH, SHARED, beyond
from pyg_hyper.structure.traced import is_traced

T = TypeVar("T")


class Operator(NamedTuple):
    """Per-incidence weights of the two stages, and a factor on each node's own features."""

    to_edges: Tensor | None
    to_nodes: Tensor | None
    #: ``[N]``, ``[N, heads]`` or a scalar tensor.
    diagonal: Any = None
    #: What comes back to a node through each incidence, if the diagonal takes that off again.
    echo: Tensor | None = None

    def __call__(self, x: Tensor, incidence: Incidence) -> Tensor:
        """The propagation of ``x``."""
        wide = self.widen(x)
        out = spmm(spmm(wide, self.to_edges, incidence), self.to_nodes, incidence.t())
        return self.add_diagonal(out, wide, inplace=True).to(x.dtype)

    def widen(self, x: Tensor) -> Tensor:
        """``x`` in a type that can bear the subtraction of an echo."""
        return x if self.echo is None else x.to(working_dtype(x.dtype))

    def add_diagonal(self, out: Tensor, x: Tensor, inplace: bool) -> Tensor:
        """Add the nodes' own features to the result of the two stages."""
        if self.diagonal is None:
            return out
        diagonal = align(self.diagonal.to(out.dtype), x)
        return out.addcmul_(diagonal, x) if inplace else out.addcmul(diagonal, x)


def compact_sum(operators: list[Any], incidence: Incidence) -> Callable[[Tensor], Tensor]:
    """The sum of constant operators as one, without their weights of 0. It pays if it is reused.

    Only the first may have a diagonal.
    """
    index = incidence.hyperedge_index
    stages: list[Any] = []
    shifts = (index.new_tensor([[0], [k * incidence.num_edges]]) for k in range(len(operators)))
    index = torch.cat([index + shift for shift in shifts], 1)
    for stage in range(2):
        weight = torch.cat([operator[stage] for operator in operators])
        kept = weight.nonzero().squeeze(1)
        part = Incidence.trusted(
            index[:, kept], incidence.num_nodes, len(operators) * incidence.num_edges
        )
        stages.append((*part.constants("weight", partial(lambda w: (w,), weight[kept])), part))
    (to_edges, first), (to_nodes, second) = stages

    def propagate(x: Tensor) -> Tensor:
        wide = operators[0].widen(x)
        out = spmm(spmm(wide, to_edges, first), to_nodes, second.t())
        return operators[0].add_diagonal(out, wide, inplace=True).to(x.dtype)

    return propagate


def remembered(
    graph: Hypergraph, key: Hashable, build: Callable[[], tuple[Any, ...]]
) -> tuple[Any, ...]:
    """The tensors that ``build`` gives. Without weights they are computed once."""
    if graph.hyperedge_weight is None and graph.incidence_weight is None:
        return graph.incidence.constants(key, build)
    return build()


def while_equal(graph: Hypergraph, key: Hashable, x: Tensor, build: Callable[[], T]) -> T:
    """Like ``remembered``, for what depends on ``x`` too. The latest result is kept."""
    traced = is_traced(graph.incidence) or torch._C._are_functorch_transforms_active()
    weighted = graph.hyperedge_weight is not None or graph.incidence_weight is not None
    # On an accelerator, comparing would make the host wait.
    if traced or weighted or x.requires_grad or not x.is_cpu:
        return build()
    kept: list[Any] = graph.incidence.by_edge.memo((key, x.dtype), list)
    if not kept or not torch.equal(kept[0], x):
        kept[:] = lasting(lambda: [x.clone(), build()])
    return kept[1]


def counts(graph: Hypergraph, dtype: torch.dtype) -> Tensor:
    """The incidence weights, or ones, in the working type for ``dtype``."""
    incidence, given = graph.incidence, graph.incidence_weight
    if given is not None:
        return given
    return torch.ones(incidence.num_incidences, dtype=working_dtype(dtype), device=incidence.device)


def pair_totals(graph: Hypergraph, dtype: torch.dtype) -> Tensor:
    """For each incidence its entry of H, which adds up the listings of a repeated pair."""

    def build() -> tuple[Tensor]:
        pairs = by_pair(graph.incidence)
        return (lift(segment_sum(counts(graph, dtype), pairs), pairs),)

    return remembered(graph, ("pair totals", working_dtype(dtype)), build)[0]


def degree_terms(kind: int, graph: Hypergraph, dtype: torch.dtype) -> Tensor:
    """What each incidence adds to a degree of this ``kind``; see ``structure.outside``."""
    incidence, terms = graph.incidence, counts(graph, dtype)
    factor = graph.hyperedge_weight
    if kind != DEGREE:
        size = segment_sum(terms, incidence)
        factor = product(factor, size if kind == REACH else (size > 1).to(size.dtype))
    return terms if factor is None else terms * lift(factor, incidence)


def degrees(kind: int, graph: Hypergraph, dtype: torch.dtype) -> tuple[Tensor, Tensor | None]:
    """A degree of each node, and the rest of it if the hypergraph may be a sample."""
    local = segment_sum(degree_terms(kind, graph, dtype), graph.incidence.t())
    rest = beyond(kind, graph.hyperedge_weight, graph.incidence_weight, graph.incidence)
    return local, None if rest is None else rest.to(local.dtype)


def whole_degree(graph: Hypergraph, dtype: torch.dtype) -> Tensor:
    """The degree of each node, in the whole hypergraph if this is a sample."""
    local, rest = degrees(DEGREE, graph, dtype)
    return local if rest is None else local + rest


def power(base: Tensor, exponent: float) -> Tensor:
    """``base ** exponent``, but 0 for a base of 0, with finite gradients."""
    return torch.where(base > 0, base, 1) ** exponent * (base > 0)


def check_copies(graph: Hypergraph) -> None:
    """Require incidence weights of which one copy can be left out."""
    if (copies := graph.incidence_weight) is not None:
        message = "'incidence_weight' must be 0 or at least 1, as one copy is left out"
        check_range(torch.where(copies > 0, copies - 1, 0), torch.inf, message)


def others(graph: Hypergraph, normalization: str, dtype: torch.dtype) -> Operator:
    """The adjacency A that averages the *other* members of each hyperedge; on a graph, its own.

    With D its row sums, this is A for "sum", D^-1 A for "mean", D^-1/2 A D^-1/2 for "symmetric",
    and the same with A + I in place of A for "gcn".
    """
    incidence, dual, dtype = graph.incidence, graph.incidence.t(), working_dtype(dtype)
    check_copies(graph)

    def build() -> tuple[Tensor, ...]:
        to_edges = counts(graph, dtype)
        share = divisor(segment_sum(to_edges, incidence) - 1).reciprocal()
        to_nodes = to_edges * lift(product(graph.hyperedge_weight, share), incidence)
        echo, own = to_nodes, None
        if normalization == "mean":
            echo = to_nodes = to_nodes / lift(divisor(degrees(SHARED, graph, dtype)[0]), dual)
        elif normalization != "sum":
            loop = int(normalization == "gcn")
            source, target = symmetric_scales(*degrees(SHARED, graph, dtype), loop)
            own, source = source * source if loop else None, lift(source, dual)
            to_edges, to_nodes = to_edges * source, to_nodes * lift(target, dual)
            echo = to_nodes * source
        diagonal = -segment_sum(echo, dual)
        return to_edges, to_nodes, diagonal if own is None else diagonal + own, echo

    return Operator(*remembered(graph, ("others", normalization, dtype), build))


def with_identity(graph: Hypergraph, by_size: bool, dtype: torch.dtype) -> Operator:
    """D^-1/2 B D^-1/2 with D the row sums of B: H De^-1 H^T + I if ``by_size``, else H H^T + I."""
    incidence, dual, dtype = graph.incidence, graph.incidence.t(), working_dtype(dtype)

    def build() -> tuple[Tensor, ...]:
        members = counts(graph, dtype)
        source, target = symmetric_scales(*degrees(DEGREE if by_size else REACH, graph, dtype), 1)
        to_edges = mean_coefficients(incidence, members, dtype) if by_size else members
        return to_edges * lift(source, dual), members * lift(target, dual), source * source

    return Operator(*remembered(graph, ("with identity", by_size, dtype), build))


def uni_gcn(graph: Hypergraph, dtype: torch.dtype) -> Operator:
    """Member means, scaled by their mean degree and the receiver's degree, both to the -1/2."""
    incidence, dual, dtype = graph.incidence, graph.incidence.t(), working_dtype(dtype)

    def build() -> tuple[Tensor, ...]:
        mean = mean_coefficients(incidence, counts(graph, dtype), dtype)
        typical = segment_sum(mean * lift(whole_degree(graph, dtype), dual), incidence)
        target = lift(symmetric_scales(*degrees(DEGREE, graph, dtype))[1], dual)
        return mean, counts(graph, dtype) * target * lift(divisor(typical).rsqrt(), incidence)

    return Operator(*remembered(graph, ("UniGCN", dtype), build))


def diffuse(x: Tensor, graph: Hypergraph, num_steps: int, alpha: float) -> Tensor:
    """TF-HNN's features: ``Z = (1 - alpha) S Z + alpha X`` repeated, from ``Z = X``."""
    operator = with_identity(graph, True, x.dtype)
    out = x = as_dense(x)
    for _ in range(num_steps):
        out = torch.lerp(operator(out, graph.incidence), x, alpha)
    return out
