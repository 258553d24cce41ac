"""The data sets. ``catalogue.json`` gives each one's reader, address, files and digests."""

import json
from collections.abc import Callable
from importlib import resources
from typing import Any, NamedTuple

from pyg_hyper.data import HyperData
from pyg_hyper.datasets import hic, points, readers
from pyg_hyper.datasets.download import RemoteFile

_READERS: dict[str, Callable[..., Any]] = {
    "benson": readers.read_benson,
    "dhg": readers.read_dhg,
    "digits": points.digits,
    "emotions": points.read_emotions,
    "hic": hic.read_hic,
    "hypergcn": readers.read_hypergcn,
    "legcn": readers.read_legcn,
    "movielens": readers.read_movielens,
    "multiview": points.read_multiview,
    "musae": readers.read_musae,
    "planetoid": readers.read_planetoid,
    "yelp": readers.read_yelp,
}


class Entry(NamedTuple):
    """A reader, and the files that it takes."""

    read: Callable[..., HyperData | list[HyperData]]
    files: tuple[RemoteFile, ...]


def _entry(reader: str, url: str, files: dict[str, str | None]) -> Entry:
    remote = (RemoteFile(f"{url}{'/' if d else '#'}{path}", d) for path, d in files.items())
    return Entry(_READERS[reader], tuple(remote))


def dataset_key(name: str) -> str:
    """A name as ``DATASETS`` spells it."""
    return str(name).lower().replace("_", "-")


_CATALOGUE = resources.files("pyg_hyper.datasets").joinpath("catalogue.json").read_bytes()
DATASETS = {name: _entry(**entry) for name, entry in json.loads(_CATALOGUE).items()}
