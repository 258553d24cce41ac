"""The training loop."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from pyg_hyper.data import HyperData
from pyg_hyper.structure.checks import check_count


class Split(NamedTuple):
    """The node ids for training, validation and test."""

    train: Tensor
    val: Tensor
    test: Tensor


class Run(NamedTuple):
    """Accuracies at the first epoch with the best validation accuracy, and the median step time."""

    test_accuracy: float
    val_accuracy: float
    best_epoch: int
    step_seconds: float


def split_nodes(data: HyperData, seed: int) -> Split:
    """The split that ``data`` comes with, or else a random one of 50%, 25% and 25%."""
    if "train_mask" in data:
        return Split(*(data[f"{part}_mask"].nonzero().squeeze(1) for part in Split._fields))
    order = torch.randperm(data.num_nodes, generator=torch.Generator().manual_seed(seed))
    cuts = [data.num_nodes // 2, data.num_nodes // 2 + data.num_nodes // 4]
    return Split(*order.to(data.y.device).tensor_split(cuts))


def clock(device: torch.device) -> float:
    """The time in seconds, once ``device`` has finished its work."""
    if device.type != "cpu":
        torch.accelerator.synchronize(device)
    return time.perf_counter()


def train_step(
    predict: Callable[[], Tensor], optimizer: torch.optim.Optimizer, y: Tensor, nodes: Tensor
) -> None:
    """One step of cross-entropy training on ``nodes``."""
    optimizer.zero_grad()
    F.cross_entropy(predict().index_select(0, nodes), y[nodes]).backward()
    optimizer.step()


def fit(
    model: torch.nn.Module,
    data: HyperData,
    split: Split,
    *,
    epochs: int,
    lr: float,
    weight_decay: float = 0.0,
    on_epoch: Callable[[], object] = lambda: None,
) -> Run:
    """Train with Adam, and choose the epoch on the validation nodes."""
    optimizer = torch.optim.Adam(model.parameters(), lr=lr, weight_decay=weight_decay, fused=True)
    names = "hyperedge_weight", "incidence_weight"
    weights = {name: data[name] for name in names if name in data}

    def predict() -> Tensor:
        return model(data.x, data.hyperedge_index, **weights)

    best, seconds = (0.0, -1.0, 0), []
    for epoch in range(check_count("epochs", epochs, 1)):
        model.train()
        start = clock(data.x.device)
        train_step(predict, optimizer, data.y, split.train)
        seconds.append(clock(data.x.device) - start)
        model.eval()
        with torch.no_grad():
            right = (predict().argmax(1) == data.y).double()
        if (accuracy := right[split.val].mean().item()) > best[1]:
            best = right[split.test].mean().item(), accuracy, epoch + 1
        on_epoch()
    return Run(*best, statistics.median(seconds))
