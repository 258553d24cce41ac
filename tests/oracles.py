"""Inputs, and dense formulas that share no code with the package."""

import json
from pathlib import Path

import torch
import torch.nn.functional as F

ROOT = Path(__file__).parent.parent


def index_of(*hyperedges):
    pairs = [(node, edge) for edge, members in enumerate(hyperedges) for node in members]
    return torch.tensor(pairs, dtype=torch.long).view(-1, 2).T.contiguous()


def column(*values):
    return torch.tensor(values, dtype=torch.float64)[:, None]


def random_index(nodes, edges, entries):
    """In no order, with repeated pairs. The last node and hyperedge occur in none."""
    return torch.stack([torch.randint(nodes - 1, (entries,)), torch.randint(edges - 1, (entries,))])


def randn(*shape):
    return torch.randn(*shape, dtype=torch.float64)


def weights(count, zeros=True):
    values = torch.rand(count, dtype=torch.float64) + 0.2
    return values * (torch.rand(count) > 0.25) if zeros else values


def reference(name):
    return json.loads((ROOT / "tests" / "reference" / f"{name}.json").read_text())


def close(actual, expected, tolerance=1e-10):
    expected = torch.as_tensor(expected, dtype=actual.dtype, device=actual.device)
    torch.testing.assert_close(actual, expected, rtol=tolerance, atol=tolerance)


def close_with_gradients(actual, expected, inputs, tolerance=1e-10):
    close(actual, expected, tolerance)
    probe = torch.randn_like(actual)
    ours, theirs = (torch.autograd.grad(y, inputs, probe) for y in (actual, expected))
    for first, second in zip(ours, theirs, strict=True):
        close(first, second, tolerance)


def matrix(index, nodes, edges, values=None):
    values = torch.ones(index.size(1), dtype=torch.float64) if values is None else values
    return values.new_zeros(nodes, edges).index_put(tuple(index), values, accumulate=True)


def power(degree, exponent):
    return torch.where(degree > 0, degree, 1) ** exponent * (degree > 0)


def operator(h, w=None, symmetric=False, degrees_of=None):
    """G if symmetric, and R otherwise."""
    w = h.new_ones(h.size(1)) if w is None else w
    plain = h if degrees_of is None else degrees_of
    middle, degree = h @ torch.diag(w * power(plain.sum(0), -1)) @ h.T, plain @ w
    left, right = (-0.5, -0.5) if symmetric else (-1, 0)
    return torch.diag(power(degree, left)) @ middle @ torch.diag(power(degree, right))


def counted_softmax(score, counts, dim):
    terms = counts * score.exp()
    return terms * power(terms.sum(dim, keepdim=True), -1)


def hcha(conv, x, h, w=None, attr=None):
    w = h.new_ones(h.size(1)) if w is None else w
    attr = power(h.sum(0), -1)[:, None] * (h.T @ x) if attr is None else attr
    heads = []
    for theta, att in zip(conv.lin.weight.chunk(conv.heads), conv.att[0], strict=True):
        for_node, for_edge = att.chunk(2)
        score = (x @ theta.T @ for_node)[:, None] + attr @ theta.T @ for_edge
        dim = 1 if conv.attention_mode == "edge" else 0
        alpha = counted_softmax(F.leaky_relu(score, conv.negative_slope), h * (w > 0), dim)
        degrees_of = None if conv.recompute_degrees else h
        heads.append(operator(alpha, w, conv.symmetric, degrees_of) @ x @ theta.T)
    return (torch.cat(heads, 1) if conv.concat else sum(heads) / conv.heads) + conv.bias


def _norm(module, x):
    return F.layer_norm(x, x.shape[1:], module.weight, module.bias)


def _affine(module, x):
    return x @ module.weight.T + module.bias


def deep_sets(half, x, h):
    def mlp(part, x):
        x = _affine(part.lins[0], _norm(part.norms[0], x)).relu()
        return _affine(part.lins[1], _norm(part.norms[1], x)).relu()

    return mlp(half.decoder, h.T @ mlp(half.encoder, x))


def attention_pooling(half, x, h):
    keys, values = (_affine(lin, x).chunk(half.seed.size(1), 1) for lin in (half.key, half.value))
    heads = [
        seed + counted_softmax(F.leaky_relu(key @ seed, 0.2)[:, None], h, 0).T @ value
        for seed, key, value in zip(half.seed[0], keys, values, strict=True)
    ]
    y, (first, second) = _norm(half.norm0, torch.cat(heads, 1)), half.feed_forward.lins
    return _norm(half.norm1, y + _affine(second, _affine(first, y).relu()).relu())
