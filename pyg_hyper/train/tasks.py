"""Tasks: what the examples are, how they reach a model, and how its output is judged."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Batch

from pyg_hyper.data import HyperData
from pyg_hyper.data.select import as_ids
from pyg_hyper.loader import HyperNeighborLoader, model_inputs
from pyg_hyper.loader.inference import device_of
from pyg_hyper.loader.neighbor import check_fanouts
from pyg_hyper.structure.checks import check_count
from pyg_hyper.train.objectives import NUMBERS, Objective, classification
from pyg_hyper.train.splits import Split, given_split, is_labelled, random_split

#: A model's positional and keyword arguments, which rows of its output count, and their targets.
Step = tuple[tuple[Any, ...], dict[str, Any], Any, Tensor]


class Task(ABC):
    """What :func:`fit` needs to know. ``batch_size`` is None for one batch of everything."""

    split: Split
    objective: Objective
    batch_size: int | None = None

    @abstractmethod
    def steps(self, model: torch.nn.Module, groups: list[Tensor], part: str) -> Iterable[Step]:
        """A step for each group of example ids from ``part``, on the model's device."""

    def set_split(self, split: Split, y: Tensor) -> None:
        """Check that the parts are labelled and apart."""
        cpu, labelled = torch.device("cpu"), is_labelled(y)
        self.split = Split(*(as_ids(ids, len(y), "example", cpu, "split") for ids in split))
        everything = torch.cat(self.split)
        if not labelled[everything].all():
            raise ValueError("'split' holds examples without a label")
        if len(everything.unique()) < len(everything):
            raise ValueError("The parts of 'split' overlap")


class OnOneHypergraph(Task):
    """Keeps a copy of the hypergraph on the model's device."""

    data: HyperData
    _moved: tuple[torch.device, HyperData] | None = None

    def moved(self, model: torch.nn.Module) -> HyperData:
        """``data``, where ``model`` is."""
        device = device_of(model)
        if self._moved is None or self._moved[0] != device:
            self._moved = device, copy.copy(self.data).to(device)
        return self._moved[1]


class NodeClassification(OnOneHypergraph):
    """Classify nodes. ``data.y`` holds class numbers, or a row of zeros and ones for each node.

    The model is called with ``x``, an ``Incidence``, and the weights that ``data`` has.

    Args:
        data: The hypergraph.
        split: The nodes of each part. (default: the masks in ``data``, else ``random_split``)
        num_neighbors: Sample with a :class:`~pyg_hyper.loader.HyperNeighborLoader`, in evaluation
            too. :func:`~pyg_hyper.loader.infer` gives exact outputs. (default: full passes)
        batch_size: The seeds of a step, over all processes. (default: 1024 when sampling)
        num_workers: The processes that sample.
    """

    def __init__(
        self,
        data: HyperData,
        split: Split | None = None,
        *,
        num_neighbors: Sequence[tuple[int, int]] | None = None,
        batch_size: int | None = None,
        num_workers: int = 0,
    ) -> None:
        if data.x is None or data.y is None or len(data.y) != data.num_nodes:
            raise ValueError("'data' needs features 'x' and a label 'y' for each node")
        if num_neighbors is None and (batch_size is not None or num_workers):
            raise ValueError("'batch_size' and 'num_workers' need 'num_neighbors'")
        self.data, self.objective, self.num_workers = data, classification(data.y), num_workers
        self.num_neighbors = None if num_neighbors is None else check_fanouts(num_neighbors)
        if num_neighbors is not None:
            self.batch_size = check_count(
                "batch_size", 1024 if batch_size is None else batch_size, 1
            )
        if split is None:
            split = given_split(data) if "train_mask" in data else random_split(data.y)
        self.set_split(split, data.y)

    def steps(self, model: torch.nn.Module, groups: list[Tensor], part: str) -> Iterable[Step]:
        if self.num_neighbors is None:
            data = self.moved(model)
            for ids in groups:
                ids = ids.to(data.y.device)
                yield (data.x, data.incidence), model_inputs(model, data), ids, data.y[ids]
            return
        if len(self.num_neighbors) != getattr(model, "num_hops", len(self.num_neighbors)):
            raise ValueError(f"'num_neighbors' needs a pair for each of {model.num_hops} hops")
        options: dict[str, Any] = {"batch_sampler": groups, "num_workers": self.num_workers}
        data = copy.copy(self.data)
        data.node_ids = data.hyperedge_ids = None  # No step needs them, and lists slice slowly.
        for batch in HyperNeighborLoader(data, self.num_neighbors, **options):
            batch, seeds = batch.to(device_of(model)), slice(batch.batch_size)
            yield (batch.x, batch.incidence), model_inputs(model, batch), seeds, batch.y[seeds]


class _OnManyHypergraphs(Task):
    choose_objective: Callable[[Tensor], Objective]

    def __init__(
        self, dataset: Sequence[HyperData], split: Split | None = None, *, batch_size: int = 64
    ) -> None:
        self.dataset, self.batch_size = dataset, check_count("batch_size", batch_size, 1)
        labels = [torch.as_tensor(data.y) for data in dataset if data.y is not None]
        if not labels or len(labels) < len(dataset) or len({y.shape for y in labels}) > 1:
            raise ValueError("Each hypergraph of 'dataset' needs a target 'y', all of one shape")
        self.y = torch.stack([y.flatten() for y in labels]).squeeze(1)
        self.objective = self.choose_objective(self.y)
        known = self.y.float() if self.objective is NUMBERS else self.y
        self.set_split(random_split(known) if split is None else split, known)

    def steps(self, model: torch.nn.Module, groups: list[Tensor], part: str) -> Iterable[Step]:
        device = device_of(model)
        for ids in groups:
            batch = Batch.from_data_list([self.dataset[i] for i in ids.tolist()]).to(device)
            if batch.x is None:
                raise ValueError(
                    "The hypergraphs have no 'x'; the OneHotDegree transform gives one"
                )
            options = {**model_inputs(model, batch), "batch": batch.batch, "batch_size": len(ids)}
            yield (batch.x, batch.incidence), options, slice(None), self.y[ids].to(device)


class HypergraphClassification(_OnManyHypergraphs):
    """Classify whole hypergraphs, each with a class number or a row of zeros and ones as ``y``.

    The model, such as :class:`~pyg_hyper.nn.HypergraphReadout` or :class:`~pyg_hyper.nn.TAPNet`,
    is also given ``batch`` and ``batch_size``.

    Args:
        dataset: The hypergraphs.
        split: Their numbers in each part. (default: ``random_split``)
        batch_size: The hypergraphs of a step, over all processes.
    """

    choose_objective = staticmethod(classification)


class HypergraphRegression(_OnManyHypergraphs):
    """Like :class:`HypergraphClassification`, for one or more numbers, by squared error."""

    choose_objective = staticmethod(lambda y: NUMBERS)
