"""The Hypergraph Interchange Format (HIF), a JSON standard."""

import json
from itertools import chain, repeat
from operator import itemgetter, methodcaller
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pyg_hyper.data import HyperData
from pyg_hyper.data.flat import single
from pyg_hyper.files import PathLike
from pyg_hyper.io.hif_rules import SECTIONS, check_document
from pyg_hyper.io.ids import written_ids
from pyg_hyper.io.text import as_array, as_written, exact_weights, read_text, write_text

_DIRECTIONS = {"head": 1, "tail": -1, None: 0}
#: The entry of the metadata that says which ``attrs`` are attributes of a HyperData.
_OURS = "pyg_hyper"
_DTYPES = {str(d): d for d in vars(torch).values() if isinstance(d, torch.dtype)}
_STANDARD = {"num_nodes", "num_edges", "hyperedge_index", "incidence_direction", "network_type"}
_STANDARD |= {f"{u}_{end}" for u in SECTIONS.values() for end in ("ids", "weight", "properties")}


def read_hif(path: PathLike, *, encoding: str = "utf-8") -> HyperData:
    """Read an HIF file, after checking it against the standard.

    Rows follow ``nodes`` and ``edges``, and then first appearance in ``incidences``. What the file
    has of the following is kept.

    - Ids: ``node_ids`` and ``hyperedge_ids``.
    - Weights, 1 where missing: ``node_weight``, ``hyperedge_weight`` and ``incidence_weight``.
      The standard allows negative ones, which layers refuse.
    - Each record's ``attrs``, as lists of dicts: ``node_properties``, ``hyperedge_properties`` and
      ``incidence_properties``.
    - ``incidence_direction``: 1 for head, -1 for tail and 0 for none. Layers do not use it.
    - ``network_type`` and ``metadata``.
    - The attributes, such as ``x`` and ``y``, that :func:`write_hif` stored.
    """
    text = read_text(path, encoding)
    try:
        document = json.loads(text)
        check_document(document)
        return _build(document)
    except json.JSONDecodeError as error:
        raise ValueError(f"{path}, line {error.lineno}: this is not JSON ({error.msg})") from None
    except (ValueError, OverflowError, RecursionError) as error:
        raise ValueError(f"{path} is not valid HIF: {error}") from None


def write_hif(data: HyperData, path: PathLike) -> None:
    """Write all that :func:`read_hif` reads.

    Other attributes of nodes, hyperedges and incidences go into each record's ``attrs``, and those
    of the whole hypergraph into ``metadata``.
    """
    data = single(data)
    ids = [written_ids(data, unit, mixed=True) for unit in ("node", "hyperedge")]
    members, owners = data.hyperedge_index.tolist()
    fields: dict[str, dict[str, Any]] = {
        "node": {"node": ids[0]},
        "hyperedge": {"edge": ids[1]},
        "incidence": {
            "edge": map(ids[1].__getitem__, owners),
            "node": map(ids[0].__getitem__, members),
        },
    }
    extras: dict[str, dict[str, Any]] = {unit: {} for unit in fields}
    ours = {}
    for key, value in data.items():
        if key not in _STANDARD and key != "metadata":
            unit, kind = data._store.role(key), str(getattr(value, "dtype", ""))
            if unit in extras:
                extras[unit][key], ours[key] = _plain(value), {"per": unit, "dtype": kind}
            else:
                ours[key] = {"value": _plain(value), "dtype": kind}

    directed = "incidence_direction" in data
    document = {"network-type": data.get("network_type", "directed" if directed else "undirected")}
    document["metadata"] = {**data.get("metadata", {}), **({_OURS: ours} if ours else {})}
    for section, unit in SECTIONS.items():
        if f"{unit}_weight" in data:
            fields[unit]["weight"] = _plain(data[f"{unit}_weight"])
        if f"{unit}_properties" in data or extras[unit]:
            own = data.get(f"{unit}_properties", [None] * data._store.count(unit))
            more: Any = _records(extras[unit]) or repeat({})
            fields[unit]["attrs"] = [(a or {}) | b for a, b in zip(own, more, strict=False)]
        document[section] = _records(fields[unit])
    if directed:
        for name in ("head", "tail"):
            for row in (data.incidence_direction == _DIRECTIONS[name]).nonzero()[:, 0].tolist():
                document["incidences"][row]["direction"] = name
    try:
        check_document(document)
        text = json.dumps(document)
    except (TypeError, ValueError) as error:
        raise ValueError(f"'data' cannot be written as HIF: {error}") from None
    write_text(path, text + "\n")


def _records(fields: dict[str, Any]) -> list[dict[str, Any]]:
    return list(map(dict, map(zip, repeat(list(fields)), zip(*fields.values(), strict=True))))


def _plain(value: Any) -> Any:
    value = as_array(value) if isinstance(value, Tensor) else value
    return as_written(value).tolist() if isinstance(value, np.ndarray) else value


def _build(document: dict[str, Any]) -> HyperData:
    incidences = document["incidences"]
    records, index = {"incidence": incidences}, []
    out: dict[str, Any] = {}
    for section, field in (("nodes", "node"), ("edges", "edge")):
        unit, listed = SECTIONS[section], document.get(section, [])
        used = list(map(itemgetter(field), incidences))
        ids = out[f"{unit}_ids"] = list(dict.fromkeys(chain(map(itemgetter(field), listed), used)))
        row_of = dict(zip(ids, range(len(ids)), strict=True))
        index.append(np.fromiter(map(row_of.__getitem__, used), np.int64))
        merged = records[unit] = [{}] * len(ids)
        for record in listed:
            if old := merged[row := row_of[record[field]]]:  # An id may be listed twice.
                record = old | record | {"attrs": old.get("attrs", {}) | record.get("attrs", {})}
            merged[row] = record
    data = HyperData(hyperedge_index=torch.from_numpy(np.stack(index)), **out)

    metadata = document.get("metadata", {})
    _restore(data, metadata.pop(_OURS, {}), records)
    for unit, rows in records.items():
        present = set(chain.from_iterable(rows))
        if "weight" in present:
            weights = np.fromiter(map(methodcaller("get", "weight", 1), rows), np.float64)
            data[f"{unit}_weight"] = exact_weights(weights)
        if "direction" in present:
            names = map(methodcaller("get", "direction"), rows)
            codes = np.fromiter(map(_DIRECTIONS.__getitem__, names), np.int8)
            data.incidence_direction = torch.from_numpy(codes)
        if "attrs" in present and any(map(methodcaller("get", "attrs"), rows)):
            data[f"{unit}_properties"] = list(
                map(dict, map(methodcaller("get", "attrs", ()), rows))
            )
    data.network_type = document.get("network-type", "undirected")
    data.metadata = metadata or None
    return data


def _restore(data: HyperData, ours: Any, records: dict[str, list[dict[str, Any]]]) -> None:
    """Move the attributes that ``write_hif`` stored out of the records."""
    try:
        for key, entry in ours.items():
            if key.startswith("_") or key in _STANDARD:
                raise KeyError(key)
            if "per" in entry:
                value = [record["attrs"].pop(key) for record in records[entry["per"]]]
            else:
                value = entry["value"]
            dtype = _DTYPES.get(entry["dtype"])
            data[key] = value if dtype is None else torch.tensor(value, dtype=dtype, device="cpu")
    except (AttributeError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise ValueError(
            f"metadata.{_OURS} does not match the records ({error!r}); delete that entry to read "
            "them as plain attrs"
        ) from None
