"""Named benchmark hypergraphs."""

from pyg_hyper.datasets.catalogue import DATASETS
from pyg_hyper.datasets.dataset import HyperDataset
from pyg_hyper.datasets.download import DownloadError

__all__ = ["DATASETS", "DownloadError", "HyperDataset"]
