"""The user's ids, to row numbers and back."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyg_hyper.data import HyperData
from pyg_hyper.io.text import first


def number_ids(ids: Any) -> tuple[Any, np.ndarray]:
    """The distinct ids, and the position among them of each entry of ``ids``.

    Whole numbers are put in order, so that ids that are row numbers stay so. Others keep the order
    in which they first appear.
    """
    numbers = _as_row_numbers(ids)
    if numbers is not None:  # A table look-up is several times as fast as hashing.
        present = np.zeros(numbers.max() + 1, bool)
        present[numbers] = True
        rank = present.cumsum(dtype=np.int32) - 1
        return pa.array(np.flatnonzero(present)).cast(ids.type), rank[numbers]
    encoded = ids.dictionary_encode()
    distinct, codes = encoded.dictionary, encoded.indices.to_numpy()
    if not pa.types.is_large_string(distinct.type):
        keys = distinct
    elif first(pc.invert(pc.match_substring_regex(distinct, r"^-?\d{1,18}$"))) is None:
        keys = distinct.cast(pa.int64())
    else:
        return distinct, codes
    order = pc.sort_indices(keys).to_numpy()
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    return distinct.take(order), rank[codes]


def _as_row_numbers(ids: Any) -> np.ndarray | None:
    """The ids as integers, if they are small ones and would be written back as they are."""
    if pa.types.is_large_string(ids.type):
        if not len(ids) or not pc.all(pc.ascii_is_decimal(ids)).as_py():
            return None
        longest = pc.max(lengths := pc.binary_length(ids)).as_py()
        if (
            longest > 18
            or first(pc.greater(lengths.filter(pc.starts_with(ids, "0")), 1)) is not None
        ):
            return None
        ids = ids.cast(pa.int64())
    numbers = ids.to_numpy()
    small = len(numbers) and numbers.min() >= 0 and numbers.max() < 4 * len(numbers)
    return numbers.astype(np.int64, copy=False) if small else None


def as_list(ids: Any) -> list[Any]:
    """An Arrow array of distinct values as a list, several times as fast as ``to_pylist``."""
    return ids.to_numpy(zero_copy_only=False).tolist()


def ids_of(data: HyperData, unit: str) -> list[Any]:
    """The ids of the nodes or hyperedges, or their row numbers if they have none."""
    ids = data.get(f"{unit}_ids", range(data._store.count(unit)))
    return ids.tolist() if hasattr(ids, "tolist") else list(ids)


def written_ids(data: HyperData, unit: str, mixed: bool = False) -> list[Any]:
    """Distinct ids that a file can hold: all integers or all text, or both if ``mixed``."""
    ids = ids_of(data, unit)
    kinds = set(map(type, ids))
    if not (kinds <= {int, str} and (mixed or len(kinds) <= 1)):
        ids = [int(v) if mixed and isinstance(v, int | np.integer) else str(v) for v in ids]
    if len(set(ids)) < len(ids):
        raise ValueError(f"'{unit}_ids' holds {Counter(ids).most_common(1)[0][0]!r} twice")
    return ids


def node_texts(data: HyperData) -> Any:
    """The nodes' ids as an Arrow array of text."""
    return pa.array(list(map(str, written_ids(data, "node"))), pa.large_string())
