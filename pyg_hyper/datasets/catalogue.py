"""Where each data set is published, and the digest of each of its files."""

from collections.abc import Callable
from typing import NamedTuple

from pyg_hyper.data import HyperData
from pyg_hyper.datasets.download import RemoteFile
from pyg_hyper.datasets.readers import read_benson, read_hypergcn, read_legcn, read_planetoid


class Entry(NamedTuple):
    """A reader, and the files that it takes."""

    read: Callable[..., HyperData]
    files: tuple[RemoteFile, ...]


def _entry(read: Callable[..., HyperData], folder: str, *files: tuple[str, str]) -> Entry:
    root = f"https://raw.githubusercontent.com/{folder}"
    return Entry(read, tuple(RemoteFile(f"{root}/{name}", digest) for name, digest in files))


_PLANETOID = "kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data"
_HYPERGCN = "malllabiisc/HyperGCN/de049387d8d8c9fe6ebab83cb4b49cacfd4ed534/data"
_LEGCN = "ycq091044/LEGCN/145e8b6c68c9b7543c28e4df41bcb6fb556b3aa4/data"
_BENSON = "PhilChodrow/HypergraphModularity/55d9c5a648ab13d9b0423cc4866da9394045ea67/data"

DATASETS = {
    "planetoid-cora": _entry(
        read_planetoid,
        _PLANETOID,
        ("ind.cora.y", "sha256:94465c14eb53e04ca262198dcbb2521ee8af60fb3f3d546cd6ca24a511b0e7d1"),
        (
            "ind.cora.allx",
            "sha256:9419ba2f26f5c35243db64aba110e0f35a04851609e0dc5433450676ca6b8543",
        ),
        (
            "ind.cora.ally",
            "sha256:2b998f5cc7fedc86e7f97ca2498f47a1ffc1462c29e2d578b23bf3f62b6e7d71",
        ),
        ("ind.cora.tx", "sha256:b9afbaa4a400df991f6f02ef677e1e44da55ffc04801fd02f9e673987829226a"),
        ("ind.cora.ty", "sha256:41f5ac76596a1699cc33f53084a2419e92961c42bb75f36fc38e616d348532ad"),
        (
            "ind.cora.graph",
            "sha256:58f13302f39dde8852dad6fe6d15b89b077b6d7f837626bce671ef80344b383d",
        ),
        (
            "ind.cora.test.index",
            "sha256:297ce89af2b51a6a194181c7dbe1796c6a1cf9cd9349a88383b1b1e227867875",
        ),
    ),
    "planetoid-citeseer": _entry(
        read_planetoid,
        _PLANETOID,
        (
            "ind.citeseer.y",
            "sha256:8ba87e515d8e3ee3cf52f6d2c5b86aa73f11ecad825a808455209ec26cd54924",
        ),
        (
            "ind.citeseer.allx",
            "sha256:2ac30345d95c9ec933a817ee0bdd6a5f077f8c184a20e696910192d534414668",
        ),
        (
            "ind.citeseer.ally",
            "sha256:f704b2d986dde6c2669934de1f3ae5696a6cf9455c0f6b2646a2d135ea0a1c95",
        ),
        (
            "ind.citeseer.tx",
            "sha256:539a8906a2da97628d212f2fdd668c109a8b3f0d36574b59e5d3fd5b5303da21",
        ),
        (
            "ind.citeseer.ty",
            "sha256:55e5bd1ba1e733a04598753ad1a8d57957f4b8f89e74519f41f4f4938767e4ce",
        ),
        (
            "ind.citeseer.graph",
            "sha256:d79a4ef9d3e7169aee8946145f6b7306e35bc79bffad26346cfb94e10e9912a7",
        ),
        (
            "ind.citeseer.test.index",
            "sha256:2af990671580b6b2df5d158d1038f8292e30c9cd821b5453f399659b25b723d4",
        ),
    ),
    "cocitation-cora": _entry(
        read_hypergcn,
        f"{_HYPERGCN}/cocitation/cora",
        (
            "features.pickle",
            "sha256:a20ab3c4903d6cf97d277f5ce8d26735e31d08c888cdd11e3f0a5bb78d7c0602",
        ),
        (
            "hypergraph.pickle",
            "sha256:49abc7fff72a07de24e50d9d740d5cc63a32a40b2508995c16816fcb2729de80",
        ),
        (
            "labels.pickle",
            "sha256:0e6edd0d971dde22c1116fa662362262163a7a6d557eafd60ac6857de4569527",
        ),
    ),
    "cocitation-citeseer": _entry(
        read_hypergcn,
        f"{_HYPERGCN}/cocitation/citeseer",
        (
            "features.pickle",
            "sha256:a1b1d07241c818e1551b1b4871bbf2116fe870773373372f9dbc5582c78236f4",
        ),
        (
            "hypergraph.pickle",
            "sha256:b8deecbecef20618d4e23af5b81b1936b36810fc4565ca476353e8a6d7f5884d",
        ),
        (
            "labels.pickle",
            "sha256:c3368a596786df4208f2777e1c8017b7a2a20307aee8c7ed4f2571d9f529611d",
        ),
    ),
    "coauthorship-cora": _entry(
        read_hypergcn,
        f"{_HYPERGCN}/coauthorship/cora",
        (
            "features.pickle",
            "sha256:a20ab3c4903d6cf97d277f5ce8d26735e31d08c888cdd11e3f0a5bb78d7c0602",
        ),
        (
            "hypergraph.pickle",
            "sha256:777d661210bdd122a4ce25284e07c6368e875a28122e75dca912c631db0935f6",
        ),
        (
            "labels.pickle",
            "sha256:0e6edd0d971dde22c1116fa662362262163a7a6d557eafd60ac6857de4569527",
        ),
    ),
    "modelnet40": _entry(
        read_legcn,
        f"{_LEGCN}/ModelNet40",
        ("ModelNet40.content", "git:23a8a1f83487d73912ca900e8badba837ba79916"),
        (
            "ModelNet40.edges",
            "sha256:e6e0ae37a39369b4a55a230554148e0187c58ee47f6e650b62f5436c6eac4048",
        ),
    ),
    "ntu2012": _entry(
        read_legcn,
        f"{_LEGCN}/NTU2012",
        (
            "NTU2012.content",
            "sha256:f59d6f62c94d1ef4861a95ddcd76c24411d7deb6fd4f2777e40ea83563630d2c",
        ),
        (
            "NTU2012.edges",
            "sha256:3de34493d0e37b2d1b7d5df35e0d9246e4d3dff0de39ec4fa7f16abdfacee8b8",
        ),
    ),
    "walmart": _entry(
        read_benson,
        f"{_BENSON}/walmart-trips",
        (
            "hyperedges-walmart-trips.txt",
            "sha256:641e580c64710d30da7621ae326137dbdcf503f10cf06fd39ab20b0e1b39ec00",
        ),
        (
            "node-labels-walmart-trips.txt",
            "sha256:6799bfdc85df02f62a9f8b8ae8c34a61763e69eb3c4799cee12461cefacc58ed",
        ),
    ),
}
