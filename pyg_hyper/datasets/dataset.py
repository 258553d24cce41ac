"""``HyperDataset``."""

import os
from collections.abc import Callable
from pathlib import Path

from torch_geometric.data import InMemoryDataset

from pyg_hyper.data import HyperData
from pyg_hyper.datasets.catalogue import DATASETS, dataset_key
from pyg_hyper.datasets.download import DownloadError, fetch
from pyg_hyper.structure.checks import check_choice


class HyperDataset(InMemoryDataset):
    """A named benchmark, as a PyG data set of one ``HyperData`` or of many small ones.

    Missing files are downloaded to ``root/name/raw`` from pinned URLs. Each file is checked
    against its digest whenever it is read, so only the published bytes are ever parsed.
    Files for which no digest is published must be put there by hand.

    Args:
        root: The folder that holds the data sets.
        name: A key of ``DATASETS``, in any letter case.
        transform: Applied to a hypergraph on each access.
        pre_transform: Applied to each hypergraph once, on loading. Nothing is cached on disk.
    """

    def __init__(
        self,
        root: str | os.PathLike[str],
        name: str,
        transform: Callable[[HyperData], HyperData] | None = None,
        pre_transform: Callable[[HyperData], HyperData] | None = None,
    ) -> None:
        self.name = check_choice("name", dataset_key(name), tuple(DATASETS))
        self.entry = DATASETS[self.name]
        super().__init__(os.fspath(root), transform, pre_transform)
        paths = [Path(path) for path in self.raw_paths]
        for file, path in zip(self.entry.files, paths, strict=True):
            if not file.matches(path):
                raise DownloadError(
                    f"'{path}' is not the file published at {file.url}: its digest differs. "
                    "Delete it to download it again"
                )
        content = self.entry.read(*paths)
        graphs = [content] if isinstance(content, HyperData) else content
        graphs = graphs if pre_transform is None else list(map(pre_transform, graphs))
        self.data, self.slices = self.collate(graphs)

    @property
    def raw_dir(self) -> str:
        """The folder of the published files."""
        return os.path.join(self.root, self.name, "raw")

    @property
    def raw_file_names(self) -> list[str]:
        """The names of the published files."""
        return [file.name for file in self.entry.files]

    @property
    def has_download(self) -> bool:
        """Whether there are files. If not, PyG makes no folder for them."""
        return bool(self.entry.files)

    def download(self) -> None:
        """Fetch the files that are missing."""
        for file in self.entry.files:
            if not Path(self.raw_dir, file.name).exists():
                fetch(file, Path(self.raw_dir))

    def __repr__(self) -> str:
        return f"HyperDataset({self.name!r})"
