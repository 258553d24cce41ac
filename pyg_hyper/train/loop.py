"""The training loop."""

import copy
import math
import statistics
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
import torch.distributed as dist
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel
from tqdm import tqdm

from pyg_hyper.loader.inference import device_of, evaluating
from pyg_hyper.structure.checks import check_choice, check_count
from pyg_hyper.train.devices import clock
from pyg_hyper.train.splits import Split
from pyg_hyper.train.tasks import Task


class Result(NamedTuple):
    """The outcome of :func:`fit`."""

    #: The loss and the metrics at the best epoch. ``test`` is empty if that part is.
    val: dict[str, float]
    test: dict[str, float]
    #: Counted from 1.
    best_epoch: int
    #: The training loss, and the validation loss and first metric, for each epoch.
    history: dict[str, list[float]]
    #: The median time of an epoch's training steps.
    epoch_seconds: float


def fit(
    model: torch.nn.Module,
    task: Task,
    *,
    epochs: int = 200,
    lr: float = 0.01,
    weight_decay: float = 0.0,
    patience: int | None = None,
    seed: int = 0,
    progress: bool = True,
    on_best: Callable[[int], object] | None = None,
    optimizer: Callable[..., torch.optim.Optimizer] | None = None,
) -> Result:
    """Train ``model`` where its parameters are, and leave it at its best epoch, in evaluation mode.

    That epoch has the best first metric on the validation part, and among equals the lowest loss.
    The test part is looked at once, at the end.

    Once ``torch.distributed`` is initialised, each process takes a share of every batch, so that
    the gradients are those of one process on the whole batch. All must make the same call.

    Args:
        model: The model.
        task: The data, the split and the objective.
        epochs: The most passes over the training part.
        lr: The learning rate.
        weight_decay: The L2 penalty.
        patience: Stop after so many epochs without a better one. (default: never)
        seed: Fixes shuffling, sampling and dropout. The parameters' start is the model's own.
        progress: Whether to show a progress bar, on a terminal.
        on_best: Called with the epoch whenever it is the best so far, in the first process.
        optimizer: A class of ``torch.optim``, or a function like one. (default: Adam)
    """
    check_count("epochs", epochs, 1)
    patience = epochs if patience is None else check_count("patience", patience, 1)
    if not (len(task.split.train) and len(task.split.val)):
        raise ValueError("The split needs examples for both training and validation")
    rank, world = _place()
    device, sign = device_of(model), 1 if task.objective.higher_is_better else -1
    with torch.random.fork_rng([] if device.type == "cpu" else [device], device_type=device.type):
        torch.manual_seed(seed + rank)
        if any(map(torch.nn.parameter.is_lazy, model.parameters())):
            _outputs(model, task, "val", [task.split.val[:1]])
        trained = DistributedDataParallel(model) if world > 1 else model
        settings: dict[str, Any] = {"lr": lr, "weight_decay": weight_decay}
        settings |= {"fused": True} if optimizer is None else {}
        stepper = (optimizer or torch.optim.Adam)(model.parameters(), **settings)
        order = torch.Generator().manual_seed(seed)  # The same in every process.
        history: dict[str, list[float]] = {}
        best, best_epoch, state, seconds = (-math.inf, 0.0), 0, {}, []
        hidden = None if progress and rank == 0 else True
        with tqdm(range(1, epochs + 1), unit="epoch", leave=False, disable=hidden) as bar:
            for epoch in bar:
                start = clock(device)
                loss = _train_epoch(model, trained, task, stepper, order)
                seconds.append(clock(device) - start)
                if not math.isfinite(loss):
                    raise FloatingPointError(
                        f"The loss is {loss} in epoch {epoch}; check the features, or lower 'lr'"
                    )
                scores = _scores(model, task, "val", first_only=True)
                row = {"train loss": loss} | {f"val {name}": v for name, v in scores.items()}
                for name, value in row.items():
                    history.setdefault(name, []).append(value)
                bar.set_postfix(row, refresh=False)
                val_loss, metric = scores.values()
                if (quality := (sign * metric, -val_loss)) > best:
                    best, best_epoch, state = quality, epoch, copy.deepcopy(model.state_dict())
                    if on_best is not None and rank == 0:
                        on_best(epoch)
                elif epoch - best_epoch >= patience:
                    break
        model.load_state_dict(state)
        val, test = (evaluate(model.eval(), task, part) for part in ("val", "test"))
    return Result(val, test, best_epoch, history, statistics.median(seconds))


def evaluate(model: torch.nn.Module, task: Task, part: str = "test") -> dict[str, float]:
    """The loss and all metrics on ``part``: "train", "val" or "test". Empty if that is."""
    return _scores(model, task, check_choice("part", part, Split._fields), first_only=False)


def _place() -> tuple[int, int]:
    """This process's rank, and the number of processes."""
    running = dist.is_available() and dist.is_initialized()
    return (dist.get_rank(), dist.get_world_size()) if running else (0, 1)


def _run(model: Any, called: Any, task: Task, part: str, groups: list[Tensor]) -> Iterator[Any]:
    for args, kwargs, rows, target in task.steps(model, groups, part):
        out = called(*args, **kwargs)
        yield out.index_select(0, rows) if isinstance(rows, Tensor) else out[rows], target


def _train_epoch(
    model: torch.nn.Module, called: Any, task: Task, optimizer: Any, order: torch.Generator
) -> float:
    (rank, world), ids = _place(), task.split.train
    if task.batch_size is not None:
        ids = ids[torch.randperm(len(ids), generator=order, device="cpu")]
    batches = ids.split(task.batch_size or len(ids))
    shares = [batch[rank::world] for batch in batches]
    # A process without a share still takes the step, with a weight of 0, so that none waits.
    groups = [
        share if len(share) else batch[:1] for share, batch in zip(shares, batches, strict=True)
    ]
    total = torch.zeros((), device=device_of(model))
    model.train()
    for share, batch, result in zip(
        shares, batches, _run(model, called, task, "train", groups), strict=True
    ):
        loss = task.objective.loss(*result) * len(share)
        optimizer.zero_grad()
        (loss * (world / len(batch))).backward()
        optimizer.step()
        total += loss.detach()
    if world > 1:
        dist.all_reduce(total)
    return float(total) / len(ids)


def _outputs(model: torch.nn.Module, task: Task, part: str, groups: list[Tensor]) -> list[Any]:
    with evaluating(model):
        return [(out.float().cpu(), y.cpu()) for out, y in _run(model, model, task, part, groups)]


def _scores(model: torch.nn.Module, task: Task, part: str, first_only: bool) -> dict[str, float]:
    (rank, world), ids = _place(), getattr(task.split, part)
    if not len(ids):
        return {}
    share = ids[rank::world]
    results = _outputs(model, task, part, [*share.split(task.batch_size or len(ids))][: len(share)])
    if world > 1:
        gathered: list[Any] = [None] * world
        dist.all_gather_object(gathered, results)
        results = [result for own in gathered for result in own]
    output, target = map(torch.cat, zip(*results, strict=True))
    return task.objective.scores(output, target, first_only)
