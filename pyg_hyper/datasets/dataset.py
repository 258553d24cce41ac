"""``HyperDataset``."""

import os
from collections.abc import Callable
from pathlib import Path

from torch_geometric.data import InMemoryDataset

from pyg_hyper.data import HyperData
from pyg_hyper.datasets.catalogue import DATASETS
from pyg_hyper.datasets.download import DownloadError, fetch
from pyg_hyper.structure.checks import check_choice


class HyperDataset(InMemoryDataset):
    """A named benchmark hypergraph, as a PyG data set of one ``HyperData``.

    Missing files are downloaded to ``root/name/raw`` from pinned URLs. Each file is checked
    against its digest whenever it is read, so only the published bytes are ever parsed.

    Args:
        root: The folder that holds the data sets.
        name: A key of ``DATASETS``, in any letter case.
        transform: Applied to the hypergraph on each access.
    """

    def __init__(
        self,
        root: str | os.PathLike[str],
        name: str,
        transform: Callable[[HyperData], HyperData] | None = None,
    ) -> None:
        self.name = check_choice("name", str(name).lower().replace("_", "-"), tuple(DATASETS))
        self.entry = DATASETS[self.name]
        super().__init__(os.fspath(root), transform)
        paths = [Path(path) for path in self.raw_paths]
        for file, path in zip(self.entry.files, paths, strict=True):
            if not file.matches(path.read_bytes()):
                raise DownloadError(
                    f"'{path}' is not the file published at {file.url}: its digest differs. "
                    "Delete it to download it again"
                )
        data = self.entry.read(*paths)
        data.validate()
        self.data, self.slices = self.collate([data])

    @property
    def raw_dir(self) -> str:
        """The folder of the published files."""
        return os.path.join(self.root, self.name, "raw")

    @property
    def raw_file_names(self) -> list[str]:
        """The names of the published files."""
        return [file.name for file in self.entry.files]

    def download(self) -> None:
        """Fetch the files that are missing."""
        for file in self.entry.files:
            if not Path(self.raw_dir, file.name).exists():
                fetch(file, Path(self.raw_dir))

    def __repr__(self) -> str:
        return f"HyperDataset({self.name!r})"
