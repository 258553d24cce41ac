import os
from pathlib import Path

import pytest
import torch

import pyg_hyper
from pyg_hyper.ops.backends import forced_backend
from pyg_hyper.structure import csr

os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # Deterministic mode asks for it.


@pytest.fixture(autouse=True)
def _fresh():
    torch.manual_seed(0)
    pyg_hyper.clear_cache()


@pytest.fixture(params=["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"])
def device(request):
    """Runs a test with each device as torch's default."""
    if request.param == "cpu":
        yield torch.device("cpu")
        return
    with torch.device("cuda", 0) as cuda:
        yield cuda


@pytest.fixture(params=["kernels", "tiny"])
def route(request, device, monkeypatch):
    """Small inputs skip the kernels, so a test runs both ways."""
    if request.param == "kernels":
        monkeypatch.setattr(csr, "FEW", -1)
    elif device.type != "cpu" or forced_backend() == "triton":
        pytest.skip("only the torch back end on a CPU treats small inputs apart")


@pytest.fixture(scope="session")
def mirror():
    """A local copy of the published files. Tests never reach the internet."""
    folder = os.environ.get("PYG_HYPER_MIRROR", "")
    if not folder or not Path(folder).is_dir():
        pytest.skip("PYG_HYPER_MIRROR names no folder")
    return Path(folder).resolve()
