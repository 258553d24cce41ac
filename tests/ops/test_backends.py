"""The choice of back end, and the Triton kernels against the torch ones.

The kernels run on CUDA, or anywhere under TRITON_INTERPRET=1.
"""

import os

import pytest
import torch
from oracles import close, index_of

from pyg_hyper import Incidence
from pyg_hyper.ops import aggregate
from pyg_hyper.ops.backends import backend_for, torch_backend, triton_plan


@pytest.fixture
def triton(device, monkeypatch):
    pytest.importorskip("triton")
    if device.type != "cuda" and os.environ.get("TRITON_INTERPRET") != "1":
        pytest.skip("needs CUDA or TRITON_INTERPRET=1")
    from pyg_hyper.ops.backends import triton_backend

    monkeypatch.setattr(triton_backend, "THREADS", 128)  # The tiles of a GPU, also if interpreted.
    return triton_backend


def skewed(nodes=40, edges=13, entries=150):
    """Empty, short and long rows in both directions."""
    return Incidence(
        (torch.rand(2, entries) ** 4 * torch.tensor([[nodes - 1], [edges - 1]])).long(),
        nodes,
        edges,
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize(("heads", "width"), [(1, 1), (3, 5), (1, 36), (2, 64), (1, 131)])
def test_kernels_equal_torch(triton, monkeypatch, dtype, heads, width):
    monkeypatch.setattr(triton_plan, "MAX_RUN", 6)  # Three levels.
    incidence = skewed()
    csr, values = incidence.by_edge, torch.rand(150, heads) * (torch.rand(150, heads) > 0.2)
    x = torch.randn(80, heads, width).to(dtype)[::2]
    y = torch.randn(13, heads, width + 1).to(dtype)[:, :, 1:]
    scores, flat = 40 * torch.randn(150, heads) + values.log(), x[:, 0]

    def extremes(backend):
        column, entry = backend.arg_extreme(flat, values[:, 0], False, csr)
        alive = (backend.segment_sum(values[:, :1], csr) > 0).to(dtype)
        return torch.cat(
            [entry * alive.int(), backend.unpick(y[:, 0] * alive, column, entry, incidence.by_node)]
        )

    for run in (
        lambda backend: backend.spmm(x, values, csr),
        lambda backend: backend.spmm(y, None, incidence.by_node),
        lambda backend: backend.sddmm(x, y, heads, csr),
        lambda backend: backend.softmax(scores, csr),
        lambda backend: backend.softmax_spmm(x, scores, csr),
        extremes,
    ):
        close(run(triton), run(torch_backend), max(2e-5, torch.finfo(dtype).eps))


@pytest.mark.parametrize("reduce", ["sum", "max"])
def test_offsets_past_two_to_the_31(triton, monkeypatch, reduce):
    monkeypatch.setenv("PYG_HYPER_BACKEND", "triton")
    # Only the rows that are written take up memory on a CPU.
    x = torch.empty(5, 2**30, dtype=torch.float16)[:, :8]
    x.copy_(torch.arange(40).view(5, 8))
    assert triton._matrix(x, 1).data_ptr() == x.data_ptr()
    expected = torch.stack([x[0] + x[4] if reduce == "sum" else x[4], x[3]])
    assert torch.equal(aggregate(x, index_of([0, 4], [3]), reduce), expected)


def test_plan_covers_each_entry_once():
    csr = skewed(entries=30_000).by_edge
    launches, num_parts, *_ = triton_plan.plan(csr)
    assert len(launches) == 3
    first, merges = launches[0], torch.cat(launches[1:], 1)
    for runs, count in ((first, 30_000), (merges, num_parts)):
        covered = [j for start, length, _ in runs.T.tolist() for j in range(start, start + length)]
        assert sorted(covered) == list(range(count))
    assert sorted(torch.cat(launches, 1)[2].tolist()) == list(range(13 + num_parts))
    assert all(runs[1].diff().le(0).all() for runs in launches if runs.size(1) > 1)


def test_choice_of_back_end(device, monkeypatch):
    csr, x = skewed().by_edge, torch.ones(40, 2)
    monkeypatch.delenv("PYG_HYPER_BACKEND", raising=False)
    assert (backend_for(x, csr) is torch_backend) == (device.type == "cpu")
    assert backend_for(x.double(), csr) is torch_backend
    monkeypatch.setenv("PYG_HYPER_BACKEND", "Torch")
    assert backend_for(x, csr) is torch_backend
    monkeypatch.setenv("PYG_HYPER_BACKEND", "cuda")
    with pytest.raises(ValueError, match="PYG_HYPER_BACKEND"):
        backend_for(x, csr)


def test_forcing_triton_on_a_cpu(monkeypatch):
    pytest.importorskip("triton")
    monkeypatch.setenv("PYG_HYPER_BACKEND", "triton")
    csr, x = skewed().by_edge, torch.ones(40, 2)
    if os.environ.get("TRITON_INTERPRET") == "1":
        assert backend_for(x, csr).__name__.endswith("triton_backend")
    else:
        with pytest.raises(RuntimeError, match="TRITON_INTERPRET=1"):
            backend_for(x, csr)
