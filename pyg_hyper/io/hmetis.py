"""The hMETIS format of hypergraph partitioners."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from pyg_hyper.data import HyperData
from pyg_hyper.data.flat import single
from pyg_hyper.files import PathLike
from pyg_hyper.io.text import (
    NUMBER,
    as_array,
    exact_weights,
    first,
    join_lines,
    join_rows,
    read_text,
    write_text,
)
from pyg_hyper.structure.checks import MAX_UNUSED_IDS


def read_hmetis(path: PathLike, *, encoding: str = "utf-8") -> HyperData:
    """Read an hMETIS file. Its node ``i`` becomes row ``i - 1``.

    Modes 1 and 11 give ``hyperedge_weight``; 10 and 11 give ``node_weight``. Comments start with
    ``%``. The header may claim 1,000,000 nodes plus ten for each number in the file.
    """
    lines = pa.array(read_text(path, encoding).splitlines(), pa.large_string())
    lines = pc.utf8_trim_whitespace(pc.replace_substring_regex(lines, "%.*", ""))
    filled = pc.not_equal(lines, "")
    line_numbers = np.flatnonzero(filled.to_numpy(zero_copy_only=False)) + 1
    rows = pc.utf8_split_whitespace(lines.filter(filled))
    words, ptr = rows.flatten(), rows.offsets.to_numpy().astype(np.int64)

    def error(row: int, problem: str) -> ValueError:
        return ValueError(f"{path}, line {line_numbers[row] if len(rows) else 1}: {problem}")

    def parse(at: np.ndarray, kind: Any, pattern: str, expected: str, ends: tuple[Any, Any]) -> Any:
        texts = words.take(at)
        bad = first(pc.invert(pc.match_substring_regex(texts, pattern)))
        if bad is None:
            values = texts.cast(kind).to_numpy()
            if (bad := first((values < ends[0]) | (values > ends[1]))) is None:
                return values
        row = int(np.searchsorted(ptr, at[bad], "right")) - 1
        raise error(row, f"expected {expected} but found {texts[bad].as_py()[:40]!r}")

    def weights(at: np.ndarray) -> torch.Tensor:
        ends = 0, np.finfo(np.float64).max
        return exact_weights(parse(at, pa.float64(), NUMBER, "a weight of 0 or more", ends))

    header = "the header: hyperedges, nodes and perhaps a mode"
    if not len(rows) or ptr[1] not in (2, 3):
        raise error(0, f"expected {header}")
    counts = parse(np.arange(ptr[1]), pa.int64(), r"^\d{1,18}$", header, (0, 10**18))
    num_edges, num_nodes, mode = [*counts.tolist(), 0][:3]
    if mode not in (0, 1, 10, 11):
        raise error(0, f"the mode must be 0, 1, 10 or 11 (got {mode})")
    if num_nodes > MAX_UNUSED_IDS + 10 * len(words):
        raise error(0, f"the header claims {num_nodes:,} nodes, too many for a file of this size")
    expected = num_edges + num_nodes * (mode >= 10)
    if expected != len(rows) - 1:
        raise error(
            0 if expected >= len(rows) else expected + 1,
            f"the header ({num_edges:,} hyperedges, {num_nodes:,} nodes, mode {mode}) calls for "
            f"{expected:,} more lines, but there are {len(rows) - 1:,}",
        )

    data = HyperData(num_nodes=num_nodes, num_edges=num_edges)
    starts, end = ptr[1 : num_edges + 1], ptr[num_edges + 1]
    at, sizes = np.arange(ptr[1], end), np.diff(ptr[1 : num_edges + 2])
    if mode % 10:
        data.hyperedge_weight = weights(starts)
        at, sizes = np.delete(at, starts - ptr[1]), sizes - 1
    members = parse(at, pa.int64(), r"^\d{1,18}$", f"a node from 1 to {num_nodes}", (1, num_nodes))
    owners = np.repeat(np.arange(num_edges), sizes)
    data.hyperedge_index = torch.from_numpy(np.stack([members - 1, owners]))
    if mode >= 10:
        if (row := first(np.diff(ptr[num_edges + 1 :]) != 1)) is not None:
            raise error(num_edges + 1 + row, "expected one node weight")
        data.node_weight = weights(np.arange(end, len(words)))
    return data


def write_hmetis(data: HyperData, path: PathLike) -> None:
    """Write the structure, ``hyperedge_weight`` and ``node_weight``. Nodes are numbered from 1.

    Partitioners expect whole numbers as weights. The format has no place for incidence weights or
    for an empty hyperedge without a weight, so those are refused.
    """
    data = single(data)
    csr, weight = data.incidence.to("cpu").by_edge, data.hyperedge_weight
    if "incidence_weight" in data or (weight is None and not csr.counts.all()):
        raise ValueError(
            "hMETIS cannot hold 'incidence_weight' or empty hyperedges; remove them, or use "
            "write_hif"
        )
    lines = join_rows(pa.array(csr.col.numpy() + 1), csr.ptr.numpy(), " ")
    mode, tail = 0, ""
    if weight is not None:
        space = pa.scalar(" ", pa.large_string())
        mode = 1
        lines = pc.binary_join_element_wise(_digits(data, "hyperedge_weight"), lines, space)
    if "node_weight" in data:
        mode, tail = mode + 10, join_lines(_digits(data, "node_weight"))
    header = f"{data.num_edges} {data.num_nodes}{f' {mode}' if mode else ''}\n"
    write_text(path, header + join_lines(lines) + tail)


def _digits(data: HyperData, key: str) -> Any:
    values = as_array(data[key])
    if (
        values.shape != (data._store.count(key.removesuffix("_weight")),)
        or not (np.isfinite(values) & (values >= 0)).all()
    ):
        raise ValueError(f"'{key}' must have one finite weight of 0 or more for each row")
    whole = (values % 1 == 0).all() and values.max(initial=0) < 2**62
    return pa.array(values.astype(np.int64) if whole else values).cast(pa.large_string())
