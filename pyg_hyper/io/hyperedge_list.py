"""Files with one hyperedge on each line."""

import csv
import io
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from pyg_hyper.data import HyperData
from pyg_hyper.data.flat import single
from pyg_hyper.files import PathLike
from pyg_hyper.io.ids import as_list, node_texts, number_ids
from pyg_hyper.io.sheet import SEPARATORS
from pyg_hyper.io.text import as_cells, join_lines, join_rows, read_text, restore, write_text


def read_hyperedge_list(
    path: PathLike, *, separator: str | None = None, encoding: str = "utf-8"
) -> HyperData:
    """Read a file without a header, in which each line lists the ids of one hyperedge's members.

    Ids stay text, in ``node_ids``, and may be quoted as in CSV. Empty lines and cells are skipped,
    and so is a line that starts with ``#`` and a space.

    Args:
        path: The file.
        separator: One character. (default: the comma, semicolon, tab or bar that the file has,
            and otherwise spaces)
        encoding: That of the file.
    """
    text = read_text(path, encoding).replace("\r\n", "\n").replace("\r", "\n")
    text = re.sub(r"(?m)^#([ \t].*)?$", "", text) if "#" in text else text
    if separator is None:
        separator = _separator(path, text)
    elif len(separator) != 1:
        raise ValueError(f"'separator' must be one character (got {separator!r})")
    if header := re.search(r"(?im)^\W*(node\W+hyperedge|hyperedge\W+node)\b", text[:4096]):
        line = text.count("\n", 0, header.end()) + 1
        raise ValueError(f"{path}, line {line}: this is the header of a table; read it as a table")
    if '"' in text:
        rows = _quoted_rows(path, text, separator)
    else:
        lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
        rows = pc.split_pattern(lines, separator)
    cells = pc.utf8_trim_whitespace(rows.flatten())
    filled = pc.not_equal(cells, "")
    ids, members = number_ids(restore(cells.filter(filled)))
    line = pc.list_parent_indices(rows).filter(filled).to_numpy()
    owners = np.cumsum(np.diff(line, prepend=line[:1]) > 0)
    index = torch.from_numpy(np.stack([members, owners], dtype=np.int64))
    count = int(owners.max(initial=-1)) + 1
    return HyperData(hyperedge_index=index, num_edges=count, node_ids=as_list(ids))


def write_hyperedge_list(data: HyperData, path: PathLike) -> None:
    """Write each hyperedge's members on a line, separated by commas.

    The format holds only that, so weights, isolated nodes and empty hyperedges are refused.
    """
    data = single(data)
    csr = data.incidence.to("cpu").by_edge
    lost = [f"'{key}'" for key in ("hyperedge_weight", "incidence_weight") if key in data]
    lost += ["isolated nodes"] * data.has_isolated_nodes()
    lost += ["empty hyperedges"] * (not csr.counts.all())
    if lost:
        raise ValueError(
            f"A hyperedge list cannot hold {' or '.join(lost)}; remove them, or use write_hif"
        )
    ids = node_texts(data)
    cells = as_cells(ids, "node_ids").take(csr.col.numpy())
    write_text(path, join_lines(join_rows(cells, csr.ptr.numpy(), ",")))


def _separator(path: PathLike, text: str) -> str:
    bare = re.sub(r'"[^"\n]*"', "", text) if '"' in text else text
    found = sorted((bare.find(mark), mark) for mark in SEPARATORS if mark in bare)
    if len(found) > 1:
        line = bare.count("\n", 0, found[1][0]) + 1
        raise ValueError(
            f"{path}, line {line}: the file has both {found[0][1]!r} and {found[1][1]!r}. "
            "Say which is the 'separator'"
        )
    return found[0][1] if found else " "


def _quoted_rows(path: PathLike, text: str, separator: str) -> pa.Array:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    try:
        for row in reader:
            if reader.line_num > len(rows) + 1:
                raise csv.Error("an id runs over the end of the line")
            rows.append(row)
    except csv.Error as error:
        raise ValueError(f"{path}, line {len(rows) + 1}: a quote is not closed ({error})") from None
    return pa.array(rows, pa.large_list(pa.large_string()))
