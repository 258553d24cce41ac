"""The structure under ``torch.compile`` and ``torch.export``.

Sorting depends on data and is cached, so it cannot be traced. Instead one custom op looks the
index up when the graph runs, and returns a token: a serial number in a CPU tensor. Every other
use of the structure is a custom op that takes the token. No cached tensor ever enters the graph,
where a compiler might reuse it as scratch space.
"""

import functools
import itertools
import weakref
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from pyg_hyper.structure.cache import sorted_index
from pyg_hyper.structure.incidence import Incidence, owner_of

_STRUCTURE = "Tensor token, SymInt nodes, SymInt edges, SymInt entries, Device device, bool dual"
_FIELDS = _STRUCTURE.count(",") + 1
# A replayed CUDA graph would skip the look-up, and use the structure of an earlier index.
_TAGS = (torch.Tag.cudagraph_unsafe,)

_serials = itertools.count()
_issued: "weakref.WeakValueDictionary[int, Incidence]" = weakref.WeakValueDictionary()


class TracedIncidence(Incidence):
    """Stands for an :class:`Incidence` in a traced graph. It knows its sizes and no more."""

    __slots__ = ("fields",)

    def __init__(self, *fields: Any) -> None:
        self.fields = fields
        _, self.num_nodes, self.num_edges, self.num_incidences, self.device, self.is_dual = fields

    def t(self) -> "TracedIncidence":
        token, nodes, edges, entries, device, dual = self.fields
        return TracedIncidence(token, edges, nodes, entries, device, not dual)

    @property
    def hyperedge_index(self) -> Tensor:
        return _index(self)

    @property
    def node_degree(self) -> Tensor:
        return _sizes(self.t())

    @property
    def edge_size(self) -> Tensor:
        return _sizes(self)

    def constants(self, key: Any, build: Callable[[], tuple[Tensor, ...]]) -> tuple[Tensor, ...]:
        return build()


def is_traced(incidence: Incidence) -> bool:
    """Whether the structure must be reached through custom ops."""
    return torch.compiler.is_compiling() or isinstance(incidence, TracedIncidence)


def trace_index(index: Tensor, num_nodes: int, num_edges: int) -> TracedIncidence:
    """The stand-in for a raw index. Its ids are checked when the graph runs."""
    token = _look_up(index, num_nodes, num_edges)
    return TracedIncidence(token, num_nodes, num_edges, index.size(1), index.device, False)


def trace(incidence: Incidence) -> TracedIncidence:
    """The stand-in for ``incidence``."""
    if isinstance(incidence, TracedIncidence):
        return incidence
    if incidence.is_dual:
        return trace_index(incidence.pairs, incidence.num_edges, incidence.num_nodes).t()
    return trace_index(incidence.pairs, incidence.num_nodes, incidence.num_edges)


def _token(incidence: Incidence) -> Tensor:
    token = torch.tensor([serial := next(_serials)], device="cpu")
    _issued[serial] = incidence
    # The token keeps the structure alive, for the backward pass.
    weakref.finalize(token.untyped_storage(), id, incidence).atexit = False
    return token


def _fake_token(*_: Any) -> Tensor:
    return torch.empty(1, dtype=torch.long, device="cpu")


@torch.library.custom_op("pyg_hyper::look_up", mutates_args=(), tags=_TAGS)
def _look_up(index: Tensor, num_nodes: int, num_edges: int) -> Tensor:
    known = owner_of(index, num_nodes, num_edges)
    return _token(known or sorted_index(index, index).incidence(num_nodes, num_edges))


_look_up.register_fake(_fake_token)


def traceable(
    name: str, arguments: str, fake: Callable[..., Any], returns: str = "Tensor", rule: Any = None
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make ``function(*arguments, incidence)`` a custom op wherever it is traced.

    Args:
        name: The op's name.
        arguments: The schema of the arguments before the structure.
        fake: Gives empty results of the right shapes, from the function's arguments.
        returns: The schema of the results, which must be new, contiguous tensors.
        rule: An ``autograd.Function`` with the op's gradient. The op then runs its ``forward``.
    """

    def with_structure(args: tuple[Any, ...]) -> tuple[Any, ...]:
        return *args[:-_FIELDS], TracedIncidence(*args[-_FIELDS:])

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*args: Any) -> Any:
            incidence = _issued[int(args[-_FIELDS])]
            kernel = function if rule is None else rule.forward
            return kernel(*args[:-_FIELDS], incidence.t() if args[-1] else incidence)

        schema = f"({arguments}{', ' * bool(arguments)}{_STRUCTURE}) -> {returns}"
        op = torch.library.custom_op(
            f"pyg_hyper::{name}", run, mutates_args=(), schema=schema, tags=_TAGS
        )
        op.register_fake(lambda *args: fake(*with_structure(args)))
        if rule is not None:
            op.register_autograd(
                lambda ctx, grad: (*rule.backward(ctx, grad), *[None] * (_FIELDS - 1)),
                setup_context=lambda ctx, inputs, output: rule.setup_context(
                    ctx, with_structure(inputs), output
                ),
            )

        @functools.wraps(function)
        def call(*args: Any) -> Any:
            if is_traced(args[-1]):
                return op(*args[:-1], *trace(args[-1]).fields)
            return function(*args)

        return call

    return decorate


def derivation(
    name: str, arguments: str, sizes: Callable[..., tuple[int, int, int]]
) -> Callable[[Callable[..., Incidence]], Callable[..., Incidence]]:
    """Like ``traceable``, for a function that gives a structure of the ``sizes`` it is told."""

    def decorate(function: Callable[..., Incidence]) -> Callable[..., Incidence]:
        derive = traceable(name, arguments, _fake_token)(lambda *args: _token(function(*args)))

        @functools.wraps(function)
        def call(*args: Any) -> Incidence:
            if is_traced(args[-1]):
                return TracedIncidence(derive(*args), *sizes(*args), args[-1].device, False)
            return function(*args)

        return call

    return decorate


def _longs(incidence: Incidence, *shape: int) -> Tensor:
    return torch.empty(shape, dtype=torch.long, device=incidence.device)


@traceable("index", "", lambda incidence: _longs(incidence, 2, incidence.num_incidences))
def _index(incidence: Incidence) -> Tensor:
    return incidence.hyperedge_index


@traceable("sizes", "", lambda incidence: _longs(incidence, incidence.num_edges))
def _sizes(incidence: Incidence) -> Tensor:
    return incidence.edge_size
